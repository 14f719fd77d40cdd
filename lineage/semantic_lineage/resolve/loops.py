"""Queries that read their own result: recursive CTEs and incremental models.

Such a query is resolved once, against stand-ins for its result. Each output then also depends on
whatever its stand-ins stand for, which keeps the graph free of cycles.
"""

from collections.abc import Mapping

from semantic_lineage.core.walks import inputs_first
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, edges, within_table
from semantic_lineage.resolve.relations import Field, RowSet


def close_loop(result: RowSet, meanings: Mapping[Node, Node]) -> RowSet:
    """`meanings` maps each stand-in to the node of the result that it stands for."""
    reads = {
        node: [meanings[each] for each in within_table(node) if each in meanings]
        for node in (result.rows, *result.values, *meanings.values())
    }

    def closed(node: Node, own: EdgeKind, others: EdgeKind) -> Node:
        if not reads[node]:
            return node
        earlier = [each for each in inputs_first([node], reads.__getitem__) if each is not node]
        return Node("loop", [Edge(node, own), *edges(earlier, others)])

    fields = [
        Field(name, closed(node, EdgeKind.IDENTITY, EdgeKind.TRANSFORMATION)) for name, node in result.fields
    ]
    return RowSet(fields, closed(result.rows, EdgeKind.ROWS, EdgeKind.FILTER), [result])
