"""What `init` measures beyond what the rules do."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.measure.aggregates import OwnQuery, count_where, counts_by_value, first_column
from semantic_contracts.measure.planner import Measurement, Rows
from semantic_contracts.model.catalog import read
from semantic_contracts.time.columns import TimeColumn

MOST_VALUES = 25
_SAMPLED_ROWS = 500
_MOST_LOADS = 24 * 35  # Five weeks of hourly loads, so that weekends and a month's end are seen.


@dataclass(frozen=True)
class ColumnSample(Measurement[list[Any]]):
    """A column's first values, as text. All the columns of a table share a query."""

    column: exp.Expr

    @property
    def shared_by(self) -> Hashable:
        return self.name

    @classmethod
    def query(cls, batch: Sequence[Self]) -> exp.Query:
        return (
            read(batch[0].name)
            .select(*(exp.cast(each.column, "text") for each in batch))
            .limit(_SAMPLED_ROWS)
        )

    @classmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[list[Any]]:
        return [[row[position] for row in rows] for position in range(len(batch))]


def common_values(table: str, column: exp.Expr) -> OwnQuery[dict[Any, int]]:
    """The rows of each value, commonest first. It stops at one more than `MOST_VALUES`."""
    text = exp.cast(column, "text")
    query = read(table).select(text, count_where()).where(column.is_(exp.null()).not_()).group_by(text.copy())
    return OwnQuery(
        table, query.order_by(count_where().desc(), text.copy()).limit(MOST_VALUES + 1), counts_by_value
    )


def recent_loads(table: str, load: TimeColumn, until: datetime) -> OwnQuery[list[Any]]:
    """The last load time in each recent hour that had one, newest first."""
    latest, hour = (
        exp.Max(this=load.value.copy()),
        exp.TimestampTrunc(this=load.value.copy(), unit=exp.var("HOUR")),
    )
    query = read(table).select(latest).where(load.not_after(until)).group_by(hour)
    return OwnQuery(table, query.order_by(latest.desc()).limit(_MOST_LOADS), first_column)
