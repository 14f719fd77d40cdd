"""Lineage as a networkx graph. Only this module imports networkx, which is slow to load."""

from __future__ import annotations

from collections.abc import Iterable

import networkx

from semantic_lineage.core.names import ColumnName
from semantic_lineage.resolve.nodes import EdgeKind, Node, Place, boundary_inputs, reached
from semantic_lineage.trace.trace import Trace


def build_graph(traces: Iterable[Trace], others: Iterable[Node] = ()) -> networkx.DiGraph[str]:
    """These metrics, these other columns and tables, and all above them. The manual describes it."""
    metrics = {trace.root: trace.name for trace in traces}
    nodes = [node for node in reached([*metrics, *others]) if node.place or node in metrics]
    taken = {*metrics.values(), *(str(node.place) for node in nodes if node.column)}

    def name(place: Place) -> str:
        return f"model:{place}" if place.column is None and place.table in taken else str(place)

    names = {node: name(node.place) if node.place else metrics[node] for node in nodes}
    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from((names[node], _attributes(node)) for node in nodes)
    for node, end in names.items():
        inputs = [(names[parent], kind.value) for parent, kind in boundary_inputs(node)]
        if node.inputs and (column := node.column):
            inputs.append((name(Place(column.table)), EdgeKind.ROWS.value))
        _link(graph, inputs, end)
    return graph


def without_tables(graph: networkx.DiGraph[str]) -> networkx.DiGraph[str]:
    """Only columns and metrics: the columns that decide a table's rows lead to all that the table led to."""
    deciding: dict[str, set[tuple[str, str]]] = {}

    def columns_behind(end: str) -> set[tuple[str, str]]:
        found: set[tuple[str, str]] = set()
        for start, edge in graph.pred[end].items():
            found |= deciding[start] if start in deciding else {(start, kind) for kind in edge["kinds"]}
        return found

    for name, node in graph.nodes.items():
        if "table" in node and "column" not in node:
            deciding[name] = columns_behind(name)
    columns: networkx.DiGraph[str] = networkx.DiGraph()
    for name, node in graph.nodes.items():
        if name not in deciding:
            columns.add_node(name, **node)
            _link(columns, sorted(columns_behind(name)), name)
    return columns


def nodes_of(graph: networkx.DiGraph[str], subject: ColumnName | str) -> list[str]:
    """A column's or a table's, in any case: SQL may spell an undeclared column in several."""
    table, column = subject if isinstance(subject, ColumnName) else (subject, "")
    return [
        name
        for name, node in graph.nodes.items()
        if (node.get("table", "").lower(), node.get("column", "").lower()) == (table.lower(), column.lower())
    ]


def metrics_below(graph: networkx.DiGraph[str], subject: ColumnName | str) -> list[str]:
    below = {name for start in nodes_of(graph, subject) for name in networkx.descendants(graph, start)}
    return [name for name, node in graph.nodes.items() if name in below and node["role"] == "metric"]


def _attributes(node: Node) -> dict[str, str]:
    if node.place is None:
        return {"role": "metric"}
    role, (table, column) = "source" if node.is_source else "model", node.place
    if column is None:
        return {"role": f"{role}_table", "table": table}
    return {"role": role, "table": table, "column": column}


def _link(graph: networkx.DiGraph[str], inputs: Iterable[tuple[str, str]], end: str) -> None:
    for start, kind in inputs:
        if start != end:  # A model may select a missing column under that same name.
            kinds = graph.get_edge_data(start, end, {}).get("kinds", frozenset())
            graph.add_edge(start, end, kinds=kinds | {kind})
