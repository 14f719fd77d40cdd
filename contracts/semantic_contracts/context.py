"""What the rules of one run may consult."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any

from semantic_contracts.assumptions import SourceAssumptions
from semantic_contracts.catalog import AbsentError, Catalog
from semantic_contracts.dataset_contract import DatasetContract, DatasetField
from semantic_contracts.definitions import Definitions
from semantic_contracts.exposures import Exposure, Exposures
from semantic_contracts.findings import Kind, Status
from semantic_contracts.locks import LockEntry
from semantic_contracts.metric_contract import MetricContract
from semantic_contracts.places import line_of
from semantic_contracts.promises import Promise, Scope
from semantic_lineage.names import ColumnName, find_name
from semantic_lineage.problems import EvaluationError, Location
from semantic_lineage.trace import Trace


@dataclass(frozen=True)
class Metrics:
    """The project's metrics with their contracts, their owners and their lineage."""

    definitions: Definitions
    contracts: Mapping[str, MetricContract]
    """One for every metric: a metric without a block has an empty contract."""
    owners: Mapping[str, tuple[str, ...]]
    default_owners: tuple[str, ...] = ()
    declared_exposures: Sequence[Exposure] = ()
    model_texts: Mapping[str, str] = field(default_factory=dict)
    datasets: Mapping[str, DatasetContract] = field(default_factory=dict)

    @cached_property
    def exposures(self) -> Exposures:
        return Exposures(self.declared_exposures, self.definitions.lineage)

    @cached_property
    def assumptions(self) -> SourceAssumptions:
        return SourceAssumptions(self.traces(self.contracts))

    def trace(self, metric: str) -> Trace:
        return self.definitions.trace(metric, self.contracts[metric].group_by)

    def traces(self, metrics: Iterable[str]) -> Iterator[Trace]:
        """The traces that can be made. A metric that has none gets an error from its lineage rule."""
        for metric in metrics:
            with suppress(EvaluationError):
                yield self.trace(metric)

    def location(self, metric: str) -> Location | None:
        return self.definitions.layer.metrics[metric].location()

    def line_in(self, model: str, sql: str, column: str = "") -> Location:
        return line_of(self.definitions.models[model].file, self.model_texts.get(model, ""), sql, column)

    def reading(self, subject: ColumnName | str) -> tuple[str, ...]:
        """Every metric whose lineage includes a column or a table."""
        if (
            isinstance(subject, ColumnName)
            and "." in subject.column
            and str(subject).lower() not in self._readers
        ):
            subject = subject._replace(
                column=subject.column.partition(".")[0]
            )  # A member counts as its column.
        return tuple(self._readers.get(str(subject).lower(), ()))

    def paths(self, subject: ColumnName | str, metrics: Iterable[str]) -> dict[str, list[str]]:
        paths = {}
        for trace in self.traces(metric for metric in metrics if metric in self.contracts):
            names = {str(name).lower(): name for name in _names_on(trace)}
            if str(subject).lower() in names:
                paths[trace.name] = trace.path(names[str(subject).lower()])
        return paths

    def producers_of(self, subject: str) -> tuple[str, ...]:
        """The owners of a contracted table or of its field."""
        for table, dataset in self.datasets.items():
            if f"{subject}.".startswith(f"{table}."):
                fields = (
                    field
                    for path, field in dataset.all_fields()
                    if f"{subject}.".lower().startswith(f"{table}.{path}.".lower())
                )
                return next((field.owner for field in reversed(list(fields)) if field.owner), dataset.owner)
        return ()

    def owners_of(self, metrics: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(owner for metric in metrics for owner in self.owners.get(metric, ())))

    @cached_property
    def _readers(self) -> dict[str, list[str]]:
        readers = defaultdict(list)
        for trace in self.traces(self.contracts):
            for name in {str(name).lower() for name in _names_on(trace)}:
                readers[name].append(trace.name)
        return readers


def _names_on(trace: Trace) -> list[ColumnName | str]:
    return [*trace.columns, *trace.missing, *trace.tables, *trace.models]


@dataclass(frozen=True, eq=False)
class Context:
    metrics: Metrics
    selected: tuple[str, ...]
    catalog: Catalog
    now: datetime
    zone: tzinfo
    approved: Mapping[str, Definitions] = field(default_factory=dict)
    """For each metric that has a baseline, the definitions that were last approved for it."""
    locks: Mapping[str, LockEntry] = field(default_factory=dict)
    """The entries of semantic.lock that no earlier run has taken up."""
    normals: Mapping[str, Any] = field(default_factory=dict)
    """What earlier runs found normal, by name."""
    tables: frozenset[str] | None = None
    """The tables that are selected besides those under the selected metrics. None for all."""
    compared_with: Metrics | None = None
    """A pull request's base."""
    knows_base_contracts: bool = True

    @property
    def base(self) -> Metrics:
        return self.compared_with or self.metrics

    def contracts(self) -> Iterator[tuple[str, MetricContract]]:
        return ((metric, self.metrics.contracts[metric]) for metric in self.selected)

    def column_name(self, table: str, typed: str) -> ColumnName:
        """A declared column under the name that lineage and findings use."""
        stored = find_name(typed, self.catalog.schemas.get(table, ())) or typed
        return ColumnName(table, self.metrics.definitions.models.case.stored(stored).shown)

    def datasets(self, kind: Kind | None = None) -> Iterator[tuple[DatasetContract, Status]]:
        """The selected tables' contracts, each with its level for a kind that it has not turned off."""
        for name, dataset in self.metrics.datasets.items():
            level = dataset.level(kind) if kind else Status.WARN
            if level and name in self._selected_tables:
                yield dataset, level

    @cached_property
    def all_promises(self) -> list[Promise]:
        by_metrics = (
            Promise(
                self.column_name(rules.table, rules.column), rules, Scope.of(rules), contract.severity, metric
            )
            for metric, contract in self.metrics.contracts.items()
            for rules in contract.source_columns
        )
        by_producers = (
            Promise(self.column_name(table, path), rules, Scope.of(rules, dataset), dataset.severity)
            for table, dataset in self.metrics.datasets.items()
            for path, rules in dataset.all_fields()
        )
        return [*by_metrics, *by_producers]

    @cached_property
    def promises(self) -> list[Promise]:
        """Those on a selected table, and those that a selected metric makes or depends on."""
        selected = set(self.selected)
        read = {str(name).lower() for trace in self.metrics.traces(self.selected) for name in trace.columns}
        return [
            promise
            for promise in self.all_promises
            if (
                promise.metric in selected or str(promise.column).lower() in read
                if promise.metric
                else promise.column.table in self._selected_tables
            )
            and not self._is_gone_as_planned(promise)
        ]

    def _is_gone_as_planned(self, promise: Promise) -> bool:
        terms = promise.rules.deprecated if isinstance(promise.rules, DatasetField) else None
        is_due = terms and terms.remove_after and terms.remove_after < self.now.astimezone(self.zone).date()
        return bool(is_due) and not self.catalog.has(promise.column)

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
