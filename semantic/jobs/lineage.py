"""What a column or a metric depends on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from semantic.jobs.survey import best_known_schemas, project_metrics
from semantic.project.contents import Contents
from semantic_lineage.names import ColumnName
from semantic_lineage.trace import Trace


@dataclass(frozen=True)
class LineageResult:
    columns: Mapping[ColumnName, frozenset[ColumnName]]
    """The source columns behind each model column, however they matter."""
    metrics: Mapping[str, Trace]
    unresolved: Mapping[str, str]

    def to_json(self) -> dict[str, Any]:
        return {
            "columns": {
                str(name): {"sources": sorted(map(str, sources))} for name, sources in self.columns.items()
            },
            "metrics": {
                name: {"sources": sorted(map(str, trace.sources))} for name, trace in self.metrics.items()
            },
            "unresolved": [{"model": model, "reason": reason} for model, reason in self.unresolved.items()],
        }


def trace_lineage(contents: Contents) -> LineageResult:
    metrics = project_metrics(contents, best_known_schemas(contents))
    lineage = metrics.definitions.lineage
    columns = [ColumnName(model, column) for model in contents.models for column in lineage.columns(model)]
    traces = {trace.name: trace for trace in metrics.traces(contents.contracts)}
    return LineageResult(
        {column: lineage.sources(column) for column in columns}, traces, lineage.unresolved()
    )
