"""An expression becomes a node: each reference in it is bound, with the way in which it matters."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from semantic_lineage.resolve.calls import (
    follows_row_order,
    is_aggregate,
    is_json_arrow,
    is_windowed,
    listed_cells,
)
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, edges
from semantic_lineage.resolve.relations import UntraceableError, part_of
from semantic_lineage.resolve.rows import carried_sorts
from semantic_lineage.resolve.scope import Scope
from semantic_lineage.resolve.stars import chosen_columns, is_star, star_fields
from semantic_lineage.resolve.structs import struct_members

_OPERATIONS = frozenset(
    {
        exp.Literal,
        exp.Add,
        exp.Sub,
        exp.Mul,
        exp.Div,
        exp.EQ,
        exp.GT,
        exp.GTE,
        exp.And,
        exp.Case,
        exp.If,
        exp.Coalesce,
        exp.Cast,
    }
)
"""The commonest syntax that is never a reference."""


class _Visit(NamedTuple):
    syntax: exp.Expr
    kind: EdgeKind
    variables: frozenset[str]
    """Of the lambdas and comprehensions around it."""
    aliases_first: bool


def bind(
    expression: exp.Expr,
    scope: Scope,
    *,
    aliases_first: bool = False,
    given: Mapping[int, Node] | None = None,
) -> Node:
    """`given` fixes the meaning of some syntax in advance, by its `id`."""
    return _Binder(scope, given or {}).bind(expression, aliases_first)


def made_columns(call: exp.Expr, value: Node, width: int, scope: Scope) -> list[Node]:
    """The columns of a function that makes several. Each is a part of `value`, unless the SQL lists it."""
    if cells := listed_cells(call, width):
        columns = [edges((bind(cell, scope) for cell in column), EdgeKind.TRANSFORMATION) for column in cells]
        return [Node(f"cells of {call.key}", inputs, written=call) for inputs in columns]
    return [part_of(value, str(position)) for position in range(width)]


@dataclass
class _Binder:
    scope: Scope
    given: Mapping[int, Node]

    def bind(self, expression: exp.Expr, aliases_first: bool) -> Node:
        scope = self.scope
        bound: dict[int, Node] = {}
        node = Node(expression=expression, bound=bound)
        over: dict[int, list[Node]] = {}
        stack = [_Visit(expression, EdgeKind.IDENTITY, frozenset(), aliases_first)]
        while stack:
            visit = stack.pop()
            syntax = visit.syntax
            if target := self.given.get(id(syntax)) or self._target(visit):
                bound[id(syntax)] = target
                node.inputs.append(Edge(target, visit.kind))
                if target in scope.aggregates:
                    scope.aggregates.add(node)
            elif not isinstance(syntax, exp.Column | exp.Literal | exp.DataType):
                # The same sum or rank means something else before a filter than after it.
                if isinstance(syntax, exp.Window):
                    over[id(syntax)] = [scope.grouped_rows, *self._sorts_followed(syntax)]
                elif is_aggregate(syntax) and not is_windowed(syntax):
                    over[id(syntax)] = [scope.filtered_rows, *self._sorts_followed(syntax)]
                    scope.aggregates.add(node)
                    visit = visit._replace(aliases_first=False)
                stack += _children(visit, scope.context.dialect)
        if over:
            node.over = over
            node.inputs += edges(
                dict.fromkeys(rows for each in over.values() for rows in each), EdgeKind.ROWS
            )
        if isinstance(expression, exp.Struct):
            members = struct_members(expression).items()
            node.members = {name: self.bind(member, aliases_first) for name, member in members}
            for name, member in members:
                node.members[name].written = member
        return node

    def _sorts_followed(self, call: exp.Expr) -> list[Node]:
        return carried_sorts(self.scope.relation.rows) if follows_row_order(call) else []

    def _target(self, visit: _Visit) -> Node | None:
        """What this syntax refers to, if it is a reference."""
        syntax, scope = visit.syntax, self.scope
        if type(syntax) in _OPERATIONS:
            return None
        if is_star(syntax):
            if isinstance(syntax, exp.Star) and isinstance(syntax.parent, exp.Count):
                return None
            return scope.whole_row(star_fields(syntax, scope, bind))
        if syntax.arg_key == "expressions" and is_json_arrow(syntax.parent, scope.context.dialect):
            return None if syntax.name.lower() in visit.variables else scope.lookup([syntax], syntax)
        if isinstance(syntax, exp.Column) and isinstance(syntax.this, exp.Parameter):
            source = scope.source_named([syntax.args["table"]]) or scope.relation
            return scope.context.every_value(source)[int(syntax.this.name) - 1]
        if parts := _reference_parts(syntax):
            if parts[0].name.lower() in visit.variables or self._is_function_prefix(syntax, parts):
                return None
            return scope.lookup(parts, syntax, aliases_first=visit.aliases_first)
        if isinstance(syntax, exp.Identifier) and isinstance(syntax.parent, exp.Window):
            return self._named_window(syntax) if syntax.arg_key == "alias" else None
        if isinstance(syntax, exp.Columns):
            return scope.whole_row(chosen_columns(syntax, scope, bind))
        if isinstance(syntax, exp.Query):
            return self._subquery(syntax, visit.variables)
        if isinstance(syntax, exp.Dot) and _is_field_of_column(syntax):
            struct = self._target(visit._replace(syntax=syntax.this.unnest()))
            return part_of(struct, syntax.name) if struct else None
        if syntax.key == "dynamicidentifier":
            if not syntax.this.is_string:
                raise UntraceableError("it computes a name in IDENTIFIER()")
            return scope.lookup(exp.to_column(syntax.name, dialect=scope.context.dialect).parts, syntax)
        if isinstance(syntax, exp.PositionalColumn) or (
            isinstance(syntax, exp.Parameter)
            and syntax.name.isdigit()
            and scope.context.dialect == "snowflake"
        ):
            return scope.context.every_value(scope.relation)[int(syntax.name) - 1]
        if isinstance(syntax, exp.Parameter) and syntax.name.isdigit():
            raise UntraceableError(f"it reads a column by its position, ${syntax.name}")
        return None

    def _is_function_prefix(self, syntax: exp.Expr, parts: list[exp.Expr]) -> bool:
        """`util.clean(x)` calls a schema's function, but in DuckDB `email.upper()` passes a column."""
        if isinstance(syntax, exp.Column):
            return False
        if self.scope.context.dialect != "duckdb":
            return True
        name = self.scope.context.case.written(parts[0])
        return not any(scope.may_know(name) for scope in self.scope.outwards())

    def _subquery(self, query: exp.Expr, variables: frozenset[str]) -> Node:
        scope = self.scope
        if variables:
            scope = Scope.empty(scope.inner())
            scope.aliases = {variable: Node(f"variable {variable}") for variable in variables}
        relation = scope.context.resolve_query(query, scope.inner())
        values = [] if isinstance(query.parent, exp.Exists) else scope.context.every_value(relation)
        node = Node("subquery", [Edge(relation.rows, EdgeKind.ROWS), *edges(values, EdgeKind.TRANSFORMATION)])
        if isinstance(query.parent, exp.Array):
            node.inputs += edges(carried_sorts(relation.rows), EdgeKind.ROWS)
        if query.unnest().text("kind").upper() == "STRUCT":
            node.members = {
                name.spelled: Node(
                    "subquery", [Edge(relation.rows, EdgeKind.ROWS), Edge(value, EdgeKind.TRANSFORMATION)]
                )
                for name, value in relation.fields
            }
        return node

    def _named_window(self, name: exp.Identifier) -> Node:
        window = self.scope.windows.get(name.name.lower())
        if window is None:
            raise UntraceableError(f"it does not define the window `{name.name}`")
        # The window's own name is left out, so that renaming it changes nothing.
        return bind(window, self.scope, given={id(window.this): Node("window")})


