"""Where a value comes from, as opposed to what decides whether its row is there."""

from semantic_lineage.core.names import ColumnName
from semantic_lineage.core.walks import inputs_first
from semantic_lineage.resolve.nodes import VALUE_KINDS, Node


def origins(value: Node) -> frozenset[ColumnName]:
    """The source and model columns that a value is computed from."""
    behind = inputs_first(
        [value], lambda node: [edge.node for edge in node.inputs if edge.kind in VALUE_KINDS]
    )
    return frozenset(node.column for node in behind if node.column)


def original(value: Node) -> ColumnName | None:
    """The source column that a value is an untouched copy of."""
    while value.copied:
        value = value.copied
    return value.column if value.is_source else None
