"""What the rules of one run may consult."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property

from semantic_contracts.findings import Kind, Status
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.catalog import AbsentError, Catalog
from semantic_contracts.model.clock import TableClock
from semantic_contracts.model.column_contracts import ColumnContract, RowSelection
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.graph import BrokenMetric, MetricGraph
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.model.redaction import Redactor
from semantic_contracts.model.view import DataView
from semantic_contracts.spec.dataset import DatasetContract, DatasetField
from semantic_contracts.spec.metric import MetricContract
from semantic_contracts.time.periods import Period, Periods
from semantic_lineage.core.models import Models
from semantic_lineage.core.names import ColumnName, find_name
from semantic_lineage.trace.trace import Trace
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.spec.grains import Grain


@dataclass(frozen=True, eq=False)
class Context:
    metrics: MetricGraph
    selected: tuple[str, ...]
    catalog: Catalog
    view: DataView
    zone: tzinfo
    approved: Mapping[str, Definitions] = field(default_factory=dict)
    """For each metric that has a baseline, the definitions that were last approved for it."""
    locks: Mapping[str, LockEntry] = field(default_factory=dict)
    """The entries of semantic.lock that no earlier run has taken up."""
    baselines: Baselines = field(default_factory=Baselines)
    tables: frozenset[str] | None = None
    """The tables that are selected besides those under the selected metrics. None for all."""
    compared_with: MetricGraph | None = None
    """A pull request's base."""
    knows_base_contracts: bool = True
    passed: Mapping[str, Definitions] = field(default_factory=dict)
    """For each metric, the definitions of the last run in which its value passed, approved or not."""
    watches: bool = False
    """Whether metrics are held to what no contract asks for."""
    full_scan_every: timedelta | None = None
    """Set where this run keeps its figures by day, for the runs until the next full scan."""
    is_ahead: bool = False
    """The clock is set so far into the future that it must be a slip."""
    rows_since: datetime | None = None
    """A rule's `window` reaches back to this load time, if that is further."""
    holidays: Container[date] = frozenset()
    replayed: tuple[date, date] | None = None
    """The first and the last day of a replay, whose runs all read the same stretch."""
    kept_ids: Mapping[str, str] = field(default_factory=dict)
    """For the open findings of renamed metrics: the id that each has, by the one that it would get today."""
    removed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The metrics that earlier runs checked and the project no longer has, each with its owners then."""
    broken: Mapping[str, BrokenMetric] = field(default_factory=dict)
    """Those that are selected."""

    @property
    def models(self) -> Models:
        return self.metrics.definitions.models

    @property
    def layer(self) -> SemanticLayer:
        return self.metrics.definitions.layer

    @property
    def now(self) -> datetime:
        return self.view.as_of

    @property
    def today(self) -> date:
        return self.now.astimezone(self.zone).date()

    def last_period(self, grain: Grain, settle: timedelta = timedelta()) -> Period:
        """The last complete one that has had `settle` to load."""
        return Period.holding(self.now.astimezone(UTC) - settle, grain, self.zone).previous

    def periods(self, grain: Grain, count: int = 1, settle: timedelta = timedelta()) -> Periods:
        return self.last_period(grain, settle).alone.with_history(count - 1)

    def clock(self, table: str) -> TableClock:
        return TableClock(self.catalog, table, self.zone, lambda: self.metrics.assumptions.event_times[table])

    @property
    def redactor(self) -> Redactor:
        return Redactor(self.metrics, self.baselines)

    @property
    def base(self) -> MetricGraph:
        return self.compared_with or self.metrics

    def contracts(self, kind: Kind) -> Iterator[tuple[str, MetricContract, Status]]:
        """The selected metrics that have not turned this kind off, each with its level for it."""
        for metric in self.selected:
            if level := self.metrics.contracts[metric].level(kind):
                yield metric, self.metrics.contracts[metric], level

    def column_name(self, table: str, typed: str) -> ColumnName:
        """A declared column under the name that lineage and findings use."""
        stored = find_name(typed, self.catalog.schemas.get(table, ())) or typed
        return ColumnName(table, self.models.case.stored(stored).shown)

    def datasets(self, kind: Kind | None = None) -> Iterator[tuple[DatasetContract, Status]]:
        """The selected tables' contracts, each with its level for a kind that it has not turned off."""
        for name, dataset in self.metrics.datasets.items():
            level = dataset.level(kind) if kind else Status.WARN
            if level and name in self._selected_tables:
                yield dataset, level

    @cached_property
    def all_column_contracts(self) -> list[ColumnContract]:
        by_metrics = (
            ColumnContract(
                self.column_name(rules.table, rules.column),
                rules,
                RowSelection.of(rules),
                contract.severity,
                metric,
            )
            for metric, contract in self.metrics.contracts.items()
            for rules in contract.source_columns
        )
        by_producers = (
            ColumnContract(
                self.column_name(table, path), rules, RowSelection.of(rules, dataset), dataset.severity
            )
            for table, dataset in self.metrics.datasets.items()
            for path, rules in dataset.all_fields()
        )
        return [*by_metrics, *by_producers]

    @cached_property
    def column_contracts(self) -> list[ColumnContract]:
        """Those on a selected table, and those that a selected metric makes or depends on."""
        selected = set(self.selected)
        read = {str(name).lower() for trace in self.metrics.traces(self.selected) for name in trace.columns}
        return [
            declared
            for declared in self.all_column_contracts
            if (
                declared.metric in selected or str(declared.column).lower() in read
                if declared.metric
                else declared.column.table in self._selected_tables
            )
            and not self._is_gone_as_planned(declared)
        ]

    def is_selected(self, table: str) -> bool:
        return self.tables is None or table in self._selected_tables

    def _is_gone_as_planned(self, declared: ColumnContract) -> bool:
        terms = declared.rules.deprecated if isinstance(declared.rules, DatasetField) else None
        is_due = terms and terms.remove_after and terms.remove_after < self.today
        return bool(is_due) and not self.catalog.has(declared.column)

    @cached_property
    def _selected_tables(self) -> set[str]:
        if self.tables is None:
            return set(self.metrics.datasets)
        return {
            *self.tables,
            *(name for trace in self.metrics.traces(self.selected) for name in trace.tables | trace.models),
        }

    def require_tables(self, trace: Trace) -> None:
        for table in sorted(trace.tables):
            self.catalog.columns(table)

    def built_models_read_by(self, metric: str) -> set[str]:
        group_by = self.metrics.contracts[metric].group_by
        return self.metrics.definitions.models_read_by(metric, group_by) & self.catalog.built

    def main_table(self, name: str) -> str:
        """The stored table that a query over this table or model reads most of."""
        if name not in self.models or name in self.catalog.built:
            return name
        if dating := self._dating_tables.get(name):
            return min(dating)
        return min((each for each in self.models.upstream([name]) if each not in self.models), default=name)

    @cached_property
    def _dating_tables(self) -> dict[str, set[str]]:
        """For each model under a metric, the tables that give its rows their time."""
        tables: dict[str, set[str]] = {}
        for metric, columns in self.metrics.assumptions.dated_by.items():
            model = self.layer.models_of(metric)[0].model_name
            tables.setdefault(model, set()).update(column.table for column in columns)
        return tables

    def require_computable(self, metric: str) -> None:
        """Refuse a metric that lacks an input, so that its error points at the finding on that input."""
        trace, built = self.metrics.trace(metric), self.built_models_read_by(metric)
        for model in sorted(built):
            self.catalog.columns(model)
        for column in sorted(name for name in trace.columns if name.table in built):
            self.catalog.column(column)
        if built != self.metrics.definitions.models_read_by(metric, self.metrics.contracts[metric].group_by):
            self.require_tables(trace)
            if trace.missing:
                raise AbsentError(min(trace.missing))
