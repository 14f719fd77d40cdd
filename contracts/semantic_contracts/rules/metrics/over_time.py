"""What the rules that compare a metric with its own past have in common."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import field, replace
from datetime import datetime
from typing import Any, Generic, Self, TypeVar

from semantic_contracts.findings import Subject
from semantic_contracts.measure.aggregates import MetricValues, figure
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Move, Verdict, judged
from semantic_contracts.rules.metrics.by_period import ByPeriodRule
from semantic_contracts.spec.metric import MetricContract, OverTime
from semantic_contracts.stats.forecast import rhythm_of
from semantic_contracts.time.periods import Period, Periods, is_shown_once
from semantic_metrics.spec.grains import Grain

Terms = TypeVar("Terms", bound=OverTime)


class OverTimeRule(ByPeriodRule, Generic[Terms]):
    forgives = True
    traced_back = 30

    terms: Terms
    _verdicts: dict[Period, Verdict] = field(default_factory=dict)

    @classmethod
    def declared(cls, contract: MetricContract) -> Iterable[Terms]:
        """Strictest first, so that reordering the list does not make a breach a new problem."""
        raise NotImplementedError

    def compare(self, period: Period, value: float | None, within: Periods, results: Results) -> Verdict:
        raise NotImplementedError

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric, contract, level in context.contracts(cls.kind):
            grains = []
            for terms in cls.declared(contract):
                grains.append(terms.grain)
                yield cls(
                    context,
                    Subject(metric=metric),
                    level,
                    terms.location(),
                    metric=metric,
                    variant=f"{terms.grain} {grains.count(terms.grain)}",
                    terms=terms,
                    last=context.last_period(terms.grain, terms.settle),
                )

    def need(self, within: Periods) -> MetricValues:
        """With as much history for every rule of a grain, so that they share a query."""
        periods = within.with_history(rhythm_of(self.terms.grain).history)
        return MetricValues(self.metric, self.context.layer, periods)

    def breaks(self, period: Period, within: Periods, results: Results) -> bool | None:
        verdict = self._verdict_on(period, within, results)
        return None if verdict.skipped else bool(verdict.findings)

    def verdict(self, broken: Mapping[Period, Periods], results: Results) -> Verdict:
        latest = self._verdict_on(self.last, self.stretches[0], results)
        if not broken:
            return latest
        *others, (period, within) = broken.items()
        verdict = self._verdict_on(period, within, results)
        [finding] = verdict.findings
        message = finding.message + (f" (and {len(others):,} more)" if others else "")
        return replace(verdict, findings=(replace(finding, message=message),), values=latest.values)

    def is_back(self, odd: Period, results: Results) -> bool:
        move, value = self._verdicts[odd].move, self._verdicts[self.last].values[0].value
        if not move or move.expected is None:
            return True
        return abs((value or 0) - move.expected) < abs((value or 0) - (move.value or 0))

    def value(self, period: Period, within: Periods, results: Results) -> float | None:
        """`fill_nulls_with` does not invent a past before any data."""
        if points := self.series.points(period, self.need(within), results):
            return figure(points[0].value)
        is_begun = period == self.last or self.has_data(period, within, results)
        return self.context.layer.empty_value(self.metric) if points is not None and is_begun else None

    def history(self, period: Period, within: Periods, results: Results) -> list[float | None]:
        """Oldest first. It goes by the clock, as habits do, so a skipped or repeated hour is a gap."""
        found = self.series.by_start(self.need(within), results)
        began, empty = next(iter(found), period.start), self.context.layer.empty_value(self.metric)
        starts = period.alone.with_history(rhythm_of(period.grain).history).starts[:-1]
        return [
            None
            if start < began
            or self._is_holiday(start)
            or not (within.is_of_whole_days or is_shown_once(start, period.zone))
            else (figure(found[start][0].value) if start in found else empty)
            for start in starts
        ]

    def moved(
        self,
        message: str,
        period: Period,
        value: float | None,
        usual: float | None,
        figures: dict[str, Any],
        **details: Any,
    ) -> Verdict:
        observed = {"value": value, **figures, "period": period.iso, "grain": period.grain.value}
        distance = None if usual is None else (value or 0) - usual
        finding = self.finding(f"{self.metric} {message}", observed=observed, distance=distance, **details)
        return Verdict((finding,), move=Move(period.alone, value, usual), values=judged(value, period))

    def compared(self, period: Period) -> list[Period]:
        """The periods that must be ordinary for this one to be judged."""
        return [period]

    def _is_holiday(self, start: datetime) -> bool:
        return self.terms.grain.rank <= Grain.DAY.rank and start.date() in self.context.holidays

    def _verdict_on(self, period: Period, within: Periods, results: Results) -> Verdict:
        if period not in self._verdicts:
            if self.series.points(period, self.need(within), results) is None:
                self._verdicts[period] = self.untold(period)
            elif any(self._is_holiday(each.start) for each in self.compared(period)):
                self._verdicts[period] = Verdict(
                    note=f"it is not judged {period.phrase}, for a holiday", skipped=True
                )
            else:
                value = self.value(period, within, results)
                self._verdicts[period] = self.compare(period, value, within, results)
        return self._verdicts[period]
