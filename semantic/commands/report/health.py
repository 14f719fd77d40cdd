"""How a metric or a table stands, in a word."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum

from semantic_contracts.findings import Finding, Kind, Status


class Health(StrEnum):
    """Worst first."""

    BROKEN = "broken"
    UNCHECKED = "unchecked"
    STALE = "stale"
    REVIEW = "review"
    WARNING = "warning"
    OVERDUE = "overdue"
    """It passed, but later runs have left it out for more than a day."""
    HEALTHY = "healthy"

    @classmethod
    def of(cls, findings: Sequence[Finding], level: Status | None = None) -> Health:
        """`level` is the worst that they may count as."""
        kinds = {Kind.FRESHNESS: cls.STALE, Kind.LINEAGE_CHANGE: cls.REVIEW}
        levels = {Status.FAIL: cls.BROKEN, Status.ERROR: cls.UNCHECKED} if level != Status.WARN else {}
        found = (levels.get(each.level) or kinds.get(each.kind, cls.WARNING) for each in findings)
        return min(found, key=list(cls).index, default=cls.HEALTHY)
