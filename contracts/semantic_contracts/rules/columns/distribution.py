"""A column's mean, null rate and category shares stay near those of the period before."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.findings import Kind
from semantic_contracts.measure.aggregates import QueryRows, TableAggregate, count_where
from semantic_contracts.measure.planner import Measured, Measurement
from semantic_contracts.model.catalog import read
from semantic_contracts.model.column_contracts import RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.model.redaction import may_show
from semantic_contracts.model.row_times import find_row_time
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.rows import rows_in
from semantic_contracts.spec.fields import Distribution
from semantic_contracts.time.periods import Periods
from semantic_contracts.wording import json_value, number, quoted
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import ColumnName
from semantic_metrics.spec.grains import shift

_MOST_CATEGORIES = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class DistributionRule(Rule):
    kind = Kind.DISTRIBUTION

    subject: ColumnName
    terms: Distribution
    scope: RowSelection
    periods: Periods

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for promise in context.promises:
            if (terms := promise.rules.distribution) and (level := promise.level(cls.kind)):
                yield cls(
                    context=context,
                    subject=promise.column,
                    level=level,
                    location=terms.location(),
                    terms=terms,
                    scope=RowSelection(promise.scope.where),
                    periods=Periods.before(context.now, context.zone, terms.grain, 2),
                )

    def needs(self) -> Sequence[Measurement[Any]]:
        return [need for rows in self._periods() for need in self._totals(rows)]

    def judge(self, measured: Measured) -> Verdict:
        before, after = ([measured[need] for need in self._totals(rows)] for rows in self._periods())
        when = self.periods.phrase(self.periods.last)
        if not (before[0] and after[0]):
            return Verdict(note=f"it has no rows {when} or in the {self.terms.grain} before", skipped=True)
        moves = dict([*self._null_rate(before, after), *self._mean(before, after), *self._shares(measured)])
        if not moves:
            return Verdict()
        return self.breach(
            f"{self.subject} moved {when}: " + "; ".join(text for text, _ in moves.values()),
            expected=f"about what it was in the {self.terms.grain} before",
            observed={name: figures for name, (_, figures) in moves.items()},
            hint="Ask the table's producer. If such moves are normal, widen `distribution`.",
            substance=frozenset(moves),
        )

    def _null_rate(self, before: list[Any], after: list[Any]) -> Iterator[tuple[str, tuple[str, object]]]:
        old, new = (1 - filled / rows for rows, filled, *_ in (before, after))
        if self.terms.null_rate and abs(new - old) * 100 > self.terms.null_rate:
            yield (
                "null_rate",
                (f"its null rate went from {old:.1%} to {new:.1%}", {"before": old, "after": new}),
            )

    def _mean(self, before: list[Any], after: list[Any]) -> Iterator[tuple[str, tuple[str, object]]]:
        if not self.terms.mean or before[2] is None:
            return
        old, new = before[2], after[2]
        if new is None or not abs(new - old) * 100 <= self.terms.mean * abs(
            old
        ):  # Written so that NaN is a move.
            figures = {"before": json_value(old), "after": json_value(new)}
            if None not in figures.values() and may_show(self.context, [self.subject], ()):
                yield "mean", (f"its mean went from {number(old)} to {number(new)}", figures)
            else:
                yield "mean", (f"its mean changed by more than {self.terms.mean:g}%", {})

    def _shares(self, measured: Measured) -> Iterator[tuple[str, tuple[str, object]]]:
        if not self.terms.shares:
            return
        text, table = exp.cast(self.context.catalog.column(self.subject), "text"), self.subject.table
        counts = (
            read(table).select(text, count_where()).where(rows).group_by(text) for rows in self._periods()
        )
        before, after = (
            Counter(dict(measured[QueryRows(table, each.limit(_MOST_CATEGORIES + 1))])) for each in counts
        )
        if max(len(before), len(after)) > _MOST_CATEGORIES:
            raise EvaluationError(f"`shares` needs a column of at most {_MOST_CATEGORIES} values")
        shares = {
            value: (before[value] / before.total(), after[value] / after.total()) for value in before | after
        }
        value = max(shares, key=lambda value: (abs(shares[value][1] - shares[value][0]), str(value)))
        old, new = shares[value]
        if abs(new - old) * 100 > self.terms.shares:
            name = quoted(value) if may_show(self.context, [self.subject], shares) else "a value"
            yield (
                "shares",
                (f"the share of {name} went from {old:.0%} to {new:.0%}", {"before": old, "after": new}),
            )

    def _totals(self, rows: exp.Expr) -> list[TableAggregate]:
        column = self.context.catalog.column(self.subject)
        mean = [exp.Avg(this=exp.cast(column, "double"))] if self.terms.mean else []
        return [
            TableAggregate(self.subject.table, total, rows)
            for total in (count_where(), exp.Count(this=column), *mean)
        ]

    def _periods(self) -> list[exp.Expr]:
        table, zone = self.subject.table, self.context.zone
        self.context.catalog.column(self.subject)
        clock = find_row_time(self.context, table)
        if clock is None:
            raise EvaluationError(f"`distribution` needs a `loaded_at_field` on {table}")
        bounds = ((start, shift(start, self.terms.grain, 1)) for start in self.periods.starts)
        within = (
            clock.time.between(start.replace(tzinfo=zone), end.replace(tzinfo=zone)) for start, end in bounds
        )
        return [exp.and_(period, rows_in(self.context, table, self.scope)) for period in within]
