"""A metric's last complete period is what its history would predict."""

from dataclasses import dataclass, replace

from semantic_contracts.findings import Kind
from semantic_contracts.forecast import TooLittleHistoryError, forecast, may_count_nothing, usually_has_value
from semantic_contracts.metric_contract import Anomaly, MetricContract
from semantic_contracts.planner import Measured
from semantic_contracts.restatement import judge_past
from semantic_contracts.rule import Verdict
from semantic_contracts.rules.over_time import OverTimeRule
from semantic_contracts.wording import number


@dataclass(frozen=True, kw_only=True, eq=False)
class NoAnomaly(OverTimeRule[Anomaly]):
    kind = Kind.ANOMALY

    @classmethod
    def declared(cls, contract: MetricContract) -> list[Anomaly]:
        return sorted(contract.anomaly, key=lambda terms: (terms.min_change_percent, terms.settle))

    def judge(self, measured: Measured) -> Verdict:
        series = self.series(measured)
        past = judge_past(self, series)
        return (
            past
            if past.findings
            else replace(self._judge_last(series[:-1], series[-1]), normals=past.normals)
        )

    def _judge_last(self, history: list[float | None], value: float | None) -> Verdict:
        grain = self.terms.grain
        if value is None and not usually_has_value(history, grain):
            return Verdict(note=f"no value {self.when}, and earlier such {grain}s lack one too", skipped=True)
        try:
            band = forecast(history, grain, self.terms.min_change_percent)
        except TooLittleHistoryError as lack:
            return Verdict(note=f"too little history: {lack}", skipped=True)

        limits = f"{number(band.low)} to {number(band.high)}"
        seen = "no value" if value is None else number(value)
        if may_count_nothing(history, band) if value is None else band.holds(value):
            return Verdict(note=f"{seen} {self.when}, expected {limits}", values=(value,))
        if value is None:
            message = f"has no value {self.when}, where about {number(band.expected)} was expected"
        else:
            side = "below" if value < band.low else "above"
            message = f"is {seen} {self.when}, {side} the expected {limits}"
        return self.moved(
            message,
            value,
            band.expected,
            band._asdict(),
            expected=f"{limits} (about {number(band.expected)})",
            seen=f"{seen} {self.when}",
            hint="Look at what changed upstream. If such moves are normal, raise `min_change_percent`.",
        )
