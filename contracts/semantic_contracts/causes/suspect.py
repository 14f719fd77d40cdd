"""What may have moved a metric, and the days in which it did."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from statistics import median
from typing import NamedTuple

from semantic_contracts.findings import Symptom
from semantic_contracts.model.context import Context
from semantic_contracts.time.columns import TimeColumn
from semantic_contracts.time.periods import Periods, Window
from semantic_lineage.core.names import ColumnName
from semantic_metrics.spec.grains import Grain

_HISTORY = timedelta(days=56)
FEWEST_DAYS = 7


class Suspect(NamedTuple):
    subject: ColumnName | str
    symptom: Symptom
    evidence: str
    weight: float
    """How telling this kind of evidence is, from 0 to 1."""
    size: float = 10
    """The log of the factor by which it could move a metric. A small change cannot explain a large move."""
    thinned: str = ""
    """The table that it shows to lack rows, which a late load would explain."""
    is_finding: bool = False

    def score(self, move: float) -> float:
        """`move` is the log of the factor by which the metric moved. A change of that size stands out."""
        fits = abs(self.size - move) < 0.35 * move
        return self.weight * math.sqrt(min(1.0, self.size / (0.5 * min(move, 1)))) + 0.15 * fits


class BrokenDays(NamedTuple):
    first: date
    last: date
    phrase: str

    @classmethod
    def of(cls, context: Context, period: Periods | None) -> "BrokenDays":
        """A move over all data is looked for in the last complete day."""
        period = period or context.periods(Grain.DAY)
        end = period.end - timedelta(microseconds=1)
        return cls(period.last.date(), end.date(), period.phrase())

    def on(self, clock: TimeColumn, days: Iterable[date]) -> "BrokenDays":
        """Rows are loaded after they happen, so by load time it is the last load that matters."""
        last = max(days, default=self.last)
        return self if clock.is_event_time else BrokenDays(last, last, "in the last load")

    def with_history(self, context: Context, clock: TimeColumn) -> Window:
        days = Window.of_days(self.first - _HISTORY, self.last, context.zone)
        return days if clock.is_event_time else Window(days.start, context.now)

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
