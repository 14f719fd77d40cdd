"""The names that every layer shares.

A table's name is `schema.table` for a source and the bare name for a model. Names are lower case
unless SQL quotes them, and what a user types matches them in any case.
"""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import NamedTuple

REF_SCHEMA = "_ref"
"""`ref('orders')` is written `_ref."orders"` in SQL, so that no CTE can shadow it and no target alters it."""


class ColumnName(NamedTuple):
    table: str
    column: str

    def __str__(self) -> str:
        return f"{self.table}.{self.column}"

    @property
    def whole(self) -> "ColumnName":
        """The column that holds this member of a struct or of JSON, or else this column."""
        return ColumnName(self.table, self.column.partition(".")[0])


def find_name(typed: str, names: Iterable[str]) -> str | None:
    """The name that a user means: the exact one, else one that differs only in case."""
    if isinstance(names, dict) and typed in names:
        return typed
    folded = typed.lower()
    matches = [name for name in names if name.lower() == folded]
    return typed if typed in matches else next(iter(matches), None)


def did_you_mean(typed: str, names: Iterable[str], *, prefix: str = "") -> str | None:
    """A hint that offers the names nearest to a mistyped one, if any is near."""
    spellings = {name.lower(): name for name in names}
    nearest = get_close_matches(typed.lower(), spellings, n=3, cutoff=0.6)
    if not nearest:
        return None
    return "did you mean " + " or ".join(f"`{prefix}{spellings[name]}`" for name in nearest) + "?"


def one_of(typed: str, choices: Collection[str]) -> str:
    """A hint for a mistyped word that has few enough choices to list."""
    return did_you_mean(typed, choices) or "use one of: " + ", ".join(choices)
