"""What a metric's SQL assumes of its sources: the values that it names, and the keys that it joins on.

Each is followed back through renames, casts, functions and mappings to one source column.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sqlglot import exp

from semantic_lineage.core.names import ColumnName
from semantic_lineage.resolve.nodes import EdgeKind, Node
from semantic_lineage.trace.trace import Trace

VALUE = exp.column("value")
_LARGEST_FORM = 400
_DEEPEST = 60
_EQUALS = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ)
Forms = dict[ColumnName, exp.Expr]
"""For each source column that a value can be computed from alone, how: an expression of `VALUE`."""


class Comparison(NamedTuple):
    column: ColumnName
    test: exp.Expr
    """Of `VALUE`. True for the values that the SQL names, even where it names them to leave them out."""
    written: exp.Expr
    model: str | None
    """Where it is written. None for the metric's own definition."""
    must_match: bool
    """An `=` or `IN` with no alternative beside it, so the metric is empty if nothing matches."""


class Key(NamedTuple):
    column: ColumnName
    form: exp.Expr


class Assumptions(NamedTuple):
    comparisons: list[Comparison]
    joins: list[tuple[Key, Key]]


def applied(form: exp.Expr, column: exp.Expr) -> exp.Expr:
    return form.transform(lambda node: column.copy() if node == VALUE else node)


class AssumptionFinder:
    def __init__(self) -> None:
        self._forms: dict[Node, Forms] = {}
        self._own: dict[Node, Assumptions] = {}

    def of(self, trace: Trace) -> Assumptions:
        found, seen = Assumptions([], []), set()
        stack: list[tuple[Node, str | None, bool]] = [(trace.root, None, True)]
        while stack:
            node, model, is_decisive = stack.pop()
            if (node, is_decisive) in seen:
                continue
            seen.add((node, is_decisive))
            model = node.place.table if node.place else model
            if node not in self._own:
                self._own[node] = Assumptions(list(self._comparisons(node)), list(self._joins(node)))
            own = self._own[node]
            found.comparisons.extend(
                c._replace(model=model, must_match=c.must_match and is_decisive) for c in own.comparisons
            )
            found.joins.extend(own.joins)
            optional = _optional_inputs(node)
            stack += [(parent, model, is_decisive and parent not in optional) for parent in node.parents()]
        return found

    def forms_of(self, node: Node) -> Forms:
        return self._forms_of(node, 0)

    def _comparisons(self, node: Node) -> Iterator[Comparison]:
        for syntax in _own_syntax(node):
            for operand, test, written in _tests(syntax):
                forms = self._inlined(operand, node.bound or {}, 0)
                is_positive = isinstance(syntax, exp.EQ | exp.In) and not syntax.args.get("negate")
                must_match = is_positive and len(forms) == 1 and _is_decisive(syntax, node.expression)
                for column, form in forms.items():
                    yield Comparison(column, applied(test, _bracketed(form)), written, None, must_match)

    def _joins(self, node: Node) -> Iterator[tuple[Key, Key]]:
        sides = [[self._forms_of(parent, 0) for parent in node.parents()]] if node.operation == "=" else []
        for syntax in _own_syntax(node):
            if isinstance(syntax, exp.EQ):
                sides.append(
                    [self._inlined(side, node.bound or {}, 0) for side in (syntax.this, syntax.expression)]
                )
        for left, right in sides:
            pairs = ((Key(*one), Key(*other)) for one in left.items() for other in right.items())
            yield from (pair for pair in pairs if pair[0].column.table != pair[1].column.table)

    def _forms_of(self, node: Node, depth: int) -> Forms:
        while node.copied:
            node = node.copied
        if node not in self._forms:
            self._forms[node] = {}  # A recursive query meets itself here.
            if node.is_source and node.column and not node.is_missing:
                self._forms[node] = {node.column: VALUE}
            elif depth < _DEEPEST and node.expression is not None:
                self._forms[node] = self._inlined(node.expression, node.bound or {}, depth + 1)
            elif depth < _DEEPEST and all(kind is EdgeKind.IDENTITY for _, kind in node.inputs):
                branches = (self._forms_of(parent, depth + 1) for parent in node.parents())
                self._forms[node] = {column: form for forms in branches for column, form in forms.items()}
        return self._forms[node]

    def _inlined(self, syntax: exp.Expr, bound: Mapping[int, Node], depth: int) -> Forms:
        if id(syntax) in bound:
            return self._forms_of(bound[id(syntax)], depth)
        parts = list(syntax.walk(prune=lambda each: id(each) in bound))
        references = {id(part): self._forms_of(bound[id(part)], depth) for part in parts if id(part) in bound}
        if not references or any(isinstance(part, exp.AggFunc | exp.Window | exp.Explode) for part in parts):
            return {}
        forms = {}
        for column in set.intersection(*map(set, references.values())):
            form = syntax.copy()
            for original, twin in list(zip(syntax.walk(), form.walk(), strict=True)):
                if id(original) in references:
                    twin.replace(_bracketed(references[id(original)][column]))
            if sum(1 for _ in form.walk()) <= _LARGEST_FORM:
                forms[column] = form
        return forms


