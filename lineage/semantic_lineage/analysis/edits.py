"""Puts an edit into words: the SQL that is only in the old version, and that only in the new."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import ErrorLevel

from semantic_lineage.core.names import REF_SCHEMA
from semantic_lineage.core.walks import inputs_first
from semantic_lineage.resolve.nodes import EdgeKind, Node
from semantic_lineage.trace.fingerprints import Digests


class Edit(NamedTuple):
    """Two versions of a model's column, a model's rows or a metric."""

    old: Node
    new: Node


def describe(
    edits: list[Edit], old_digests: Digests, new_digests: Digests, shared: Collection[str], dialect: str
) -> list[tuple[Edit, str, str]]:
    """Describes the edits of one table, leaving out those that only follow from another.

    `shared` names the columns and tables that both versions have, which answer for themselves.
    """
    owned = {edit: _owned(edit, shared) for edit in edits}
    described = []
    for edit in edits:
        if edit.old.is_missing or edit.new.is_missing:
            described.append((edit, _selected_as(edit.old, dialect), _selected_as(edit.new, dialect)))
            continue
        old = {node: old_digests[node] for node in _cone(edit.old, shared)}
        new = {node: new_digests[node] for node in _cone(edit.new, shared)}
        theirs = set[Node]().union(*owned.values()) - owned[edit]
        gone, added = (
            [node for node in side if node not in theirs] for side in _differing(old, new, dialect)
        )
        # A new join brings its keys along; they are no edit of their own.
        clauses = [node for node in gone + added if node in owned[edit]]
        if clauses and not edit.new.column and not all(set(side) - owned[edit] for side in (gone, added)):
            gone, added = ([node for node in side if node in clauses] for side in (gone, added))
        if gone or added:
            described.append((edit, _text(edit.old, gone, dialect), _text(edit.new, added, dialect)))
    return described or [_in_full(edit, shared, dialect) for edit in edits]


def _in_full(edit: Edit, shared: Collection[str], dialect: str) -> tuple[Edit, str, str]:
    """For the same words with another meaning: they read another table, or come in another order."""
    old, new = (_origin(root, dialect) for root in edit)
    if old == new:
        steps = ([_sql(node, dialect) for node in _cone(root, shared) if node.written] for root in edit)
        old, new = ("; ".join(each) for each in steps)
    return edit, old, new


def _is_shared(node: Node, shared: Collection[str]) -> bool:
    return node.place is not None and str(node.place).lower() in shared


def _cone(root: Node, shared: Collection[str]) -> list[Node]:
    def inputs(node: Node) -> list[Node]:
        return [] if node is not root and _is_shared(node, shared) else node.parents()

    return [node for node in inputs_first([root], inputs) if node is not root]


def _differing(old: Digests, new: Digests, dialect: str) -> tuple[list[Node], list[Node]]:
    """What is only in one version. SQL that reads the same in both differs only by something that it uses."""

    def only_in(ours: Digests, theirs: Digests, qualified: bool) -> list[Node]:
        meanings = set(theirs.values())
        texts = {_sql(node, dialect, qualified=qualified) for node in theirs if node.written}
        unmatched = (node for node in ours if node.written and ours[node] not in meanings)
        return [node for node in unmatched if _sql(node, dialect, qualified=qualified) not in texts]

    # Table aliases may have been renamed on the way, so they count only if nothing else differs.
    for qualified in (False, True):
        gone, added = only_in(old, new, qualified), only_in(new, old, qualified)
        if gone or added:
            break
    return gone, added


def _copies(node: Node) -> Iterator[Node]:
    """A column's nodes, back to the one that computes it or to the table that it is read from."""
    current = node.copied
    while current:
        yield current
        current = None if current.place else current.copied


def _owned(edit: Edit, shared: Collection[str]) -> set[Node]:
    """What a column is selected as, or the clauses that decide a model's rows."""
    if edit.new.column:
        return {node for root in edit for node in _copies(root)}

    def earlier_rows(node: Node) -> list[Node]:
        return [each for each, kind in node.inputs if kind is EdgeKind.ROWS and not _is_shared(each, shared)]

    if not edit.new.place:
        return set()
    return set(inputs_first(edit, earlier_rows))


def _text(root: Node, nodes: list[Node], dialect: str) -> str:
    telling = [node for node in nodes if not isinstance(node.written, exp.Column)] or nodes
    telling = [node for node in telling if not isinstance(node.written, exp.From)] or telling
    if root.column and not telling:
        return _selected_as(root, dialect)
    return "; ".join(dict.fromkeys(_sql(node, dialect) for node in telling))


def _selected_as(column: Node, dialect: str) -> str:
    copies = list(_copies(column))
    written = [node for node in copies if node.written]
    return (
        _sql(written[-1], dialect) if written else "".join(str(node.place) for node in copies if node.place)
    )


def _origin(root: Node, dialect: str) -> str:
    nodes = inputs_first(root.parents(), lambda node: () if node.place else node.parents())
    places = [node for node in nodes if node.place]
    read = ", ".join(
        sorted({str(node.place) for node in places if node.column} or {str(n.place) for n in places})
    )
    selected = _selected_as(root, dialect) if root.column else ""
    return f"{selected} (from {read})" if selected and read and selected != read else selected or read


def _sql(node: Node, dialect: str, *, qualified: bool = True) -> str:
    if not isinstance(node.written, exp.Expr):
        return node.written or ""
    syntax = node.written.copy()
    for each in list(syntax.walk()):
        if isinstance(each, exp.Table) and each.db.lower() == REF_SCHEMA:
            each.set("db", None)
            each.set("this", exp.to_identifier(each.name))
        if not qualified and isinstance(each, exp.Column | exp.Table):
            each.set("table" if isinstance(each, exp.Column) else "alias", None)
    try:
        return syntax.sql(dialect, copy=False, comments=False, unsupported_level=ErrorLevel.IGNORE).strip()
    except RecursionError:
        return f"{syntax.key.upper()} ..."
