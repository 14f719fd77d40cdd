"""What a full scan leaves for the runs before the next one. Any of it can be thrown away, and read again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from semantic_contracts.json_codec import Instant

NO_DAY = ""
"""Where the rows are that have no time."""


@dataclass(frozen=True)
class Partitions:
    """One measurement's results, by the start of each period from `since` up to `before`."""

    read_at: Instant
    since: str
    before: str
    parts: Any
    """A mapping, or None where the measurement has too many values to have a result."""


@dataclass(frozen=True, kw_only=True)
class TableScan:
    at: Instant
    shape: str
    """A digest of its columns, its clock and its SQL. With another, nothing that is kept holds."""
    loaded_through: Instant | None = None
    """The latest load time that a run has seen."""
    changed: Mapping[str, Instant] = field(default_factory=dict)
    """The closed days that have changed since the scan, each with when that was last seen."""
    passed: frozenset[str] = frozenset()
    """Digests of the rules that need the whole table, and have passed since the scan."""
    results: Mapping[str, Partitions] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class MetricScan:
    logic: str
    edited_at: Instant | None = None
    tables: Mapping[str, Instant] = field(default_factory=dict)
    """The scans that its results rest on."""
    results: Mapping[str, Partitions] = field(default_factory=dict)


@dataclass(frozen=True)
class Scans:
    tables: Mapping[str, TableScan] = field(default_factory=dict)
    metrics: Mapping[str, MetricScan] = field(default_factory=dict)
