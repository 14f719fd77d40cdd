"""A built model holds other rows for a day than its SQL now gives."""

from collections.abc import Iterator, Mapping
from dataclasses import field
from datetime import timedelta
from functools import cached_property
from statistics import median
from typing import Self

from semantic_contracts.findings import Evidence, Kind, Status, Subject, Symptom, is_within
from semantic_contracts.measure.aggregates import MetricValues, finite
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.periodic import PeriodicRule
from semantic_contracts.rules.watch.fault import fault_details
from semantic_contracts.stats.unusual import FEWEST_DAYS, spread
from semantic_contracts.time.periods import Period, Periods
from semantic_contracts.watch.builds import stale_model
from semantic_contracts.watch.effects import Effect
from semantic_lineage.core.errors import EvaluationError, Location
from semantic_lineage.core.logs import passed_over
from semantic_metrics.spec.grains import Grain

_HISTORY = 28
_WORTH_A_LOOK = 0.02


class StaleBuildRule(PeriodicRule):
    """Computing a model is dear, so it is done only for a day on which a metric over it is off its course."""

    kind = Kind.DATA_FAULT
    traced_back = 7

    metrics: tuple[str, ...]
    _stale: dict[Period, dict[str, Effect]] = field(default_factory=dict)

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        if not context.watches or not context.catalog.built:
            return
        selected, contracts, layer = set(context.selected), context.metrics.contracts, context.layer
        for model in sorted(context.catalog.built & context.catalog.schemas.keys()):
            metrics = tuple(
                name
                for name in context.metrics.reading(model)
                if contracts[name].level(cls.kind) and Grain(layer.time_grain(name)).rank <= Grain.DAY.rank
            )
            if context.models[model].sql and not selected.isdisjoint(metrics):
                place, last = Location(context.models[model].file, 1), context.last_period(Grain.DAY)
                yield cls(context, Subject(model), Status.WARN, place, last=last, metrics=metrics)

    def needs(self) -> list[MetricValues]:
        return [self._need(metric, within) for within in self.stretches for metric in self.metrics]

    def breaks(self, period: Period, within: Periods, results: Results) -> bool | None:
        if period not in self._stale:
            suspects = [name for name in self.metrics if self._is_suspect(name, period, within, results)]
            found = stale_model(self.context, suspects, period.alone, results)
            self._stale[period] = {
                name: effect for name, (model, effect) in found.items() if model == self.table
            }
        return bool(self._stale[period])

    def verdict(self, broken: Mapping[Period, Periods], results: Results) -> Verdict:
        if not broken:
            return Verdict()
        last, moving = max(broken), {metric for period in broken for metric in self._stale[period]}
        text = f"{self.table} holds other rows {last.phrase} than its SQL now gives"
        refresh = (
            " --full-refresh" if self.table in self.context.metrics.definitions.inputs.increments else ""
        )
        return self.breach(
            text + (f" (and {len(broken) - 1:,} more)" if len(broken) > 1 else ""),
            metrics=tuple(metric for metric in self.metrics if metric in moving),
            evidence=(Evidence(self.table, Symptom.STALE_BUILD, text, explains=1.0),),
            observed={
                "period": last.iso,
                "effects": {name: each._asdict() for name, each in self._stale[last].items()},
            },
            details=tuple(fault_details(self._stale[last], f" {last.phrase}")),
            hint=f"Build it again: `dbt build --select {self.table}+{refresh}`.",
            distance=max((each.share for each in self._stale[last].values()), key=abs),
        )

    @cached_property
    def due(self) -> list[Period]:
        """Also from any day that is broken in a source: mending that does not mend what was built from it."""
        sources = {table for trace in self.context.metrics.traces(self.metrics) for table in trace.tables}
        days = [
            day
            for name, record in self.context.baselines.periods.items()
            if record.broken
            and name.endswith(Kind.DATA_FAULT)
            and any(is_within(name.split()[0], each) for each in sources)
            for day in record.broken
        ]
        before = self._named(min(days)).previous if days and not self.context.is_ahead else self.last
        return max(super().due, self.last.with_earlier(_HISTORY, before), key=len)

    def before(self, period: Period) -> Periods:
        return self._within(period)

    def _is_suspect(self, metric: str, period: Period, within: Periods, results: Results) -> bool:
        if period in self.remembered:
            return True
        with passed_over(EvaluationError, TypeError):
            values = {point.period: finite(point.value) or 0 for point in results[self._need(metric, within)]}
            past = {start: value for start, value in values.items() if start and start < period.start}
            like = [value for start, value in past.items() if (period.start - start).days % 7 == 0]
            if len(past) >= FEWEST_DAYS and like:
                steps = [
                    value - past[week]
                    for start, value in past.items()
                    if (week := start - timedelta(7)) in past
                ]
                move = abs(values.get(period.start, 0) - median(like))
                return move > max(_WORTH_A_LOOK * abs(median(like)), spread(steps or [0]))
        return False

    def _need(self, metric: str, within: Periods) -> MetricValues:
        return MetricValues(metric, self.context.layer, within.with_history(_HISTORY))
