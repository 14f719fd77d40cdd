"""What a mark does to each metric: the metric is computed with it and without it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from semantic_contracts.measure.aggregates import MetricValues, finite
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.model.view import DataView
from semantic_contracts.time.periods import Period, Periods
from semantic_contracts.watch.marks import Mark
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_metrics.spec.grains import Grain, coarsest

LEAST_MOVE = 0.01


class Effect(NamedTuple):
    value: float | None
    without: float | None

    @property
    def change(self) -> float:
        return (self.value or 0) - (self.without or 0)

    @property
    def share(self) -> float:
        return self.change / abs(self.without) if self.without else float(bool(self.change))

    @property
    def is_material(self) -> bool:
        return abs(self.share) >= LEAST_MOVE


def period_of(context: Context, metric: str, day: date) -> Periods:
    """The shortest of a day or more that the metric has."""
    grain = coarsest(Grain(context.layer.time_grain(metric)), Grain.DAY)
    return Period.holding(datetime.combine(day, time(12), context.zone), grain, context.zone).alone


def value_in(need: MetricValues, results: Results) -> float | None:
    with passed_over(TypeError):  # A metric may be a time or a text.
        return next((finite(point.value) for point in results[need]), None)
    return None


def timeless(context: Context) -> DataView:
    """No metric's query reads the clock, so the runs of a replay can share what is measured under this."""
    return replace(context.view, as_of=datetime.min.replace(tzinfo=UTC))


def effects(
    context: Context,
    mark: Mark,
    periods: dict[str, Periods | None],
    results: Results,
    also: Sequence[Mark] = (),
) -> dict[str, Effect | None]:
    """For each metric, in its period or over all data. None where it cannot be told.

    `also` are exact marks in other tables, which are undone with it.
    """
    if mark.edit is None:
        return _against_the_ledger(context, periods, results)
    edits = {each.subject.table: each.edit() for each in (mark, *also) if each.edit}
    edited, layer = timeless(context), context.layer
    for table in sorted(edits):
        edited = edited.overriding(table, edits[table])
    # Both sides compute the models from their SQL, so that a stale build is not taken for the effect.
    plain = timeless(context).recomputing(context.models.below(edits))
    needs = {}
    for metric, period in periods.items():
        actual = MetricValues(metric, layer, period, view=plain)
        tried = (
            replace(actual, periods=period_of(context, metric, mark.healthy_day))
            if mark.healthy_day
            else actual
        )
        needs[metric] = actual, tried, replace(tried, view=edited)
    results.require(need for each in needs.values() for need in each)
    found: dict[str, Effect | None] = dict.fromkeys(periods)
    for metric, each in needs.items():
        with passed_over(EvaluationError):
            value, before, after = (value_in(need, results) for need in each)
            change = mark.scale * ((after or 0) - (before or 0))
            if not mark.healthy_day:
                found[metric] = Effect(value, after if mark.scale == 1 else (value or 0) + change)
            elif (
                value
                and before
                and each[0].periods
                and each[1].periods
                and each[0].periods.grain == each[1].periods.grain
            ):
                kept = 1 + change / before
                found[metric] = Effect(value, value / kept if kept > 0.05 else before)
            else:
                found[metric] = Effect(value, (value or 0) - change)
    return found


def _against_the_ledger(
    context: Context, metrics: Iterable[str], results: Results
) -> dict[str, Effect | None]:
    """What was lost from a lookup table cannot be put back, but it changes the days that were recorded."""
    found: dict[str, Effect | None] = dict.fromkeys(metrics)
    days = context.periods(Grain.DAY, 7, timedelta(days=7))
    needs = {metric: MetricValues(metric, context.layer, days) for metric in found}
    results.require(needs.values())
    for metric, need in needs.items():
        record = context.baselines.metrics.get(metric)
        held = {**record.values, **record.reported} if record else {}
        with passed_over(EvaluationError, TypeError):
            if before := _sum(held.get(days.iso(start)) for start in days.starts):
                found[metric] = Effect(_sum(finite(point.value) for point in results[need]), before)
    return found


def _sum(values: Iterable[float | None]) -> float:
    return sum(value or 0 for value in values)
