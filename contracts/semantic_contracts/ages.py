"""When a table was last loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from sqlglot import exp

from semantic_contracts.conditions import parse_query
from semantic_contracts.context import Context
from semantic_contracts.load_times import LoadTime, as_instant, find_load_time, parse_sql
from semantic_contracts.measurements import Aggregate, Scalar, count_where
from semantic_contracts.planner import Measured, Measurement
from semantic_contracts.wording import counted
from semantic_lineage.problems import EvaluationError

CLOCK_SKEW = timedelta(minutes=5)


class LastLoad(NamedTuple):
    at: datetime | None
    """None for a table that has no rows, or no usable time."""
    remark: str = ""


@dataclass(frozen=True)
class Age:
    context: Context
    table: str
    column: str | None = None
    """Overrides the table's own load column."""
    afresh: bool = False
    """Of the model as it would be if it were built now."""

    @property
    def can_be_told(self) -> bool:
        catalog = self.context.catalog
        return bool(
            catalog.facts_of(self.table).loaded_at_query
            or self._load_time
            or self.table in catalog.file_times
        )

    def needs(self) -> Sequence[Measurement[Any]]:
        facts, dialect = self.context.catalog.facts_of(self.table), self.context.catalog.dialect
        if facts.loaded_at_query:
            return [Scalar(self.table, parse_query(facts.loaded_at_query, self.table, dialect))]
        aggregates = [count_where()]
        if load_time := self._load_time:
            not_ahead = load_time.value <= load_time.literal(self.context.now + CLOCK_SKEW)
            aggregates += [
                exp.Count(this=load_time.stored.copy()),
                exp.Count(this=load_time.value.copy()),
                count_where(not_ahead),
                exp.Max(this=exp.case().when(not_ahead, load_time.value)),
            ]
        where = (
            parse_sql(facts.freshness_filter, dialect, "freshness.filter") if facts.freshness_filter else None
        )
        return [Aggregate(self.table, aggregate, where, self.afresh) for aggregate in aggregates]

    def last_load(self, measured: Measured) -> LastLoad:
        first, *times = (measured[need] for need in self.needs())
        if self.context.catalog.facts_of(self.table).loaded_at_query:
            return self._queried(first)
        if not first:
            return LastLoad(None, "it has no rows")
        if self._load_time is None:
            return LastLoad(self.context.catalog.file_times[self.table], "by its file's time")

        stamped, readable, not_ahead, latest = times
        if readable < stamped:
            raise EvaluationError(
                f"{self.table}.{self._load_time.name} is not an ISO 8601 time in "
                f"{counted(stamped - readable, 'row')}; set `loaded_at_field` to an expression that parses it"
            )
        if not stamped:
            return LastLoad(None, f"none of its {counted(first, 'row')} has a {self._load_time.name}")
        future = (
            f"ignoring {counted(stamped - not_ahead, 'row')} dated in the future"
            if not_ahead < stamped
            else ""
        )
        if latest is None:
            return LastLoad(None, f"it has no load time, {future}")
        return LastLoad(as_instant(latest, self.context.zone), future)

    def _queried(self, value: object) -> LastLoad:
        if value is None:
            return LastLoad(None, "its `loaded_at_query` gave no time")
        if not isinstance(value, date):
            raise EvaluationError(f"its `loaded_at_query` must give a time, not a {type(value).__name__}")
        moment = as_instant(value, self.context.zone)
        is_ahead = moment > self.context.now + CLOCK_SKEW
        return (
            LastLoad(None, "its `loaded_at_query` gave a time in the future")
            if is_ahead
            else LastLoad(moment)
        )

    @cached_property
    def _load_time(self) -> LoadTime | None:
        return find_load_time(self.table, self.context.catalog, self.context.zone, self.column)
