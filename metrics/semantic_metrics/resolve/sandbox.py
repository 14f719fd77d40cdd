"""Jinja with a budget. Its own sandbox keeps a template from Python, but not from filling the memory."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import wraps
from typing import Any

from jinja2 import Environment, StrictUndefined, nodes
from jinja2.nodes import EvalContext
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

MOST_STEPS = 500_000
LONGEST_TEXT = 2_000_000
_STEP = 100
_ITEM = 20
"""What a loop's turn or a call costs, and what each item of a list does, where a character costs 1."""
_LARGEST_ARGUMENT = 100_000
_MOST_BITS = 10_000
_MULTIPLYING = {"batch", "center", "expandtabs", "format", "format_map", "indent", "join", "ljust", "replace"}
_MULTIPLYING |= {"rjust", "round", "slice", "to_bytes", "tojson", "translate", "urlize", "wordwrap", "zfill"}
"""Filters and methods whose result can be as large as the product of their arguments."""
_WIDTH = re.compile(r"(?:%(?:\([^)]*\))?[-+ #.]*|\{[^{}:]*:[^{}\d]{0,8})(\d+)[,_]?(?:\.(\d+))?")
_READS_LITTLE = {"count", "d", "default", "first", "last", "length"}
_left: ContextVar[list[int] | None] = ContextVar("left", default=None)


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(self, **options: Any) -> None:
        super().__init__(undefined=StrictUndefined, optimized=False, **options)
        del self.globals["lipsum"], self.filters["random"]  # The same text must give the same SQL.
        self.filters = {name: _charging(name, function) for name, function in self.filters.items()}
        self.filters |= {"_turns": _turns, "_weighed": _weighed}

    def render(self, text: str, names: Mapping[str, Any]) -> str:
        """A template that is rendered from within another spends the same budget."""
        outer = _left.set(_left.get() or [MOST_STEPS * _STEP])
        try:
            _spend(_STEP * 100 + len(text))
            tree = _Metered().visit(self.parse(text))
            return self.from_string(tree.set_lineno(1).set_environment(self)).render(names)
        finally:
            _left.reset(outer)

    def concat(self, pieces: Iterable[str]) -> str:
        kept, length = [], 0
        for piece in pieces:
            kept.append(piece)
            if (length := length + len(piece)) > LONGEST_TEXT:
                raise OverflowError(f"its output passes the limit of {LONGEST_TEXT:,} characters")
        _spend(length)
        return "".join(kept)

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        name, given = (
            getattr(function, "__name__", ""),
            [*arguments, *(v for k, v in named.items() if k[0] != "_")],
        )
        receiver = getattr(getattr(function, "__wrapped__", function), "__self__", None)
        _spend_on(name, [receiver, *given] if isinstance(receiver, str | bytes | int) else given)
        return _weighed(super().call(context, function, *arguments, **named))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            bits = (
                left.bit_length() * abs(right) if operator == "**" else left.bit_length() + right.bit_length()
            )
            _spend(_ITEM if bits <= _MOST_BITS else MOST_STEPS * _STEP + 1)
        else:
            is_text = isinstance(left, str | bytes)
            _spend_on("format" if operator == "%" and is_text else operator, [left, right])
        return super().call_binop(context, operator, left, right)


class _Metered(NodeTransformer):
    """Loops, and what Jinja turns into text without asking the environment."""

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = _through("_turns", node.iter)
        return node

    def visit_Concat(self, node: nodes.Concat | nodes.Output) -> nodes.Node:
        self.generic_visit(node)
        node.nodes = [
            each if isinstance(each, nodes.TemplateData) else _through("_weighed", each)
            for each in node.nodes
        ]
        return node

    visit_Output = visit_Concat


def _through(name: str, value: nodes.Node) -> nodes.Expr:
    return nodes.Filter(value, name, [], [], None, None)


def _spend(cost: int) -> None:
    if left := _left.get():
        left[0] -= cost
        if left[0] < 0:
            raise OverflowError(f"it passes the limit of {MOST_STEPS:,} steps, or builds too large a value")


def _spend_on(name: str, arguments: list[Any]) -> None:
    sizes = [_size(each) for each in arguments]
    _spend(_STEP)
    if name == "*" or name in _MULTIPLYING:
        values = [each for each in arguments if not isinstance(each, Environment | EvalContext | Context)]
        # A number that is being rounded or written out is no count.
        counts = values if name == "*" else values[1:]
        numbers = [abs(each) for each in counts if isinstance(each, int)]
        if name.startswith("format") and arguments:
            text = str(arguments[0])
            widths = [int(width[:12] or 0) for found in _WIDTH.findall(text) for width in found]
            is_given = re.search(r"%[^a-z]*\*|:[^}]*\{", text)  # Its widths are among the values.
            numbers = [*widths, *map(int, re.findall(r"\d{1,12}", repr(arguments[1:])) if is_given else ())]
        largest, second, *_ = sorted([*sizes, *numbers, 1, 1], reverse=True)
        _spend(largest * second if max(numbers, default=0) <= _LARGEST_ARGUMENT else MOST_STEPS * _STEP + 1)


def _size(value: Any) -> int:
    """As if it were written out. Measuring spends, so that a list which holds itself ends too."""
    total, pending = 0, [value]
    while pending:
        item, cost = pending.pop(), _ITEM
        if isinstance(item, str | bytes):
            cost = len(item) + 1
        elif isinstance(item, range):
            cost = len(item)
        elif isinstance(item, dict | list | tuple | set) or type(item).__name__.startswith("dict_"):
            pending += item.items() if isinstance(item, dict) else item
            cost = _ITEM * (len(item) + 1)
        elif type(item).__name__ == "Namespace":
            pending.append(item._Namespace__attrs)
        _spend(cost)
        total += cost if isinstance(item, str | bytes | range) else 1
    return total


def _weighed(value: Any) -> Any:
    _size(value)
    return value


def _turns(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _spend(_STEP)
        yield item


def _charging(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    if name in _READS_LITTLE:
        return function

    @wraps(function)
    def charged(*arguments: Any, **named: Any) -> Any:
        listed = [list(_turns(each)) if isinstance(each, Iterator) else each for each in arguments]
        _spend_on(name, [*listed, *named.values()])
        return _weighed(function(*listed, **named))

    return charged
