"""The measurements that several kinds of rule share."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any, NamedTuple, Self

from sqlglot import exp

from semantic_contracts.measure.planner import Execute, Measurement
from semantic_contracts.model.catalog import STAND_INS, read
from semantic_contracts.model.row_times import RowTime
from semantic_contracts.time.periods import Periods
from semantic_metrics.compiler import compile_query
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.spec.query import Query


@dataclass(frozen=True)
class TableAggregate(Measurement[Any]):
    """One aggregate over a whole table. All those of a table share a scan."""

    table: str
    expression: exp.Expr
    where: exp.Expr | None = None
    afresh: bool = False

    @property
    def label(self) -> str:
        return self.table

    @property
    def shared_by(self) -> Hashable:
        return self.table, self.where, self.afresh

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[Any]:
        first = batch[0]
        query = read(first.table, afresh=first.afresh).select(*(each.expression.copy() for each in batch))
        return list(execute(query.where(first.where.copy()) if first.where else query)[0])


@dataclass(frozen=True)
class Scalar(Measurement[Any]):
    """The first value that a query gives, if it gives any."""

    table: str
    query: exp.Query

    @property
    def label(self) -> str:
        return self.table

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[Any]:
        return [next((row[0] for row in execute(scalar.query)), None) for scalar in batch]


@dataclass(frozen=True)
class QueryRows(Measurement[list[tuple[Any, ...]]]):
    """The rows of a query that aggregates."""

    table: str
    query: exp.Query

    @property
    def label(self) -> str:
        return self.table

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[list[tuple[Any, ...]]]:
        return [execute(rows.query) for rows in batch]


def count_where(condition: exp.Expr | None = None) -> exp.Expr:
    return exp.Count(this=exp.Star() if condition is None else exp.case().when(condition, "1"))


@dataclass(frozen=True)
class ByDay(Measurement[dict[date, tuple[Any, ...]]]):
    """Aggregates for each day that has rows."""

    table: str
    clock: RowTime
    start: datetime
    end: datetime
    aggregates: tuple[exp.Expr, ...]

    @property
    def label(self) -> str:
        return self.table

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[dict[date, tuple[Any, ...]]]:
        return [{row[0]: row[1:] for row in execute(days._query())} for days in batch]

    def _query(self) -> exp.Select:
        query = read(self.table).select(self.clock.day, *(aggregate.copy() for aggregate in self.aggregates))
        return query.where(self.clock.time.between(self.start, self.end)).group_by(self.clock.day)


class Point(NamedTuple):
    period: datetime | None
    group: tuple[Any, ...]
    value: Any


@dataclass(frozen=True)
class MetricValues(Measurement[list[Point]]):
    """A metric over all data or in some periods, whole or by group. Only points with rows come back."""

    layer: SemanticLayer = field(compare=False)
    metric: str
    periods: Periods | None = None
    group_by: tuple[str, ...] = ()
    stand_in: tuple[str, exp.Query] | None = None
    """A table, and a query to read in its place."""

    @property
    def label(self) -> str:
        return self.metric

    @property
    def shared_by(self) -> Hashable:
        if self.group_by:
            # In a shared query, a group that only another metric has would look like a missing value.
            return self
        return (
            self.periods,
            self.stand_in,
            frozenset(model.name for model in self.layer.models_of(self.metric)),
        )

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[list[Point]]:
        first, periods = batch[0], batch[0].periods
        by_time = (f"metric_time__{periods.grain}",) if periods else ()
        query = Query(
            metrics=tuple(values.metric for values in batch),
            group_by=by_time + first.group_by,
            start_time=periods.first if periods else None,
            end_time=periods.last if periods else None,
        )
        tree = compile_query(first.layer, query).tree
        tree.meta[STAND_INS] = dict([first.stand_in] if first.stand_in else ())
        rows = execute(tree)
        keys = [
            (_period_start(row[0]) if periods else None, row[len(by_time) : len(query.group_by)])
            for row in rows
        ]
        return [
            [Point(*key, row[position]) for key, row in zip(keys, rows, strict=True)]
            for position in range(len(query.group_by), len(query.group_by) + len(batch))
        ]


def _period_start(value: date) -> datetime:
    # The session's zone is the project's, so a zoned time already reads as local time.
    return value.replace(tzinfo=None) if isinstance(value, datetime) else datetime.combine(value, time())
