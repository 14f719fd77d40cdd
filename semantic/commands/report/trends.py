"""Each metric's value over time, beside what its contract allows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from semantic.commands.history import Reading
from semantic_contracts.findings import Status
from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.measure.planner import Planner, Results
from semantic_contracts.model.context import Context
from semantic_contracts.spec.metric import MetricContract, ValueRange
from semantic_contracts.stats.forecast import TooLittleHistoryError, forecast, rhythm_of
from semantic_contracts.wording import json_value, limits
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_metrics.spec.grains import Grain

_PERIODS_SHOWN = {Grain.DAY: 90, Grain.WEEK: 26, Grain.MONTH: 24, Grain.QUARTER: 12, Grain.YEAR: 10}
_SHORTER_PERIODS_SHOWN = 72


class Sample(NamedTuple):
    when: str
    value: float | None
    low: float | None = None
    high: float | None = None
    is_breach: bool = False


@dataclass(frozen=True)
class Trend:
    title: str
    samples: Sequence[Sample] = ()
    band: str = ""
    """What the band is, in words."""
    problem: str = ""
    is_overall: bool = False


def by_period(context: Context, metrics: Iterable[str], planner: Planner) -> dict[str, Trend]:
    """At the grain that its contract judges, else by day."""
    layer, contracts, needs = context.layer, context.metrics.contracts, {}
    for metric in metrics:
        own_grain = layer.metrics[metric].time_granularity or Grain.DAY
        grain = next((each.grain for each in contracts[metric].value_rules if each.grain), own_grain)
        count = max(_shown(grain), rhythm_of(grain).history + 1)
        needs[metric] = MetricValues(metric, layer, context.periods(grain, count))
    results = planner.measure(needs.values())
    return {metric: _trend(need, contracts[metric], results) for metric, need in needs.items()}


def by_check(readings: Sequence[Reading], contract: MetricContract) -> Trend | None:
    """The values that past runs judged. Those of several rules are not one series, so it needs one grain."""
    ranges = [each for each in contract.value_range if not each.group_by]
    if len({each.grain for each in ranges}) != 1 or all(reading.value is None for reading in readings):
        return None
    low, high = _tightest(ranges)
    samples = [
        _sample(f"{each.at:%Y-%m-%d %H:%M}", each.value, low, high)
        for each in readings
        if each.status != Status.ERROR or each.value is not None
    ]
    scope = f"Last complete {ranges[0].grain}" if ranges[0].grain else "Over all data"
    return Trend(
        f"{scope}, at each check", samples, f"Contract: {limits(low, high)}", is_overall=not ranges[0].grain
    )


def _shown(grain: Grain) -> int:
    return _PERIODS_SHOWN.get(grain, _SHORTER_PERIODS_SHOWN)


def _trend(need: MetricValues, contract: MetricContract, results: Results) -> Trend:
    periods = need.periods
    assert periods
    title = f"By {periods.grain}"
    try:
        found = {point.period: json_value(point.value) for point in results[need]}
    except EvaluationError as error:
        return Trend(title, problem=f"It could not be computed: {error}")
    values = [
        value if isinstance(value := found.get(start), int | float) else None for start in periods.starts
    ]
    shown = list(range(periods.count))[-_shown(periods.grain) :]
    shown = shown[next((n for n, at in enumerate(shown) if values[at] is not None), len(shown)) :]
    if not shown:
        return Trend(title, problem=f"It has no value in the last {_shown(periods.grain)} {periods.grain}s.")

    days = [periods.iso(start).replace("T", " ")[:16] for start in periods.starts]
    ranges = [each for each in contract.value_range if each.grain == periods.grain and not each.group_by]
    floors = [each.min_change_percent for each in contract.anomaly if each.grain == periods.grain]
    if ranges:
        samples = [_sample(days[at], values[at], *_tightest(ranges)) for at in shown]
        return Trend(title, samples, f"Contract: {limits(*_tightest(ranges))}")
    samples = [Sample(days[at], values[at]) for at in shown]
    overall = [each for each in contract.value_range if not (each.grain or each.group_by)]
    if overall and need.layer.metrics[need.name].type == "ratio":
        # A ratio has the same scale in a period as over all data, though no single period breaks that range.
        samples = [_sample(*each[:2], *_tightest(overall))._replace(is_breach=False) for each in samples]
        return Trend(title, samples, f"Contract, over all data: {limits(*_tightest(overall))}")
    if floors:
        with passed_over(TooLittleHistoryError):
            band = forecast(values[-1 - rhythm_of(periods.grain).history : -1], periods.grain, min(floors))
            samples[-1] = _sample(days[-1], values[-1], band.low, band.high)
            return Trend(title, samples, f"Expected for the last {periods.grain}")
    return Trend(title, samples)


def _tightest(ranges: Sequence[ValueRange]) -> tuple[Decimal | None, Decimal | None]:
    return (
        max((each.min for each in ranges if each.min is not None), default=None),
        min((each.max for each in ranges if each.max is not None), default=None),
    )


def _sample(
    when: str, value: float | None, low: Decimal | float | None, high: Decimal | float | None
) -> Sample:
    least, most = (None if bound is None else float(bound) for bound in (low, high))
    is_breach = value is not None and (
        (least is not None and value < least) or (most is not None and value > most)
    )
    return Sample(when, value, least, most, is_breach)
