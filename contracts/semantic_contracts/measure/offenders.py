"""A few of the values that break a rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from sqlglot import exp

from semantic_contracts.measure.aggregates import count_where
from semantic_contracts.measure.planner import Execute, Measurement
from semantic_contracts.model.context import Context
from semantic_contracts.model.redaction import may_show
from semantic_contracts.wording import clip, counted, listed, quoted
from semantic_lineage.core.names import ColumnName

_EXAMPLES = 5


class Offences(NamedTuple):
    columns: tuple[ColumnName, ...]
    rows: int
    distinct: int
    commonest: list[tuple[str, int]]

    def shown(self, context: Context) -> tuple[str, dict[str, Any]]:
        """A finding's `seen` and `observed`. They name values only where those are not personal."""
        observed: dict[str, Any] = {"distinct": self.distinct}
        if not may_show(context, self.columns, (value for value, _ in self.commonest)):
            return f"{counted(self.distinct, 'value')}, withheld as personal data", observed
        each = (f"{quoted(value)} in {counted(count, 'row')}" for value, count in self.commonest)
        values = {clip(str(value)): count for value, count in self.commonest}
        return listed(each, total=self.distinct), observed | {"values": values}


@dataclass(frozen=True)
class Offenders(Measurement[Offences]):
    columns: tuple[ColumnName, ...]
    """Where the values come from."""
    counts: exp.Query
    """Gives each such `value` once, with its `row_count`."""

    @property
    def label(self) -> str:
        return self.columns[0].table

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[Offences]:
        return [measurement._take(execute) for measurement in batch]

    def _take(self, execute: Execute) -> Offences:
        value, count = exp.column("value"), exp.column("row_count")
        totals = (exp.Window(this=total) for total in (exp.Sum(this=count.copy()), count_where()))
        rows = execute(
            exp.select(exp.cast(value, "text"), count.copy(), *totals)
            .from_(self.counts.subquery("counts"))
            .order_by(count.desc(), value)
            .limit(_EXAMPLES)
        )
        total, distinct = rows[0][2:] if rows else (0, 0)
        return Offences(self.columns, int(total), distinct, [(row[0], row[1]) for row in rows])
