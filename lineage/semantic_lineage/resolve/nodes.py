"""The graph that resolving builds. Edges, fingerprints and blame are all read off it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from sqlglot import exp

from semantic_lineage.core.names import ColumnName
from semantic_lineage.core.walks import inputs_first


class EdgeKind(StrEnum):
    """How an input matters, in OpenLineage's terms."""

    IDENTITY = "identity"
    TRANSFORMATION = "transformation"
    AGGREGATION = "aggregation"
    CONDITIONAL = "conditional"
    WINDOW = "window"
    FILTER = "filter"
    JOIN = "join"
    GROUP_BY = "group_by"
    SORT = "sort"
    ROWS = "rows"
    """Not OpenLineage's: the input is a set of rows, and its own inputs say how they matter."""

    def then(self, inner: "EdgeKind") -> "EdgeKind":
        """The kind of two edges in a row: what is summed inside a filter matters as a filter."""
        if self is EdgeKind.ROWS or (self in DIRECT_KINDS and inner not in DIRECT_KINDS):
            return inner
        return max(self, inner, key=DIRECT_KINDS.index) if self in DIRECT_KINDS else self


DIRECT_KINDS = (EdgeKind.IDENTITY, EdgeKind.TRANSFORMATION, EdgeKind.AGGREGATION)
VALUE_KINDS = frozenset({*DIRECT_KINDS, EdgeKind.CONDITIONAL, EdgeKind.WINDOW})


class Edge(NamedTuple):
    node: "Node"
    kind: EdgeKind


class Place(NamedTuple):
    """A table's column or, without one, its rows."""

    table: str
    column: str | None = None

    def __str__(self) -> str:
        return self.table if self.column is None else f"{self.table}.{self.column}"


class Makeup(NamedTuple):
    """What a set of rows is drawn from."""

    leaves: frozenset[str]
    marks: int
    """The number of joins in it that mark their side's values."""


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """A value or a set of rows: an `expression`, else an `operation` on its inputs, else its one input."""

    operation: str = ""
    inputs: list[Edge] = field(default_factory=list)
    unordered: bool = False
    """The order of the inputs means nothing, as with the keys of a grouping."""
    is_conjunction: bool = False
    """It means all its inputs at once, as filters and inner joins do, in any order and any nesting."""
    expression: exp.Expr | None = None
    bound: dict[int, "Node"] | None = None
    """What each reference in the expression means, by the `id` of its syntax."""
    over: dict[int, list["Node"]] | None = None
    """The rows that each aggregate and window in the expression runs over, by the `id` of its syntax."""
    members: dict[str, "Node"] | None = None
    """The fields of a struct that the query builds."""
    sort: "Node | None" = None
    """The order of these rows. It is no input, since it matters only to a reader that follows it."""
    makeup: Makeup | None = None
    written: exp.Expr | str | None = None
    """The selected expression or the clause to show when this node was edited."""
    place: Place | None = None
    """Set at the boundary of a table."""
    is_source: bool = False
    is_missing: bool = False
    type: str = ""

    @property
    def column(self) -> ColumnName | None:
        if self.place is None or self.place.column is None:
            return None
        return ColumnName(self.place.table, self.place.column)

    @property
    def copied(self) -> "Node | None":
        """The node whose values this one hands on untouched."""
        if len(self.inputs) == 1 and self.inputs[0].kind is EdgeKind.IDENTITY:
            return self.inputs[0].node
        return None

    def parents(self) -> list["Node"]:
        return [edge.node for edge in self.inputs]


def edges(nodes: Iterable[Node], kind: EdgeKind) -> list[Edge]:
    return [Edge(node, kind) for node in nodes]


def narrowed(
    rows: Node, operation: str, by: Iterable[Node], kind: EdgeKind, written: exp.Expr | str | None = None
) -> Node:
    """The rows that are left after a clause."""
    return Node(operation, [Edge(rows, EdgeKind.ROWS), *edges(by, kind)], written=written)


def set_of(nodes: Iterable[Node]) -> Node:
    return Node("set", edges(nodes, EdgeKind.TRANSFORMATION), unordered=True)


def reached(roots: Iterable[Node]) -> Iterator[Node]:
    return inputs_first(roots, Node.parents)


def within_table(root: Node) -> Iterator[Node]:
    """The nodes behind this one, up to and including the boundaries of the tables that it reads."""
    return inputs_first([root], lambda node: node.parents() if node is root or not node.place else ())


def boundary_inputs(root: Node) -> list[Edge]:
    """The nearest columns and rows of other tables, once for each way in which they matter."""

    def behind(edge: Edge) -> list[Edge]:
        if edge.node.place:
            return []
        return [Edge(node, edge.kind.then(kind)) for node, kind in edge.node.inputs]

    return [edge for edge in inputs_first(root.inputs, behind) if edge.node.place]
