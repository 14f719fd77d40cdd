"""The watch over one table: its marks for a day, with each fault told once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import cached_property
from statistics import median
from typing import Any

from semantic_contracts.findings import Kind, RuleKey, Subject, Symptom
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.baselines import JudgedPeriods
from semantic_contracts.model.context import Context
from semantic_contracts.stats.unusual import Budget
from semantic_contracts.time.columns import as_instant
from semantic_contracts.watch import hours, labels, numbers, rows, values
from semantic_contracts.watch.day import REVISITED, Day
from semantic_contracts.watch.marks import Mark
from semantic_contracts.watch.readings import HISTORY, Readings, Stretch
from semantic_contracts.watch.table import WatchedTable
from semantic_contracts.watch.whole import Whole
from semantic_lineage.core.errors import EvaluationError

_TESTS_OF_A_COLUMN = 5
_LONGEST_LOAD = timedelta(days=1)


@dataclass(frozen=True, eq=False)
class Watch:
    table: WatchedTable
    budget: Budget
    _readings: dict[Stretch, Readings] = field(default_factory=dict)
    _marks: dict[date | None, list[Mark] | None] = field(default_factory=dict)

    @cached_property
    def whole(self) -> Whole:
        return Whole(self.table, self.budget)

    @cached_property
    def subjects(self) -> list[Subject]:
        return [Subject(self.table.name), *map(Subject.of, self.table.columns)]

    def stretch(self, first: date, last: date) -> Stretch:
        """Always with the days that are revisited, so that all who ask about a day share its queries."""
        return Stretch(min(first, last - timedelta(days=REVISITED)), last)

    def needs(self, days: Stretch) -> Sequence[Measurement[Any]]:
        return [*self.whole.needs.values(), *(self._read(days).first_needs if self.table.clock else ())]

    def day(self, day: date, days: Stretch, results: Results) -> Day:
        """`days` are those that are read with it."""
        readings = self._read(days)
        results.require(readings.first_needs)
        return Day(day, readings, results, self.budget, *self._known_days)

    def marks_on(self, day: date, days: Stretch, results: Results) -> list[Mark] | None:
        """Likeliest first. None where it has too little history to tell."""
        if day not in self._marks:
            seen = self.day(day, days, results)
            self._marks[day] = _told_once(list(self._find(seen))) if seen.has_history else None
        return self._marks[day]

    def marks_now(self, days: Stretch, results: Results) -> list[Mark]:
        """Those that are on no one day. A table with days shows the rest there, or in the ledger."""
        if None not in self._marks:
            found = list(self.whole.marks(results))
            if self.has_days(days, results):
                suspect = {self.table.context.today - timedelta(days=1), *self._known_days[0]}
                first = days.first - timedelta(days=HISTORY)
                seen = [self.day(day, days, results) for day in suspect if day >= first]
                shortfalls = [
                    sum(max(day.usual_rows - day.rows(), 0) for day in seen),
                    sum(map(rows.holes, seen)),
                ]
                found = [mark for mark in found if mark.symptom == Symptom.FAN_OUT]
                found += self.whole.undated(results, shortfalls)
            self._marks[None] = found
        return self._marks[None] or []

    def unread(self, subject: Subject, days: Stretch, results: Results) -> str:
        """Why a part of its watch could not be read, if one could not."""
        try:
            results.all(self._read(days).needs_of(subject.name) if self.table.clock else ())
        except EvaluationError as error:
            return str(error)
        return ""

    def has_days(self, days: Stretch, results: Results) -> bool:
        """A table that is replaced with each day's count has a time, and yet no earlier days."""
        yesterday = self.table.context.today - timedelta(days=1)
        return self.table.clock is not None and self.day(yesterday, days, results).has_history

    def is_loading(self, day: Day) -> bool:
        """Whether it is earlier than such a day's rows have usually come, or than a contract waits for."""
        context, which = self.table.context, "last load" if day.rows() else "first load"

        def end(each: date) -> datetime:
            return datetime.combine(each + timedelta(days=1), time(), context.zone)

        readers = (context.metrics.contracts[metric] for metric in context.metrics.reading(self.table.name))
        if any(
            context.now < end(day.date) + rule.settle for contract in readers for rule in contract.value_rules
        ):
            return True
        times = {each: day.totals[each].get(which) for each in day.earlier[-14:]}
        loads = {each: as_instant(at, context.zone) for each, at in times.items() if isinstance(at, date)}
        if (
            len(set(loads.values())) <= len(loads) / 2
        ):  # A loader that rewrites the table stamps all days alike.
            return False
        lag = timedelta(seconds=median((at - end(each)).total_seconds() for each, at in loads.items()))
        return context.now < end(day.date) + (min(lag, _LONGEST_LOAD) if day.rows() else lag)

    def _find(self, day: Day) -> Iterator[Mark]:
        table, is_holiday = self.table, day.date in self.table.context.holidays
        if not day.rows():
            yield from () if is_holiday else rows.no_rows(day)
            return
        found = [*rows.repeats(day), *hours.moved_in_time(day)]
        for column in table.labels:
            found += [*labels.other_values(day, column), *values.placeholders(day, column)]
        # A value that was renamed is absent too.
        renamed = {mark.subject.name for mark in found}
        for column in (column for column in table.labels if column not in renamed):
            found += labels.regulars_gone(day, column)
        for column in table.numbers:
            found += [
                *values.placeholders(day, column),
                *numbers.signs(day, column),
                *numbers.scales(day, column),
            ]
        for column in table.columns:
            found += values.nulls(day, column)
        found += [*values.lost_matches(day), *hours.missing_hours(day), *rows.gaps(day), *rows.few_rows(day)]
        yield from (mark for mark in found if not (is_holiday and mark.symptom == Symptom.MISSING_ROWS))

    def _read(self, days: Stretch) -> Readings:
        days = Stretch(*self.table.context.replayed or days)
        if days not in self._readings:
            self._readings[days] = Readings(
                self.table, days._replace(first=days.first - timedelta(days=HISTORY))
            )
        return self._readings[days]

    @cached_property
    def _known_days(self) -> tuple[set[date], set[date]]:
        """Those that are broken, and those that were accepted."""
        names = (RuleKey(Kind.DATA_FAULT, str(subject), "", "").name for subject in self.subjects)
        records = [self.table.context.baselines.periods.get(name) or JudgedPeriods() for name in names]
        broken = {date.fromisoformat(day) for record in records for day in record.broken}
        return broken, {date.fromisoformat(day) for record in records for day in record.accepted}


def watches(context: Context) -> dict[str, Watch]:
    """For every source that a metric reads, selected or not: the budget is that of the whole project."""
    names = {table for trace in context.metrics.traces(context.metrics.contracts) for table in trace.tables}
    tables = [WatchedTable(context, name) for name in sorted(names & context.catalog.schemas.keys())]
    budget = Budget(sum(_TESTS_OF_A_COLUMN * (len(table.columns) + 1) for table in tables))
    return {table.name: Watch(table, budget) for table in tables}


def _told_once(marks: list[Mark]) -> list[Mark]:
    """One fault leaves several marks: rows that move in time leave a hole, and lost rows change every mix."""
    symptoms = {mark.symptom for mark in marks}
    if Symptom.TIME_SHIFT in symptoms:
        return [mark for mark in marks if mark.symptom != Symptom.MISSING_ROWS and not mark.is_relative]
    if Symptom.MISSING_ROWS in symptoms:
        return [mark for mark in marks if not mark.is_relative]
    return marks
