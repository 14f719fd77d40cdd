"""No value of a column occurs twice."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from sqlglot import exp

from semantic_contracts.catalog import read
from semantic_contracts.context import Context
from semantic_contracts.findings import Kind
from semantic_contracts.measurements import Aggregate, count_where
from semantic_contracts.planner import Execute, Measured, Measurement
from semantic_contracts.privacy import may_show
from semantic_contracts.rule import Rule, Verdict
from semantic_contracts.wording import clip, counted, listed, quoted
from semantic_lineage.names import ColumnName
from semantic_lineage.problems import EvaluationError

_EXAMPLES = 5


class Offences(NamedTuple):
    rows: int
    distinct: int
    commonest: list[tuple[str, int]]

    def shown(self, context: Context, columns: Sequence[ColumnName]) -> tuple[str, dict[str, Any]]:
        """A finding's `seen` and `observed`. They name values only where those are not personal."""
        observed: dict[str, Any] = {"rows": self.rows, "distinct": self.distinct}
        if not may_show(context, columns, (value for value, _ in self.commonest)):
            return f"{counted(self.distinct, 'value')}, withheld as personal data", observed
        each = (f"{quoted(value)} in {counted(count, 'row')}" for value, count in self.commonest)
        values = {clip(value): count for value, count in self.commonest}
        return listed(each, total=self.distinct), observed | {"values": values}


@dataclass(frozen=True)
class Offenders(Measurement[Offences]):
    """The totals and the commonest of some values that break a rule."""

    table: str
    counts: exp.Query
    """Gives each such `value` once, with its `row_count`."""

    @property
    def label(self) -> str:
        return self.table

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
        return Offences(int(total), distinct, [(row[0], row[1]) for row in rows])


@dataclass(frozen=True, kw_only=True, eq=False)
class Unique(Rule):
    """It takes no `window`: a new row most often repeats an old one."""

    kind = Kind.UNIQUE

    subject: ColumnName

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric, column, declared in context.declared_columns:
            if declared.unique and (level := context.metrics.contracts[metric].level(cls.kind)):
                yield cls(context=context, subject=column, level=level, location=declared.location("unique"))

    def needs(self) -> list[Aggregate]:
        column = self.context.catalog.column(self.subject)
        distinct = exp.Count(this=exp.Distinct(expressions=[column.copy()]))
        return [Aggregate(self.subject.table, exp.Count(this=column) - distinct)]

    def judge(self, measured: Measured) -> Verdict:
        surplus = measured[self.needs()[0]]
        if not surplus:
            return Verdict()
        seen, observed = "", dict[str, Any]()
        with suppress(EvaluationError):  # The breach stands without its examples.
            seen, observed = measured[self._repeated()].shown(self.context, [self.subject])
        return self.breach(
            f"{self.subject} must be unique, but has {counted(surplus, 'surplus row')}",
            expected="each value once",
            seen=seen,
            observed=observed | {"rows": surplus},
            hint="Look for a load that ran twice, or a join that multiplies rows.",
        )

    def _repeated(self) -> Offenders:
        column = self.context.catalog.column(self.subject)
        counts = (
            read(self.subject.table)
            .select(column.as_("value"), count_where().as_("row_count"))
            .where(column.is_(exp.null()).not_())
            .group_by(column.copy())
            .having(count_where() > 1)
        )
        return Offenders(self.subject.table, counts)
