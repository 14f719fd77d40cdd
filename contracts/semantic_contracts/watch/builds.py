"""Compares built models with their SQL, by what each gives for a metric."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.time.periods import Periods
from semantic_contracts.watch.effects import Effect, timeless, value_in
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

_DAYS_BEFORE = timedelta(days=14)
_LATE_ROWS = 0.03
"""Rows that arrive between a build and a check make a difference of their own."""


def stale_model(
    context: Context, metrics: Sequence[str], period: Periods, results: Results
) -> dict[str, tuple[str, Effect]]:
    """For each metric that its models' SQL gives otherwise: the model to build again, and the difference."""
    built = {
        metric: [model for model in context.models.upstream(trace.models) if model in context.catalog.built]
        for metric, trace in ((metric, context.metrics.trace(metric)) for metric in metrics)
    }

    def need(metric: str, models: Sequence[str], when: Periods = period) -> MetricValues:
        return MetricValues(metric, context.layer, when, view=timeless(context).recomputing(models))

    results.require(need(metric, models) for metric in built for models in ((), built[metric]))
    found = {}
    for metric, models in built.items():
        with passed_over(EvaluationError):
            effect = Effect(*(value_in(need(metric, each), results) for each in ((), models)))
            if abs(effect.share) < _LATE_ROWS:
                continue
            # Some models never match their SQL, since it reads the time, or was edited and not yet built.
            earlier = replace(period, last=period.last - _DAYS_BEFORE)
            usual = Effect(*(value_in(need(metric, each, earlier), results) for each in ((), models)))
            if abs(usual.share) > abs(effect.share) / 2:
                continue
            # From the metric upward, the first that brings the value back when it is computed too.
            for count in range(1, len(models) + 1):
                rebuilt = Effect(value_in(need(metric, models[-count:]), results), effect.without)
                if abs(rebuilt.change) < abs(effect.change) / 2:
                    found[metric] = models[-count], effect
                    break
    return found
