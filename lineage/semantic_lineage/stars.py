"""The ways to select many columns at once: `*` with its modifiers, a struct's fields, and COLUMNS()."""

import re
from collections.abc import Callable

from sqlglot import exp

from semantic_lineage.identifiers import Name
from semantic_lineage.nodes import Node
from semantic_lineage.relations import (
    Field,
    Guess,
    Relation,
    UntraceableError,
    any_name,
    likeliest,
    part_of,
)
from semantic_lineage.scope import Context, Scope
from semantic_lineage.types import parse_type

Bind = Callable[[exp.Expr, Scope], Node]
_PATTERN_MATCHES = (exp.Like, exp.ILike, exp.SimilarTo, exp.RegexpLike, exp.RegexpFullMatch)


def is_star(syntax: exp.Expr) -> bool:
    return isinstance(_star_of(syntax), exp.Star)


def is_filtered_star(syntax: exp.Expr) -> bool:
    """DuckDB's `* LIKE '%_id'`."""
    syntax = syntax.this if isinstance(syntax, exp.Not) else syntax
    return isinstance(syntax, _PATTERN_MATCHES) and is_star(syntax.this)


def star_fields(syntax: exp.Expr, scope: Scope, bind: Bind) -> Relation:
    if is_filtered_star(syntax):
        test = syntax.this if isinstance(syntax, exp.Not) else syntax
        return _only(star_fields(test.this, scope, bind), lambda name: _holds(syntax, name))
    relation, star = _starred(syntax, scope, bind), _star_of(syntax)
    if pattern := star.args.get("ilike"):
        relation = _only(relation, lambda name: _is_like(name.lower(), pattern.name.lower()))
    if any(star.args.get(modifier) for modifier in ("except_", "replace", "rename")):
        return _modified(relation, star, scope, bind)
    return relation


def chosen_columns(columns: exp.Columns, scope: Scope, bind: Bind) -> Relation:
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


def struct_fields(struct: Node, rows: Node, context: Context) -> Relation | None:
    """The fields of a value, if it is a source column whose type lists them."""
    origin = struct
    while origin.copied:
        origin = origin.copied
    parsed = parse_type(origin.type, context.dialect) if origin.type else None
    if parsed is None or not parsed.is_type("struct"):
        return None
    names = [context.case.stored(each.name) for each in parsed.expressions]
    return Relation([Field(name, part_of(struct, name.key)) for name in names], rows)


def _star_of(syntax: exp.Expr) -> exp.Expr:
    if isinstance(syntax, exp.Column):
        return syntax.parts[-1] if isinstance(syntax.this, exp.Star) else syntax
    return syntax.expression if isinstance(syntax, exp.Dot) else syntax


def _starred(syntax: exp.Expr, scope: Scope, bind: Bind) -> Relation:
    if isinstance(syntax, exp.Star):
        return scope.relation
    if isinstance(syntax, exp.Column):
        qualifier = syntax.parts[:-1]
        for each in scope.outwards():
            if source := each.source_named(qualifier):
                return source
        struct = scope.lookup(qualifier, syntax)
    else:
        struct = bind(syntax.this, scope)
    rows = scope.relation.rows
    if known := struct_fields(struct, rows, scope.context):
        return known
    return Relation([], rows, derive=any_name(struct), is_open=True)


def _modified(relation: Relation, star: exp.Expr, scope: Scope, bind: Bind) -> Relation:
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
    return Relation(kept, relation.rows, [relation], derive)


def _only(relation: Relation, wanted: Callable[[str], bool]) -> Relation:
    if relation.is_open:
        raise UntraceableError("it picks columns by a pattern from a table whose columns are unknown")
    return Relation([each for each in relation.fields if wanted(each.name.spelled)], relation.rows)


def _holds(test: exp.Expr, name: str) -> bool:
    """Evaluates a test on a column's name."""
    test = test.unnest()
    if isinstance(test, exp.Not):
        return not _holds(test.this, name)
    if isinstance(test, exp.And | exp.Or):
        combine = all if isinstance(test, exp.And) else any
        return combine(_holds(side, name) for side in (test.this, test.expression))
    subject, operands = test.this, test.expressions or [test.expression]
    is_simple = isinstance(subject, exp.Identifier | exp.Column | exp.Star)
    if is_simple and all(operand is not None and operand.is_string for operand in operands):
        text, negated = operands[0].name, bool(test.args.get("negate"))
        match test:
            case exp.Like():
                return _is_like(name, text) != negated
            case exp.ILike():
                return _is_like(name.lower(), text.lower()) != negated
            case exp.SimilarTo() | exp.RegexpFullMatch():
                return bool(re.fullmatch(text, name))
            case exp.RegexpLike():
                return bool(re.search(text, name))
            case exp.EQ() | exp.In():
                return name in {operand.name for operand in operands}
            case exp.NEQ():
                return bool(name != text)
            case exp.StartsWith():
                return name.startswith(text)
            case exp.EndsWith():
                return name.endswith(text)
            case exp.Contains():
                return text in name
    raise UntraceableError("it picks columns by a test on their names that only the engine can evaluate")


def _is_like(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(re.escape(pattern).replace("%", ".*").replace("_", "."), name))
