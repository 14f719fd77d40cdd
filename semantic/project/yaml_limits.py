"""Refuses YAML that is too large or too deep, counting an alias as all that it stands for."""

from typing import Any

import yaml

from semantic_lineage.problems import InvalidError, Location, Problem

MOST_VALUES = 500_000
DEEPEST = 100
_CHARACTERS_PER_VALUE = 50
_SURELY_SMALL = 100_000


def refuse_excess(text: str, file: str, loader: Any) -> None:
    """From the parser's events, since even building the tree can exhaust the memory or the stack."""
    if len(text) < _SURELY_SMALL and "&" not in text and not _may_be_deep(text):
        return
    total, anchors, open_nodes = 0, dict[str | None, tuple[int, int]](), list[list[Any]]()
    for event in yaml.parse(text, loader):
        size, height = 0, 0
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append([event.anchor, total, 0])
            size = 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, below = open_nodes.pop()
            anchors[anchor] = _, height = total - before, below + 1
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = size, _ = 1 + len(event.value) // _CHARACTERS_PER_VALUE, 0
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchors.get(event.anchor, (1, 0))
        total += size
        if open_nodes:
            open_nodes[-1][2] = max(open_nodes[-1][2], height)
        if total > MOST_VALUES or len(open_nodes) + height > DEEPEST:
            limit = (
                f"{MOST_VALUES:,} values, with its aliases written out"
                if total > MOST_VALUES
                else f"{DEEPEST} levels"
            )
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise InvalidError(Problem(f"passes the limit of {limit}", Location(file, line)))


def _may_be_deep(text: str) -> bool:
    """Each level takes a bracket, or more indentation on one line."""
    nests_in_blocks = any(len(line) - len(line.lstrip(" -?:")) > DEEPEST // 4 for line in text.split("\n"))
    return nests_in_blocks or text.count("[") + text.count("{") > DEEPEST // 4
