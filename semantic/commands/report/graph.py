"""The lineage as data for graph.js, which lays out only the neighbourhood that is looked at."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from semantic.results.labels import Labels
from semantic_lineage.analysis.graph import build_graph
from semantic_lineage.resolve.nodes import VALUE_KINDS, Place
from semantic_lineage.trace.trace import Trace


def lineage_data(
    traces: Sequence[Trace],
    labels: Labels,
    states: Mapping[str, str],
    problems: Mapping[str, tuple[str, str, str]],
) -> dict[str, Any]:
    """Nodes are numbered. A filter or a join leads to a table, which is the `card` of its columns.

    `problems` has, by subject, its health and its incident's id and headline.
    """
    graph = build_graph(traces)
    numbers = {key: place for place, key in enumerate(graph)}
    heads = {node["table"]: key for key, node in graph.nodes.items() if node["role"].endswith("_table")}
    by_place, nodes = dict[str, int](), []
    for key, node in graph.nodes.items():
        table, column = node.get("table"), node.get("column")
        made = {
            "key": key,
            "label": column or table or labels.label(key),
            "card": numbers[heads.get(table, key)],
        }
        made |= {} if column else {"role": node["role"].removesuffix("_table")}
        if table is None:
            made["state"] = states[key]
        elif problem := problems.get(str(Place(table, column)).lower()):
            made |= dict(zip(("state", "incident", "headline"), problem, strict=True))
        by_place |= {str(Place(table, column)): numbers[key]} if table else {}
        nodes.append(made)
    edges = [
        [numbers[start], numbers[end], int(bool(edge["kinds"] & VALUE_KINDS))]
        for end, node in graph.nodes.items()
        for start, edge in graph.pred[end].items()
        if start != heads.get(node.get("table"))  # The card itself shows that a column belongs to its table.
    ]
    return {
        "nodes": nodes,
        "edges": edges,
        "steps": {numbers[each.name]: _steps(each, by_place) for each in traces},
    }


def _steps(trace: Trace, numbers: Mapping[str, int]) -> dict[int, int]:
    """Each node's next on its way to the metric, as `impact` gives it. The last has none, and gets -1."""
    steps: dict[int, int] = {}
    for name in (str(node.place) for node in trace.boundaries):
        if numbers[name] not in steps:
            steps |= pairwise([*(numbers[each] for each in trace.path(name)[:-1]), -1])
    return steps
