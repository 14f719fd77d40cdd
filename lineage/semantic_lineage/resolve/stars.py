"""The ways to select many columns at once: `*` with its modifiers, a struct's fields, and COLUMNS()."""

import operator
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from sqlglot import exp

from semantic_lineage.core.identifiers import Name
from semantic_lineage.resolve.nodes import Node
from semantic_lineage.resolve.relations import Field, Guess, RowSet, UntraceableError, any_name, likeliest
from semantic_lineage.resolve.scope import Scope
from semantic_lineage.resolve.structs import struct_fields

Bind = Callable[[exp.Expr, Scope], Node]
_PATTERN_MATCHES = (exp.Like, exp.ILike, exp.Glob, exp.SimilarTo, exp.RegexpLike, exp.RegexpFullMatch)


def is_star(syntax: exp.Expr) -> bool:
    return isinstance(_star_of(syntax), exp.Star)


def is_filtered_star(syntax: exp.Expr) -> bool:
    """DuckDB's `* LIKE '%_id'`."""
    syntax = syntax.this if isinstance(syntax, exp.Not) else syntax
    return isinstance(syntax, _PATTERN_MATCHES) and is_star(syntax.this)


def star_fields(syntax: exp.Expr, scope: Scope, bind: Bind) -> RowSet:
    if is_filtered_star(syntax):
        test = syntax.this if isinstance(syntax, exp.Not) else syntax
        return _only(star_fields(test.this, scope, bind), lambda name: _holds(syntax, name))
    relation, star = _starred(syntax, scope, bind), _star_of(syntax)
    if pattern := star.args.get("ilike"):
        relation = _only(relation, lambda name: _is_like(name.lower(), pattern.name.lower()))
    if any(star.args.get(modifier) for modifier in ("except_", "replace", "rename")):
        return _modified(relation, star, scope, bind)
    return relation


def chosen_columns(columns: exp.Columns, scope: Scope, bind: Bind) -> RowSet:
    choice = columns.this
    if is_star(choice) or is_filtered_star(choice):
        return star_fields(choice, scope, bind)
    if isinstance(choice, exp.Lambda):
        return _only(scope.relation, lambda name: _holds(choice.this, name))
    if choice.is_string:
        return _only(scope.relation, lambda name: bool(re.search(choice.name, name)))
    if isinstance(choice, exp.Array) and all(each.is_string for each in choice.expressions):
        wanted = {each.name.lower() for each in choice.expressions}
        return _only(scope.relation, lambda name: name.lower() in wanted)
    raise UntraceableError("it computes the names in COLUMNS()")


def _star_of(syntax: exp.Expr) -> exp.Expr:
    if isinstance(syntax, exp.Column):
        return syntax.parts[-1] if isinstance(syntax.this, exp.Star) else syntax
    return syntax.expression if isinstance(syntax, exp.Dot) else syntax


def _starred(syntax: exp.Expr, scope: Scope, bind: Bind) -> RowSet:
    if isinstance(syntax, exp.Star):
        return scope.relation
    if isinstance(syntax, exp.Column):
        qualifier = syntax.parts[:-1]
        for each in scope.outwards():
            if source := each.source_named(qualifier):
                # BigQuery's alias for an unnested struct stands for the struct.
                element = source.find(scope.context.case.written(qualifier[-1]))
                is_struct = element and scope.context.dialect == "bigquery" and element.node.members
                known = (
                    struct_fields(element.node, source.rows, scope.context) if element and is_struct else None
                )
                return known or source
        struct = scope.lookup(qualifier, syntax)
    else:
        struct = bind(syntax.this, scope)
    rows = scope.relation.rows
    if known := struct_fields(struct, rows, scope.context):
        return known
    return RowSet([], rows, derive=any_name(struct), is_open=True)


