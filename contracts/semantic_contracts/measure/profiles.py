"""The light profile of a source that every run takes, so that a breach has a past to be compared with."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from sqlglot import exp

from semantic_contracts.measure.aggregates import TableAggregate, count_where
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.assumptions import lenient
from semantic_contracts.model.baselines import ProfileBaseline, Totals
from semantic_contracts.model.context import Context
from semantic_contracts.time.columns import TimeColumn
from semantic_lineage.analysis.comparisons import applied
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName
from semantic_metrics.spec.grains import Grain

_IDENTIFIER = re.compile(r"(^|_)(id|key|code|number|no)$", re.IGNORECASE)
ROWS = "rows"


class Feature(NamedTuple):
    """A column's average of something: `total` over the rows that have a value, or over all for `filled`."""

    column: ColumnName
    kind: Literal["filled", "mean", "true", "matching", "key"]
    total: exp.Expr
    test: str = ""
    mark: str = ""

    @property
    def name(self) -> str:
        return f"{self.kind} {self.column.column} {self.mark}".strip()

    def parts(self, totals: Totals) -> tuple[float, float] | None:
        total, count = (
            totals.get(self.name),
            totals.get(ROWS if self.kind == "filled" else f"filled {self.column.column}"),
        )
        return (total, count) if total is not None and count else None


@dataclass(frozen=True, eq=False)
class Profile:
    context: Context
    table: str
    columns: Sequence[ColumnName]
    keys: frozenset[ColumnName]

    @cached_property
    def clock(self) -> TimeColumn | None:
        return self.context.clock(self.table).rows

    @cached_property
    def features(self) -> list[Feature]:
        return [feature for column in self.columns for feature in self._features_of(column)]

    @cached_property
    def aggregates(self) -> dict[str, exp.Expr]:
        return {ROWS: count_where(), **{feature.name: feature.total for feature in self.features}}

    @property
    def earlier(self) -> ProfileBaseline:
        return self.context.baselines.profiles.get(self.table) or ProfileBaseline()

    @cached_property
    def needs(self) -> list[dict[str, TableAggregate]]:
        """Of the whole table and of its last complete day. Only the day pays for comparing text."""
        costly = {feature.name for feature in self.features if feature.kind == "matching"}
        totals = self.aggregates.items()
        whole = {name: TableAggregate(self.table, total) for name, total in totals if name not in costly}
        if not (self.clock and self.clock.is_event_time):
            return [whole]
        day = self.clock.within(self.context.periods(Grain.DAY).window)
        return [whole, {name: TableAggregate(self.table, total, day) for name, total in totals}]

    def taken(self, results: Results) -> ProfileBaseline:
        return ProfileBaseline(*(dict(_totals(needs, results)) for needs in self.needs))

    def _features_of(self, name: ColumnName) -> list[Feature]:
        column, family = self.context.catalog.column(name), self.context.catalog.family(name)
        features = [Feature(name, "filled", exp.Count(this=column.copy()))]
        if not self.context.redactor.allows([name]):
            return features
        is_number = family in ("integer", "decimal", "float")
        if name in self.keys and (is_number or family == "text"):
            size = exp.cast(column if is_number else exp.Length(this=column.copy()), "double")
            features.append(Feature(name, "key", exp.Sum(this=size)))
        elif is_number and not _IDENTIFIER.search(name.column):
            features.append(Feature(name, "mean", exp.Sum(this=exp.cast(column, "double"))))
        elif family == "boolean":
            features.append(Feature(name, "true", count_where(column)))
        for mark, ((_, comparison), *_) in self.context.metrics.assumptions.comparisons.get(name, {}).items():
            named = ", ".join(literal.sql() for literal in comparison.written.find_all(exp.Literal))
            if named and self.context.redactor.allows([name], [named]):
                features.append(
                    Feature(
                        name, "matching", count_where(applied(lenient(comparison.test), column)), named, mark
                    )
                )
        return features


def plan_profiles(context: Context, metrics: Sequence[str]) -> dict[str, Profile]:
    """Of the sources under these metrics, with every column that any metric reads."""
    tables = {table for trace in context.metrics.traces(metrics) for table in trace.tables}
    if not tables:
        return {}
    columns: dict[str, set[ColumnName]] = {
        table: set() for table in sorted(tables) if table in context.catalog.schemas
    }
    for trace in context.metrics.traces(context.metrics.contracts):
        for column in trace.sources - trace.missing:
            if column.table in columns and context.catalog.has(column):
                columns[column.table].add(column)
    keys = frozenset(
        key.column for joins in context.metrics.assumptions.joins.values() for pair in joins for key in pair
    )
    return {table: Profile(context, table, sorted(names), keys) for table, names in columns.items()}


def _totals(needs: Mapping[str, TableAggregate], results: Results) -> Iterator[tuple[str, float | None]]:
    for name, need in needs.items():
        with passed_over(EvaluationError):
            yield name, finite(results[need])


def finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
