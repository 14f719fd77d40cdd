"""Lineage and impact for the terminal."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from semantic.render.lines import BLANK, Line, Span, wrapped
from semantic_contracts.wording import counted, listed
from semantic_lineage.core.names import ColumnName

if TYPE_CHECKING:
    import networkx

    from semantic.commands.impact import Impact
    from semantic.commands.lineage import LineageResult

_BY_VALUE = {"identity", "transformation", "aggregation"}


def lineage_lines(result: "LineageResult", width: int) -> Iterator[Line]:
    if result.node is None:
        yield from _summary(result, width)
    else:
        graph = result.graph()
        for root in result.roots:
            yield [Span(root, "bold"), *_classes(result, graph, root)]
            yield from _branches(result, graph, root, "", set())
        if not result.unresolved and not any(graph.in_degree(root) for root in result.roots if root in graph):
            yield from wrapped(
                [], f"Nothing is above it. `semantic impact {result.node}` shows what is below.", width
            )
    yield from _unresolved(result.unresolved, width)


def _summary(result: "LineageResult", width: int) -> Iterator[Line]:
    document = (replace(result, columns=()) if result.metrics else result).to_json()
    for name, entry in (document["metrics"] or document["columns"]).items():
        yield [Span(name, "bold")]
        by_table: dict[str, list[str]] = {}
        for table, _, column in (source.rpartition(".") for source in entry["sources"]):
            by_table.setdefault(table, []).append(column)
        for table, columns in by_table.items():
            yield from wrapped([Span(f"  {table}: ", "cyan")], ", ".join(columns), width)
    yield BLANK
    yield from wrapped(
        [], "`semantic lineage NAME` shows the way to a metric, a model or a column.", width, "dim"
    )


def _branches(
    result: "LineageResult", graph: "networkx.DiGraph[str]", name: str, indent: str, shown: set[str]
) -> Iterator[Line]:
    """A filter or a join decides every column of its model, and is shown only under the first."""
    inputs = {parent: edge["kinds"] for parent, edge in (graph.pred[name].items() if name in graph else ())}
    parents = [parent for parent, kinds in inputs.items() if parent not in shown or kinds & _BY_VALUE]
    parents.sort(key=lambda parent: (not inputs[parent] & _BY_VALUE, parent))
    fresh = set(parents) - shown
    shown.update(parents)
    for parent in parents:
        is_last, is_source = parent == parents[-1], graph.nodes[parent]["role"] == "source"
        notes = sorted(kind.replace("_", " ") for kind in inputs[parent] - {"identity"})
        notes += [] if is_source or parent in fresh else ["expanded elsewhere"]
        branch = Span(indent + ("└─ " if is_last else "├─ "), "dim")
        yield [
            branch,
            Span(parent, "cyan" if is_source else ""),
            Span(f"  ({', '.join(notes)})" if notes else "", "dim"),
            *_classes(result, graph, parent),
        ]
        if parent in fresh:
            yield from _branches(result, graph, parent, indent + ("   " if is_last else "│  "), shown)


def _classes(result: "LineageResult", graph: "networkx.DiGraph[str]", name: str) -> Line:
    node = graph.nodes.get(name, {})
    classes = result.personal_classes(ColumnName(node["table"], node["column"])) if "column" in node else ()
    return [Span(f"  [{', '.join(classes)}]", "red")] if classes else []


def impact_lines(impact: "Impact", width: int) -> Iterator[Line]:
    reach = counted(len(impact.metrics), "metric") if impact.metrics else "no metric"
    yield [Span(impact.subject, "bold"), Span(f" reaches {reach}.")]
    for metric in impact.metrics:
        yield [
            Span(f"  {metric}", "bold"),
            Span(f"  owner: {listed(impact.metric_owners[metric]) or 'nobody'}"),
        ]
        yield from wrapped([Span("    ")], " → ".join(impact.paths[metric]), width, "dim")
    if personal := [name for name in impact.classes if name != "none"]:
        places = ", ".join([*impact.flows_to, *(f"the dimension {name}" for name in impact.dimensions)])
        yield from wrapped(
            [], f"It is {listed(personal)}. Its values end up in {places or 'no model'}.", width
        )
    if impact.exposures:
        yield from wrapped([Span("Exposures: ")], ", ".join(impact.exposures), width)
    broken = ", ".join(impact.would_break)
    ending = (
        f"{counted(len(impact.would_break), 'model')} would stop building: {broken}"
        if broken
        else "every model would still build."
    )
    yield from wrapped([], f"If it were dropped, {ending}", width)
    yield from _unresolved(impact.unresolved, width)


def _unresolved(reasons: Mapping[str, str], width: int) -> Iterator[Line]:
    for model, reason in reasons.items():
        yield from wrapped(
            [Span("unresolved: ", "bold yellow")],
            f"{model} counts as depending on all it reads: {reason}",
            width,
        )