def _is_field_of_column(dot: exp.Dot) -> bool:
    """PostgreSQL's `(address).city`."""
    return isinstance(dot.expression, exp.Identifier) and isinstance(dot.this.unnest(), exp.Column)


def _reference_parts(syntax: exp.Expr) -> list[exp.Expr]:
    if isinstance(syntax, exp.Column):
        return list(syntax.parts)
    # In `users.email.upper()` sqlglot leaves the receiver as bare identifiers.
    if not (isinstance(syntax.parent, exp.Dot) and syntax.arg_key == "this"):
        return []
    parts = []
    while isinstance(syntax, exp.Dot) and isinstance(syntax.expression, exp.Identifier):
        parts.append(syntax.expression)
        syntax = syntax.this
    return [syntax, *reversed(parts)] if isinstance(syntax, exp.Identifier) else []


def _children(visit: _Visit, dialect: str) -> Iterator[_Visit]:
    syntax, variables = visit.syntax, visit.variables
    if isinstance(syntax, exp.Lambda) and not is_json_arrow(syntax, dialect):
        variables |= {
            name.name.lower() for each in syntax.expressions for name in each.find_all(exp.Identifier)
        }
    elif isinstance(syntax, exp.Comprehension):
        variables |= {each.name.lower() for each in (syntax.expression, syntax.args.get("position")) if each}
    for child in syntax.iter_expressions():
        seen = visit.variables if child.arg_key == "iterator" else variables
        yield _Visit(child, visit.kind.then(_role(syntax, child.arg_key)), seen, visit.aliases_first)


def _role(parent: exp.Expr, argument: str | None) -> EdgeKind:
    if isinstance(parent, exp.Paren | exp.Alias):
        return EdgeKind.IDENTITY
    if is_aggregate(parent):
        return EdgeKind.AGGREGATION
    if isinstance(parent, exp.Window) and argument != "this":
        return EdgeKind.WINDOW
    if isinstance(parent, exp.Where) or (isinstance(parent, exp.If | exp.Case) and argument == "this"):
        return EdgeKind.CONDITIONAL
    if isinstance(parent, exp.Ordered):
        return EdgeKind.SORT
    return EdgeKind.TRANSFORMATION
