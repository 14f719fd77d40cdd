"""What earlier runs learned about the data. A baseline stands still while a finding on it is open."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from semantic_contracts.json_codec import Instant
from semantic_contracts.model.ledger import MetricRecord, TableRecord

Label = str
"""A value as JSON text, so that NULL differs from every string."""
WITHHELD = "withheld "
"""Starts the text that takes a personal value's place among the labels."""
_RARE = 0.01
_ENOUGH_RECENT_ROWS = 30


@dataclass(frozen=True, kw_only=True)
class ValueBaseline:
    """A column's values as they were when it was last healthy."""

    at: Instant
    rows: Counter[Label]
    matches: Mapping[str, set[Label]]
    """The values that met each comparison."""
    watermark: Instant | None = None
    """The time of its newest row."""
    recent: Counter[Label] = field(default_factory=Counter)
    """The rows that were new then. A value that had stopped occurring is not expected again."""
    accepted: frozenset[str] = frozenset()
    """New values, and marks of comparisons that match nothing, which an owner took as normal."""

    @property
    def is_anonymous(self) -> bool:
        return any(label.startswith(f'"{WITHHELD}') for label in self.rows)

    def share(self, value: Label) -> float:
        return self.rows[value] / (self.rows.total() or 1)

    def share_of_new_rows(self, value: Label) -> float:
        if self.recent.total() < _ENOUGH_RECENT_ROWS:
            return self.share(value)
        return min(self.share(value), self.recent[value] / self.recent.total())

    def knows(self, value: Label) -> bool:
        """A value that crept in a few rows at a time is still new when it takes over."""
        return self.share(value) >= _RARE or value in self.accepted


@dataclass(frozen=True)
class PastValues:
    logic: str
    """The fingerprint of the SQL that gave them."""
    values: Mapping[str, float]
    """By period."""


@dataclass(frozen=True)
class VanishedGroups:
    """Remembered from run to run, since a group's last rows soon lie before the periods that are read."""

    groups: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    accepted: frozenset[str] = frozenset()


@dataclass(frozen=True)
class BrokenPeriod:
    found_at: Instant
    found_with: str
    """The period that was the last one then."""
    since: str
    """The first period of the unbroken run of broken ones that it belongs to."""
    has_fault: bool = False
    """A fault in the data was seen behind it."""


class Accepted(NamedTuple):
    distance: float | None
    substance: frozenset[str]


class Settling(NamedTuple):
    """The newest days of a table have looked broken, and have come right by themselves."""

    days: int
    seen: str
    """The last day that looked so."""


@dataclass(frozen=True)
class JudgedPeriods:
    """How far a rule has got, and the periods that it must look at again. Each is named by its start."""

    through: str | None = None
    broken: Mapping[str, BrokenPeriod] = field(default_factory=dict)
    accepted: Mapping[str, Accepted | None] = field(default_factory=dict)
    """Those that are left as they are. For one that an owner took as real: what they saw."""
    first: str | None = None
    """The first that it may judge again."""
    settling: Settling | None = None


@dataclass(frozen=True)
class Baselines:
    values: Mapping[str, ValueBaseline] = field(default_factory=dict)
    """By column."""
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By table: the columns that are not new."""
    pasts: Mapping[str, PastValues] = field(default_factory=dict)
    """By the `baseline_name` of a metric's rule, as are `vanished`."""
    vanished: Mapping[str, VanishedGroups] = field(default_factory=dict)
    periods: Mapping[str, JudgedPeriods] = field(default_factory=dict)
    """By the name of a rule's key."""
    metrics: Mapping[str, MetricRecord] = field(default_factory=dict)
    tables: Mapping[str, TableRecord] = field(default_factory=dict)
    loads: Mapping[str, Sequence[Mapping[str, float]]] = field(default_factory=dict)
    """By table: its totals in the last runs that found it sound, oldest first."""

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def updated(self, *later: Self) -> Self:
        every = [vars(each) for each in (self, *later)]
        return type(self)(*({k: v for each in every for k, v in each[shape].items()} for shape in vars(self)))

    def renaming(self, metrics: Mapping[str, str | None]) -> Self:
        """Those whose new name is None are left out."""

        def moved(by_name: Mapping[str, Any]) -> dict[str, Any]:
            parts = {name: name.partition(" by ") for name in by_name}
            return {
                "".join((new, *rest)): by_name[name]
                for name, (old, *rest) in parts.items()
                if (new := metrics.get(old, old))
            }

        of_metrics = ("pasts", "vanished", "periods", "metrics")
        return replace(self, **{shape: moved(getattr(self, shape)) for shape in of_metrics})

    def without(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*({k: v for k, v in ours.items() if k not in theirs} for ours, theirs in pairs))
