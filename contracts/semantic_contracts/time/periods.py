"""The complete periods before now, in the project's local time."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Self

from semantic_metrics.spec.grains import Grain, shift, truncate


@dataclass(frozen=True)
class Periods:
    grain: Grain
    last: datetime
    count: int = 1

    @classmethod
    def before(cls, now: datetime, zone: tzinfo, grain: Grain, count: int = 1) -> Self:
        current = truncate(now.astimezone(zone).replace(tzinfo=None), grain)
        return cls(grain, shift(current, grain, -1), count)

    @property
    def first(self) -> datetime:
        return shift(self.last, self.grain, 1 - self.count)

    @property
    def starts(self) -> list[datetime]:
        return [shift(self.first, self.grain, step) for step in range(self.count)]

    @property
    def is_of_whole_days(self) -> bool:
        return self.grain in ("day", "week", "month", "quarter", "year")

    def iso(self, start: datetime) -> str:
        return (start.date() if self.is_of_whole_days else start).isoformat()

    def phrase(self, start: datetime) -> str:
        phrases = {
            "day": f"on {start:%Y-%m-%d}",
            "week": f"in the week of {start:%Y-%m-%d}",
            "month": f"in {start:%Y-%m}",
            "quarter": f"in {start:%Y} Q{(start.month + 2) // 3}",
            "year": f"in {start:%Y}",
        }
        return phrases.get(self.grain, f"in the {self.grain} from {start:%Y-%m-%d %H:%M}")
