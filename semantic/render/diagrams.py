"""Lineage as Mermaid and DOT: a box for each table, and dashes where a column only decides rows."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import networkx

_DECIDE_ROWS = {"filter", "join", "group_by", "sort"}


def mermaid(graph: "networkx.DiGraph[str]") -> Iterator[str]:
    def label(text: str) -> str:
        return '"' + re.sub(r"[^\w .,-]", lambda found: f"#{ord(found[0])};", text) + '"'

    ids = {name: f"n{number}" for number, name in enumerate(graph)}
    yield "flowchart LR"
    for number, (table, names) in enumerate(_by_table(graph).items()):
        if table:
            yield f"  subgraph t{number}[{label(table)}]"
            yield from (f"    {ids[name]}[{label(graph.nodes[name]['column'])}]" for name in names)
            yield "  end"
        else:
            yield from (f"  {ids[name]}([{label(name)}])" for name in names)
    for start, end, text, is_dashed in _edges(graph):
        arrow = ("-.->" if is_dashed else "-->") + (f"|{label(text)}|" if text else "")
        yield f"  {ids[start]} {arrow} {ids[end]}"


def dot(graph: "networkx.DiGraph[str]") -> Iterator[str]:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    yield from ("digraph lineage {", "  rankdir=LR", "  node [shape=box]")
    for number, (table, names) in enumerate(_by_table(graph).items()):
        if table:
            yield from (f"  subgraph cluster_{number} {{", f"    label={quoted(table)}")
            yield from (f"    {quoted(name)} [label={quoted(graph.nodes[name]['column'])}]" for name in names)
            yield "  }"
        else:
            yield from (f"  {quoted(name)} [shape=ellipse]" for name in names)
    for start, end, text, is_dashed in _edges(graph):
        style = "dashed" if is_dashed else "solid"
        yield f"  {quoted(start)} -> {quoted(end)} [label={quoted(text)}, style={style}]"
    yield "}"


def _by_table(graph: "networkx.DiGraph[str]") -> dict[str, list[str]]:
    """Metrics are under the empty name."""
    tables: dict[str, list[str]] = {}
    for name in graph:
        tables.setdefault(graph.nodes[name].get("table", ""), []).append(name)
    return tables


def _edges(graph: "networkx.DiGraph[str]") -> Iterator[tuple[str, str, str, bool]]:
    for start, end, edge in graph.edges(data=True):
        text = ", ".join(sorted(kind.replace("_", " ") for kind in edge["kinds"] - {"identity"}))
        yield start, end, text, edge["kinds"] <= _DECIDE_ROWS
