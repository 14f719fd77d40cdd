"""When a table was last loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from sqlglot import exp

from semantic_contracts.measure.aggregates import Scalar, TableAggregate, count_where
from semantic_contracts.measure.planner import Measured, Measurement
from semantic_contracts.model.context import Context
from semantic_contracts.spec.conditions import parse_query
from semantic_contracts.time.clocks import TimeColumn, as_instant, find_load_time, parse_sql
from semantic_contracts.wording import counted
from semantic_lineage.core.errors import EvaluationError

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
        catalog = self.context.catalog
        if query := catalog.facts_of(self.table).loaded_at_query:
            return [Scalar(self.table, parse_query(query, self.table, catalog.dialect))]
        if not (load_time := self._load_time):
            return self._measures(count_where())
        latest = exp.Max(this=load_time.value.copy())
        return self._measures(
            count_where(),
            exp.Count(this=load_time.stored.copy()),
            exp.Count(this=load_time.value.copy()),
            exp.case().when(latest <= load_time.literal(self.context.now + CLOCK_SKEW), latest),
        )

    def _without_the_future(self, load_time: TimeColumn, measured: Measured) -> list[Any]:
        """How many times are not ahead, and the latest of them. Unlike a maximum, this reads each row."""
        not_ahead = load_time.value <= load_time.literal(self.context.now + CLOCK_SKEW)
        needs = self._measures(
            count_where(not_ahead), exp.Max(this=exp.case().when(not_ahead, load_time.value))
        )
        measured.take(needs)
        return [measured[need] for need in needs]

    def _measures(self, *aggregates: exp.Expr) -> list[TableAggregate]:
        catalog = self.context.catalog
        written = catalog.facts_of(self.table).freshness_filter
        where = parse_sql(written, catalog.dialect, "freshness.filter") if written else None
        return [TableAggregate(self.table, aggregate, where, self.afresh) for aggregate in aggregates]

    def last_load(self, measured: Measured) -> LastLoad:
        first, *times = (measured[need] for need in self.needs())
        if self.context.catalog.facts_of(self.table).loaded_at_query:
            return self._queried(first)
        if not first:
            return LastLoad(None, "it has no rows")
        if self._load_time is None:
            return LastLoad(self.context.catalog.file_times[self.table], "by its file's time")

        stamped, readable, latest = times
        if readable < stamped:
            raise EvaluationError(
                f"{self.table}.{self._load_time.name} is not an ISO 8601 time in "
                f"{counted(stamped - readable, 'row')}; set `loaded_at_field` to an expression that parses it"
            )
        if not stamped:
            return LastLoad(None, f"none of its {counted(first, 'row')} has a {self._load_time.name}")
        not_ahead = stamped
        if latest is None:
            not_ahead, latest = self._without_the_future(self._load_time, measured)
        future = (
            f"ignoring {counted(stamped - not_ahead, 'row')} dated in the future"
            if not_ahead < stamped
            else ""
        )
        if latest is None:
            return LastLoad(None, f"it has no load time, {future}")
        if not isinstance(latest, date) or latest.year == 1:  # Such as `-infinity`.
            return LastLoad(None, f"its {self._load_time.name} holds only placeholders")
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
    def _load_time(self) -> TimeColumn | None:
        return find_load_time(self.table, self.context.catalog, self.context.zone, self.column)
