"""A column's mean, null rate and category shares stay near those of the period before."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.findings import Kind
from semantic_contracts.measure.aggregates import OwnQuery, TableAggregate, count_where, counts_by_value
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.catalog import read
from semantic_contracts.model.column_contracts import RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.rows import rows_in
from semantic_contracts.spec.fields import Distribution
from semantic_contracts.time.periods import Periods
from semantic_contracts.wording import json_value, number, quoted
from semantic_lineage.core.errors import EvaluationError

_MOST_CATEGORIES = 100


class DistributionRule(Rule):
    kind = Kind.DISTRIBUTION

    terms: Distribution
    scope: RowSelection
    periods: Periods

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for declared in context.column_contracts:
            if (terms := declared.rules.distribution) and (level := declared.level(cls.kind)):
                yield cls(
                    context,
                    declared.subject,
                    level,
                    terms.location(),
                    terms=terms,
                    scope=RowSelection(declared.scope.where),
                    periods=context.periods(terms.grain, 2),
                )

    def needs(self) -> Sequence[Measurement[Any]]:
        return [*(need for rows in self._periods() for need in self._totals(rows)), *self._value_counts()]

    def judge(self, results: Results) -> Verdict:
        before, after = (results.all(self._totals(rows)) for rows in self._periods())
        when = self.periods.phrase()
        if not (before[0] and after[0]):
            return Verdict(note=f"it has no rows {when} or in the {self.terms.grain} before", skipped=True)
        moves = [*self._null_rate(before, after), *self._mean(before, after), *self._shares(results)]
        if not moves:
            return Verdict()
        return self.breach(
            f"{self.subject} moved {when}: " + "; ".join(text for _, text, _ in moves),
            expected=f"about what it was in the {self.terms.grain} before",
            observed={name: figures for name, _, figures in moves},
            hint="Ask the table's producer. If such moves are normal, widen `distribution`.",
            substance=frozenset(name for name, _, _ in moves),
        )

    def _null_rate(self, before: list[Any], after: list[Any]) -> Iterator[tuple[str, str, object]]:
        old, new = (1 - filled / rows for rows, filled, *_ in (before, after))
        if self.terms.null_rate and abs(new - old) * 100 > self.terms.null_rate:
            yield (
                "null_rate",
                f"its null rate went from {old:.1%} to {new:.1%}",
                {"before": old, "after": new},
            )

    def _mean(self, before: list[Any], after: list[Any]) -> Iterator[tuple[str, str, object]]:
        if not self.terms.mean or before[2] is None:
            return
        old, new = before[2], after[2]
        # Written so that NaN is a move.
        if new is None or not abs(new - old) * 100 <= self.terms.mean * abs(old):
            figures = {"before": json_value(old), "after": json_value(new)}
            if None not in figures.values() and self.context.redactor.allows([self.column]):
                yield "mean", f"its mean went from {number(old)} to {number(new)}", figures
            else:
                yield "mean", f"its mean changed by more than {self.terms.mean:g}%", {}

    def _shares(self, results: Results) -> Iterator[tuple[str, str, object]]:
        if not self.terms.shares:
            return
        before, after = map(Counter, results.all(self._value_counts()))
        if max(len(before), len(after)) > _MOST_CATEGORIES:
            raise EvaluationError(f"`shares` needs a column of at most {_MOST_CATEGORIES} values")
        shares = {
            value: (before[value] / before.total(), after[value] / after.total()) for value in before | after
        }
        value = max(shares, key=lambda value: (abs(shares[value][1] - shares[value][0]), str(value)))
        old, new = shares[value]
        if abs(new - old) * 100 > self.terms.shares:
            name = quoted(value) if self.context.redactor.allows([self.column], shares) else "a value"
            yield (
                "shares",
                f"the share of {name} went from {old:.0%} to {new:.0%}",
                {"before": old, "after": new},
            )

    def _totals(self, rows: exp.Expr) -> list[TableAggregate]:
        column = self.context.catalog.column(self.column)
        mean = [exp.Avg(this=exp.cast(column, "double"))] if self.terms.mean else []
        return [
            TableAggregate(self.table, total, rows)
            for total in (count_where(), exp.Count(this=column), *mean)
        ]

    def _value_counts(self) -> list[OwnQuery[dict[Any, int]]]:
        text = exp.cast(self.context.catalog.column(self.column), "text")
        counts = read(self.table).select(text, count_where()).group_by(text).limit(_MOST_CATEGORIES + 1)
        periods = self._periods() if self.terms.shares else ()
        return [OwnQuery(self.table, counts.where(rows), counts_by_value) for rows in periods]

    def _periods(self) -> list[exp.Expr]:
        self.context.catalog.column(self.column)
        if (clock := self.context.clock(self.table).rows) is None:
            raise EvaluationError(f"`distribution` needs a `loaded_at_field` on {self.table}")
        windows = (self.periods.only(start).window for start in self.periods.starts)
        return [
            exp.and_(clock.within(each), rows_in(self.context, self.table, self.scope)) for each in windows
        ]
