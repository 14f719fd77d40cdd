"""The measurements that several kinds of rule share."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any, NamedTuple, Self

from sqlglot import exp

from semantic_contracts.catalog import read
from semantic_contracts.periods import Periods
from semantic_contracts.planner import Execute, Measurement
from semantic_metrics.compiler import compile_query
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.query import Query


@dataclass(frozen=True)
class Aggregate(Measurement[Any]):
    """One aggregate over a whole table. All those of a table share a scan."""

    table: str
    expression: exp.Expr

    @property
    def label(self) -> str:
        return self.table

    @property
    def shared_by(self) -> Hashable:
        return self.table

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[Any]:
        query = read(batch[0].table).select(*(aggregate.expression.copy() for aggregate in batch))
        return list(execute(query)[0])


def count_where(condition: exp.Expr | None = None) -> exp.Expr:
    return exp.Count(this=exp.Star() if condition is None else exp.case().when(condition, "1"))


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

    @property
    def label(self) -> str:
        return self.metric

    @property
    def shared_by(self) -> Hashable:
        if self.group_by:
            # In a shared query, a group that only another metric has would look like a missing value.
            return self
        return self.periods, frozenset(model.name for model in self.layer.models_of(self.metric))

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
        rows = execute(compile_query(first.layer, query).tree)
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
