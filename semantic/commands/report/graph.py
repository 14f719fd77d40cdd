"""The lineage as the report draws it: a card for each table and metric, holding the columns that matter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fast_sugiyama import from_edges

from semantic_contracts.findings import Finding, Status, worst
from semantic_lineage.analysis.graph import build_graph
from semantic_lineage.resolve.nodes import VALUE_KINDS, Place
from semantic_lineage.trace.trace import Trace


def lineage_cards(
    traces: Iterable[Trace], findings: Sequence[Finding], labels: Mapping[str, str], states: Mapping[str, str]
) -> dict[str, Any]:
    """Nodes are numbered. A card's first is its metric, or its table, to which a filter or a join leads."""
    graph = build_graph(traces)
    levels: dict[str, Status] = {}
    for finding in findings:
        subject = finding.subject.lower()
        levels[subject] = worst([finding.level, levels.get(subject, Status.PASS)])
    heads = {node["table"]: key for key, node in graph.nodes.items() if node["role"].endswith("_table")}
    head_of = {key: heads.get(node.get("table"), key) for key, node in graph.nodes.items()}
    card_of = {head: at for at, head in enumerate(dict.fromkeys(head_of.values()))}
    numbers = {
        key: at for at, key in enumerate(dict.fromkeys(k for key in graph for k in (head_of[key], key)))
    }
    cards = [{"role": graph.nodes[head]["role"].removesuffix("_table"), "nodes": []} for head in card_of]
    nodes: list[dict[str, Any]] = []
    for key, number in numbers.items():
        table, column = graph.nodes[key].get("table"), graph.nodes[key].get("column")
        name = str(Place(table, column)) if table else key
        state = levels.get(name.lower()) if table else states[name]
        node = {"name": name, "label": column or table or labels[name], "card": card_of[head_of[key]]}
        nodes.append(node | ({"state": state} if state else {}))
        cards[card_of[head_of[key]]]["nodes"].append(number)
    edges = [
        [
            numbers[start],
            numbers[end],
            int("column" in graph.nodes[start] and bool(edge["kinds"] & VALUE_KINDS)),
        ]
        for end in graph
        for start, edge in graph.pred[end].items()
        if start != head_of[end]  # The card itself shows that a column belongs to its table.
    ]
    between = {(nodes[start]["card"], nodes[end]["card"]) for start, end, _ in edges}
    for card, (layer, order) in zip(cards, _layout(len(cards), between), strict=True):
        card |= {"layer": layer, "order": order}
    return {"nodes": nodes, "cards": cards, "edges": edges}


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
