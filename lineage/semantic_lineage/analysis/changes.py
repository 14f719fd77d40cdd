"""What differs between two traces of a metric, blamed on the places that were edited."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from semantic_lineage.analysis.edits import Edit, describe
from semantic_lineage.core.types import same_type
from semantic_lineage.core.walks import inputs_first
from semantic_lineage.resolve.nodes import Node, boundary_inputs, reached
from semantic_lineage.trace.fingerprints import Digests, own_digest
from semantic_lineage.trace.trace import Trace

Aspect = Literal[
    "type", "presence", "expression", "rows", "definition", "text", "increment", "setting", "function", "seed"
]


@dataclass(frozen=True)
class Change:
    subject: str
    aspect: Aspect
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
    renamed = _renamed(old, new)
    edits, digests = _edits(old, new, _by_name(old) | renamed)
    by_table: dict[str | None, list[Edit]] = {}
    for edit in _without_echoes(edits, old, new):
        by_table.setdefault(edit.new.place.table if edit.new.place else None, []).append(edit)
    shared = _by_name(old).keys() & _by_name(new).keys()
    for ours, theirs in ((old, new), (new, old)):  # a column that only left or joined the path
        shared |= {str(each).lower() for each in ours.columns - ours.sources if theirs.declares(each)}
    shared |= {*renamed, *(str(node.place).lower() for node in renamed.values())}
    for table, together in by_table.items():
        for edit, before, after in describe(together, old.digests, digests, shared, new.dialect):
            if table is None:
                yield Change(new.name, "definition", before, after, None)
            else:
                if before == after:  # the edit lies in no expression or clause, as in a list of names
                    before, after = (" ".join((each.sql_of(table) or "").split()) for each in (old, new))
                aspect: Literal["expression", "rows"] = "expression" if edit.new.column else "rows"
                yield Change(str(edit.new.place), aspect, before, after, table)


def _renamed(old: Trace, new: Trace) -> dict[str, Node]:
    """The old self of each model column that has a new name: the likest of those that its model lost."""

    def only_in(ours: Trace, theirs: Trace) -> list[Node]:
        columns = ((node, node.column) for node in ours.boundaries if not node.is_missing)
        both = ours.models & theirs.models
        return [node for node, name in columns if name and name.table in both and not theirs.declares(name)]

    def reads(node: Node) -> set[str]:
        return {str(edge.node.place).lower() for edge in boundary_inputs(node)}

    gone, added = only_in(old, new), only_in(new, old)
    pairs = [
        (old.digests[before] == new.digests[now], len(reads(before) & reads(now)), before, now)
        for before in gone
        for now in added
        if before.place and now.place and before.place.table == now.place.table
    ]
    renamed: dict[str, Node] = {}
    for is_equal, overlap, before, now in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
        if (is_equal or overlap or len(pairs) == 1) and before not in renamed.values():
            renamed.setdefault(str(now.place).lower(), before)
    return renamed


def _without_echoes(edits: list[Edit], old: Trace, new: Trace) -> list[Edit]:
    """A join added above renumbers the sides of joins below, in SQL that nobody touched."""

    def is_untouched(node: Node) -> bool:
        if not node.place:
            return old.query.sql(comments=False) == new.query.sql(comments=False)
        return old.sql_of(node.place.table) == new.sql_of(node.place.table)

    touched = {edit.new.place.table for edit in edits if edit.new.place and not is_untouched(edit.new)}

    def is_echo(node: Node) -> bool:
        if node.is_missing or not is_untouched(node):
            return False
        above = reached([new.rows_of(node.place.table) if node.place else node])
        return any(each.place and each.place.table in touched for each in above)

    return [edit for edit in edits if not is_echo(edit.new)]


def _edits(old: Trace, new: Trace, earlier: dict[str, Node]) -> tuple[list[Edit], Digests]:
    """Hashes the new trace from its sources down, as if each edit were undone once it is found.

    Whatever still differs from its old self further down must then have been edited too.
    """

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
