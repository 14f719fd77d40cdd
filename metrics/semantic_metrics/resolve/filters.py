"""Reading filters: SQL in which Jinja calls name dimensions, entities and metrics."""

import ast
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from sqlglot import exp

from semantic_lineage.core.errors import invalid
from semantic_metrics.resolve.expressions import STAND_IN, columns_of, parse_scalar
from semantic_metrics.resolve.references import FUNCTIONS, Call, MetricReference, Reference

if TYPE_CHECKING:
    from semantic_metrics.resolve.sandbox import Sandbox

_PLAIN_CALL = re.compile(r"""\{\{\s*(\w+\([\w\s'",=\[\]]*\))\s*\}\}""")
_JINJA = re.compile(r"\{[{%#]")


@dataclass(frozen=True)
class Filter:
    """A condition whose columns are stand-ins, and what each of them stands for."""

    sql: str
    tree: exp.Expr = field(compare=False)
    references: Mapping[str, Reference | MetricReference] = field(compare=False)


def parse_filter(template: str, dialect: str, custom_grains: Collection[str]) -> Filter:
    calls: dict[str, Call] = {}

    def stand_in(call: Call) -> str:
        name = f"__call_{len(calls)}__"
        calls[name] = call
        return name

    # Most filters have only plain calls, and those need not wait for Jinja to load and compile.
    sql = _PLAIN_CALL.sub(
        lambda match: stand_in(call) if (call := _plain_call(match[1])) else match[0], template
    )
    if _JINJA.search(sql):
        calls.clear()
        sql = _render(template, stand_in)
    tree = parse_scalar(sql, dialect, written=template)

    if any(STAND_IN.search(text.name) for text in tree.find_all(exp.Literal)):
        raise invalid(f"`{template.strip()}` has a call inside quotes, where it is only text")
    if any(not window.find_ancestor(exp.Select) for window in tree.find_all(exp.Window)):
        raise invalid(f"`{template.strip()}` has a window function", hint="make it a dimension's `expr`")
    references: dict[str, Reference | MetricReference] = {}
    for column in columns_of(tree):
        # A bare `order__status` works in MetricFlow too, as a column of its inner query.
        call = calls.get(column.sql()) or Call(".".join(part.name for part in column.parts))
        references[column.sql()] = (
            Reference.parse(call.name, custom_grains)
            if call.metric_group_by is None
            else MetricReference(call.name, call.metric_group_by)
        )
    return Filter(sql, tree, references)


def parse_item(text: str) -> Call:
    """A group-by or order item: `-metric_time__month`, or a call such as saved queries use."""
    text = text.strip()
    if "(" not in text:
        return Call(text.removeprefix("-"), is_descending=text.startswith("-"))
    calls: list[Call] = []

    def keep(call: Call) -> str:
        calls.append(call)
        return ""

    leftover = _render(text if text.startswith("{{") else "{{ " + text + " }}", keep)
    if leftover.strip() or len(calls) != 1:
        raise invalid(f"`{text}` is neither a name nor one call such as Dimension('order__status')")
    return calls[0]


def _plain_call(text: str) -> Call | None:
    """The result of a call whose arguments are all constants. For anything else, Jinja has the last word."""
    try:
        match ast.parse(text, mode="eval").body:
            case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords) if name in FUNCTIONS:
                named = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}
                return FUNCTIONS[name](*map(ast.literal_eval, args), **named)
    except (SyntaxError, TypeError, ValueError):
        pass
    return None


def _render(template: str, write: Callable[[Call], str]) -> str:
    def finalize(value: object) -> object:
        return write(value) if isinstance(value, Call) else value

    try:
        return _sandbox().overlay(finalize=finalize).render(template, FUNCTIONS)
    except Exception as error:  # a template is a program, and can raise whatever Python can
        hint = "it may call " + ", ".join(FUNCTIONS)
        raise invalid(f"cannot read `{template.strip()}`: {error}", hint=hint) from None


@cache
def _sandbox() -> "Sandbox":
    from semantic_metrics.resolve.sandbox import Sandbox

    return Sandbox()
