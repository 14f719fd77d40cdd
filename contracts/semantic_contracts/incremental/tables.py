"""One table between full scans: which of its days have changed, and its measurements by day."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any

from sqlglot import exp

from semantic_contracts.findings import digest
from semantic_contracts.incremental.spans import ALL, UNDATED, Span, merged, spans_of, stale, to_keep
from semantic_contracts.measure.ages import CLOCK_SKEW
from semantic_contracts.measure.aggregates import (
    DailyAggregate,
    OwnQuery,
    TableAggregate,
    count_where,
    first_column,
)
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.catalog import read
from semantic_contracts.model.context import Context
from semantic_contracts.model.scans import NO_DAY, Partitions, TableScan
from semantic_contracts.time.columns import TimeColumn, as_instant
from semantic_contracts.time.periods import Window
from semantic_contracts.watch.table import WatchedTable
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

_ROWS = count_where()


def key_of(*parts: exp.Expr | str | None) -> str:
    return digest(*(each.sql() if isinstance(each, exp.Expr) else each or "" for each in parts))


@dataclass(eq=False)
class DatedTable:
    context: Context
    name: str
    clock: TimeColumn
    first_open: str
    shape: str
    scan: TableScan | None
    """None where this run reads it whole."""
    suspect: set[str] = field(default_factory=set)
    """The days that open findings are about."""
    kept: dict[str, Partitions] = field(default_factory=dict)
    """What this run leaves for the next."""
    has_unplaced_changes: bool = False
    """Rows are gone or have moved, and a metric counts them by another time than this table's days."""
    _changed: dict[str, datetime] | None = None
    _parts: dict[tuple[str, Span], dict[str, Any]] = field(default_factory=dict)

    @property
    def scanned_at(self) -> datetime:
        return self.scan.at if self.scan else self.context.now

    @property
    def is_surveyed(self) -> bool:
        return self.scan is None or self._changed is not None

    def needs(self) -> list[Measurement[Any]]:
        """What tells which days have changed or, in a full scan, what the next run will compare with."""
        if self.scan is None:
            return [self.daily(_ROWS, ALL), *self._latest_load]
        return [TableAggregate(self.name, _ROWS), *self._latest_load, *self._late]

    def daily(self, expression: exp.Expr, span: Span, where: exp.Expr | None = None) -> DailyAggregate:
        return DailyAggregate(
            self.name,
            self.clock,
            expression,
            exp.and_(where, self.within(span)) if self.within(span) else where,
        )

    def within(self, span: Span) -> exp.Expr | None:
        window, is_null = span.window(self.clock.zone), self.clock.value.is_(exp.null())
        if span == UNDATED:
            return is_null
        if window == Window():
            return None
        return (
            exp.or_(is_null, self.clock.within(window)) if span.start == NO_DAY else self.clock.within(window)
        )

    def changed(self, results: Results) -> Mapping[str, datetime]:
        if self._changed is None and self.scan:
            days = self.suspect | self._found_changed(results)
            self._changed = {**self.scan.changed, **dict.fromkeys(days, self.context.now)}
        return self._changed or {}

    def assume_no_late_rows(self) -> None:
        """For `--explain`, which reads no rows."""
        if self.scan:
            self._changed = {**self.scan.changed, **dict.fromkeys(self.suspect, self.context.now)}

    def changed_since(self, moment: datetime, results: Results) -> set[str]:
        return {day for day, at in self.changed(results).items() if at >= moment}

    def earlier(self, key: str) -> Partitions | None:
        return self.scan.results.get(key) if self.scan else None

    def parts(
        self,
        key: str,
        wanted: Span,
        need: Callable[[Span], Measurement[Any]],
        results: Results,
        as_parts: Callable[[Any], Mapping[str, Any]] = dict,
        first_open: str | None = None,
    ) -> dict[str, Any]:
        """A measurement for each day. `as_parts` turns the result for a span into JSON by day."""
        if (key, wanted) not in self._parts:
            kept = self.earlier(key)
            changed = spans_of(self.changed_since(kept.read_at, results)) if kept else ()
            spans = stale(kept, wanted, changed, min(self.first_open, first_open or self.first_open))
            fresh = list(map(as_parts, results.all(list(map(need, spans)))))
            self._parts[key, wanted] = merged(kept, wanted, spans, fresh)
        return self._parts[key, wanted]

    def keep(self, key: str, parts: Mapping[str, Any], wanted: Span = ALL) -> None:
        self.kept[key] = to_keep(parts, wanted, self.first_open, self.context.now)

    def totals(self, expression: exp.Expr, where: exp.Expr | None, results: Results) -> dict[str, Any]:
        key = key_of(expression, where)
        parts = self.parts(key, ALL, lambda span: self.daily(expression, span, where), results)
        if key not in self.kept:
            self.keep(key, parts)
        return parts

    def rows(self, results: Results) -> dict[str, Any]:
        return self.totals(_ROWS, None, results)

    def after(self, results: Results, passed: Iterable[str], is_whole: bool) -> TableScan:
        """A run with every rule drops what none of them asked for."""
        self.rows(results)
        scan = self.scan or TableScan(at=self.context.now, shape=self.shape)
        loads = [results[need] for need in self._latest_load]
        latest = [
            as_instant(each, self.context.zone) for each in loads if isinstance(each, date) and each.year > 1
        ]
        return replace(
            scan,
            loaded_through=max([*latest, *filter(None, [scan.loaded_through])], default=None),
            changed=self.changed(results),
            passed=scan.passed.union(passed),
            results=self.kept if is_whole else {**scan.results, **self.kept},
        )

    @cached_property
    def load(self) -> TimeColumn | None:
        with passed_over(EvaluationError):
            return self.context.clock(self.name).load
        return None

    @cached_property
    def other_clocks(self) -> list[tuple[exp.Select, TimeColumn]]:
        """The times that metrics count its rows by, besides its own: each with the rows that have it."""
        watched, clock = WatchedTable(self.context, self.name), self.context.clock(self.name)
        clocks = {watched.clock.name: (watched.rows(), watched.clock)} if watched.clock else {}
        for column in sorted(self.context.metrics.assumptions.event_times[self.name]):
            with passed_over(EvaluationError):
                clocks.setdefault(column.column, (read(self.name), clock.column(column.column)))
        return [each for name, each in clocks.items() if name != self.clock.name]

    def _found_changed(self, results: Results) -> set[str]:
        """Late rows show by their load time. A count of all rows then shows whether any others changed."""
        assert self.scan
        results.require(self.needs())
        counts = self.scan.results[key_of(_ROWS, None)]
        late = {str(day or NO_DAY) for days in results.all(self._late) for day in days}
        days = {day for day in late if day < counts.before}
        spans = stale(counts, ALL, spans_of(days | self.suspect), self.first_open)
        fresh = results.all([self.daily(_ROWS, span) for span in spans])
        now = merged(counts, ALL, spans, fresh)
        if sum(now.values()) != results[TableAggregate(self.name, _ROWS)]:
            now, before = results[self.daily(_ROWS, ALL)], counts.parts
            days |= {
                day for day in {*now, *before} if day < counts.before and now.get(day) != before.get(day)
            }
            self.has_unplaced_changes = bool(self.other_clocks)
        return days

    @cached_property
    def _loaded_since(self) -> exp.Expr | None:
        if not (self.load and self.scan and self.scan.loaded_through):
            return None
        if self.load.family == "date":  # A later load on the same day has the same date.
            return self.load.within(Window(start=self.scan.loaded_through))
        return self.load.after(self.scan.loaded_through)

    @cached_property
    def _latest_load(self) -> list[Measurement[Any]]:
        limit = self.context.now + CLOCK_SKEW
        return [TableAggregate(self.name, self.load.latest(limit), self._loaded_since)] if self.load else []

    @cached_property
    def _late(self) -> list[Measurement[Any]]:
        """The days of the rows that were loaded since the last run."""
        clocks = [(read(self.name), self.clock), *self.other_clocks] if self._loaded_since else []
        return [
            OwnQuery(
                self.name, rows.select(clock.day).where(self._loaded_since).group_by(clock.day), first_column
            )
            for rows, clock in clocks
        ]
