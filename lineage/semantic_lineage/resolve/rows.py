"""What can be told about a set of rows from the clauses that made it."""

from semantic_lineage.core.walks import inputs_first
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Makeup, Node, edges


def restricted(rows: Node, conditions: list[Node], kind: EdgeKind) -> Node:
    """The rows that meet some conditions, which mean the same wherever in a query they are applied."""
    return Node("filter", [Edge(rows, EdgeKind.ROWS), *edges(conditions, kind)], is_conjunction=True)


def makeup(rows: Node) -> Makeup:
    for node in inputs_first([rows], lambda node: () if node.makeup else _earlier(node)):
        if not node.makeup:
            parts = [each.makeup for each in _earlier(node) if each.makeup]
            leaves = frozenset[str]().union(*(part.leaves for part in parts)) or frozenset({node.operation})
            marks = sum(part.marks for part in parts) + node.operation.startswith("marked join")
            node.makeup = Makeup(leaves, marks)
    assert rows.makeup
    return rows.makeup


def carried_sorts(rows: Node) -> list[Node]:
    """The sorts of subqueries and CTEs that these rows may still arrive in."""

    def unsorted(node: Node) -> list[Node]:
        return [] if node.sort or node.place or node.operation == "group" else _earlier(node)

    return [node.sort for node in inputs_first([rows], unsorted) if node.sort]


def _earlier(rows: Node) -> list[Node]:
    return [node for node, kind in rows.inputs if kind is EdgeKind.ROWS]
