"""Puts an edit into words: the SQL that is only in the old version, and that only in the new."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import ErrorLevel

from semantic_lineage.fingerprints import Digests
from semantic_lineage.names import REF_SCHEMA
from semantic_lineage.nodes import Kind, Node
from semantic_lineage.walks import inputs_first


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
    differences = {}
    for edit in edits:
        old, new = _cone(edit.old, shared), _cone(edit.new, shared)
        gone = _unmatched(old, old_digests, {new_digests[node] for node in new})
        added = _unmatched(new, new_digests, {old_digests[node] for node in old})
        differences[edit] = _reworded(gone, added, dialect)

    described = []
    for edit, (gone, added) in differences.items():
        mine = _owned(edit)
        theirs = {node for other in edits if other is not edit for node in _owned(other)} - mine
        gone, added = ([node for node in side if node not in theirs] for side in (gone, added))
        if gone or added:
            described.append((edit, _text(edit.old, gone, dialect), _text(edit.new, added, dialect)))
    # The same words can mean something else, as when `*` now takes a column from another table.
    return described or [(edit, _origin(edit.old, dialect), _origin(edit.new, dialect)) for edit in edits]


def _cone(root: Node, shared: Collection[str]) -> list[Node]:
    def inputs(node: Node) -> list[Node]:
        return [] if node is not root and node.place and str(node.place).lower() in shared else node.parents()

    return [node for node in inputs_first([root], inputs) if node is not root]


def _unmatched(nodes: list[Node], digests: Digests, others: set[str]) -> list[Node]:
    return [node for node in nodes if node.written and digests[node] not in others]


def _reworded(gone: list[Node], added: list[Node], dialect: str) -> tuple[list[Node], list[Node]]:
    """Drops what reads the same on both sides, and so differs only by something that it uses."""
    for qualified in (False, True):
        old, new = (
            {node: _sql(node, dialect, qualified=qualified) for node in side} for side in (gone, added)
        )
        common = set(old.values()) & set(new.values())
        only_old, only_new = ([node for node in side if side[node] not in common] for side in (old, new))
        if only_old or only_new:
            return only_old, only_new
    return [], []


def _copies(node: Node) -> Iterator[Node]:
    """A column's nodes, back to the one that computes it or to the table that it is read from."""
    current = node.copied
    while current:
        yield current
        current = None if current.place else current.copied


def _owned(edit: Edit) -> set[Node]:
    """What a column is selected as, or the clauses that decide a model's rows."""
    if edit.new.column:
        return {node for root in edit for node in _copies(root)}

    def earlier_rows(node: Node) -> list[Node]:
        return [each for each, kind in node.inputs if kind is Kind.ROWS and not each.place]

    return set(inputs_first(edit, earlier_rows))


def _text(root: Node, nodes: list[Node], dialect: str) -> str:
    telling = [node for node in nodes if not isinstance(node.written, exp.Column)] or nodes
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
