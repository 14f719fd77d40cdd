"""A project with its warehouse: the only way for a command to reach data."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from typing import Self

from semantic.engine.binder import Binder
from semantic.engine.executor import Executor
from semantic.engine.views import file_named, locate, view_of
from semantic.project.contracts import tables_read_by
from semantic.project.empty_columns import with_known_types
from semantic.project.holidays import Holidays
from semantic.project.manifest import Manifest
from semantic.warehouse.base import Relation, Warehouse
from semantic.warehouse.connect import connect
from semantic.warehouse.costs import Cost
from semantic_contracts.measure.planner import Planner, ScanOf
from semantic_contracts.model.catalog import Catalog, read
from semantic_contracts.model.context import Context
from semantic_contracts.model.definitions import Definitions, Schemas, tables_under
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.redaction import without_cells
from semantic_contracts.model.view import DataView
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName, find_name


class Session(ExitStack):
    """The warehouse opens on first use. Sessions share nothing, so each thread can have its own."""

    def __init__(
        self,
        manifest: Manifest,
        *,
        earlier: Collection[Schemas] = (),
        others: Collection[str] = (),
        is_writable: bool = False,
    ) -> None:
        """`earlier` are the sources' schemas in earlier runs. `others` may be put in a table's place."""
        super().__init__()
        self.manifest, self._earlier = manifest, earlier
        files = tuple(path.resolve() for other in others if (path := file_named(manifest, other)))
        settings = with_known_types(manifest, earlier).connection
        self._settings = replace(settings, permitted=files, is_writable=is_writable)
        self._located: dict[tuple[str, str], Relation] = {}
        self._binders: dict[DataView, Binder] = {}
        self._contexts: dict[DataView, Context] = {}

    @cached_property
    def warehouse(self) -> Warehouse:
        return self.enter_context(connect(self._settings))

    @property
    def queries(self) -> int:
        return self.warehouse.queries if "warehouse" in vars(self) else 0

    @property
    def costs(self) -> list[Cost]:
        return self.warehouse.costs.by_table() if "warehouse" in vars(self) else []

    def of(self, manifest: Manifest) -> Self:
        """Another version of the project, on this session's warehouse."""
        other = type(self)(manifest)
        other.warehouse = self.warehouse
        return other

    def binder(self, view: DataView) -> Binder:
        if view not in self._binders:
            named = [(table, other) for table, other in view.overrides if isinstance(other, str)]
            for pair in named:
                if pair not in self._located:
                    self._located[pair] = locate(self.manifest, self.warehouse, *pair)
            others = {pair[0]: self._located[pair] for pair in named}
            self._binders[view] = Binder(self.manifest, self.warehouse, view, others)
        return self._binders[view]

    def context(self, view: DataView) -> Context:
        """The catalog and the metric graph, with nothing selected. It reads schemas and no rows."""
        if view not in self._contexts:
            catalog = _describe(self.binder(view))
            metrics = metric_graph(self.manifest, catalog.schemas, self._earlier)
            self._contexts[view] = Context(
                metrics,
                (),
                catalog,
                view,
                self.manifest.zone,
                holidays=Holidays(self.manifest.settings.holidays),
            )
        return self._contexts[view]

    def executor(self, view: DataView) -> Executor:
        return Executor(
            lambda other: self.binder(other or view), lambda: self.context(view).metrics.definitions.lineage
        )

    def planner(self, view: DataView) -> Planner:
        executor = self.executor(view)
        return Planner(executor.run, executor.each, self.scan_of(view))

    def scan_of(self, view: DataView) -> ScanOf | None:
        if not self.warehouse.bills_a_column_once:
            return None
        return lambda need: self.context(view).main_table(need.relation)


