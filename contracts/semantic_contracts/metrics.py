"""The project as its rules see it, before any warehouse is asked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import sqlglot
from sqlglot import exp

from semantic_contracts.assumptions import SourceAssumptions
from semantic_contracts.classes import Classes, Classing, declared_classes
from semantic_contracts.dataset_contract import DatasetContract
from semantic_contracts.definitions import Definitions
from semantic_contracts.exposures import Exposure, Exposures
from semantic_contracts.metric_contract import MetricContract
from semantic_contracts.places import line_of
from semantic_lineage.breakage import models_below
from semantic_lineage.names import ColumnName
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
    listed_classes: Sequence[Classing] = ()
    watched_tables: frozenset[str] = frozenset()
    """The declared sources and the contracted tables."""

    @cached_property
    def classings(self) -> list[Classing]:
        return declared_classes(self.listed_classes, self.contracts, self.datasets)

    @cached_property
    def classes(self) -> Classes:
        return Classes(self.classings, self.definitions.lineage)

    def dimensions_fed_by(self, column: ColumnName, *, certainly: bool = False) -> dict[str, Location | None]:
        """Those whose values are computed from it, as `semantic_model.dimension`.

        Unless `certainly`, also all those below a model that reads it and cannot be traced.
        """
        wanted = f"{column.table}.{column.column.partition('.')[0]}".lower()
        lineage = self.definitions.lineage
        reached = {column.table, *models_below(lineage, column.table)}
        for model in lineage.unresolved(reached - {column.table}) if certainly else ():
            reached -= {model, *models_below(lineage, model)}
        return {
            f"{model.name}.{dimension.name}": dimension.location()
            for model in self.definitions.layer.semantic_models.values()
            for dimension in (model.dimensions if model.model_name in reached else ())
            if wanted in self._origins_of(model.model_name, dimension.name, dimension.expr)
        }

    def _origins_of(self, model: str, dimension: str, sql: str | None) -> set[str]:
        written = sqlglot.parse_one(sql, read=self.definitions.layer.dialect) if sql else None
        names = [column.name for column in written.find_all(exp.Column)] if written else [dimension]
        return {
            str(origin).lower() for name in names for origin in self.classes.origins(ColumnName(model, name))
        }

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
