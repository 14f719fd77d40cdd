"""Refuses a metric that is built on too many others, before anything expands it."""

import re
from collections.abc import Iterator

from semantic_lineage.walks import inputs_first
from semantic_metrics.catalog import Catalog
from semantic_metrics.metrics import Metric, MetricInput
from semantic_metrics.mistakes import invalid
from semantic_metrics.spec import Spec

DEEPEST = 25
MOST_INPUTS = 1000
_IN_A_FILTER = re.compile(r"""Metric\s*\(\s*(?:metric_name\s*=\s*)?['"](\w+)""")


class Nesting:
    def __init__(self, catalog: Catalog) -> None:
        self._metrics = catalog.metrics
        self._extents: dict[str, tuple[int, int]] = {}
        """Each metric's depth, and how many metrics it is when written out."""

    def refuse_excess(self, metric: Metric) -> None:
        known, own = self._extents, metric.name.lower()
        for name in inputs_first([own], lambda name: () if name in known else self._inputs(name)):
            if name not in known:
                below = [known[each] for each in self._inputs(name) if each in known]
                known[name] = 1 + max((depth for depth, _ in below), default=0), 1 + sum(n for _, n in below)
        depth, size = known[own]
        if depth > DEEPEST or size > MOST_INPUTS:
            limit = f"{DEEPEST} levels" if depth > DEEPEST else f"{MOST_INPUTS:,} inputs in all"
            raise invalid(
                f"metric `{metric.name}` is built on others past the limit of {limit}", metric.location()
            )

    def _inputs(self, name: str) -> list[str]:
        metric = self._metrics.get(name)
        named = _names_in((metric.type_params, metric.filter)) if metric else ()
        return [each for each in map(str.lower, named) if each in self._metrics]


def _names_in(part: object) -> Iterator[str]:
    if isinstance(part, MetricInput):
        yield part.name
    if isinstance(part, str):
        yield from _IN_A_FILTER.findall(part)
    elif isinstance(part, Spec | tuple):
        for each in filter(None, vars(part).values() if isinstance(part, Spec) else part):
            yield from _names_in(each)
