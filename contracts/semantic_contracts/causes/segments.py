"""The segments that moved more than their size explains."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from statistics import median
from typing import Any, NamedTuple

from semantic_contracts.findings import Evidence, Symptom
from semantic_contracts.measure.aggregates import MetricValues, finite
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.stats.unusual import spread
from semantic_contracts.time.periods import Periods
from semantic_contracts.wording import json_value, number, quoted
from semantic_lineage.core.errors import SemanticError
from semantic_lineage.core.logs import passed_over

_MOST_DIMENSIONS = 8
_MOST_GROUPS = 50
_LIKE_PERIODS = 6
_DEVIATIONS = 3
_LEAST_DEPARTURE = 0.1
_LEAST_MOVE = 0.03
_LEAST_SHARE = 0.2
ByLabel = Mapping[Any, Mapping[datetime | None, float]]


class Segment(NamedTuple):
    dimension: str
    label: Any
    value: float | None
    usual: float
    deviations: float
    """How far it is from its usual standing among the others, against how much that varies."""
    explains: float | None
    """None where the metric is not the sum of its segments."""

    @property
    def evidence(self) -> Evidence:
        now = "no value" if self.value is None else number(self.value)
        part = "most" if (self.explains or 0) >= 0.5 else "part"
        lead = "it moved most" if self.explains is None else f"{part} of the move is"
        text = f"{lead} where {self.dimension} is {quoted(self.label)}"
        text += f": {now}, against {number(self.usual)} usually"
        explains = None if self.explains is None else round(self.explains, 2)
        return Evidence(self.dimension, Symptom.SEGMENT, text, False, explains, json_value(self.label))


def find_segments(context: Context, metric: str, period: Periods, results: Results) -> list[Segment]:
    """The one that departs furthest in each dimension that has any, best first."""
    layer, step = context.layer, {"day": 7, "hour": 24}.get(period.grain, 1)
    periods = replace(period, count=_LIKE_PERIODS * step + 1)
    categorical = (name for name, kind in layer.group_by_names([metric]) if kind == "categorical")
    nearest = sorted(categorical, key=lambda name: name.count("__"))[:_MOST_DIMENSIONS]
    whole, found = MetricValues(metric, layer, periods), []
    needs = {name: replace(whole, group_by=(name,)) for name in nearest}
    results.require([whole, *needs.values()])
    for dimension, need in needs.items():
        with passed_over(SemanticError, TypeError):
            by_label: dict[Any, dict[datetime | None, float]] = defaultdict(dict)
            for point in results[need]:
                if (value := finite(point.value)) is not None:
                    by_label[point.group[0]][point.period] = value
            totals = {point.period: finite(point.value) or 0 for point in results[whole]}
            like = [start for start in periods.starts[:-1:step] if totals.get(start)]
            origins = context.metrics.definitions.origins_of_groups(metric, (dimension,))
            if (
                len(like) > 1
                and 1 < len(by_label) <= _MOST_GROUPS
                and context.redactor.allows(origins, by_label)
            ):
                sums = (sum(each.get(start, 0) for each in by_label.values()) for start in like)
                adds_up = all(map(math.isclose, sums, map(totals.__getitem__, like)))
                departures = (_by_share if adds_up else _by_level)(dimension, by_label, like, period.last)
                found += sorted(departures, key=_strength)[-1:]
    return sorted(found, key=_strength, reverse=True)


def _strength(segment: Segment) -> tuple[float, float]:
    """Of two that explain as much, the smaller says more."""
    return round(segment.explains or 0, 1), segment.deviations


def _by_share(
    dimension: str, by_label: ByLabel, like: Sequence[datetime], now: datetime
) -> Iterator[Segment]:
    """A segment that grew with the rest explains nothing, however large it is."""
    totals = {start: sum(each.get(start, 0) for each in by_label.values()) for start in (*like, now)}
    usual_total = median(totals[start] for start in like)
    move = totals[now] - usual_total
    for label, values in (
        by_label.items() if abs(move) > _LEAST_MOVE * abs(usual_total) and totals[now] else ()
    ):
        shares = [values.get(start, 0) / totals[start] for start in like]
        value, share = values.get(now, 0), median(shares)
        deviations = abs(value / totals[now] - share) / max(spread(shares), 0.01)
        # What it would be, had it kept in step with the others.
        in_step = (totals[now] - value) * share / (1 - share) if share < 1 else value
        explains = min((value - in_step) / move, 1)
        if deviations > _DEVIATIONS and explains >= _LEAST_SHARE:
            others = abs(totals[now] - value - usual_total * (1 - share))
            if abs(value - usual_total * share) * (1 - share) > others * share:
                yield Segment(dimension, label, values.get(now), usual_total * share, deviations, explains)


def _by_level(
    dimension: str, by_label: ByLabel, like: Sequence[datetime], now: datetime
) -> Iterator[Segment]:
    pasts = {
        label: [values[start] for start in like if start in values] for label, values in by_label.items()
    }
    usual = {label: median(past) for label, past in pasts.items() if len(past) == len(like) and median(past)}
    moves = {label: by_label[label].get(now, 0) / usual[label] - 1 for label in usual}
    for label, move in moves.items() if len(moves) > 1 else ():
        others = median(each for other, each in moves.items() if other != label)
        deviations = abs(move - others) / max(spread(pasts[label]) / abs(usual[label]), 0.01)
        if abs(move) > max(_LEAST_DEPARTURE, 3 * abs(others)) and deviations > _DEVIATIONS:
            yield Segment(dimension, label, by_label[label].get(now), usual[label], deviations, None)
