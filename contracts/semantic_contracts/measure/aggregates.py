"""The measurements that several kinds of rule share."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple, Self

from sqlglot import exp

from semantic_contracts.measure.planner import Measurement, Result, Rows
from semantic_contracts.model.catalog import read
from semantic_contracts.time.columns import TimeColumn
from semantic_contracts.time.periods import Periods, is_repeated
from semantic_contracts.wording import json_value
from semantic_lineage.core.errors import EvaluationError
from semantic_metrics.compiler import compile_query
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.spec.grains import truncate
from semantic_metrics.spec.query import Query

_EXAMPLES = 5
COUNTS_WHERE = "counts_where"
"""Marks a conditional count, which an engine may have a quicker way to write."""


def count_where(condition: exp.Expr | None = None) -> exp.Expr:
    if condition is None:
        return exp.Count(this=exp.Star())
    count = exp.Count(this=exp.case().when(condition, exp.Literal.number(1)))
    count.meta[COUNTS_WHERE] = True
    return count


@dataclass(frozen=True)
class TableAggregate(Measurement[Any]):
    """One aggregate over a whole table. All those of a table share a scan."""

    expression: exp.Expr
    where: exp.Expr | None = None
    latest_of: TimeColumn | None = field(default=None, compare=False)
    """Where it is the latest time in this column, which only the newest rows can hold."""

    @property
    def shared_by(self) -> Hashable:
        return self.name, self.where

    @classmethod
    def query(cls, batch: Sequence[Self]) -> exp.Query:
        query, where = read(batch[0].name).select(*(each.expression.copy() for each in batch)), batch[0].where
        return query.where(where.copy()) if where else query

    @classmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[Any]:
        return list(rows[0])


@dataclass(frozen=True)
class DailyAggregate(Measurement[dict[str, Any]]):
    """A count or a sum for each day that has rows, by its date as text. Rows with no time are under ""."""

    clock: TimeColumn
    expression: exp.Expr
    where: exp.Expr | None = None

    @property
    def shared_by(self) -> Hashable:
        return self.name, self.clock, self.where

    @classmethod
    def query(cls, batch: Sequence[Self]) -> exp.Query:
        day, where = batch[0].clock.day, batch[0].where
        query = read(batch[0].name).select(day, *(each.expression.copy() for each in batch)).group_by(day)
        return query.where(where.copy(), copy=False) if where else query

    @classmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[dict[str, Any]]:
        days, *columns = zip(*rows, strict=True) if rows else [()] * (len(batch) + 1)
        names = [day.isoformat() if day else "" for day in days]
        return [dict(zip(names, map(_number, column), strict=True)) for column in columns]


def _number(value: Any) -> float | None:
    return value if isinstance(value, int) else finite(value)


@dataclass(frozen=True)
class OwnQuery(Measurement[Result]):
    """A measurement that shares its query with no other."""

    tree: exp.Query
    reader: Callable[[Rows], Result]
    """A named function, so that equal measurements compare equal."""

    @classmethod
    def query(cls, batch: Sequence[Self]) -> exp.Query:
        return batch[0].tree

    @classmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[Result]:
        return [batch[0].reader(rows)]


def first_value(rows: Rows) -> Any:
    return rows[0][0] if rows else None


def first_column(rows: Rows) -> list[Any]:
    return [row[0] for row in rows]


def counts_by_value(rows: Rows) -> dict[Any, int]:
    return {row[0]: row[1] for row in rows}


class Offences(NamedTuple):
    rows: int
    distinct: int
    commonest: list[tuple[str, int]]


def offenders(table: str, counts: exp.Query) -> OwnQuery[Offences]:
    """A few of the values that break a rule. `counts` gives each such `value` once, with its `row_count`."""
    value, count = exp.column("value"), exp.column("row_count")
    totals = (exp.Window(this=total) for total in (exp.Sum(this=count.copy()), count_where()))
    query = exp.select(exp.cast(value, "text"), count.copy(), *totals).from_(counts.subquery("counts"))
    return OwnQuery(table, query.order_by(count.desc(), value).limit(_EXAMPLES), _offences)


def _offences(rows: Rows) -> Offences:
    total, distinct = rows[0][2:] if rows else (0, 0)
    return Offences(int(total), distinct, [(row[0], row[1]) for row in rows])


class Point(NamedTuple):
    period: datetime | None
    group: tuple[Any, ...]
    value: Any


def finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def figure(value: object) -> float | None:
    """A metric's value as JSON holds it. NULL, NaN and infinity are no value."""
    held = json_value(value)
    if isinstance(held, str | bool):
        raise EvaluationError(f"its value is a {type(value).__name__}, not a number")
    return held


@dataclass(frozen=True)
class MetricValues(Measurement[list[Point]]):
    """A metric over all data or in some periods, whole or by group. Only points with rows come back."""

    layer: SemanticLayer = field(compare=False)
    periods: Periods | None = None
    group_by: tuple[str, ...] = ()
    version: str = ""
    """Tells apart the metrics of another layer than the run's own."""

    @property
    def relation(self) -> str:
        return self.layer.models_of(self.name)[0].model_name

    @property
    def shared_by(self) -> Hashable:
        if self.group_by:
            # In a shared query, a group that only another metric has would look like a missing value.
            return self
        return self.periods, self.version, frozenset(model.name for model in self.layer.models_of(self.name))

    @property
    def series(self) -> Hashable:
        return (
            (self.name, self.view, self.version, self.periods.grain)
            if self.periods and not self.group_by
            else None
        )

    def holds(self, other: Self) -> bool:
        assert self.periods and other.periods
        return self.periods.first <= other.periods.first and other.periods.last <= self.periods.last

    def part_of(self, wider: list[Point]) -> list[Point]:
        assert self.periods
        first, last = self.periods.first, self.periods.last
        return [point for point in wider if point.period and first <= point.period <= last]

    @classmethod
    def query(cls, batch: Sequence[Self]) -> exp.Query:
        first, periods = batch[0], batch[0].periods
        query = Query(
            metrics=tuple(each.name for each in batch),
            group_by=((f"metric_time__{periods.grain}",) if periods else ()) + first.group_by,
            start_time=_unambiguous(periods.first, periods, -1) if periods else None,
            end_time=_unambiguous(periods.last, periods, 1) if periods else None,
        )
        return compile_query(first.layer, query).tree

    @classmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[list[Point]]:
        periods, timed = batch[0].periods, bool(batch[0].periods)
        width = timed + len(batch[0].group_by)
        dated: list[tuple[datetime | None, tuple[Any, ...]]] = [(None, row) for row in rows]
        if periods:
            first, starts = periods.first, ((_period_start(row[0], periods), row) for row in rows)
            dated = [(start, row) for start, row in starts if first <= start <= periods.last]
        return [
            [Point(start, row[timed:width], row[at]) for start, row in dated]
            for at in range(width, width + len(batch))
        ]


def _unambiguous(bound: datetime, periods: Periods, direction: int) -> datetime:
    """Engines differ on which instant a repeated local time means, so such a bound is moved outward."""
    return bound + direction * timedelta(hours=2) if is_repeated(bound, periods.zone) else bound


def _period_start(value: date, periods: Periods) -> datetime:
    # The session's zone is the project's, so a zoned time already reads as local time.
    local = value.replace(tzinfo=None) if isinstance(value, datetime) else datetime.combine(value, time())
    # Where the clocks skip midnight, an engine starts the day at one o'clock.
    return truncate(local, periods.grain)
