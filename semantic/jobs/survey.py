"""Reads the warehouse's schemas, and joins them with the project's definitions. It reads no rows."""

from collections.abc import Mapping
from contextlib import suppress

from semantic.project.binding import bind
from semantic.project.contents import Contents
from semantic.project.contracts import tables_read_by
from semantic.warehouse.base import Warehouse
from semantic.warehouse.connect import connect
from semantic_contracts.catalog import Catalog, read
from semantic_contracts.definitions import Definitions, Schemas, tables_under
from semantic_contracts.metrics import Metrics
from semantic_contracts.privacy import without_cells
from semantic_lineage.problems import EvaluationError


def describe_tables(contents: Contents, warehouse: Warehouse) -> Catalog:
    fields = (field for dataset in contents.datasets.values() for _, field in dataset.all_fields())
    parents = (field.references.rpartition(".")[0] for field in fields if field.references)
    by_metrics = (table for contract in contents.contracts.values() for table, _ in tables_read_by(contract))
    declared = sorted(
        {*contents.watched_tables, *parents, *by_metrics, *(each.column.table for each in contents.classes)}
    )
    names = contents.models.upstream(
        dict.fromkeys([*tables_under(contents.layer, contents.models), *declared])
    )
    relations = {name: contents.tables.relation(name) for name in names if not contents.is_computed(name)}
    described = warehouse.describe(relations.values())
    present = {name: relation for name, relation in relations.items() if relation in described}
    schemas = {
        name: described[relation] for name, relation in present.items() if name not in contents.blocked
    }
    unreadable = {
        name: without_cells(warehouse.unreadable[at])
        for name, at in relations.items()
        if at in warehouse.unreadable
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
        with_statistics=frozenset(name for name in present if present[name] in warehouse.with_statistics),
        addresses={name: str(relation) for name, relation in relations.items()},
        unreadable=unreadable | dict(contents.blocked),
    )


def best_known_schemas(contents: Contents) -> Schemas:
    """The sources' columns: as the warehouse has them where it can be asked, else as they are declared."""
    return declared_schemas(contents) | described_sources(contents)


def declared_schemas(contents: Contents) -> dict[str, Mapping[str, str]]:
    return {name: table.columns for name, table in contents.tables.by_name.items() if table.columns}


def described_sources(contents: Contents, *others: Contents) -> dict[str, Mapping[str, str]]:
    """Those of `others` are looked for in the same warehouse. Empty where it cannot be reached."""
    connection = contents.connection
    if connection.engine == "duckdb" and not (connection.database or connection.files or connection.attach):
        return {}
    leaves = {
        name: side.tables.relation(name)
        for side in (*others, contents)
        for name in (
            *side.tables.by_name,
            *(table for model in side.models for table in side.models.inputs(model)),
        )
        if name not in side.models
    }
    with suppress(EvaluationError), connect(connection) as warehouse:
        described = warehouse.describe(leaves.values())
        return {name: described[relation] for name, relation in leaves.items() if relation in described}
    return {}


def project_metrics(contents: Contents, schemas: Schemas) -> Metrics:
    sources = {name: columns for name, columns in schemas.items() if name not in contents.models}
    definitions = Definitions(contents.models, contents.layer, sources, contents.recipes, contents.increments)
    return Metrics(
        definitions,
        contents.contracts,
        contents.owners,
        contents.settings.default_owner,
        contents.exposures,
        contents.model_texts,
        contents.datasets,
        contents.classes,
        contents.watched_tables,
    )
