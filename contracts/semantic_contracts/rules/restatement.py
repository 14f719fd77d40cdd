"""A metric's settled past stays as it was.

A repeated join key or a rewritten lookup table moves every period alike, so the last one still looks
ordinary beside the rest. Only the values of an earlier run show it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median
from typing import Self

from semantic_contracts.context import Context
from semantic_contracts.findings import Kind, digest
from semantic_contracts.metric_contract import Anomaly, MetricContract
from semantic_contracts.planner import Measured
from semantic_contracts.rule import Move, Verdict
from semantic_contracts.rules.over_time import OverTimeRule
from semantic_contracts.wording import counted, json_value

_FEWEST_PERIODS = 4
_SMALLEST_PERCENT = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class PastStands(OverTimeRule[Anomaly]):
    kind = Kind.ANOMALY

    @classmethod
    def declared(cls, contract: MetricContract) -> list[Anomaly]:
        loosest_first = sorted(contract.anomaly, key=lambda terms: -terms.min_change_percent)
        return list({terms.grain: terms for terms in loosest_first}.values())

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        return (replace(rule, variant=f"past {rule.terms.grain}") for rule in super().plan(context))

    def judge(self, measured: Measured) -> Verdict:
        values = dict(zip(map(self.periods.iso, self.periods.starts), self.series(measured), strict=True))
        # Late rows and advancing statuses keep the newest periods moving, so the last sixth is left out.
        settled = {period: value for period, value in list(values.items())[: -len(values) // 6] if value}
        key, logic = (
            f"past of {self.metric} by {self.terms.grain}",
            self.context.metrics.trace(self.metric).fingerprint,
        )
        today, earlier = {key: {"logic": logic, "values": settled}}, self.context.normals.get(key)

        # An edit restates the past too, and is a finding of its own.
        remembered = earlier["values"] if earlier and earlier["logic"] == logic else {}
        ratios = [(values[period] or 0) / value for period, value in remembered.items() if period in values]
        if len(ratios) < _FEWEST_PERIODS:
            return Verdict(note="no earlier run to compare its past with", skipped=not earlier, normals=today)
        change = median(ratios) - 1
        if abs(change) * 100 < max(self.terms.min_change_percent, _SMALLEST_PERCENT):
            return Verdict(note="its past is as it was", normals=today)

        id = digest(self.kind, self.metric.lower(), self.variant)
        finding = self.finding(
            f"{self.metric}'s past was restated by {change:+.0%}",
            expected="past values as an earlier run saw them",
            seen=f"{change:+.0%} in the median of {counted(len(ratios), self.terms.grain)}",
            observed={"restated_by": json_value(change)},
            hint=f"If it is a correction, run `semantic accept {id} --by YOUR_NAME --reason WHY`.",
        )
        return Verdict((finding,), move=Move(None, 1 + change, 1), acceptable=today)
