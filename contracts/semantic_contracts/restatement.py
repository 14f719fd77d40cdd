"""A metric's settled past stays as it was.

A repeated join key or a rewritten lookup table moves every period alike, so the last one still looks
ordinary beside the rest. Only the values of an earlier run show it.
"""

from statistics import median
from typing import Any

from semantic_contracts.findings import digest
from semantic_contracts.metric_contract import Anomaly
from semantic_contracts.rule import Move, Verdict
from semantic_contracts.rules.over_time import OverTimeRule
from semantic_contracts.wording import counted

_FEWEST_PERIODS = 4
_SMALLEST_PERCENT = 10


def judge_past(rule: OverTimeRule[Anomaly], series: list[float | None]) -> Verdict:
    values = dict(zip(map(rule.periods.iso, rule.periods.starts), series, strict=True))
    # Late rows and advancing statuses keep the newest periods moving, so the last sixth is left out.
    settled = {period: value for period, value in list(values.items())[: -len(values) // 6] if value}
    key, logic = (
        f"past of {rule.metric} by {rule.variant}",
        rule.context.metrics.trace(rule.metric).fingerprint,
    )
    today: dict[str, Any] = {key: {"logic": logic, "values": settled}}
    earlier = rule.context.normals.get(key)

    # An edit restates the past too, and is a finding of its own.
    remembered = earlier["values"] if earlier and earlier["logic"] == logic else {}
    ratios = [(values[period] or 0) / value for period, value in remembered.items() if period in values]
    change = median(ratios) - 1 if len(ratios) >= _FEWEST_PERIODS else 0
    if abs(change) * 100 < max(rule.terms.min_change_percent, _SMALLEST_PERCENT):
        return Verdict(normals=today)

    id = digest(rule.kind, rule.metric.lower(), rule.variant)
    moved = f"{'rose' if change > 0 else 'fell'} by {abs(change):.0%}"
    finding = rule.finding(
        f"{rule.metric}'s past was restated: a typical {rule.terms.grain} {moved} since an earlier run",
        expected="past values as an earlier run saw them",
        seen=f"{change:+.0%} in the median of {counted(len(ratios), rule.terms.grain)}",
        observed={"value": series[-1], "restated_by": change},
        hint=f"If it is a correction, run `semantic accept {id} --by YOUR_NAME --reason WHY`.",
        substance=frozenset({"restated"}),
    )
    return Verdict((finding,), move=Move(None, 1 + change, 1), acceptable=today, values=(series[-1],))
