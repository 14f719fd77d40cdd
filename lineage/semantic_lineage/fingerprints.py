"""Merkle hashes of nodes: equal for the same logic, however it is written and whatever it is called."""

from collections.abc import Iterator, Mapping
from hashlib import blake2b

from sqlglot import exp

from semantic_lineage.nodes import Kind, Node
from semantic_lineage.walks import inputs_first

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
        value = _expression_digest(node.expression, bound)
        rows = [each for each, edge in zip(inputs, node.inputs, strict=True) if edge.kind is Kind.ROWS]
        return _hash(value, rows) if rows else value
    if not node.operation and inputs:
        return inputs[0]
    return _hash(node.operation, sorted(inputs) if node.unordered else inputs)


def _expression_digest(root: exp.Expr, bound: Mapping[int, str]) -> str:
    digests = dict(bound)
    # Read backwards, a walk gives children before their parents.
    for syntax in reversed(list(root.walk(prune=lambda each: id(each) in bound))):
        if id(syntax) not in digests:
            digests[id(syntax)] = _syntax_digest(syntax, digests, is_root=syntax is root)
    return digests[id(root)]


def _syntax_digest(syntax: exp.Expr, digests: Mapping[int, str], *, is_root: bool) -> str:
    if isinstance(syntax, exp.Paren | exp.Alias) and not isinstance(syntax.parent, exp.Struct):
        return digests[id(syntax.this)]
    if isinstance(syntax, exp.And):
        if isinstance(syntax.parent, exp.And) and not is_root:
            return ""  # the top of the chain takes in all its operands
        return _hash("and", sorted(digests[id(operand)] for operand in _conjuncts(syntax)))
    if isinstance(syntax, exp.EQ):
        return _hash("=", sorted([digests[id(syntax.this)], digests[id(syntax.expression)]]))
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
        if key != "quoted" and value is not None and value is not False and value != []
    ]
    return _hash(syntax.key, arguments)


def _conjuncts(conjunction: exp.And) -> Iterator[exp.Expr]:
    stack: list[exp.Expr] = [conjunction]
    while stack:
        syntax = stack.pop()
        if isinstance(syntax, exp.And | exp.Paren):
            stack += syntax.iter_expressions()
        else:
            yield syntax


def _hash(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=16).hexdigest()
