"""A metric's months in two readings: which can be compared, and how far each has moved."""

import math
from calendar import monthrange
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from semantic_contracts.model.ledger import Load, MetricRecord, Values, is_month, month_of
from semantic_contracts.wording import change_phrase

# Engines add floats in no fixed order. A cent in a billion is still more than this.
_FLOAT_NOISE = 2e-12
_BEYOND_USUAL = 3
_SMALL_LOADS_KEPT = 6
DEFAULT_SHARE = 0.01
LOADS_KEPT = 28


def is_same(one: float | None, other: float | None) -> bool:
    return math.isclose(one or 0, other or 0, rel_tol=_FLOAT_NOISE)


def days_of(month: str) -> list[str]:
    first = date.fromisoformat(f"{month}-01")
    return [f"{month}-{day:02}" for day in range(1, monthrange(first.year, first.month)[1] + 1)]


@dataclass(frozen=True)
class Month:
    name: str
    periods: Sequence[str]
    """The month itself or, where only some of its days were closed, those."""
    adds_up: bool = False
    is_closed: bool = True

    @property
    def start(self) -> date:
        return date.fromisoformat(f"{self.name}-01")

    @property
    def through(self) -> date | None:
        return None if is_month(self.periods[-1]) else date.fromisoformat(self.periods[-1])

    def figure(self, values: Values) -> float | None:
        """Of days that do not add up, such as a ratio's or a distinct count's, it is the mean."""
        known = [value for period in self.periods if (value := values.get(period)) is not None]
        if len(known) < 2:
            return known[0] if known else None
        return math.fsum(known) / (1 if self.adds_up else len(known))

    def move(self, before: Values, after: Values, least_scale: float = 0) -> float:
        """As a share of the whole month, so that its first few closed days weigh no more than they will."""
        was, now = self.figure(before), self.figure(after)
        if is_same(was, now):
            return 0
        change = (now or 0) - (was or 0)
        share = len(self.periods) / len(days_of(self.name)) if self.through else 1
        scale = max(abs(was or 0), least_scale * (share if self.adds_up else 1))
        return share * (change / scale if scale else math.copysign(1, change))

    def phrase(self, before: Values, after: Values) -> str:
        was, now = self.figure(before), self.figure(after)
        name = self.name
        if self.through:
            name = f"{'' if self.adds_up else 'the daily mean of '}{name} up to day {self.through.day}"
        return f"{name} went {change_phrase(was, now)}"


def comparable_months(record: MetricRecord, values: Values, closed_before: date) -> Iterator[Month]:
    """Those that the record has whole, and the closed days of the one that it has in part."""
    held = {**record.values, **record.reported}
    first_open = min(record.closed_before, closed_before).isoformat()
    by_days = {month_of(period) for period in record.reported if not is_month(period)}
    adds_up = _adds_up(values)
    for month in sorted({month_of(period) for period in (*held, *values)}):
        is_closed = month < month_of(first_open)
        if month < month_of(record.read_on.isoformat()) and month not in by_days:
            yield Month(month, [month], is_closed=is_closed)
        has_days = month in by_days or month >= month_of(record.closed_before.isoformat())
        is_by_days = has_days and (month in by_days or not is_closed)
        if is_by_days and (days := [day for day in days_of(month) if day < first_open]):
            yield Month(month, days, adds_up)


def _adds_up(values: Values) -> bool:
    """Told from the data, where a month is there with its days, so that it holds for any type of metric."""
    sums: dict[str, list[float]] = {}
    for period, value in values.items():
        if value and not is_month(period):
            sums.setdefault(month_of(period), []).append(value)
    both = [(values[month] or 0, days) for month, days in sums.items() if month in values and days[1:]]
    return bool(both) and all(math.isclose(month, sum(days), rel_tol=1e-6) for month, days in both)


def remembered(loads: Sequence[Load]) -> list[Load]:
    """With a few earlier ones that moved a month a little, since a small metric has weeks with no refund."""
    small = [each for each in loads[:-LOADS_KEPT] if 0 < each.size <= DEFAULT_SHARE]
    return [*small[-_SMALL_LOADS_KEPT:], *loads[-LOADS_KEPT:]]


def usual_revision(loads: Sequence[Load]) -> Load:
    """Two loads make a small move of the past usual, and a quarter of all loads a large one."""
    if len(loads) < 2:
        return Load(0, 0)
    latest = loads[-LOADS_KEPT:]
    often, now_and_then = _ranked(latest, max(1, len(latest) // 4)), _ranked(loads, 1)
    now_and_then = now_and_then._replace(size=min(now_and_then.size, DEFAULT_SHARE))
    return often if often.size >= now_and_then.size else now_and_then


def _ranked(loads: Sequence[Load], place: int) -> Load:
    """The largest size and reach but `place`, each with some room."""
    size, reach = (sorted(each, reverse=True)[place] for each in zip(*loads, strict=True))
    return Load(_BEYOND_USUAL * size, reach + 1)
