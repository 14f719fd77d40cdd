"""One day of a table, beside the days before it."""

import datetime
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any

from sqlglot import exp

from semantic_contracts.findings import Subject, Symptom
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.stats.unusual import FEWEST_DAYS, Budget, Share, spread
from semantic_contracts.watch.marks import Mark
from semantic_contracts.watch.readings import COMMONEST, HISTORY, DailyValues, Readings, Totals, Values
from semantic_contracts.watch.table import ROWS, WatchedTable
from semantic_contracts.wording import quoted
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName

Date = datetime.date
REVISITED = 6
"""How many days before the last are judged again, since a later load may change them."""
_NO_VALUES = Values()
_LEAST_NOISE_OF_ROWS = 0.01


@dataclass(frozen=True, eq=False)
class Day:
    date: Date
    readings: Readings
    results: Results
    budget: Budget
    broken: Collection[Date]
    """The days that are known to be, and so are no guide."""
    accepted: Collection[Date]

    @property
    def table(self) -> WatchedTable:
        return self.readings.table

    @cached_property
    def totals(self) -> dict[Date, Totals]:
        """By day, for the days that have rows."""
        totals: dict[Date, Totals] = self.results[self.readings.totals]
        return totals

    def rows(self, day: Date | None = None) -> float:
        return float(self.totals.get(day or self.date, {}).get(ROWS, 0))

    @cached_property
    def calendar(self) -> list[Date]:
        """The earlier days that it is compared with, oldest first, whether or not they have rows."""
        first, holidays = min(self.totals, default=self.date), self.table.context.holidays
        days = (self.date - datetime.timedelta(days=back) for back in range(HISTORY, 0, -1))
        return [day for day in days if day >= first and day not in self.broken and day not in holidays]

    @cached_property
    def earlier(self) -> list[Date]:
        return [day for day in self.calendar if day in self.totals]

    @cached_property
    def like(self) -> list[Date]:
        """Those on the same weekday, or all where there are too few."""
        same = [day for day in self.calendar if day.weekday() == self.date.weekday()]
        return same if len(same) >= 3 else self.calendar

    @cached_property
    def peers(self) -> list[Date]:
        """The like days that have rows or, failing those, any that do."""
        return [day for day in self.like if day in self.totals] or self.earlier

    @property
    def has_history(self) -> bool:
        return len(self.earlier) >= FEWEST_DAYS

    @cached_property
    def healthy_day(self) -> Date:
        """The nearest that is like it in size."""
        return min(reversed(self.peers[-4:]), key=lambda day: abs(self.rows(day) - self.usual_rows))

    @cached_property
    def usual_rows(self) -> float:
        return median([self.rows(day) for day in self.like if day in self.totals][-5:] or [0])

    @cached_property
    def noise_of_rows(self) -> float:
        """Of the log of a day's rows."""
        steps = [
            math.log(self.rows(day) / before)
            for day in self.earlier
            if (before := self.rows(day - datetime.timedelta(days=7)))
        ]
        steps = steps if len(steps) >= FEWEST_DAYS else [math.log(self.rows(day)) for day in self.earlier]
        return max(spread(steps) / math.sqrt(2), _LEAST_NOISE_OF_ROWS)

    def lacks(self, share: float) -> bool:
        """Whether its rows are as few as they would be if this share of them were lost, within the noise."""
        if not self.usual_rows:
            return False
        return (
            math.log(self.rows() / self.usual_rows)
            < math.log(max(1 - share, 0.01)) / 2 + 2 * self.noise_of_rows
        )

    def optional(self, need: Measurement[Any]) -> dict[Any, Any] | None:
        """One column or join that cannot be read leaves the others to be watched."""
        with passed_over(EvaluationError):
            found: dict[Any, Any] = self.results[need]
            return found
        return None

    def values(self, need: DailyValues) -> Callable[[Date], Values]:
        found = self.optional(need) or {}
        return lambda day: found.get(day, _NO_VALUES)

    def is_category(self, need: DailyValues) -> bool:
        """Whether it has so few values that all of them were read."""
        on = self.values(need)
        if any(on(day).others for day in self.earlier):
            return False
        return 0 < len(set().union(*(on(day).commonest for day in self.earlier))) <= COMMONEST

    def has_risen(
        self, share: Callable[[Date], Share], least: float, days: Sequence[Date] | None = None
    ) -> bool:
        """Against the earlier days, and against those on its weekday, which may be a kind of their own."""
        days, seen = self.earlier if days is None else days, share(self.date)
        if seen.value < least or not self.budget.has_risen(
            seen, list(map(share, days)), least, self._settled(days)
        ):
            return False
        like = [share(day).value for day in self.like if day in days and day in self.totals]
        return not like or seen.value - median(like) > (seen.value - self.usual(share, days)) / 2

    def is_outside(
        self, figure: Callable[[Date], float], least: float, noise: float, days: Sequence[Date]
    ) -> bool:
        value, past = figure(self.date), list(map(figure, days))
        if len(days) < FEWEST_DAYS or not self.budget.is_outside(
            value, past, least, noise, self._settled(days)
        ):
            return False
        like = [figure(day) for day in self.like if day in days]
        return not like or abs(value - median(like)) > abs(value - median(past)) / 2

    @cached_property
    def newest(self) -> list[Date]:
        """The table's last three days, newest first, if this one is young enough to be changing with them."""
        last = self.table.context.today - datetime.timedelta(days=1)
        days = sorted((day for day in self.totals if day <= last and day not in self.broken), reverse=True)[
            :3
        ]
        return days if len(days) == 3 and (last - self.date).days <= REVISITED else []

    def is_filling_in(self, share: Callable[[Date], Share]) -> bool:
        """Whether the share falls day by day as the rows grow older. A fault starts within one day."""
        excess = [share(day).value - self.usual(share) for day in self.newest]
        return bool(excess) and 0.03 * excess[0] < excess[2] < 0.85 * excess[1] and excess[1] <= excess[0] > 0

    def usual(self, share: Callable[[Date], Share], days: Iterable[Date] | None = None) -> float:
        shares = map(share, self.earlier if days is None else days)
        return median([each.value for each in shares if each.whole] or [0])

    @property
    def when(self) -> str:
        return f"on {self.date}"

    @property
    def here(self) -> exp.Expr:
        return self.table.on(self.date)

    def shown(self, column: ColumnName, value: str | None) -> str:
        if value is None:
            return "NULL"
        is_open = self.table.context.redactor.allows([column], [value])
        return (value if column in self.table.numbers else quoted(value)) if is_open else "one value"

    def undone(
        self,
        column: ColumnName,
        symptom: Symptom,
        text: str,
        where: exp.Expr | None,
        value: exp.Expr,
        **traits: Any,
    ) -> Mark:
        """A mark that is undone by giving these of the day's rows this value."""
        rows = exp.and_(self.here, where)
        return Mark(
            Subject.of(column), symptom, text, lambda: self.table.replacing(column, rows, value), **traits
        )

    def redone(
        self, column: ColumnName, symptom: Symptom, text: str, value: exp.Expr, scale: float, **traits: Any
    ) -> Mark:
        """A mark that is as if this share of a healthy day's rows had this value."""

        def edit() -> exp.Query:
            return self.table.replacing(column, self.table.on(self.healthy_day), value)

        return Mark(Subject.of(column), symptom, text, edit, self.healthy_day, scale, **traits)

    def lost(self, text: str, where: exp.Expr | None = None, scale: float = 1) -> Mark:
        """A mark that is as if a healthy day lacked these rows."""

        def edit() -> exp.Query:
            return self.table.edited(without=exp.and_(self.table.on(self.healthy_day), where))

        subject = Subject(self.table.name)
        return Mark(subject, Symptom.MISSING_ROWS, text, edit, self.healthy_day, scale, may_be_early=True)

    def _settled(self, days: Sequence[Date]) -> int:
        return max((place + 1 for place, day in enumerate(days) if day in self.accepted), default=0)
