"""What the rules that judge a metric's value in each period have in common."""

from functools import cached_property

from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.measure.planner import Results
from semantic_contracts.measure.series import Series
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.periodic import PeriodicRule
from semantic_contracts.time.periods import Period, Periods


class ByPeriodRule(PeriodicRule):
    def need(self, within: Periods) -> MetricValues:
        raise NotImplementedError

    def needs(self) -> list[MetricValues]:
        self.context.require_computable(self.metric)
        return list(map(self.need, self.stretches))

    @cached_property
    def series(self) -> Series:
        return Series(self.context)

    def has_data(self, period: Period, within: Periods, results: Results) -> bool:
        first = next(iter(self.series.by_start(self.need(within), results)), None)
        return first is not None and first <= period.start

    def untold(self, period: Period) -> Verdict:
        why = "the clocks were put back, and its times have no zone"
        return Verdict(note=f"its value {period.phrase} cannot be told: {why}", skipped=True)
