"""A column as it was when it was last healthy. It stands still while a finding is open."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from semantic_contracts.measure.value_counts import Label

_RARE = 0.01
_ENOUGH_RECENT_ROWS = 30


@dataclass(frozen=True, kw_only=True)
class ValueBaseline:
    at: datetime
    rows: Counter[Label]
    matches: Mapping[str, set[Label]]
    """The values that met each comparison."""
    watermark: datetime | None = None
    """The time of its newest row."""
    recent: Counter[Label] = field(default_factory=Counter)
    """The rows that were new then. A value that had stopped occurring is not expected again."""
    accepted: frozenset[str] = frozenset()
    """New values, and marks of comparisons that match nothing, which an owner took as normal."""

    def share(self, value: Label) -> float:
        return self.rows[value] / (self.rows.total() or 1)

    def share_of_new_rows(self, value: Label) -> float:
        if self.recent.total() < _ENOUGH_RECENT_ROWS:
            return self.share(value)
        return min(self.share(value), self.recent[value] / self.recent.total())

    def knows(self, value: Label) -> bool:
        """A value that crept in a few rows at a time is still new when it takes over."""
        return self.share(value) >= _RARE or value in self.accepted

    def to_json(self) -> dict[str, Any]:
        return {
            "at": self.at.isoformat(),
            "rows": dict(self.rows),
            "matches": {mark: sorted(values) for mark, values in self.matches.items()},
            "watermark": self.watermark and self.watermark.isoformat(),
            "recent": dict(self.recent),
            "accepted": sorted(self.accepted),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            at=datetime.fromisoformat(data["at"]),
            rows=Counter(data["rows"]),
            matches={mark: set(values) for mark, values in data["matches"].items()},
            watermark=data["watermark"] and datetime.fromisoformat(data["watermark"]),
            recent=Counter(data["recent"]),
            accepted=frozenset(data["accepted"]),
        )
