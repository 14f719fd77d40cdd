"""An expression becomes a node: each reference in it is bound, with the way in which it matters."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from semantic_lineage.nodes import Edge, Kind, Node, edges
from semantic_lineage.relations import UntraceableError
from semantic_lineage.scope import Scope
from semantic_lineage.stars import chosen_columns, is_star, star_fields

_WINDOW_WRAPPERS = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)

# sqlglot takes these for ordinary functions, which GROUP BY ALL would then group by.
_OTHER_AGGREGATES = frozenset(
    {"product", "fsum", "favg", "kahan_sum", "sumkahan", "geomean", "geometric_mean", "mean", "mad", "sem"}
    | {"histogram", "entropy", "arbitrary", "bitstring_agg", "weighted_avg", "wavg", "reservoir_quantile"}
    | {"count_star", "arg_max_null", "arg_min_null", "json_group_array", "json_group_object", "every"}
)


class _Visit(NamedTuple):
    syntax: exp.Expr
    kind: Kind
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


@dataclass
class _Binder:
    scope: Scope
    given: Mapping[int, Node]

    def bind(self, expression: exp.Expr, aliases_first: bool) -> Node:
        scope = self.scope
        bound: dict[int, Node] = {}
        node = Node(expression=expression, bound=bound)
        is_aggregate = has_window = False
        stack = [_Visit(expression, Kind.IDENTITY, frozenset(), aliases_first)]
        while stack:
            visit = stack.pop()
            syntax = visit.syntax
            if target := self.given.get(id(syntax)) or self._target(visit):
                bound[id(syntax)] = target
                node.inputs.append(Edge(target, visit.kind))
                if target in scope.aggregates:
                    scope.aggregates.add(node)
            elif not isinstance(syntax, exp.Column | exp.Literal | exp.DataType):
                has_window |= isinstance(syntax, exp.Window)
                if _is_aggregate(syntax) and not _is_windowed(syntax):
                    is_aggregate = True
                    visit = visit._replace(aliases_first=False)
                stack += _children(visit)
        # The same sum or rank means something else before a filter than after it.
        if is_aggregate:
            scope.aggregates.add(node)
            node.inputs.append(Edge(scope.filtered_rows, Kind.ROWS))
        if has_window:
            node.inputs.append(Edge(scope.grouped_rows, Kind.ROWS))
        return node

    def _target(self, visit: _Visit) -> Node | None:
        """What this syntax refers to, if it is a reference."""
        syntax, scope = visit.syntax, self.scope
        if is_star(syntax):
            if isinstance(syntax, exp.Star) and isinstance(syntax.parent, exp.Count):
                return None
            return scope.whole_row(star_fields(syntax, scope, bind))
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
        if isinstance(syntax, exp.PositionalColumn):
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
        return Node("subquery", [Edge(relation.rows, Kind.ROWS), *edges(values, Kind.TRANSFORMATION)])

    def _named_window(self, name: exp.Identifier) -> Node:
        window = self.scope.windows.get(name.name.lower())
        if window is None:
            raise UntraceableError(f"it does not define the window `{name.name}`")
        # The window's own name is left out, so that renaming it changes nothing.
        return bind(window, self.scope, given={id(window.this): Node("window")})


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


def _is_aggregate(syntax: exp.Expr) -> bool:
    if isinstance(syntax, exp.Anonymous):
        return syntax.name.lower() in _OTHER_AGGREGATES
    return isinstance(syntax, exp.AggFunc)


def _is_windowed(function: exp.Expr) -> bool:
    while isinstance(function.parent, _WINDOW_WRAPPERS):
        function = function.parent
    return isinstance(function.parent, exp.Window) and function.arg_key == "this"


def _children(visit: _Visit) -> Iterator[_Visit]:
    syntax, variables = visit.syntax, visit.variables
    if isinstance(syntax, exp.Lambda):
        variables |= {
            name.name.lower() for each in syntax.expressions for name in each.find_all(exp.Identifier)
        }
    elif isinstance(syntax, exp.Comprehension):
        variables |= {each.name.lower() for each in (syntax.expression, syntax.args.get("position")) if each}
    for child in syntax.iter_expressions():
        seen = visit.variables if child.arg_key == "iterator" else variables
        yield _Visit(child, visit.kind.then(_role(syntax, child.arg_key)), seen, visit.aliases_first)


def _role(parent: exp.Expr, argument: str | None) -> Kind:
    if isinstance(parent, exp.Paren | exp.Alias):
        return Kind.IDENTITY
    if _is_aggregate(parent):
        return Kind.AGGREGATION
    if isinstance(parent, exp.Window) and argument != "this":
        return Kind.WINDOW
    if isinstance(parent, exp.Where) or (isinstance(parent, exp.If | exp.Case) and argument == "this"):
        return Kind.CONDITIONAL
    if isinstance(parent, exp.Ordered):
        return Kind.SORT
    return Kind.TRANSFORMATION
