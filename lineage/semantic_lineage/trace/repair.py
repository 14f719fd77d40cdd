"""Makes a model run although columns that it mentions are gone or retyped."""

from collections.abc import Iterable
from typing import TypeGuard

from sqlglot import exp


def is_spare(selected: object) -> TypeGuard[exp.Expr]:
    """Whether this is a named expression that NULL can replace without changing the number of rows."""
    return (
        isinstance(selected, exp.Expr)
        and isinstance(selected.parent, exp.Alias)
        and isinstance(selected.parent.parent, exp.Select)
        and not isinstance(selected, exp.Column)
        # These can be needed in part: for one of their fields, or for their length.
        and not selected.find(exp.Struct, exp.Explode, exp.Inline)
        and selected.unnest().text("kind").upper() != "STRUCT"
        and not (selected.find(exp.AggFunc, exp.Anonymous) and _may_be_one_row(selected.parent.parent))
    )


def _may_be_one_row(select: exp.Select) -> bool:
    """Without its last aggregate, a select with no keys would give a row for each input row."""
    group = select.args.get("group")
    if group:
        return not group.expressions
    return not any(isinstance(item.unalias(), exp.Column | exp.Star) for item in select.selects)


def without_references(tree: exp.Query, dangling: Iterable[exp.Expr]) -> exp.Query:
    """A copy of the tree that reads NULL for these references, under the same output names."""
    gone = {id(reference) for reference in dangling}
    copy = tree.copy()
    twins = [twin for original, twin in zip(tree.walk(), copy.walk(), strict=True) if id(original) in gone]
    for reference in twins:
        _blank(reference)
    return copy


def _blank(reference: exp.Expr) -> None:
    parent = reference.parent
    if isinstance(parent, exp.Star):  # EXCLUDE
        reference.pop()
    elif isinstance(parent, exp.Alias) and isinstance(parent.parent, exp.Star) and _names_target(reference):
        select = parent.parent_select
        parent.pop()
        if select:
            select.append("expressions", exp.Alias(this=exp.Null(), alias=parent.args["alias"].copy()))
    elif isinstance(parent, exp.Join) and reference.arg_key == "using":
        parent.set("using", None)
        parent.set("on", exp.Null())
    elif isinstance(parent, exp.Group | exp.Ordered):
        # Engines refuse a bare constant as a key.
        reference.replace(exp.cast(exp.Null(), "int"))
    elif isinstance(parent, exp.Dot):
        reference.replace(exp.Paren(this=exp.Null()))
    else:
        selected = reference
        while isinstance(selected.parent, exp.Paren):
            selected = selected.parent
        if isinstance(selected.parent, exp.Select) and isinstance(reference, exp.Column):
            selected.replace(exp.Alias(this=exp.Null(), alias=reference.this.copy()))
        else:
            reference.replace(exp.Null())


def _names_target(reference: exp.Expr) -> bool:
    """Whether it is the `b` of `REPLACE (a AS b)` or the `a` of `RENAME (a AS b)`."""
    modifier = reference.parent.arg_key if reference.parent else None
    return (modifier, reference.arg_key) in (("replace", "alias"), ("rename", "this"))
