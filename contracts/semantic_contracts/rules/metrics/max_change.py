"""A metric's value in each period stays near that of the one before."""

from decimal import Decimal

from semantic_contracts.findings import Kind
from semantic_contracts.measure.planner import Results
from semantic_contracts.rules.base import Verdict, judged
from semantic_contracts.rules.metrics.over_time import OverTimeRule
from semantic_contracts.spec.metric import MaxChange, MetricContract
from semantic_contracts.stats.forecast import usually_has_value
from semantic_contracts.time.periods import Period, Periods
from semantic_contracts.wording import exact, number


class MaxChangeRule(OverTimeRule[MaxChange]):
    kind = Kind.MAX_CHANGE

    @classmethod
    def declared(cls, contract: MetricContract) -> list[MaxChange]:
        return sorted(contract.max_change, key=lambda terms: (terms.percent, terms.settle))

    def compare(self, period: Period, value: float | None, within: Periods, results: Results) -> Verdict:
        previous, grain = self.value(period.previous, within, results), self.terms.grain
        if value is None and (
            previous is not None or usually_has_value(self.history(period, within, results), grain)
        ):
            return self._breach(f"has no value {period.phrase}", period, value, previous)
        if value is None or previous is None:
            return Verdict(note=f"the {grain} before has no value to compare with", skipped=True)
        if self._is_near(value, previous):
            return Verdict(
                note=f"{number(value)} {period.phrase}, after {number(previous)}",
                values=judged(value, period),
            )
        # The way back from one odd period is no second move.
        usual = self.value(period.previous.previous, within, results)
        is_back = usual is not None and self._is_near(value, usual) and not self._is_near(previous, usual)
        if is_back and self.is_known(period.previous):
            return Verdict(
                note=f"{number(value)} {period.phrase}, back to normal", values=judged(value, period)
            )

        change = Decimal(str(value)) - Decimal(str(previous))
        percent = float(change / abs(Decimal(str(previous))) * 100) if previous else None
        moved = ("rose" if change > 0 else "fell") + (f" {number(abs(percent))}%" if percent else "")
        message = f"{moved} {period.phrase}, from {number(previous)} to {number(value)}"
        return self._breach(message, period, value, previous, percent)

    def compared(self, period: Period) -> list[Period]:
        return [period.previous, period]

    def _is_near(self, value: float, base: float) -> bool:
        # Through text, so that 0.1 to 0.13 is exactly 30%.
        now, before, percent = (Decimal(str(each)) for each in (value, base, self.terms.percent))
        return abs(now - before) * 100 <= percent * abs(before)

    def _breach(
        self,
        message: str,
        period: Period,
        value: float | None,
        previous: float | None,
        percent: float | None = None,
    ) -> Verdict:
        seen, before = ("no value" if figure is None else number(figure) for figure in (value, previous))
        return self.moved(
            message,
            period,
            value,
            previous,
            {"previous": previous, "change_percent": percent},
            expected=f"within {exact(self.terms.percent)}% of the {self.terms.grain} before",
            seen=f"{seen} {period.phrase}, after {before}",
            hint="Look at what changed upstream. If such moves are normal, raise `percent` or use `anomaly`.",
        )
