"""The ledger: what each metric was by day and by month, and how that was revised.

A run loads only the records, which hold the months and the latest days. It adds entries for the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from statistics import median
from typing import NamedTuple

from semantic_contracts.findings import Evidence
from semantic_contracts.json_codec import Instant
from semantic_contracts.wording import change_phrase

Values = Mapping[str, float | None]
"""By month, as in `2026-02`, and by day, as in `2026-02-03`."""
WHOLE_TABLE = "all"
AN_EDIT = "an edit: "


def month_of(period: str) -> str:
    return period[:7]


def is_month(period: str) -> bool:
    return len(period) == len("2026-02")


def typical_month(values: Values) -> float:
    return median([abs(value) for period, value in values.items() if value and is_month(period)] or [0])


class Load(NamedTuple):
    """How one load moved a metric's closed months."""

    size: float
    """The largest move, as a share of a month, for each day since the load before."""
    reach: int
    """How many months back the oldest one that moved is."""


@dataclass(frozen=True, kw_only=True)
class MetricRecord:
    read_on: date
    closed_before: date
    """The first day that was still open."""
    logic: str
    """The fingerprint of the SQL that gave the values, with the time zone."""
    definitions: str
    """Their id, with the time zone. An upgrade may alter a fingerprint, but never this."""
    values: Values
    reported: Values = field(default_factory=dict)
    """For the closed periods that have moved: what they are held to."""
    reasons: Mapping[str, Evidence | None] = field(default_factory=dict)
    """For each month that stands restated, why it moved, where that could be told."""
    awaited: Values = field(default_factory=dict)
    """What the SQL gave after its last edit, where the built models still gave something else."""
    edit: str = ""
    """What that edit was."""
    moved: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    """The latest whole months that it moves: each as it was under the approved SQL, and as it is."""
    loads: Sequence[Load] = ()
    reported_loads: Sequence[Load] = ()
    """Those that restated a month. They say what is usual only once an owner has accepted them."""

    def is_edited_since(self, earlier: "MetricRecord") -> bool:
        return self.logic != earlier.logic and self.definitions != earlier.definitions


@dataclass(frozen=True)
class TableRecord:
    """A source's totals by month and for the latest days or, where its rows have no time, as a whole."""

    names: Sequence[str]
    totals: Mapping[str, Sequence[float]]

    def over(self, periods: Sequence[str]) -> dict[str, float]:
        rows = [self.totals[period] for period in periods if period in self.totals]
        return {name: sum(row[place] for row in rows) for place, name in enumerate(self.names)}


@dataclass(frozen=True)
class Revision:
    at: Instant
    month: date
    was: float | None
    now: float | None
    reason: str
    through: date | None = None
    """Where only some of the month's days were closed: the last of those that the figures are for."""
    is_usual: bool = False
    """It was too small to tell anyone."""

    @property
    def is_edit(self) -> bool:
        return self.reason.startswith(AN_EDIT)

    @property
    def phrase(self) -> str:
        month = f"{self.month:%Y-%m}" + (f" up to day {self.through.day}" if self.through else "")
        return f"{month} went {change_phrase(self.was, self.now)}: {self.reason}"


@dataclass(frozen=True)
class Entry:
    """What one run adds to a metric's ledger."""

    days: Values
    revisions: Sequence[Revision] = ()
