"""A question about metrics, in MetricFlow's vocabulary."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Query:
    """Names match in any case.

    `start_time` and `end_time` carry no zone, are inclusive, and widen to whole periods of the grain
    that is queried. An `order` of `-revenue` descends. `sort` orders by the group-by columns, after
    whatever `order` names.
    """

    metrics: tuple[str, ...]
    group_by: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    start_time: datetime | None = None
    end_time: datetime | None = None
    order: tuple[str, ...] = ()
    limit: int | None = None
    sort: bool = False
