"""Merkle hashes of nodes: equal for the same logic, however it is written and whatever it is called."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b

from sqlglot import exp

from semantic_lineage.core.walks import inputs_first
from semantic_lineage.resolve.nodes import Node

Digests = dict[Node, str]

# Syntax that keeps keywords and names as they were typed.
_CASELESS = (
    exp.Identifier,
    exp.Var,
    exp.Anonymous,
    exp.AnonymousAggFunc,
    exp.Window,
    exp.WindowSpec,
    exp.Fetch,
)


_SYMMETRIC: dict[type[exp.Expr], str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.NullSafeEQ: "<=>",
    exp.NullSafeNEQ: "not <=>",
    exp.Mul: "*",
}
# These only record how something was spelled.
_SPELLINGS = frozenset({"quoted", "negate", "is_nvl", "colon"})
_DIGEST_BYTES = 16


def digest(root: Node, known: Digests) -> str:
    """The hash of a node. `known` remembers those on the way, so each is computed once."""
    for node in inputs_first([root], lambda node: () if node in known else node.parents()):
        if node not in known:
            known[node] = own_digest(node, known)
    return known[root]


def own_digest(node: Node, known: Mapping[Node, str]) -> str:
    """The hash of a node, given those of its inputs."""
    # Only invalid SQL, which groups by its own aggregate or filters on its own window, leaves one out.
    inputs = [known.get(edge.node, "") for edge in node.inputs]
    if node.expression is not None:
        bound = {key: known.get(target, "") for key, target in (node.bound or {}).items()}
        over = {key: [known.get(each, "") for each in rows] for key, rows in (node.over or {}).items()}
        return _expression_digest(node.expression, bound, over)
    if node.is_conjunction:
        return _all_of(inputs)
    if not node.operation and inputs:
        return inputs[0]
    return _hash(node.operation, sorted(inputs) if node.unordered else inputs)


def _expression_digest(root: exp.Expr, bound: Mapping[int, str], over: Mapping[int, list[str]]) -> str:
    digests = dict(bound)
    # Read backwards, a walk gives children before their parents.
    for syntax in reversed(list(root.walk(prune=lambda each: id(each) in bound))):
        if id(syntax) not in digests:
            value = _equivalent_digest(syntax, digests) or _syntax_digest(syntax, digests)
            if syntax.args.get("negate"):
                value = _hash("not", value)
            digests[id(syntax)] = _hash(value, over[id(syntax)]) if id(syntax) in over else value
    return digests[id(root)]


def _equivalent_digest(syntax: exp.Expr, digests: Mapping[int, str]) -> str | None:
    """One hash for all the ways to write something, where they are equal on every engine."""

    def of(*keys: str) -> list[str]:
        return [digests[id(syntax.args[key])] for key in keys]

    if symbol := _SYMMETRIC.get(type(syntax)):
        return _hash(symbol, sorted(of("this", "expression")))
    match syntax:
        case exp.Paren() | exp.Alias() if not isinstance(syntax.parent, exp.Struct):
            return of("this")[0]
        case exp.And():
            return _all_of(of("this", "expression"))
        case exp.Or():
            return _hash("or", sorted(of("this", "expression")))
        case exp.Not():
            return _hash("not", *of("this"))
        case exp.LT() | exp.LTE():
            return _hash(syntax.key, of("this", "expression"))
        case exp.GT() | exp.GTE():
            return _hash(syntax.key.replace("g", "l"), of("expression", "this"))
        case exp.Between() if not syntax.args.get("symmetric"):
            return _all_of([_hash("lte", of("low", "this")), _hash("lte", of("this", "high"))])
        case exp.In() if syntax.expressions:
            choices = sorted({digests[id(each)] for each in syntax.expressions})
            if len(choices) == 1 and isinstance(syntax.expressions[0], exp.Literal):
                return _hash("=", sorted([*of("this"), *choices]))
            return _hash("in", of("this"), choices)
        case exp.Count(this=exp.Literal()) if not syntax.expressions:
            return _hash("count rows")
        case exp.Count(this=exp.Star()) if not any(syntax.this.args.values()):
            return _hash("count rows")
    return None


def _syntax_digest(syntax: exp.Expr, digests: Mapping[int, str]) -> str:
    # After a dot comes a field, which is case-sensitive if the value is JSON.
    is_field = isinstance(syntax, exp.Identifier) and isinstance(syntax.parent, exp.Dot)
    caseless = isinstance(syntax, _CASELESS) and not is_field

    def part(value: object) -> object:
        if isinstance(value, exp.Expr):
            return digests[id(value)]
        if isinstance(value, list):
            return [part(each) for each in value]
        return str(value).lower() if caseless else str(value)

    arguments = [
        (key, part(value))
        for key, value in sorted(syntax.args.items())
        if key not in _SPELLINGS and value is not None and value is not False and value != []
    ]
    return _hash(syntax.key, arguments)


def _all_of(digests: Iterable[str]) -> str:
    """A sum ignores order and nesting, so a condition hashes alike in ON, in WHERE and in a model above."""
    total = sum(int(each or "0", 16) for each in digests) % 256**_DIGEST_BYTES
    return f"{total:0{2 * _DIGEST_BYTES}x}"


def _hash(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=_DIGEST_BYTES).hexdigest()
