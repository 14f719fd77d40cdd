"""What `init` measures beyond what the rules do."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.measure.aggregates import count_where
from semantic_contracts.measure.planner import Execute, Measurement
from semantic_contracts.model.catalog import read

MOST_VALUES = 25
_SAMPLED_ROWS = 500
_MOST_LOADS = 24 * 35  # Five weeks of hourly loads, so that weekends and a month's end are seen.


@dataclass(frozen=True)
class _OfColumn:
    table: str
    column: exp.Expr

    @property
    def label(self) -> str:
        return self.table


class ColumnSample(_OfColumn, Measurement[list[Any]]):
    """A column's first values, as text. All the columns of a table share a query."""

    @property
    def shared_by(self) -> Hashable:
        return self.table

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[list[Any]]:
        texts = (exp.cast(sample.column, "text") for sample in batch)
        rows = execute(read(batch[0].table).select(*texts).limit(_SAMPLED_ROWS))
        return [[row[position] for row in rows] for position in range(len(batch))]


class CommonValues(_OfColumn, Measurement[dict[str, int]]):
    """The rows of each value, commonest first. It stops at one more than `MOST_VALUES`."""

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[dict[str, int]]:
        return [{row[0]: row[1] for row in execute(counts._query())} for counts in batch]

    def _query(self) -> exp.Select:
        text = exp.cast(self.column, "text")
        return (
            read(self.table)
            .select(text, count_where())
            .where(self.column.is_(exp.null()).not_())
            .group_by(text.copy())
            .order_by(count_where().desc(), text.copy())
            .limit(MOST_VALUES + 1)
        )


@dataclass(frozen=True)
class Loads(_OfColumn, Measurement[list[date]]):
    """The last load time in each recent hour that had one, oldest first."""

    until: exp.Expr

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[list[date]]:
        return [[row[0] for row in reversed(execute(loads._query()))] for loads in batch]

    def _query(self) -> exp.Select:
        latest = exp.Max(this=self.column.copy())
        return (
            read(self.table)
            .select(latest)
            .where(self.column <= self.until)
            .group_by(exp.TimestampTrunc(this=self.column.copy(), unit=exp.var("HOUR")))
            .order_by(latest.desc())
            .limit(_MOST_LOADS)
        )
