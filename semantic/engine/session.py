"""Reads the warehouse's schemas, and joins them with the project's definitions. It reads no rows."""

from collections.abc import Mapping
from contextlib import suppress

from semantic.engine.binder import bind
from semantic.project.contracts import tables_read_by
from semantic.project.manifest import Manifest
from semantic.warehouse.base import Warehouse
from semantic.warehouse.connect import connect
from semantic_contracts.model.catalog import Catalog, read
from semantic_contracts.model.definitions import Definitions, Schemas, tables_under
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.redaction import without_cells
from semantic_lineage.core.errors import EvaluationError


def describe_tables(manifest: Manifest, warehouse: Warehouse) -> Catalog:
    fields = (field for dataset in manifest.datasets.values() for _, field in dataset.all_fields())
    parents = (field.references.rpartition(".")[0] for field in fields if field.references)
    by_metrics = (table for contract in manifest.contracts.values() for table, _ in tables_read_by(contract))
    declared = sorted(
        {*manifest.watched_tables, *parents, *by_metrics, *(each.column.table for each in manifest.classes)}
    )
    names = manifest.models.upstream(
        dict.fromkeys([*tables_under(manifest.layer, manifest.models), *declared])
    )
    relations = {name: manifest.tables.relation(name) for name in names if not manifest.is_computed(name)}
    described = warehouse.describe(relations.values())
    present = {name: relation for name, relation in relations.items() if relation in described}
    schemas = {
        name: described[relation] for name, relation in present.items() if name not in manifest.blocked
    }
    unreadable = {
        name: without_cells(warehouse.unreadable[at])
        for name, at in relations.items()
        if at in warehouse.unreadable
    }
    for model in filter(manifest.is_computed, declared):
        try:
            schemas[model] = warehouse.describe_query(
                bind(read(model).select("*"), manifest, warehouse, manifest.executable)
            )
        except EvaluationError as error:
            unreadable[model] = str(error)
    return Catalog(
        dialect=warehouse.dialect,
        schemas=schemas,
        facts={name: table.facts for name, table in manifest.tables.by_name.items()},
        built=frozenset(name for name in relations if name in manifest.models),
        file_times={
            name: time for name, relation in present.items() if (time := warehouse.modified_at(relation))
        },
        with_statistics=frozenset(name for name in present if present[name] in warehouse.with_statistics),
        addresses={name: str(relation) for name, relation in relations.items()},
        unreadable=unreadable | dict(manifest.blocked),
    )


def best_known_schemas(manifest: Manifest) -> Schemas:
    """The sources' columns: as the warehouse has them where it can be asked, else as they are declared."""
    return declared_schemas(manifest) | described_sources(manifest)


def declared_schemas(manifest: Manifest) -> dict[str, Mapping[str, str]]:
    return {name: table.columns for name, table in manifest.tables.by_name.items() if table.columns}


def described_sources(manifest: Manifest, *others: Manifest) -> dict[str, Mapping[str, str]]:
    """Those of `others` are looked for in the same warehouse. Empty where it cannot be reached."""
    connection = manifest.connection
    if connection.engine == "duckdb" and not (connection.database or connection.files or connection.attach):
        return {}
    leaves = {
        name: side.tables.relation(name)
        for side in (*others, manifest)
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


def metric_graph(manifest: Manifest, schemas: Schemas) -> MetricGraph:
    sources = {name: columns for name, columns in schemas.items() if name not in manifest.models}
    definitions = Definitions(manifest.models, manifest.layer, sources, manifest.recipes, manifest.increments)
    return MetricGraph(
        definitions,
        manifest.contracts,
        manifest.owners,
        manifest.settings.default_owner,
        manifest.exposures,
        manifest.model_texts,
        manifest.datasets,
        manifest.classes,
        manifest.watched_tables,
    )
