"""`value_range` and `anomaly`, from each metric's own history."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from itertools import dropwhile
from typing import NamedTuple

from semantic.commands.init.bands import ProposedRange, band_around, band_of
from semantic.commands.init.draft import Clause, Draft
from semantic_contracts.measure.aggregates import MetricValues, figure
from semantic_contracts.measure.planner import Planner
from semantic_contracts.model.context import Context
from semantic_contracts.time.periods import Periods
from semantic_contracts.wording import counted, number
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_metrics.spec.grains import Grain


class _Look(NamedTuple):
    grain: Grain
    periods: int
    fewest: int
    """Fewer periods than this give no range."""
    season: int = 1


# Finest first, since a finer grain tells of a break sooner.
_LOOKS = (_Look(Grain.DAY, 56, 14, season=7), _Look(Grain.WEEK, 26, 6), _Look(Grain.MONTH, 13, 3))
_LARGE_MOVE = Decimal(30)
_FEWEST_FOR_ANOMALY = {Grain.DAY: 28, Grain.WEEK: 8, Grain.MONTH: 8}


@dataclass(frozen=True)
class Ranges:
    context: Context
    planner: Planner
    settle: Mapping[str, int]
    """For each metric, the hours that a period needs to load."""

    def propose(self, draft: Draft) -> None:
        layer = self.context.layer
        pending, has_history = list(self.context.selected), set()
        for look in _LOOKS:
            needs = {
                metric: MetricValues(metric, layer, self._periods(metric, look))
                for metric in pending
                if Grain(layer.time_grain(metric)).rank <= look.grain.rank
            }
            self.planner.measure(needs.values())
            for metric, need in needs.items():
                series, when_open = self._series(need, look), self._series(need, look, when_open=True)
                if len(when_open) >= _FEWEST_FOR_ANOMALY[look.grain] and metric not in has_history:
                    has_history.add(metric)
                    like = (
                        "the same weekday in earlier weeks" if look.season > 1 else f"earlier {look.grain}s"
                    )
                    timing = self._timing(metric, look)
                    if self.context.watches:  # It finds the faults behind smaller moves.
                        timing["min_change_percent"] = _LARGE_MOVE
                    draft.clauses.append(Clause(metric, "anomaly", timing, f"against {like}"))
                if clause := self._by_period(metric, look, series):
                    draft.clauses.append(clause)
                    pending.remove(metric)

        totals = {metric: MetricValues(metric, layer) for metric in pending if not layer.needs_time(metric)}
        self.planner.measure(totals.values())
        for metric in pending:
            why = "varies too much" if metric in has_history else "has too few recent periods"
            # A ratio that swings from day to day also drifts over all data, and would leave any band.
            drifts = metric in has_history and self._type(metric) == "ratio"
            if drifts:
                draft.note(metric, "no value_range: it varies too much, or it broke recently")
            elif metric in totals and (clause := self._over_all_data(totals[metric], why)):
                draft.clauses.append(clause)
                if metric in has_history:
                    draft.note(metric, "no range by period: it varies too much, or it broke recently")
            else:
                draft.note(metric, f"no value_range: it {why}, and no figure over all data can stand in")

    def _periods(self, metric: str, look: _Look) -> Periods:
        return self.context.periods(look.grain, look.periods + 1, timedelta(hours=self.settle[metric]))

    def _timing(self, metric: str, look: _Look) -> dict[str, str | Decimal]:
        timing: dict[str, str | Decimal] = {"grain": look.grain.value}
        if self.settle[metric]:
            timing["settle"] = counted(self.settle[metric], "hour")
        return timing

    def _series(self, need: MetricValues, look: _Look, *, when_open: bool = False) -> list[float]:
        """Empty unless it reaches the last period with hardly a gap, since a gap is a breach.

        `when_open` leaves out the weekdays that never have a value, which `anomaly` knows to pass over.
        """
        assert need.periods
        with passed_over(EvaluationError):
            values = {point.period: figure(point.value) for point in self.planner.result(need)}
            # The data may start in the middle of its first period.
            since = list(dropwhile(lambda value: not value, map(values.get, need.periods.starts)))[1:]
            if when_open:
                since = [
                    value for at, value in enumerate(since) if any(since[at % look.season :: look.season])
                ]
            known = [value for value in since if value is not None]
            if (
                len(known) >= max(look.fewest, (0.85 if when_open else 0.95) * len(since))
                and since[-1] is not None
            ):
                return known
        return []

    def _by_period(self, metric: str, look: _Look, series: list[float]) -> Clause | None:
        # After a change of level, only the later half says what is normal.
        for values in (series, series[len(series) // 2 :]):
            if len(values) >= look.fewest and (band := band_of(values, look.season)):
                seen = " to ".join(dict.fromkeys(map(number, (band.lowest, band.highest))))
                last = self._periods(metric, look)
                evidence = f"Was {seen} a {look.grain} over {counted(len(values), look.grain)}"
                evidence += f", the last {last.phrase()}"
                if band.outliers:
                    evidence += f", leaving out {counted(band.outliers, 'outlier')}"
                bounds = self._bounds(metric, band) | self._timing(metric, look)
                if self._type(metric) == "cumulative" and values == sorted(values):
                    del bounds["max"]  # A running total outgrows any ceiling.
                return Clause(metric, "value_range", bounds, evidence + ".")
        return None

    def _over_all_data(self, need: MetricValues, why: str) -> Clause | None:
        with passed_over(EvaluationError):
            if value := next((figure(point.value) for point in self.planner.result(need)), None):
                bounds = self._bounds(need.name, band_around(value))
                if self._type(need.name) != "ratio":  # A total grows with every load.
                    del bounds["max" if value > 0 else "min"]
                evidence = f"Is {number(value)} over all data; it {why} for a `grain`."
                return Clause(need.name, "value_range", bounds, evidence)
        return None

    def _bounds(self, metric: str, band: ProposedRange) -> dict[str, str | Decimal]:
        is_share = self._type(metric) == "ratio" and band.lowest >= 0 and band.highest <= 1
        return {"min": band.low, "max": min(band.high, Decimal(1)) if is_share else band.high}

    def _type(self, metric: str) -> str:
        return self.context.layer.metrics[metric].type
