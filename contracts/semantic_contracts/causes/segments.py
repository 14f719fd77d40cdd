"""The segment that accounts for most of a move, where one does."""

from collections import defaultdict
from dataclasses import replace
from statistics import median
from typing import Any, NamedTuple

from semantic_contracts.causes.suspect import log_ratio
from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.measure.planner import Results
from semantic_contracts.measure.profiles import finite
from semantic_contracts.model.context import Context
from semantic_contracts.time.periods import Periods
from semantic_contracts.wording import number, quoted
from semantic_lineage.core.errors import SemanticError
from semantic_lineage.core.logs import passed_over

_MOST_DIMENSIONS = 6
_MOST_GROUPS = 50
_LIKE_PERIODS = 4


class Segment(NamedTuple):
    dimension: str
    label: Any
    value: float | None
    usual: float
    strength: float

    def __str__(self) -> str:
        now = "no value" if self.value is None else number(self.value)
        where = f"{self.dimension} is {quoted(self.label)}"
        return f"most of the move is where {where}: {now}, against {number(self.usual)} usually"


def find_segment(context: Context, metric: str, period: Periods, results: Results) -> Segment | None:
    layer = context.layer
    step = 7 if period.grain == "day" else 1
    periods = replace(period, count=_LIKE_PERIODS * step + 1)
    categorical = (name for name, kind in layer.group_by_names([metric]) if kind == "categorical")
    nearest = sorted(categorical, key=lambda name: name.count("__"))[:_MOST_DIMENSIONS]
    needs, found = {name: MetricValues(metric, layer, periods, (name,)) for name in nearest}, []
    results.require(needs.values())
    for dimension, need in needs.items():
        with passed_over(SemanticError, TypeError):
            by_label: dict[Any, dict[Any, float | None]] = defaultdict(dict)
            for point in results[need]:
                by_label[point.group[0]][point.period] = finite(point.value)
            origins = context.metrics.definitions.origins_of_groups(metric, (dimension,))
            if 1 < len(by_label) <= _MOST_GROUPS and context.redactor.allows(origins, by_label):
                like = periods.starts[:-1:step]
                history = {
                    label: [values.get(start) or 0 for start in like] for label, values in by_label.items()
                }
                moves = {
                    label: (by_label[label].get(period.last), median(past)) for label, past in history.items()
                }
                found += _standing_out(dimension, moves)
    return max(found, key=lambda segment: segment.strength, default=None)


def _standing_out(dimension: str, moves: dict[Any, tuple[float | None, float]]) -> list[Segment]:
    """One group that moved far, while the others, taken together and one by one, moved little."""
    moves = {label: move for label, move in moves.items() if move[1]}
    if len(moves) < 2:
        return []
    label = max(moves, key=lambda label: abs((moves[label][0] or 0) - moves[label][1]))
    value, usual = moves.pop(label)
    own, others = abs((value or 0) - usual), sum(abs((now or 0) - past) for now, past in moves.values())
    size, rest = (
        min(log_ratio(value or 0, usual), 2),
        log_ratio(sum(now or 0 for now, _ in moves.values()), sum(past for _, past in moves.values())),
    )
    return (
        [Segment(dimension, label, value, usual, size - rest)]
        if own > 1.5 * others and size > max(0.2, 3 * rest)
        else []
    )
