"""Queries that read their own result: recursive CTEs and incremental models.

Such a query is resolved once, against stand-ins for its result. Each output then also depends on
whatever its stand-ins stand for, which keeps the graph free of cycles.
"""

from collections.abc import Mapping

from semantic_lineage.nodes import Edge, Kind, Node, edges, within_table
from semantic_lineage.relations import Field, Relation
from semantic_lineage.walks import inputs_first


def close_loop(result: Relation, meanings: Mapping[Node, Node]) -> Relation:
    """`meanings` maps each stand-in to the node of the result that it stands for."""
    reads = {
        node: [meanings[each] for each in within_table(node) if each in meanings]
        for node in (result.rows, *result.values, *meanings.values())
    }

    def closed(node: Node, own: Kind, others: Kind) -> Node:
        if not reads[node]:
            return node
        earlier = [each for each in inputs_first([node], reads.__getitem__) if each is not node]
        return Node("loop", [Edge(node, own), *edges(earlier, others)])

    fields = [Field(name, closed(node, Kind.IDENTITY, Kind.TRANSFORMATION)) for name, node in result.fields]
    return Relation(fields, closed(result.rows, Kind.ROWS, Kind.FILTER), [result])