def _modified(relation: RowSet, star: exp.Expr, scope: Scope, bind: Bind) -> RowSet:
    context = scope.context
    fields = list(relation.fields)
    hidden: set[str] = set()

    def take(reference: exp.Expr) -> tuple[list[int], Field]:
        """The positions of the columns that a modifier names, and the first of those columns."""
        name = context.case.written(reference.this if isinstance(reference, exp.Column) else reference)
        hidden.add(name.key)
        qualifier = reference.parts[:-1] if isinstance(reference, exp.Column) else []
        source = (scope.source_named(qualifier) if qualifier else None) or relation
        found = source.find(name) or Field(name, context.column_of(source, name, reference))
        positions = [
            position
            for position, each in enumerate(relation.fields)
            if each.name.key == found.name.key and (source is relation or each.node is found.node)
        ]
        return positions, found

    def put(positions: list[int], new: Field) -> None:
        if positions:
            fields[positions[0]] = new
        else:
            fields.append(new)

    dropped = {position for each in star.args.get("except_") or () for position in take(each)[0]}
    for replacement in star.args.get("replace") or ():
        positions, old = take(replacement.args["alias"])
        value = bind(replacement.this, scope)
        value.written = replacement.this
        put(positions, Field(old.name, value))
    for renaming in star.args.get("rename") or ():
        positions, old = take(renaming.this)
        node = fields[positions[0]].node if positions else old.node
        put(positions, Field(context.case.written(renaming.args["alias"]), node))

    def derive(name: Name, guesses: list[Guess]) -> Guess | None:
        return None if name.key in hidden else likeliest(name, guesses)

    kept = [each for position, each in enumerate(fields) if position not in dropped]
    return RowSet(kept, relation.rows, [relation], derive)


def _only(relation: RowSet, wanted: Callable[[str], bool]) -> RowSet:
    if relation.is_open:
        raise UntraceableError("it picks columns by a pattern from a table whose columns are unknown")
    return RowSet([each for each in relation.fields if wanted(each.name.spelled)], relation.rows)


def _is_like(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(re.escape(pattern).replace("%", ".*").replace("_", "."), name))


# By sqlglot's key for the syntax, or the function's name without underscores.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "paren": lambda value: value,
    "not": operator.not_,
    "and": operator.and_,
    "or": operator.or_,
    "eq": operator.eq,
    "neq": operator.ne,
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
    "in": lambda value, *choices: value in choices,
    "like": _is_like,
    "ilike": lambda name, pattern: _is_like(name.lower(), pattern.lower()),
    "glob": fnmatchcase,
    "similarto": lambda name, pattern: bool(re.fullmatch(pattern, name)),
    "regexpfullmatch": lambda name, pattern: bool(re.fullmatch(pattern, name)),
    "regexplike": lambda name, pattern: bool(re.search(pattern, name)),
    "startswith": str.startswith,
    "prefix": str.startswith,
    "endswith": str.endswith,
    "suffix": str.endswith,
    "contains": operator.contains,
    "lower": str.lower,
    "upper": str.upper,
    "length": len,
}


def _holds(test: exp.Expr, name: str) -> bool:
    try:
        return bool(_value(test, name))
    except (KeyError, TypeError, re.error) as error:
        reason = "it picks columns by a test on their names that only the engine can evaluate"
        raise UntraceableError(reason) from error


def _value(syntax: exp.Expr, name: str) -> object:
    if isinstance(syntax, exp.Identifier | exp.Column | exp.Star):
        return name
    if isinstance(syntax, exp.Literal):
        return syntax.to_py()
    operands = list(syntax.iter_expressions())
    if isinstance(syntax, exp.Dot):  # `c.ends_with('_id')`
        syntax, operands = syntax.expression, [syntax.this, *syntax.expression.iter_expressions()]
    operands.sort(key=lambda operand: operand.arg_key != "this")
    key = syntax.name.lower().replace("_", "") if isinstance(syntax, exp.Anonymous) else syntax.key
    result = _FUNCTIONS[key](*(_value(operand, name) for operand in operands))
    return not result if syntax.args.get("negate") else result
