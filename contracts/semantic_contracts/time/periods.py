"""Stretches of time: a window between two instants, and the complete periods of a project's calendar."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Self

from semantic_metrics.spec.grains import Grain, shift, truncate


@dataclass(frozen=True)
class Window:
    """From `start` up to `end`, which is not in it. None leaves that side open."""

    start: datetime | None = None
    end: datetime | None = None

    @classmethod
    def of_days(cls, first: date, last: date, zone: tzinfo) -> Self:
        return cls(*(datetime.combine(day, time(), zone) for day in (first, last + timedelta(days=1))))


@dataclass(frozen=True)
class Periods:
    """Their starts are local times without a zone, as a metric's query gives them."""

    grain: Grain
    last: datetime
    zone: tzinfo
    count: int = 1

    @classmethod
    def before(cls, now: datetime, zone: tzinfo, grain: Grain, count: int = 1) -> Self:
        current = truncate(now.astimezone(zone).replace(tzinfo=None), grain)
        return cls(grain, shift(current, grain, -1), zone, count)

    @property
    def first(self) -> datetime:
        return shift(self.last, self.grain, 1 - self.count)

    @property
    def starts(self) -> list[datetime]:
        return [shift(self.first, self.grain, step) for step in range(self.count)]

    @property
    def end(self) -> datetime:
        return shift(self.last, self.grain, 1).replace(tzinfo=self.zone)

    @property
    def window(self) -> Window:
        return Window(self.first.replace(tzinfo=self.zone), self.end)

    def only(self, start: datetime) -> Self:
        return replace(self, last=start, count=1)

    @property
    def is_of_whole_days(self) -> bool:
        return self.grain.rank >= Grain.DAY.rank

    def iso(self, start: datetime) -> str:
        return (start.date() if self.is_of_whole_days else start).isoformat()

    def phrase(self, start: datetime | None = None) -> str:
        """Of one period, by default the last."""
        start = start or self.last
        phrases = {
            "day": f"on {start:%Y-%m-%d}",
            "week": f"in the week of {start:%Y-%m-%d}",
            "month": f"in {start:%Y-%m}",
            "quarter": f"in {start:%Y} Q{(start.month + 2) // 3}",
            "year": f"in {start:%Y}",
        }
        return phrases.get(self.grain, f"in the {self.grain} from {start:%Y-%m-%d %H:%M}")
