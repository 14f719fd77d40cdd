"""A column's mean, null rate and category shares stay near those of the period before."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.findings import Kind
from semantic_contracts.measure.aggregates import OwnQuery, TableAggregate, count_where, counts_by_value
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.catalog import read
from semantic_contracts.model.column_contracts import RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.periodic import PeriodicRule
from semantic_contracts.rules.rows import rows_in
from semantic_contracts.spec.fields import Distribution
from semantic_contracts.time.periods import Period, Periods
from semantic_contracts.wording import json_value, number, quoted
from semantic_lineage.core.errors import EvaluationError

_MOST_CATEGORIES = 100


class DistributionRule(PeriodicRule):
    kind = Kind.DISTRIBUTION
    traced_back = 0  # Each period costs a query, and a move from the one before is its own start.

    terms: Distribution
    scope: RowSelection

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
                    last=context.last_period(terms.grain),
                )

    def needs(self) -> Sequence[Measurement[Any]]:
        periods = (self.due[0].previous, *self.due)
        return [need for period in periods for need in (*self._totals(period), *self._value_counts(period))]

    def breaks(self, period: Period, within: Periods, results: Results) -> bool | None:
        if not (moves := self._moves(period.previous, period, results)):
            return None if moves is None else False
        # The way back from one odd period is no second move.
        if not self.is_known(period.previous):
            return True
        usual = period.previous.previous
        return not (
            self._moves(usual, period, results) == [] and self._moves(usual, period.previous, results)
        )

    def verdict(self, broken: Mapping[Period, Periods], results: Results) -> Verdict:
        period = max(broken, default=self.last)
        moves = self._moves(period.previous, period, results)
        if moves is None:
            note = f"it has no rows {period.phrase} or in the {self.terms.grain} before"
            return Verdict(note=note, skipped=True)
        if not broken:
            return Verdict()
        return self.breach(
            f"{self.subject} moved {period.phrase}: " + "; ".join(text for _, text, _ in moves),
            expected=f"about what it was in the {self.terms.grain} before",
            observed={name: figures for name, _, figures in moves},
            hint="Ask the table's producer. If such moves are normal, widen `distribution`.",
            substance=frozenset(name for name, _, _ in moves),
        )

    def _moves(self, base: Period, period: Period, results: Results) -> list[tuple[str, str, object]] | None:
        """None where either has no rows."""
        before, after = (results.all(self._totals(each)) for each in (base, period))
        if not (before[0] and after[0]):
            return None
        counts = results.all([*self._value_counts(base), *self._value_counts(period)])
        return [*self._null_rate(before, after), *self._mean(before, after), *self._shares(counts)]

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

    def _shares(self, counts: list[dict[Any, int]]) -> Iterator[tuple[str, str, object]]:
        if not self.terms.shares:
            return
        before, after = map(Counter, counts)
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

    def _totals(self, period: Period) -> list[TableAggregate]:
        column, rows = self.context.catalog.column(self.column), self._rows_in(period)
        mean = [exp.Avg(this=exp.cast(column, "double"))] if self.terms.mean else []
        return [
            TableAggregate(self.table, total, rows)
            for total in (count_where(), exp.Count(this=column), *mean)
        ]

    def _value_counts(self, period: Period) -> list[OwnQuery[dict[Any, int]]]:
        text = exp.cast(self.context.catalog.column(self.column), "text")
        counts = read(self.table).select(text, count_where()).group_by(text).limit(_MOST_CATEGORIES + 1)
        need = OwnQuery(self.table, counts.where(self._rows_in(period)), counts_by_value)
        return [need] if self.terms.shares else []

    def _rows_in(self, period: Period) -> exp.Expr:
        if (clock := self.context.clock(self.table).rows) is None:
            raise EvaluationError(f"`distribution` needs a `loaded_at_field` on {self.table}")
        return exp.and_(clock.within(period.window), rows_in(self.context, self.table, self.scope))
