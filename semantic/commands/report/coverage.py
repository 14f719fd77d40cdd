"""How much of the project has owners, contracts and classes of personal data."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from semantic_contracts.model.graph import MetricGraph
from semantic_lineage.core.names import ColumnName


class Coverage(NamedTuple):
    title: str
    total: int
    lacking: list[str]

    @property
    def covered(self) -> int:
        return self.total - len(self.lacking)


def coverage(metrics: MetricGraph, shown: Collection[str], tables: Collection[str]) -> list[Coverage]:
    def share(title: str, names: Collection[str], is_covered: Callable[[str], object]) -> Coverage:
        return Coverage(title, len(names), sorted(name for name in names if not is_covered(name)))

    shares = [
        share("Metrics with an owner", shown, metrics.owners.get),
        share("Metrics whose value is judged", shown, lambda name: metrics.contracts[name].value_rules),
        share(
            "Metrics with a freshness limit", shown, lambda name: metrics.contracts[name].freshness_sla_hours
        ),
        share("Source tables with a producer's contract", tables, metrics.datasets.get),
    ]
    return [each for each in shares if each.total]


def unclassified(metrics: MetricGraph, tables: Collection[str]) -> dict[str, list[str]]:
    """By table, the columns that have no class of personal data."""
    found = {
        table: [
            name
            for name in metrics.definitions.schemas.get(table, ())
            if not metrics.classes.of(ColumnName(table, name))
        ]
        for table in sorted(tables)
    }
    return {table: columns for table, columns in found.items() if columns}
