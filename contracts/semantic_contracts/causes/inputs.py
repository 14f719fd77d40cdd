"""Which input of a ratio or a derived metric moved."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from semantic_contracts.findings import Evidence, Symptom
from semantic_contracts.measure.aggregates import MetricValues, finite
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.stats.forecast import TooLittleHistoryError, forecast, rhythm_of
from semantic_contracts.time.periods import Periods
from semantic_contracts.wording import number

_LEAST_MOVE = 0.03


def value_and_expected(need: MetricValues, results: Results) -> tuple[float | None, float | None]:
    """For the one period of `need`. The second is what its history predicts, if it has enough."""
    assert need.periods
    periods = need.periods.with_history(rhythm_of(need.periods.grain).history)
    found = {point.period: finite(point.value) for point in results[replace(need, periods=periods)]}
    *history, value = map(found.get, periods.starts)
    try:
        return value, forecast(history, periods.grain, 0).expected
    except TooLittleHistoryError:
        known = [each for each in history if each is not None][-3:]
        return value, median(known) if known else None


def moved_inputs(context: Context, metric: str, period: Periods, results: Results) -> Iterator[Evidence]:
    """Furthest first. A ratio's move is shared between its two by the logs of their factors."""
    layer, names = context.layer.with_inputs(metric)
    params, moves = context.layer.metrics[metric].type_params, {}
    for role, name in names.items():
        value, usual = value_and_expected(MetricValues(name, layer, period, version=metric), results)
        if usual:
            moves[role] = value or 0, usual
    logs = {role: math.log(value / usual) for role, (value, usual) in moves.items() if value / usual > 0}
    whole = logs["numerator"] - logs["denominator"] if logs.keys() == {"numerator", "denominator"} else 0
    for role, (value, usual) in sorted(moves.items(), key=lambda pair: -abs(pair[1][0] / pair[1][1] - 1)):
        if abs(value / usual - 1) >= _LEAST_MOVE:
            given = {"numerator": params.numerator, "denominator": params.denominator}.get(role)
            name = given.name if given else role
            share = logs[role] / whole * (1 if role == "numerator" else -1) if whole else None
            text = (
                f"its {role if given else 'input'}, {name}, is {number(value)}, against about {number(usual)}"
            )
            yield Evidence(
                name,
                Symptom.VOLUME,
                text,
                explains=None if share is None else round(min(max(share, 0), 1), 2),
            )
