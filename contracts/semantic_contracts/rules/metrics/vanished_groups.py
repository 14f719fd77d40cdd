"""A group that had rows in every period, and then none, is in no query's result. It must not pass unseen."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from semantic_contracts.findings import digest
from semantic_contracts.measure.aggregates import Point
from semantic_contracts.model.baselines import VanishedGroups
from semantic_contracts.wording import json_value

_REGULAR_PERIODS = 7
LOOK_BACK = 2 * _REGULAR_PERIODS
Labels = tuple[Any, ...]


def find_vanished(
    points: Sequence[Point], earlier: VanishedGroups, shown: Callable[[list[Point]], list[Point]]
) -> VanishedGroups:
    """`shown` withholds the labels that may not be stored. A group that comes and goes is left alone."""
    starts = sorted({point.period for point in points if point.period})
    seen: dict[Labels, set[datetime | None]] = defaultdict(set)
    for point in points:
        seen[tuple(map(json_value, point.group))].add(point.period)
    present = {_id(group) for group, periods in seen.items() if starts[-1] in periods}
    stopped = [
        Point(None, group, None)
        for group, periods in seen.items()
        if _REGULAR_PERIODS <= len(periods) < len(starts) and periods == set(starts[: len(periods)])
    ]
    groups = dict(earlier.groups) | {
        _id(point.group): safe.group for point, safe in zip(stopped, stopped and shown(stopped), strict=True)
    }
    accepted = earlier.accepted - present
    return VanishedGroups(
        {id: labels for id, labels in groups.items() if id not in present | accepted}, accepted
    )


def _id(group: Labels) -> str:
    return digest(repr(group))
