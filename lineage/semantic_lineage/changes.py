"""What differs between two traces of a metric, blamed on the places that were edited."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from semantic_lineage.edits import Edit, describe
from semantic_lineage.fingerprints import Digests, own_digest
from semantic_lineage.nodes import Node, reached
from semantic_lineage.trace import Trace
from semantic_lineage.types import same_type
from semantic_lineage.walks import inputs_first


@dataclass(frozen=True)
class Change:
    subject: str
    aspect: Literal["type", "presence", "expression", "rows", "definition"]
    old: str
    """A type or some SQL; empty where there is none."""
    new: str
    table: str | None


def changes(old: Trace, new: Trace) -> list[Change]:
    found = list(_source_changes(old, new))
    if old.fingerprint != new.fingerprint:
        found += _logic_changes(old, new)
    return found


def _by_name(trace: Trace) -> dict[str, Node]:
    return {str(node.place).lower(): node for node in trace.boundaries}


def _source_changes(old: Trace, new: Trace) -> Iterator[Change]:
    earlier = _by_name(old)
    for name, now in sorted(_by_name(new).items()):
        before = earlier.get(name)
        if not (before and now.is_source and now.column):
            continue
        if before.is_missing != now.is_missing:
            yield Change(str(now.column), "presence", before.type, now.type, now.column.table)
        elif before.type and now.type and not same_type(before.type, now.type, new.dialect):
            yield Change(str(now.column), "type", before.type, now.type, now.column.table)


def _logic_changes(old: Trace, new: Trace) -> Iterator[Change]:
    edits, digests = _edits(old, new)
    by_table: dict[str | None, list[Edit]] = {}
    for edit in edits:
        by_table.setdefault(edit.new.place.table if edit.new.place else None, []).append(edit)
    shared = _by_name(old).keys() & _by_name(new).keys()
    for table, together in by_table.items():
        for edit, before, after in describe(together, old.digests, digests, shared, new.dialect):
            if table is None:
                yield Change(new.name, "definition", before, after, None)
            else:
                aspect: Literal["expression", "rows"] = "expression" if edit.new.column else "rows"
                yield Change(str(edit.new.place), aspect, before, after, table)


def _edits(old: Trace, new: Trace) -> tuple[list[Edit], Digests]:
    """Hashes the new trace from its sources down, as if each edit were undone once it is found.

    Whatever still differs from its old self further down must then have been edited too.
    """
    earlier = _by_name(old)

    def old_self(node: Node) -> Node | None:
        if node is new.root:
            return old.root
        return earlier.get(str(node.place).lower()) if node.place and not node.is_source else None

    def is_unchanged(node: Node) -> bool:
        before = old_self(node)
        return before is not None and old.digests[before] == new.digests[node]

    edits = []
    digests = {node: new.digests[node] for node in reached([new.root])}
    for node in inputs_first([new.root], lambda node: () if is_unchanged(node) else node.parents()):
        if is_unchanged(node):
            continue
        digests[node] = own_digest(node, digests)
        before = old_self(node)
        if before and digests[node] != old.digests[before]:
            edits.append(Edit(before, node))
            digests[node] = old.digests[before]
    return edits, digests
