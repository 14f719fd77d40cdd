"""When a table was last loaded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from sqlglot import exp

from semantic_contracts.measure.aggregates import OwnQuery, TableAggregate, count_where, first_value
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.context import Context
from semantic_contracts.model.view import DataView
from semantic_contracts.spec.conditions import parse_query, parse_setting
from semantic_contracts.time.columns import TimeColumn, as_instant
from semantic_contracts.wording import counted
from semantic_lineage.core.errors import EvaluationError

CLOCK_SKEW = timedelta(minutes=5)
_REPORT_LASTS = timedelta(hours=1)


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
    view: DataView | None = None

    @property
    def can_be_told(self) -> bool:
        catalog = self.context.catalog
        return bool(
            catalog.facts_of(self.table).loaded_at_query
            or self._load_time
            or self.table in catalog.file_times
            or self._from_metadata
        )

    @cached_property
    def _from_metadata(self) -> LastLoad | None:
        """It needs no query, as in dbt. What dbt reported counts only while that is news."""
        catalog, now = self.context.catalog, self.context.now
        facts = catalog.facts_of(self.table)
        if facts.loaded_at_query or self._load_time:
            return None
        if self.table in catalog.altered:
            return LastLoad(min(catalog.altered[self.table], now), "by the table's metadata")
        if facts.reported_load and abs(now - facts.reported_load[1]) <= _REPORT_LASTS:
            return LastLoad(facts.reported_load[0], "by dbt's sources.json")
        return None

    def needs(self) -> Sequence[Measurement[Any]]:
        catalog = self.context.catalog
        if self._from_metadata:
            return []
        if query := catalog.facts_of(self.table).loaded_at_query:
            return [OwnQuery(self.table, parse_query(query, self.table, catalog.dialect), first_value)]
        if not (load_time := self._load_time):
            return self._measures(count_where())
        *counts, latest = self._measures(
            count_where(),
            exp.Count(this=load_time.stored.copy()),
            exp.Count(this=load_time.value.copy()),
            load_time.latest_unless_after(self.context.now + CLOCK_SKEW),
        )
        return [*counts, replace(latest, latest_of=load_time)]

    def _measures(self, *aggregates: exp.Expr) -> list[TableAggregate]:
        catalog = self.context.catalog
        written = catalog.facts_of(self.table).freshness_filter
        where = parse_setting(written, catalog.dialect, "freshness.filter") if written else None
        return [TableAggregate(self.table, aggregate, where, view=self.view) for aggregate in aggregates]

    def last_load(self, results: Results) -> LastLoad:
        if self._from_metadata:
            return self._from_metadata
        first, *times = results.all(self.needs())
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
            load, limit = self._load_time, self.context.now + CLOCK_SKEW
            not_ahead, latest = results.all(
                self._measures(count_where(load.not_after(limit)), load.latest(limit))
            )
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
        clock = self.context.clock(self.table)
        return clock.column(self.column) if self.column else clock.load
