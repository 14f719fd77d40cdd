"""dbt's exposures: the dashboards and applications that a finding reaches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from semantic_contracts.catalog import read
from semantic_lineage.lineage import Lineage
from semantic_lineage.trace import Trace


@dataclass(frozen=True)
class Exposure:
    name: str
    metrics: frozenset[str]
    tables: frozenset[str]


class Exposures:
    def __init__(self, exposures: Sequence[Exposure], lineage: Lineage) -> None:
        self._exposures = exposures
        self._lineage = lineage
        self._traces: dict[str, Trace] = {}

    def below(self, subject: str, metrics: Iterable[str]) -> tuple[str, ...]:
        """Those that show one of the metrics, or a table that depends on the subject."""
        return tuple(
            exposure.name
            for exposure in self._exposures
            if exposure.metrics.intersection(metrics)
            or (subject and any(trace.path(subject) for trace in self._of(exposure)))
        )

    def _of(self, exposure: Exposure) -> list[Trace]:
        for table in exposure.tables - self._traces.keys():
            self._traces[table] = self._lineage.trace("", read(table).select("*"))
        return [self._traces[table] for table in exposure.tables]
