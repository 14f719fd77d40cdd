"""The fields of a struct, where its type or the SQL that builds it names them."""

from sqlglot import exp

from semantic_lineage.core.types import parse_type
from semantic_lineage.resolve.nodes import Node
from semantic_lineage.resolve.relations import Field, RowSet, part_of
from semantic_lineage.resolve.scope import QueryContext

# Each gives values of the same type as its first operand.
_KEEPS_TYPE = (
    *(exp.Paren, exp.Alias, exp.Order, exp.Limit, exp.IgnoreNulls, exp.Filter, exp.Window, exp.HavingMax),
    *(exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.Lag, exp.Lead, exp.Coalesce),
    *(exp.ArgMax, exp.ArgMin, exp.Max, exp.Min),
)


def struct_fields(value: Node, rows: Node, context: QueryContext, *, in_list: bool = False) -> RowSet | None:
    """The fields of a struct, or of the structs in a list, if they are known."""
    names = [context.case.stored(name) for name in _names(value, int(in_list), context.dialect)]
    return RowSet([Field(name, part_of(value, name.key)) for name in names], rows) if names else None


def struct_members(struct: exp.Struct) -> dict[str, exp.Expr]:
    """What a struct is built from, by field name; nothing unless every field has a name."""
    members = {}
    for member in struct.expressions:
        if isinstance(member, exp.PropertyEQ):
            members[member.name] = member.expression
        elif isinstance(member, exp.Alias | exp.Column) and not member.is_star:
            members[member.alias_or_name] = member.unalias()
        else:
            return {}
    return members


def _names(value: Node, depth: int, dialect: str) -> list[str]:
    """`depth` is the number of lists around the struct."""
    while value.copied and not value.members:
        value = value.copied
    if value.members:
        return [] if depth else list(value.members)
    if value.type:
        return _declared(parse_type(value.type, dialect), depth)
    syntax, bound = value.expression, value.bound or {}
    while syntax is not None:
        if id(syntax) in bound:
            return _names(bound[id(syntax)], depth, dialect)
        if isinstance(syntax, exp.Struct):
            return [] if depth else list(struct_members(syntax))
        if isinstance(syntax, exp.Cast):
            return _declared(syntax.to, depth)
        if isinstance(syntax, exp.Bracket | exp.Explode | exp.Inline):
            depth += 1
        elif isinstance(syntax, exp.Array | exp.ArrayAgg):
            depth -= 1
        elif not isinstance(syntax, _KEEPS_TYPE):
            break
        syntax = syntax.this or next(iter(syntax.expressions), None)
    return []


def _declared(kind: exp.DataType | None, depth: int) -> list[str]:
    while kind and depth > 0 and kind.is_type("array") and kind.expressions:
        kind, depth = kind.expressions[0], depth - 1
    return [each.name for each in kind.expressions] if kind and not depth and kind.is_type("struct") else []
