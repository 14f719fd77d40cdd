"""Lineage as a networkx graph. Only this module imports networkx, which is slow to load."""

from __future__ import annotations

from collections.abc import Iterable

import networkx

from semantic_lineage.resolve.nodes import Edge, Node, boundary_inputs
from semantic_lineage.trace.lineage import Lineage
from semantic_lineage.trace.trace import Trace


def to_graph(lineage: Lineage, traces: Iterable[Trace]) -> networkx.DiGraph[str]:
    """Source columns, through the model columns on these metrics' paths, to the metrics.

    A node's `role` is `source`, `model` or `metric`. An edge's `kinds` say how its start matters.
    """
    graph: networkx.DiGraph[str] = networkx.DiGraph()
    deciding: dict[Node, set[Edge]] = {}

    def columns_behind(node: Node) -> set[Edge]:
        """Another table's rows are no node of the graph, so the columns that decide them stand in."""
        found: set[Edge] = set()
        for edge in boundary_inputs(node):
            found |= {edge} if edge.node.column else deciding.get(edge.node, set())
        return found

    def link(inputs: set[Edge], target: str) -> None:
        for source, kind in sorted((str(node.place), kind.value) for node, kind in inputs):
            if source != target:
                kinds = graph.get_edge_data(source, target, {}).get("kinds", frozenset())
                graph.add_edge(source, target, kinds=kinds | {kind})

    linked: set[Node] = set()
    for trace in traces:
        fresh = [node for node in trace.boundaries if node not in linked]
        linked.update(fresh)
        for rows in (node for node in fresh if not node.column):
            deciding[rows] = columns_behind(rows)
        for node in fresh:
            if column := node.column:
                role = "source" if node.is_source else "model"
                graph.add_node(str(column), role=role, table=column.table, column=column.column)
                if node.inputs:
                    link(columns_behind(node) | deciding[lineage.relation(column.table).rows], str(column))
        graph.add_node(trace.name, role="metric")
        link(columns_behind(trace.root), trace.name)
    return graph