def _describe(binder: Binder) -> Catalog:
    manifest, warehouse = binder.manifest, binder.warehouse
    fields = (field for dataset in manifest.datasets.values() for _, field in dataset.all_fields())
    parents = (field.parent.table for field in fields if field.references)
    by_metrics = (table for contract in manifest.contracts.values() for table, _ in tables_read_by(contract))
    classed = (each.column.table for each in manifest.classes)
    declared = sorted({*manifest.watched_tables, *parents, *by_metrics, *classed})
    names = manifest.models.upstream(
        dict.fromkeys([*tables_under(manifest.layer, manifest.models), *declared])
    )
    relations = {name: binder.relation(name) for name in names if not binder.is_computed(name)}
    described = warehouse.describe(relations.values())
    present = {name: relation for name, relation in relations.items() if relation in described}
    schemas = {name: described[relation] for name, relation in present.items() if name not in binder.blocked}
    reasons = {name: warehouse.unreadable.get(relation) for name, relation in relations.items()}
    unreadable = {name: without_cells(reason) for name, reason in reasons.items() if reason}
    for model in filter(binder.is_computed, declared):
        try:
            schemas[model] = warehouse.describe_query(binder.bind(read(model).select("*")))
        except EvaluationError as error:
            unreadable[model] = str(error)
    catalog = Catalog(
        dialect=warehouse.dialect,
        schemas=schemas,
        facts=manifest.tables.facts,
        built=frozenset(name for name in relations if name in manifest.models),
        recomputed=binder.recomputed,
        file_times={name: time for name in present if (time := warehouse.file_time(present[name]))},
        with_statistics=frozenset(name for name in present if present[name] in warehouse.with_statistics),
        addresses={name: str(relation) for name, relation in relations.items()},
        unreadable=unreadable | binder.blocked,
    )
    unstamped = {
        name: present[name]
        for name in manifest.watched_tables & schemas.keys() & present.keys()
        if not (catalog.load_column(name) or catalog.facts_of(name).loaded_at_query)
    }
    altered = {}
    with passed_over(EvaluationError):  # A rule on their age then says that it cannot be told.
        altered = warehouse.altered_at(list(unstamped.values()))
    return replace(catalog, altered={name: altered[at] for name, at in unstamped.items() if at in altered})


def best_known_graph(manifest: Manifest) -> MetricGraph:
    """With the sources' columns as the warehouse has them, or as declared where it cannot be asked."""
    return metric_graph(manifest, known_schemas(manifest, described_sources(manifest)))


def known_schemas(manifest: Manifest, described: Schemas) -> dict[str, Mapping[str, str]]:
    """As `described`, else as declared. A seed has the columns of its file, whichever version was loaded."""
    declared = {name: table.columns for name, table in manifest.tables.by_name.items() if table.columns}
    schemas = {**declared, **described}
    for name in manifest.inputs.seeds.keys() & declared.keys():
        loaded = schemas[name]
        spelt = (find_name(column, loaded) or column for column in declared[name])
        schemas[name] = {column: loaded.get(column, "") for column in spelt}
    return schemas


def described_sources(manifest: Manifest, *others: Manifest) -> dict[str, Mapping[str, str]]:
    """Those of `others` are looked for in the same warehouse. Empty where it cannot be reached."""
    connection = manifest.connection
    if connection.engine == "duckdb" and not (connection.database or connection.files or connection.attach):
        return {}
    sides = {
        name: side for side in (*others, manifest) for name in side.table_names if name not in side.models
    }
    with passed_over(EvaluationError), Session(manifest) as session:
        deferred = session.binder(view_of(manifest)).deferred
        leaves = {name: deferred.get(name) or side.tables.relation(name) for name, side in sides.items()}
        described = session.warehouse.describe(leaves.values())
        return {name: described[relation] for name, relation in leaves.items() if relation in described}
    return {}


def metric_graph(manifest: Manifest, schemas: Schemas, earlier: Collection[Schemas] = ()) -> MetricGraph:
    sources = {name: columns for name, columns in schemas.items() if name not in manifest.models}
    seeds = dict(manifest.inputs.seeds)
    graph = MetricGraph(
        Definitions(manifest.models, manifest.layer, sources, replace(manifest.inputs, seeds=seeds), earlier),
        manifest.contracts,
        manifest.owners,
        manifest.settings.default_owner,
        manifest.exposures,
        manifest.model_texts,
        manifest.datasets,
        manifest.classes,
        manifest.watched_tables,
        manifest.responders,
        manifest.broken,
    )
    # A column's class may come from any column that is made from it, so only the graph knows it.
    for name, seed in seeds.items() if graph.pii_tags else ():
        personal = [column for column in seed.columns if graph.classes.personal(ColumnName(name, column))]
        seeds[name] = replace(seed, personal=personal)
    return graph
