"""The light profile of a source that every run takes, so that a breach has a past to be compared with."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, Literal, NamedTuple

from sqlglot import exp

from semantic_contracts.measure.aggregates import TableAggregate, count_where
from semantic_contracts.measure.planner import Measured
from semantic_contracts.model.assumptions import lenient
from semantic_contracts.model.context import Context
from semantic_contracts.model.redaction import may_show
from semantic_contracts.model.row_times import RowTime, find_row_time
from semantic_contracts.time.periods import Periods
from semantic_lineage.analysis.comparisons import applied
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import ColumnName
from semantic_metrics.spec.grains import Grain

_IDENTIFIER = re.compile(r"(^|_)(id|key|code|number|no)$", re.IGNORECASE)
ROWS = "rows"
Totals = Mapping[str, float | None]
"""By the name of each aggregate."""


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

    @property
    def key(self) -> str:
        return f"profile of {self.table}"

    @cached_property
    def clock(self) -> RowTime | None:
        return find_row_time(self.context, self.table)

    @cached_property
    def features(self) -> list[Feature]:
        return [feature for column in self.columns for feature in self._features_of(column)]

    @cached_property
    def aggregates(self) -> dict[str, exp.Expr]:
        return {ROWS: count_where(), **{feature.name: feature.total for feature in self.features}}

    @property
    def earlier(self) -> Mapping[str, Totals]:
        """As it was taken when its metrics were last healthy."""
        stored: Mapping[str, Totals] = self.context.normals.get(self.key, {})
        return stored

    @cached_property
    def needs(self) -> dict[str, dict[str, TableAggregate]]:
        """Of the whole table and of its last complete day. Only the day pays for comparing text."""
        whole = {
            name: TableAggregate(self.table, total)
            for name, total in self.aggregates.items()
            if not name.startswith("matching")
        }
        if not (self.clock and self.clock.is_event_time):
            return {"all": whole}
        start = Periods.before(self.context.now, self.context.zone, Grain.DAY).last.replace(
            tzinfo=self.context.zone
        )
        day = self.clock.time.between(start, start + timedelta(days=1))
        return {
            "all": whole,
            "day": {name: TableAggregate(self.table, total, day) for name, total in self.aggregates.items()},
        }

    def taken(self, measured: Measured) -> dict[str, Totals]:
        taken: dict[str, dict[str, float | None]] = {scope: {} for scope in self.needs}
        for scope, needs in self.needs.items():
            for name, need in needs.items():
                with suppress(EvaluationError):
                    taken[scope][name] = finite(measured[need])
        return {**taken}

    def _features_of(self, name: ColumnName) -> list[Feature]:
        column, family = self.context.catalog.column(name), self.context.catalog.family(name)
        features = [Feature(name, "filled", exp.Count(this=column.copy()))]
        if not may_show(self.context, [name], ()):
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
            if named and may_show(self.context, [name], [named]):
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


def finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
