"""A proposal while it is being made: settings with their evidence, and what was left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.trace import Trace

Value = bool | int | str | tuple[str, ...] | Mapping[str, str | Decimal | None] | None
"""None is `off`."""
REPLAYED_DAYS = 60


@dataclass(frozen=True)
class Clause:
    """One setting in a metric's block."""

    metric: str
    key: str
    value: Value
    evidence: str
    column: ColumnName | None = None
    """Set for a key under `source_columns`."""
    table: str = ""
    """Set for an entry of `freshness_exceptions`."""
    dbt_test: str = ""
    """The test that it takes over."""

    @property
    def is_daily(self) -> bool:
        return isinstance(self.value, Mapping) and self.value.get("grain") == "day"


class Note(NamedTuple):
    """Something that was not written, and why."""

    subject: str
    message: str


@dataclass
class Draft:
    clauses: list[Clause] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    taken: set[tuple[str, str]] = field(default_factory=set)
    """The columns and keys that are spoken for. A column's rule serves every metric that reads it."""

    def note(self, subject: ColumnName | str, message: str) -> None:
        if (note := Note(str(subject), message)) not in self.notes:
            self.notes.append(note)

    def claim(self, column: ColumnName, key: str) -> bool:
        """Whether this is the first time that the column is given this key."""
        entry = (str(column).lower(), key)
        is_first = entry not in self.taken
        self.taken.add(entry)
        return is_first


def nearest(traces: Sequence[Trace], table: str) -> str:
    """The metric under which a rule on this table is written: the one that is most plainly about it."""
    return min(traces, key=lambda trace: (len(trace.path(table)), len(trace.tables), len(trace.sources))).name
