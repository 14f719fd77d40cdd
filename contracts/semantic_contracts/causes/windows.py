"""The days in which a metric broke, and the days before them."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from statistics import median
from typing import NamedTuple

from semantic_contracts.model.context import Context
from semantic_contracts.model.row_times import RowTime
from semantic_contracts.time.periods import Periods
from semantic_metrics.spec.grains import Grain, shift

_HISTORY = timedelta(days=56)
FEWEST_DAYS = 7


class Window(NamedTuple):
    first: date
    last: date
    phrase: str

    @classmethod
    def of(cls, context: Context, period: Periods | None) -> "Window":
        """A move over all data is looked for in the last complete day."""
        period = period or Periods.before(context.now, context.zone, Grain.DAY)
        end = shift(period.last, period.grain, 1) - timedelta(microseconds=1)
        return cls(period.last.date(), end.date(), period.phrase(period.last))

    def on(self, clock: RowTime, days: Iterable[date]) -> "Window":
        """Rows are loaded after they happen, so by load time it is the last load that matters."""
        last = max(days, default=self.last)
        return self if clock.is_event_time else Window(last, last, "in the last load")

    def bounds(self, context: Context, clock: RowTime) -> tuple[datetime, datetime]:
        start, end = (
            datetime.combine(day, time(), context.zone)
            for day in (self.first - _HISTORY, self.last + timedelta(days=1))
        )
        return start, end if clock.is_event_time else context.now

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def holds(self, day: date) -> bool:
        return self.first <= day <= self.last


def spread(values: Sequence[float]) -> float:
    """A standard deviation that earlier incidents do not inflate."""
    middle = median(values)
    return 1.4826 * median(abs(value - middle) for value in values)


def log_ratio(after: float, before: float) -> float:
    if after == before:
        return 0
    return abs(math.log(after / before)) if after * before > 0 else 5
