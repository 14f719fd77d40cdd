"""The totals of a source that show when its rows are rewritten."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from sqlglot import exp

from semantic_contracts.measure.aggregates import count_where
from semantic_contracts.model.assumptions import lenient
from semantic_contracts.model.context import Context
from semantic_contracts.time.columns import TimeColumn
from semantic_lineage.analysis.comparisons import applied
from semantic_lineage.core.names import ColumnName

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

    def parts(self, totals: Mapping[str, float]) -> tuple[float, float] | None:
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
    read, has = context.metrics.source_columns, context.catalog.has
    columns = {
        table: filter(has, read.get(table, ())) for table in sorted(tables & context.catalog.schemas.keys())
    }
    keys = frozenset(
        key.column for joins in context.metrics.assumptions.joins.values() for pair in joins for key in pair
    )
    return {table: Profile(context, table, sorted(names), keys) for table, names in columns.items()}
