"""What the rules that compare a metric with its own past have in common."""

from collections.abc import Iterable, Iterator
from typing import Any, Generic, Self, TypeVar

from semantic_contracts.findings import Subject
from semantic_contracts.measure.aggregates import MetricValues, figure
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Move, Rule, Verdict
from semantic_contracts.spec.metric import MetricContract, OverTime
from semantic_contracts.stats.forecast import rhythm_of
from semantic_contracts.time.periods import Periods

Terms = TypeVar("Terms", bound=OverTime)


class OverTimeRule(Rule, Generic[Terms]):
    terms: Terms
    periods: Periods
    """The judged period and its history. The same for every rule of a grain, so that they share a query."""

    @classmethod
    def declared(cls, contract: MetricContract) -> Iterable[Terms]:
        """Strictest first, so that reordering the list does not make a breach a new problem."""
        raise NotImplementedError

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric, contract, level in context.contracts(cls.kind):
            grains = []
            for terms in cls.declared(contract):
                grains.append(terms.grain)
                count = rhythm_of(terms.grain).history + 1
                yield cls(
                    context,
                    Subject(metric=metric),
                    level,
                    terms.location(),
                    metric=metric,
                    variant=f"{terms.grain} {grains.count(terms.grain)}",
                    terms=terms,
                    periods=context.periods(terms.grain, count, terms.settle),
                )

    def needs(self) -> list[MetricValues]:
        self.context.require_computable(self.metric)
        return [MetricValues(self.metric, self.context.layer, self.periods)]

    def series(self, results: Results) -> list[float | None]:
        """A value for each period, oldest first. `fill_nulls_with` does not invent a past before any data."""
        found = {point.period: figure(point.value) for point in results[self.needs()[0]]}
        empty = self.context.layer.empty_value(self.metric)
        began = min(filter(None, found), default=self.periods.last)
        return [found.get(start, empty if start >= began else None) for start in self.periods.starts]

    @property
    def when(self) -> str:
        return self.periods.phrase()

    def moved(
        self, message: str, value: float | None, usual: float | None, figures: dict[str, Any], **details: Any
    ) -> Verdict:
        observed = {"value": value, **figures, "period": self.periods.iso(self.periods.last)}
        finding = self.finding(f"{self.metric} {message}", observed=observed, **details)
        move = Move(self.periods.only(self.periods.last), value, usual)
        return Verdict((finding,), move=move, values=(value,))
