"""Stretches of time: a window between two instants, and the complete periods of a project's calendar."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property
from typing import Self

from semantic_metrics.spec.grains import Grain, shift, truncate

_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Window:
    """From `start` up to `end`, which is not in it. None leaves that side open."""

    start: datetime | None = None
    end: datetime | None = None

    @classmethod
    def of_days(cls, first: date, last: date, zone: tzinfo) -> Self:
        return cls(*(datetime.combine(day, time(), zone) for day in (first, last + timedelta(days=1))))


def is_repeated(local: datetime, zone: tzinfo) -> bool:
    """Whether the clocks show this time twice, because they are put back."""
    first, second = (local.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    return first < second


def is_shown_once(local: datetime, zone: tzinfo) -> bool:
    return zone.utcoffset(local.replace(fold=0)) == zone.utcoffset(local.replace(fold=1))


@dataclass(frozen=True, order=True)
class Period:
    """One that really took place: an hour that the clocks skip is none, and one that they repeat is two."""

    begins: datetime
    """In UTC."""
    grain: Grain = field(compare=False)
    zone: tzinfo = field(compare=False)

    @classmethod
    def holding(cls, moment: datetime, grain: Grain, zone: tzinfo) -> Self:
        local = moment.astimezone(zone)
        fold = local.fold if grain.rank < Grain.DAY.rank else 0
        start = truncate(local.replace(tzinfo=None), grain).replace(tzinfo=zone, fold=fold)
        return cls(start.astimezone(UTC), grain, zone)

    @classmethod
    def named(cls, iso: str, grain: Grain, zone: tzinfo) -> Self:
        moment = datetime.fromisoformat(iso)
        return cls.holding(moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC), grain, zone)

    @cached_property
    def start(self) -> datetime:
        """As a local time without a zone, which is how a metric's query gives it."""
        return truncate(self.begins.astimezone(self.zone).replace(tzinfo=None), self.grain)

    @cached_property
    def previous(self) -> Self:
        return self.holding(self.begins - _TICK, self.grain, self.zone)

    @property
    def next(self) -> Self:
        assert self.window.end
        return self.holding(self.window.end, self.grain, self.zone)

    @property
    def window(self) -> Window:
        after = shift(self.start, self.grain, 1)
        if self.twin:
            return Window(self.begins, self.begins + (after - self.start))
        return Window(self.begins, after.replace(tzinfo=self.zone).astimezone(UTC))

    @cached_property
    def twin(self) -> Self | None:
        """The other period that starts at the same local time."""
        if self.grain.rank >= Grain.DAY.rank or not is_repeated(self.start, self.zone):
            return None
        both = (self.start.replace(tzinfo=self.zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        return next(replace(self, begins=each) for each in both if each != self.begins)

    @property
    def iso(self) -> str:
        return self.begins.astimezone(self.zone).isoformat() if self.twin else self.alone.iso(self.start)

    @property
    def phrase(self) -> str:
        return self.alone.phrase() + (f" {self.begins.astimezone(self.zone):%Z}" if self.twin else "")

    @property
    def alone(self) -> "Periods":
        return Periods(self.grain, self.start, self.zone)

    def with_earlier(self, count: int, after: Self | None = None) -> list[Self]:
        """Oldest first: up to `count` periods that end with this one, and are all later than `after`."""
        periods = [self]
        while len(periods) < count and not (after and periods[-1].previous <= after):
            periods.append(periods[-1].previous)
        return periods[::-1]


@dataclass(frozen=True)
class Periods:
    """What a query covers. The starts are local times without a zone, and go by the clock."""

    grain: Grain
    last: datetime
    zone: tzinfo
    count: int = 1

    @classmethod
    def between(cls, first: Period, last: Period) -> Self:
        # Within a repeated hour, an earlier period can start at a later local time.
        low, high = sorted((first.start, last.start))
        return cls.of(first.grain, low, high, first.zone)

    @classmethod
    def of(cls, grain: Grain, first: datetime, last: datetime, zone: tzinfo) -> Self:
        if grain.rank >= Grain.MONTH.rank:
            months = (last.year - first.year) * 12 + last.month - first.month
            steps = months // {Grain.MONTH: 1, Grain.QUARTER: 3, Grain.YEAR: 12}[grain]
        else:
            steps = (last - first) // max(shift(first, grain, 1) - first, _TICK)
        return cls(grain, last, zone, steps + 1)

    @cached_property
    def first(self) -> datetime:
        return shift(self.last, self.grain, 1 - self.count)

    @property
    def starts(self) -> list[datetime]:
        first = self.first
        return [shift(first, self.grain, step) for step in range(self.count)]

    @property
    def end(self) -> datetime:
        return shift(self.last, self.grain, 1).replace(tzinfo=self.zone)

    @property
    def window(self) -> Window:
        return Window(self.first.replace(tzinfo=self.zone), self.end)

    def with_history(self, count: int) -> Self:
        return replace(self, count=self.count + count)

    @property
    def is_of_whole_days(self) -> bool:
        return self.grain.rank >= Grain.DAY.rank

    def iso(self, start: datetime) -> str:
        return (start.date() if self.is_of_whole_days else start).isoformat()

    def phrase(self) -> str:
        """Of the last period."""
        start = self.last
        phrases = {
            "day": f"on {start:%Y-%m-%d}",
            "week": f"in the week of {start:%Y-%m-%d}",
            "month": f"in {start:%Y-%m}",
            "quarter": f"in {start:%Y} Q{(start.month + 2) // 3}",
            "year": f"in {start:%Y}",
        }
        return phrases.get(self.grain, f"in the {self.grain} from {start:%Y-%m-%d %H:%M}")
