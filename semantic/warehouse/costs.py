"""How much of each table the queries read, where the engine tells."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from threading import Lock


@dataclass(frozen=True)
class Cost:
    table: str
    """An engine that gives one figure for a query has it under all of that query's tables together."""
    queries: int
    bytes: int | None = None
    rows: int | None = None

    def __str__(self) -> str:
        return f"{self.table}: {bytes_named(self.bytes or 0)} in {self.queries:,} of these"


@dataclass(frozen=True)
class Costs:
    _by_table: dict[str, Cost] = field(default_factory=dict)
    _adding: Lock = field(default_factory=Lock)

    def add(self, costs: Iterable[Cost]) -> None:
        with self._adding:
            for cost in costs:
                known = self._by_table.get(cost.table, Cost(cost.table, 0))
                self._by_table[cost.table] = Cost(
                    cost.table,
                    known.queries + cost.queries,
                    _sum(known.bytes, cost.bytes),
                    _sum(known.rows, cost.rows),
                )

    def by_table(self) -> list[Cost]:
        """Dearest first."""
        return sorted(self._by_table.values(), key=lambda cost: (-(cost.bytes or 0), cost.table))


def _sum(one: int | None, other: int | None) -> int | None:
    return None if one is None and other is None else (one or 0) + (other or 0)


def bytes_named(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"
