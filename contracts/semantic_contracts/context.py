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
from semantic_contracts.definitions import Definitions
from semantic_contracts.exposures import Exposure, Exposures
from semantic_contracts.locks import LockEntry
from semantic_contracts.metric_contract import MetricContract, SourceColumn
from semantic_contracts.places import line_of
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
        return tuple(self._readers.get(str(subject).lower(), ()))

    def paths(self, subject: ColumnName | str, metrics: Iterable[str]) -> dict[str, list[str]]:
        paths = {}
        for trace in self.traces(metric for metric in metrics if metric in self.contracts):
            names = {str(name).lower(): name for name in _names_on(trace)}
            if str(subject).lower() in names:
                paths[trace.name] = trace.path(names[str(subject).lower()])
        return paths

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
    compared_with: Metrics | None = None
    """A pull request's base."""
    knows_base_contracts: bool = True

    @property
    def base(self) -> Metrics:
        return self.compared_with or self.metrics

    def contracts(self) -> Iterator[tuple[str, MetricContract]]:
        return ((metric, self.metrics.contracts[metric]) for metric in self.selected)

    def column_name(self, declared: SourceColumn) -> ColumnName:
        """A declared column under the name that lineage and findings use."""
        stored = find_name(declared.column, self.catalog.schemas.get(declared.table, ())) or declared.column
        return ColumnName(declared.table, self.metrics.definitions.models.case.stored(stored).shown)

    @cached_property
    def declared_columns(self) -> list[tuple[str, ColumnName, SourceColumn]]:
        """Each declared source column that a selected metric declares or reads, with its declarer."""
        selected = set(self.selected)
        read = {str(name).lower() for trace in self.metrics.traces(self.selected) for name in trace.columns}
        declarations = (
            (metric, self.column_name(declared), declared)
            for metric, contract in self.metrics.contracts.items()
            for declared in contract.source_columns
        )
        return [entry for entry in declarations if entry[0] in selected or str(entry[1]).lower() in read]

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