def _own_syntax(node: Node) -> Iterator[exp.Expr]:
    if node.expression is not None and not isinstance(node.expression, exp.Column):
        yield from node.expression.walk(prune=lambda each: id(each) in (node.bound or ()))


def _tests(syntax: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Expr, exp.Expr]]:
    """What is compared with literals, the test that it meets when it matches, and how that is written."""
    if isinstance(syntax, _EQUALS):
        for operand, other in ((syntax.this, syntax.expression), (syntax.expression, syntax.this)):
            if _is_literal(other):
                yield operand, VALUE.eq(other), syntax
    elif isinstance(syntax, exp.In) and syntax.expressions and all(map(_is_literal, syntax.expressions)):
        yield (
            syntax.this,
            VALUE.isin(*syntax.expressions),
            syntax.parent if isinstance(syntax.parent, exp.Not) else syntax,
        )
    elif isinstance(syntax, exp.Like | exp.ILike) and _is_literal(syntax.expression):
        yield syntax.this, type(syntax)(this=VALUE.copy(), expression=syntax.expression.copy()), syntax
    elif isinstance(syntax, exp.Case) and syntax.this:
        for branch in (branch for branch in syntax.args["ifs"] if _is_literal(branch.this)):
            yield syntax.this, VALUE.eq(branch.this), syntax.this.eq(branch.this)


def _is_literal(syntax: exp.Expr) -> bool:
    while isinstance(syntax, exp.Paren | exp.Neg | exp.Cast):
        syntax = syntax.this
    return isinstance(syntax, exp.Literal | exp.Boolean)


def _is_decisive(syntax: exp.Expr, root: exp.Expr | None) -> bool:
    while syntax is not root and syntax.parent:
        syntax = syntax.parent
        if isinstance(syntax, exp.Not | exp.Or) or _has_alternatives(syntax):
            return False
    return True


def _has_alternatives(syntax: exp.Expr) -> bool:
    """`CASE WHEN … THEN amount ELSE 0 END` is a filter. With any other outcome it is a mapping."""
    if isinstance(syntax, exp.Case) and len(syntax.args["ifs"]) > 1:
        return True
    otherwise = syntax.args.get({"case": "default", "if": "false"}.get(syntax.key, ""))
    return otherwise is not None and otherwise.sql().lower() not in ("0", "0.0", "null", "false")


def _optional_inputs(node: Node) -> set[Node]:
    bound = node.bound or {}
    references = (syntax for syntax in _own_syntax(node) if id(syntax) in bound)
    return {bound[id(syntax)] for syntax in references if not _is_decisive(syntax, node.expression)}


def _bracketed(form: exp.Expr) -> exp.Expr:
    return (
        form.copy()
        if isinstance(form, exp.Column | exp.Func | exp.Paren) and not isinstance(form, exp.Binary)
        else exp.paren(form)
    )
