"""Reads the warehouse's schemas, and joins them with the project's definitions. It reads no rows."""

from contextlib import suppress

from semantic.project.binding import bind
from semantic.project.contents import Contents
from semantic.warehouse.base import Warehouse
from semantic.warehouse.connect import connect
from semantic_contracts.catalog import Catalog, read
from semantic_contracts.context import Metrics
from semantic_contracts.definitions import Definitions, Schemas, tables_under
from semantic_lineage.problems import EvaluationError


def describe_tables(contents: Contents, warehouse: Warehouse) -> Catalog:
    declared = sorted(
        {column.table for contract in contents.contracts.values() for column in contract.source_columns}
    )
    names = contents.models.upstream(
        dict.fromkeys([*tables_under(contents.layer, contents.models), *declared])
    )
    relations = {name: contents.tables.relation(name) for name in names if not contents.is_computed(name)}
    described = warehouse.describe(relations.values())
    present = {name: relation for name, relation in relations.items() if relation in described}
    schemas = {name: described[relation] for name, relation in present.items()}
    unreadable = {
        name: warehouse.unreadable[at] for name, at in relations.items() if at in warehouse.unreadable
    }
    for model in filter(contents.is_computed, declared):
        try:
            schemas[model] = warehouse.describe_query(
                bind(read(model).select("*"), contents, warehouse, contents.executable)
            )
        except EvaluationError as error:
            unreadable[model] = str(error)
    return Catalog(
        dialect=warehouse.dialect,
        schemas=schemas,
        facts={name: table.facts for name, table in contents.tables.by_name.items()},
        built=frozenset(name for name in relations if name in contents.models),
        file_times={
            name: time for name, relation in present.items() if (time := warehouse.modified_at(relation))
        },
        unreadable=unreadable,
    )


def best_known_schemas(contents: Contents) -> Schemas:
    """The sources' columns: as the warehouse has them where it can be asked, else as they are declared."""
    schemas = {name: table.columns for name, table in contents.tables.by_name.items() if table.columns}
    connection = contents.connection
    if connection.engine == "duckdb" and not (connection.database or connection.files or connection.attach):
        return schemas
    inputs = {table for model in contents.models for table in contents.models.inputs(model)}
    leaves = {
        name: contents.tables.relation(name)
        for name in (*inputs, *contents.tables.by_name)
        if name not in contents.models
    }
    with suppress(EvaluationError), connect(connection) as warehouse:
        described = warehouse.describe(leaves.values())
        schemas |= {name: described[relation] for name, relation in leaves.items() if relation in described}
    return schemas


def project_metrics(contents: Contents, schemas: Schemas) -> Metrics:
    sources = {name: columns for name, columns in schemas.items() if name not in contents.models}
    definitions = Definitions(contents.models, contents.layer, sources)
    return Metrics(
        definitions, contents.contracts, contents.owners, contents.settings.default_owner, contents.exposures
    )
