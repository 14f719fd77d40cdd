"""A metric's last complete period stays near the one before it."""

from decimal import Decimal

from semantic_contracts.findings import Kind
from semantic_contracts.measure.planner import Results
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.metrics.over_time import OverTimeRule
from semantic_contracts.spec.metric import MaxChange, MetricContract
from semantic_contracts.stats.forecast import usually_has_value
from semantic_contracts.wording import exact, number


class MaxChangeRule(OverTimeRule[MaxChange]):
    kind = Kind.MAX_CHANGE

    @classmethod
    def declared(cls, contract: MetricContract) -> list[MaxChange]:
        return sorted(contract.max_change, key=lambda terms: (terms.percent, terms.settle))

    def judge(self, results: Results) -> Verdict:
        *history, value = self.series(results)
        previous, grain = history[-1], self.terms.grain
        if value is None and (previous is not None or usually_has_value(history, grain)):
            return self._breach(f"has no value {self.when}", value, previous)
        if value is None or previous is None:
            return Verdict(note=f"the {grain} before has no value to compare with", skipped=True)

        # Through text, so that 0.1 to 0.13 is exactly 30%.
        change, base = Decimal(str(value)) - Decimal(str(previous)), abs(Decimal(str(previous)))
        if abs(change) * 100 <= Decimal(str(self.terms.percent)) * base:
            return Verdict(note=f"{number(value)} {self.when}, after {number(previous)}", values=(value,))
        percent = float(change / base * 100) if base else None
        moved = ("rose" if change > 0 else "fell") + (f" {number(abs(percent))}%" if percent else "")
        message = f"{moved} {self.when}, from {number(previous)} to {number(value)}"
        return self._breach(message, value, previous, percent)

    def _breach(
        self, message: str, value: float | None, previous: float | None, percent: float | None = None
    ) -> Verdict:
        seen, before = ("no value" if figure is None else number(figure) for figure in (value, previous))
        return self.moved(
            message,
            value,
            previous,
            {"previous": previous, "change_percent": percent},
            expected=f"within {exact(self.terms.percent)}% of the {self.terms.grain} before",
            seen=f"{seen} {self.when}, after {before}",
            hint="Look at what changed upstream. If such moves are normal, raise `percent` or use `anomaly`.",
        )
