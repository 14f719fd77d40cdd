"""Which data is read. Rules derive one view from another, and only the application's binder looks inside."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from sqlglot import exp


@dataclass(frozen=True)
class DataView:
    as_of: datetime
    """The moment that is judged."""
    overrides: tuple[tuple[str, str | exp.Query], ...] = ()
    """Tables, each with what is read in its place: the name of another table or of a file, or a query.

    The models below such a table are computed from their SQL.
    """
    recompute: frozenset[str] = frozenset()
    """The models that are computed from their SQL, where they can be, and not read as they are built."""

    def overriding(self, table: str, other: str | exp.Query) -> Self:
        return replace(self, overrides=(*self.overrides, (table, other)))

    def recomputing(self, models: Iterable[str]) -> Self:
        return replace(self, recompute=self.recompute.union(models))
