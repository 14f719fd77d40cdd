"""A metric's value in each period is what its history would predict."""

from dataclasses import replace
from functools import cached_property
from statistics import median

from semantic_contracts.findings import Kind
from semantic_contracts.measure.aggregates import figure
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.baselines import Baselines, PastValues
from semantic_contracts.rules.base import Move, Verdict, judged
from semantic_contracts.rules.metrics.over_time import OverTimeRule
from semantic_contracts.spec.metric import Anomaly, MetricContract
from semantic_contracts.stats.forecast import (
    TooLittleHistoryError,
    forecast,
    may_count_nothing,
    usually_has_value,
)
from semantic_contracts.time.periods import Period, Periods
from semantic_contracts.wording import counted, number
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

_FEWEST_PERIODS = 4
_SMALLEST_PERCENT = 10


class AnomalyRule(OverTimeRule[Anomaly]):
    kind = Kind.ANOMALY

    @classmethod
    def declared(cls, contract: MetricContract) -> list[Anomaly]:
        return sorted(contract.anomaly, key=lambda terms: (terms.min_change_percent, terms.settle))

    def judge(self, results: Results) -> Verdict:
        results.require(self.needs())
        past = _judge_past(self, results)
        if past.findings:
            return past
        verdict = super().judge(results)
        return replace(verdict, baselines=verdict.baselines.updated(past.baselines))

    def compare(self, period: Period, value: float | None, within: Periods, results: Results) -> Verdict:
        history, grain, when = self.history(period, within, results), self.terms.grain, period.phrase
        if value is None and not usually_has_value(history, grain):
            return Verdict(note=f"no value {when}, and earlier such {grain}s lack one too", skipped=True)
        try:
            band = forecast(history, grain, self.terms.min_change_percent, self._rules)
            if (
                value is not None
                and not band.holds(value)
                and (thinness := self._thinness(period, within, results)) > 1
            ):
                band = forecast(history, grain, self.terms.min_change_percent, self._rules, thinness)
        except TooLittleHistoryError as lack:
            return Verdict(note=f"too little history: {lack}", skipped=True)

        limits = f"{number(band.low)} to {number(band.high)}"
        seen = "no value" if value is None else number(value)
        if may_count_nothing(history, band) if value is None else band.holds(value):
            return Verdict(note=f"{seen} {when}, expected {limits}", values=judged(value, period))
        if value is None:
            message = f"has no value {when}, where about {number(band.expected)} was expected"
        else:
            side = "below" if value < band.low else "above"
            message = f"is {seen} {when}, {side} the expected {limits}"
        return self.moved(
            message,
            period,
            value,
            band.expected,
            band._asdict(),
            expected=f"{limits} (about {number(band.expected)})",
            seen=f"{seen} {when}",
            hint="Look at what changed upstream. If such moves are normal, raise `min_change_percent`.",
        )

    def _thinness(self, period: Period, within: Periods, results: Results) -> float:
        """A ratio of few rows swings more than one of many."""
        if self.context.layer.metrics[self.metric].type != "ratio":
            return 1
        layer, inputs = self.context.layer.with_inputs(self.metric)
        need = replace(self.need(within), name=inputs["denominator"], layer=layer, version=self.metric)
        with passed_over(EvaluationError):
            sizes = {point.period: size for point in results[need] if (size := figure(point.value))}
            if (size := sizes.pop(period.start, 0)) > 0 and sizes:
                return median(sizes.values()) / size
        return 1

    @cached_property
    def _rules(self) -> int:
        return sum(len(contract.anomaly) for contract in self.context.metrics.contracts.values())


def _judge_past(rule: OverTimeRule[Anomaly], results: Results) -> Verdict:
    """A repeated join key or a rewritten lookup table moves every period alike, so the last one still looks
    ordinary beside the rest. Only the values of an earlier run show it.
    """
    last, within = rule.last, rule.stretches[0]
    series = [*rule.history(last, within, results), rule.value(last, within, results)]
    periods = last.alone.with_history(len(series) - 1)
    values = dict(zip(map(periods.iso, periods.starts), series, strict=True))
    # Late rows and advancing statuses keep the newest periods moving, so the last sixth is left out.
    settled = {period: value for period, value in list(values.items())[: -len(values) // 6] if value}
    logic = rule.context.metrics.trace(rule.metric).fingerprint
    today = Baselines(pasts={rule.baseline_name: PastValues(logic, settled)})
    earlier = rule.context.baselines.pasts.get(rule.baseline_name)

    # An edit restates the past too, and is a finding of its own.
    remembered = earlier.values if earlier and earlier.logic == logic else {}
    ratios = [(values[period] or 0) / value for period, value in remembered.items() if period in values]
    change = median(ratios) - 1 if len(ratios) >= _FEWEST_PERIODS else 0
    if abs(change) * 100 < max(rule.terms.min_change_percent, _SMALLEST_PERCENT):
        return Verdict(baselines=today)

    grain, way = rule.terms.grain, "rose" if change > 0 else "fell"
    moved = f"a typical {grain} {way} by {abs(change):.0%} since an earlier run"
    if change == -1:
        moved = f"most of its past {grain}s are now 0, which they were not before"
    finding = rule.finding(
        f"{rule.metric}'s past was restated: {moved}",
        expected="past values as an earlier run saw them",
        seen=f"{change:+.0%} in the median of {counted(len(ratios), rule.terms.grain)}",
        observed={"value": series[-1], "restated_by": change},
        hint=f"If it is a correction, run {rule.accept_command}.",
        substance=frozenset({"restated"}),
    )
    move = Move(None, 1 + change, 1)
    return Verdict((finding,), move=move, offer=today, remedy=finding.hint, values=judged(series[-1], last))
