"""What a column, a model or a metric depends on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

from semantic.engine.selection import find_subject
from semantic.engine.session import best_known_graph
from semantic.project.manifest import Manifest
from semantic_contracts.model.catalog import read
from semantic_contracts.model.pii_tags import PiiIndex
from semantic_lineage.core.errors import EvaluationError, InvalidError
from semantic_lineage.core.names import ColumnName, find_name
from semantic_lineage.core.walks import inputs_first
from semantic_lineage.trace.lineage import Lineage
from semantic_lineage.trace.trace import Trace

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True)
class LineageResult:
    node: str | None
    columns: Sequence[ColumnName]
    """The model columns that were asked about."""
    metrics: Mapping[str, Trace]
    unresolved: Mapping[str, str]
    """Why each model that could not be traced exactly could not."""
    lineage: Lineage
    classes: PiiIndex

    def personal_classes(self, column: ColumnName) -> list[str]:
        return sorted({classing.pii_class.value for classing in self.classes.personal(column)})

    @property
    def roots(self) -> list[str]:
        """Where a picture of it ends: at the node, else at every metric, else at every column."""
        return list(self.metrics) or list(map(str, self.columns))

    def graph(self) -> "networkx.DiGraph[str]":
        """What a tree or a diagram shows: the columns from the sources to the roots."""
        from semantic_lineage.analysis.graph import build_graph, without_tables

        nodes = (
            node
            for column in (() if self.metrics else self.columns)
            for node in (*self.lineage.values(column), self.lineage.relation(column.table).rows)
        )
        return without_tables(build_graph(self.metrics.values(), nodes))

    def _entries(self) -> Iterator[tuple[str, dict[str, list[str]]]]:
        is_classed = self.classes.has_personal
        for table, columns in groupby(self.columns, key=lambda column: column.table):
            listed = self.lineage.source_names(table)
            for column in columns:
                sources = listed.get(column.column) or sorted(map(str, self.lineage.sources(column)))
                classes = self.personal_classes(column) if is_classed else ()
                yield str(column), {"sources": sources} | ({"classes": classes} if classes else {})

    def parts(self) -> dict[str, Any]:
        """The JSON, with its two large mappings as streams of pairs."""
        return {
            "columns": self._entries(),
            "metrics": (
                (name, {"sources": sorted(map(str, trace.sources))}) for name, trace in self.metrics.items()
            ),
            "unresolved": [{"model": model, "reason": reason} for model, reason in self.unresolved.items()],
        }

    def to_json(self) -> dict[str, Any]:
        return {key: dict(part) if isinstance(part, Iterator) else part for key, part in self.parts().items()}


def trace_lineage(manifest: Manifest, node: str | None) -> LineageResult:
    metrics = best_known_graph(manifest)
    lineage = metrics.definitions.lineage
    if node is None:
        columns = [
            ColumnName(model, column) for model in manifest.models for column in lineage.columns(model)
        ]
        traces, unresolved = {}, _open_models(lineage, manifest.models) | lineage.unresolved()
        for name in manifest.contracts:
            try:
                traces[name] = metrics.trace(name)
            except EvaluationError as error:
                unresolved[name] = f"the metric cannot be compiled: {error}"
        unresolved |= {name: str(each.problem) for name, each in manifest.broken.items()}
        unresolved = {name: metrics.definitions.without_secrets(why) for name, why in unresolved.items()}
        return LineageResult(None, columns, traces, unresolved, lineage, metrics.classes)

    if broken := find_name(node, manifest.broken):
        raise InvalidError([manifest.broken[broken].problem])
    if metric := find_name(node, manifest.contracts):
        trace = metrics.trace(metric)
        return LineageResult(metric, (), {metric: trace}, trace.unresolved, lineage, metrics.classes)
    subject = find_subject(node.removeprefix("model:"), manifest, lineage)
    column, table = (subject, subject.table) if isinstance(subject, ColumnName) else (None, subject)
    columns = [column] if column else [ColumnName(table, name) for name in lineage.columns(table)]
    unresolved = {
        model: why for model, why in lineage.trace("", read(table).select("*")).unresolved.items() if model
    }
    if subject in manifest.models:
        unresolved = _open_models(lineage, [table]) | unresolved
    return LineageResult(str(subject), columns, {}, unresolved, lineage, metrics.classes)


def lineage_graph(manifest: Manifest) -> "networkx.DiGraph[str]":
    """Every metric, table and column, whether or not a metric reads it."""
    from semantic_lineage.analysis.graph import build_graph

    result = trace_lineage(manifest, None)
    tables = inputs_first([*manifest.models, *manifest.tables.by_name], manifest.models.inputs)
    nodes = (node for table in map(result.lineage.relation, tables) for node in (table.rows, *table.values))
    graph = build_graph(result.metrics.values(), nodes)
    graph.graph["unresolved"] = dict(result.unresolved)
    return graph


def _open_models(lineage: Lineage, models: Iterable[str]) -> dict[str, str]:
    reason = "it selects every column of a table whose columns are unknown; declare them, or connect"
    return {model: reason for model in models if lineage.relation(model).is_open}
