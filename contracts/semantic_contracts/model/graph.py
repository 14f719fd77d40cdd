"""The project as its rules see it, before any warehouse is asked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from semantic_contracts.findings import Finding, Kind, is_within
from semantic_contracts.model.assumptions import SourceAssumptions
from semantic_contracts.model.catalog import read
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.pii_tags import PiiIndex, PiiTag, declared_classes
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.metric import MetricContract
from semantic_lineage.core.errors import EvaluationError, Location, Problem
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.lineage import Lineage
from semantic_lineage.trace.trace import Trace


@dataclass(frozen=True)
class Exposure:
    name: str
    metrics: frozenset[str]
    tables: frozenset[str]
    label: str = ""
    url: str = ""
    owner: str = ""


class BrokenMetric(NamedTuple):
    """One that the project has, and whose definition cannot be used."""

    problem: Problem
    owners: tuple[str, ...]


class Exposures:
    def __init__(self, exposures: Sequence[Exposure], lineage: Lineage) -> None:
        self._exposures = exposures
        self._lineage = lineage
        self._traces: dict[str, Trace] = {}

    def below(self, subject: str, metrics: Iterable[str]) -> tuple[str, ...]:
        """Those that show one of the metrics, or a table that depends on the subject."""
        return tuple(
            exposure.name
            for exposure in self._exposures
            if exposure.metrics.intersection(metrics)
            or (subject and any(trace.path(subject) for trace in self._of(exposure)))
        )

    def _of(self, exposure: Exposure) -> list[Trace]:
        for table in exposure.tables - self._traces.keys():
            self._traces[table] = self._lineage.trace("", read(table).select("*"))
        return [self._traces[table] for table in exposure.tables]


@dataclass(frozen=True)
class MetricGraph:
    """The project's metrics with their contracts, their owners and their lineage."""

    definitions: Definitions
    contracts: Mapping[str, MetricContract]
    """One for every metric: a metric without a block has an empty contract."""
    owners: Mapping[str, tuple[str, ...]]
    default_owners: tuple[str, ...] = ()
    declared_exposures: Sequence[Exposure] = ()
    model_texts: Mapping[str, str] = field(default_factory=dict)
    datasets: Mapping[str, DatasetContract] = field(default_factory=dict)
    listed_classes: Sequence[PiiTag] = ()
    watched_tables: frozenset[str] = frozenset()
    """The declared sources and the contracted tables."""
    responders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Who mends the loads of each source, and under the empty name those of any other."""
    broken: Mapping[str, BrokenMetric] = field(default_factory=dict)

    @cached_property
    def pii_tags(self) -> list[PiiTag]:
        return declared_classes(self.listed_classes, self.contracts, self.datasets)

    @cached_property
    def classes(self) -> PiiIndex:
        return PiiIndex(self.pii_tags, self.definitions.lineage)

    def dimensions_fed_by(self, column: ColumnName, *, certainly: bool = False) -> dict[str, Location | None]:
        """Those whose values are computed from it, as `semantic_model.dimension`.

        Unless `certainly`, also all those below a model that reads it and cannot be traced.
        """
        wanted = str(column.whole).lower()
        lineage = self.definitions.lineage
        reached = {column.table, *lineage.models.below([column.table])}
        for model in lineage.unresolved(reached - {column.table}) if certainly else ():
            reached -= {model, *lineage.models.below([model])}
        return {
            f"{model.name}.{dimension.name}": dimension.location()
            for model in self.definitions.layer.semantic_models.values()
            for dimension in (model.dimensions if model.model_name in reached else ())
            if wanted in self._origins_of(model.model_name, dimension.name, dimension.expr)
        }

    def _origins_of(self, model: str, dimension: str, sql: str | None) -> set[str]:
        names = _columns_in(sql, self.definitions.layer.dialect) if sql else [dimension]
        return {
            str(origin).lower() for name in names for origin in self.classes.origins(ColumnName(model, name))
        }

    @cached_property
    def exposures(self) -> Exposures:
        return Exposures(self.declared_exposures, self.definitions.lineage)

    @cached_property
    def assumptions(self) -> SourceAssumptions:
        return SourceAssumptions(self.traces(self.contracts))

    @cached_property
    def source_columns(self) -> dict[str, set[ColumnName]]:
        """By table: those that some metric reads."""
        columns = defaultdict(set)
        for trace in self.traces(self.contracts):
            for column in trace.sources - trace.missing:
                columns[column.table].add(column)
        return columns

    @cached_property
    def primary_keys(self) -> list[set[ColumnName]]:
        """For each primary entity, the columns that it is computed from."""
        layer, origins = self.definitions.layer, self.definitions.lineage.origins
        return [
            {origin for name in names for origin in origins(ColumnName(model.model_name, name))}
            for model in layer.semantic_models.values()
            for entity in model.entities
            if entity.type == "primary"
            and (names := _columns_in(entity.expr, layer.dialect) or [entity.name])
        ]

    def trace(self, metric: str) -> Trace:
        return self.definitions.trace(metric, self.contracts[metric].group_by)

    def traces(self, metrics: Iterable[str]) -> Iterator[Trace]:
        """The traces that can be made. A metric that has none gets an error from its lineage rule."""
        for metric in metrics:
            with passed_over(EvaluationError):
                yield self.trace(metric)

    def location(self, metric: str) -> Location | None:
        return self.definitions.layer.metrics[metric].location()

    def line_in(self, model: str, sql: str, column: str = "") -> Location:
        return _line_of(self.definitions.models[model].file, self.model_texts.get(model, ""), sql, column)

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
            if start := names.get(str(subject).lower()):
                steps = trace.path(start)
                if not isinstance(start, ColumnName):  # Its rows reach many columns, so one would mislead.
                    tables = {str(column): column.table for column in trace.columns}
                    steps = [*dict.fromkeys(tables.get(step, step) for step in steps[:-1]), trace.name]
                paths[trace.name] = steps
        return paths

    def producers_of(self, subject: str) -> tuple[str, ...]:
        """The owners of a contracted table or of its field."""
        for table, dataset in self.datasets.items():
            if is_within(subject, table):
                fields = [
                    field for path, field in dataset.all_fields() if is_within(subject, f"{table}.{path}")
                ]
                return next((field.owner for field in reversed(fields) if field.owner), dataset.owner)
        return ()

    def responders_to(self, finding: Finding) -> tuple[str, ...]:
        """Of a finding on a source, or on the build of a model."""
        table = finding.about.table if finding.about else ""
        is_of_a_load = table not in self.definitions.models or finding.kind in (
            Kind.DATA_FAULT,
            Kind.FRESHNESS,
        )
        return self.responders.get(table, self.responders.get("", ())) if table and is_of_a_load else ()

    def owners_of(self, metrics: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(owner for metric in metrics for owner in self.owners.get(metric, ())))

    @cached_property
    def _readers(self) -> dict[str, list[str]]:
        readers = defaultdict(list)
        for trace in self.traces(self.contracts):
            for name in {str(name).lower() for name in _names_on(trace)}:
                readers[name].append(trace.name)
        return readers


def _columns_in(sql: str | None, dialect: str) -> list[str]:
    return (
        [column.name for column in sqlglot.parse_one(sql, read=dialect).find_all(exp.Column)] if sql else []
    )


def _names_on(trace: Trace) -> list[ColumnName | str]:
    return [*trace.columns, *trace.missing, *trace.tables, *trace.models]


_COMMENT = re.compile(r"--.*")
_WORD = re.compile(r"'[^']*'|\w+")


def _line_of(file: str, text: str, sql: str, column: str = "") -> Location:
    """The line that shares the most words with `sql`, preferring one that names `column` as its result.

    Positions in a parsed tree will not do: they are those of the rendered SQL, not of the file.
    """
    wanted = {word.lower() for word in _WORD.findall(sql)}
    naming = re.compile(rf"\bas\s+\W?{re.escape(column)}\b", re.IGNORECASE)

    def likeness(line: str) -> int:
        shared = wanted.intersection(word.lower() for word in _WORD.findall(line))
        return (
            len(shared)
            + sum(word.startswith("'") for word in shared)
            + 2 * bool(column and naming.search(line))
        )

    scores = [likeness(_COMMENT.sub("", line)) for line in text.split("\n")]
    return Location(file, scores.index(max(scores)) + 1)
