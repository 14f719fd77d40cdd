"""The lineage as the report draws it: a card for each table and metric, holding the columns that matter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fast_sugiyama import from_edges

from semantic_contracts.findings import Finding, Status, worst
from semantic_lineage.resolve.nodes import VALUE_KINDS, Node, Place, boundary_inputs
from semantic_lineage.trace.trace import Trace


def lineage_graph(
    traces: Iterable[Trace], findings: Sequence[Finding], labels: Mapping[str, str], states: Mapping[str, str]
) -> dict[str, Any]:
    """Nodes are numbered. A table's own node stands for its rows, so a filter or a join leads to that."""
    graph = _Graph()
    for trace in traces:
        graph.add(trace)
    levels: dict[str, Status] = {}
    for finding in findings:
        levels[finding.subject.lower()] = worst(
            [finding.level, levels.get(finding.subject.lower(), Status.PASS)]
        )
    cards: list[dict[str, Any]] = [{"role": role, "nodes": []} for role in graph.roles.values()]
    card_of = {table: at for at, table in enumerate(graph.roles)}
    nodes: list[dict[str, Any]] = []
    for number, ((table, is_metric), column) in enumerate(graph.numbers):
        name = str(Place(table, column))
        node = {
            "name": name,
            "label": column or (labels[table] if is_metric else table),
            "card": card_of[table, is_metric],
        }
        if level := (states[table] if is_metric else levels.get(name.lower())):
            node["state"] = level
        nodes.append(node)
        cards[card_of[table, is_metric]]["nodes"].append(number)
    between = {(nodes[start]["card"], nodes[end]["card"]) for start, end in graph.edges}
    for card, (layer, order) in zip(cards, _layout(len(cards), between), strict=True):
        card |= {"layer": layer, "order": order}
    return {
        "nodes": nodes,
        "cards": cards,
        "edges": [[*ends, int(kind)] for ends, kind in graph.edges.items()],
    }


Card = tuple[str, bool]
"""A name, and whether it is a metric's. A metric may be named like a model."""


class _Graph:
    def __init__(self) -> None:
        self.numbers: dict[tuple[Card, str | None], int] = {}
        self.roles: dict[Card, str] = {}
        self.edges: dict[tuple[int, int], bool] = {}
        """Whether the value flows along it. If not, it decides which rows count."""
        self._linked: set[Node] = set()

    def add(self, trace: Trace) -> None:
        for node in trace.boundaries:
            if node not in self._linked:
                self._linked.add(node)
                self._link(node, self._number(node))
        self.roles[trace.name, True] = "metric"
        self._link(trace.root, self.numbers.setdefault(((trace.name, True), None), len(self.numbers)))

    def _number(self, node: Node) -> int:
        assert node.place
        card = node.place.table, False
        self.roles.setdefault(card, "source" if node.is_source else "model")
        self.numbers.setdefault((card, None), len(self.numbers))
        return self.numbers.setdefault((card, node.place.column), len(self.numbers))

    def _link(self, node: Node, end: int) -> None:
        for parent, kind in boundary_inputs(node):
            ends = self._number(parent), end
            self.edges[ends] = self.edges.get(ends, False) or (
                kind in VALUE_KINDS and parent.column is not None
            )


def _layout(count: int, edges: Iterable[tuple[int, int]]) -> list[tuple[int, float]]:
    """Each card's layer and its place in it. The page stacks the cards that it shows in that order."""
    placed, offset = [(0, -1.0)] * count, 0.0
    pairs = sorted((start, end) for start, end in edges if start != end)
    # Its default ranking and transposing take minutes on a large project.
    parts = (
        from_edges(pairs, vertex_spacing=1, ranking_type="up", transpose=False, check_layout=False)
        if pairs
        else []
    )
    for positions, *_ in parts:
        heights = sorted({y for _, (_, y) in positions}, reverse=True)
        across = [x for _, (x, _) in positions]
        for card, (x, y) in positions:
            if isinstance(card, int) and card < count:
                placed[card] = heights.index(y), offset + x - min(across)
        offset += max(across) - min(across) + 1
    return placed
