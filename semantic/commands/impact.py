"""What depends on a column or a table."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from semantic.engine.selection import find_subject
from semantic.engine.session import best_known_graph
from semantic.project.manifest import Manifest
from semantic_contracts.model.graph import MetricGraph
from semantic_lineage.analysis.graph import build_graph, metrics_below, nodes_of
from semantic_lineage.analysis.impact import broken_without
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName


@dataclass(frozen=True)
class Impact:
    subject: str
    metrics: tuple[str, ...]
    owners: tuple[str, ...]
    exposures: tuple[str, ...]
    paths: Mapping[str, list[str]]
    """For each metric, a chain of names from the subject down to it."""
    metric_owners: Mapping[str, tuple[str, ...]]
    classes: tuple[str, ...]
    """Of personal data: its own, and those that it inherits."""
    flows_to: tuple[str, ...]
    """The model columns whose values are computed from it."""
    dimensions: tuple[str, ...]
    would_break: tuple[str, ...]
    """The models that would stop building if it were dropped, whether or not a metric depends on it."""
    unresolved: Mapping[str, str]
    """Models below it that could not be traced exactly, and so count as depending on all they read."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "unresolved": [{"model": model, "reason": why} for model, why in self.unresolved.items()]
        }


def find_impact(manifest: Manifest, typed: str) -> Impact:
    metrics = best_known_graph(manifest)
    lineage = metrics.definitions.lineage
    subject = find_subject(typed, manifest, lineage)
    column, table = (subject, subject.table) if isinstance(subject, ColumnName) else (None, subject)
    below = lineage.models.below([table])
    metrics = _only_below(manifest, metrics, {table, *below})
    broken = broken_without(lineage, column, below, metrics.definitions.schemas) if column else below
    computed = (ColumnName(model, name) for model in below for name in lineage.columns(model))
    flows_to = tuple(str(each) for each in computed if column and column in lineage.origins(each))
    graph = build_graph(metrics.traces(metrics.contracts))
    start = column.whole if column and not nodes_of(graph, column) else subject
    affected = tuple(metrics_below(graph, start))
    return Impact(
        subject=str(subject),
        metrics=affected,
        owners=metrics.owners_of(affected),
        exposures=metrics.exposures.below(str(subject), affected),
        paths=metrics.paths(start, affected),
        metric_owners={metric: manifest.owners[metric] for metric in affected},
        classes=tuple(metrics.classes.of(column)) if column else (),
        flows_to=flows_to,
        dimensions=tuple(metrics.dimensions_fed_by(column)) if column else (),
        would_break=tuple(broken),
        unresolved=lineage.unresolved(below),
    )


def _only_below(manifest: Manifest, metrics: MetricGraph, tables: set[str]) -> MetricGraph:
    """Without the metrics and exposures that read none of these tables, so that they are never traced."""

    def models_read() -> dict[str, list[str]]:
        read = {}
        for name, contract in manifest.contracts.items():
            with passed_over(EvaluationError):
                read[name] = sorted(metrics.definitions.models_read_by(name, contract.group_by))
        return read

    read = manifest.cache.of_layer("models read", models_read)
    manifest.cache.save()
    return replace(
        metrics,
        contracts={
            name: each for name, each in metrics.contracts.items() if tables.intersection(read.get(name, ()))
        },
        listed_classes=metrics.pii_tags,
        declared_exposures=[
            replace(each, tables=each.tables & tables) for each in metrics.declared_exposures
        ],
    )
