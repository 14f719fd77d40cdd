"""Rewriting a definition for one request, so that each node left in it has work to do."""

from dataclasses import replace

from sqlglot import exp

from semantic_metrics.definitions import (
    Cumulative,
    Definition,
    Filled,
    Formula,
    Offset,
    OnSpine,
    Ratio,
    Running,
    grouped_sources,
    with_inputs,
)
from semantic_metrics.expressions import column
from semantic_metrics.request import Request


def simplified(request: Request, node: Definition) -> Definition:
    """What a step reads is left as it is: the step asks for that by other groups."""
    match node:
        case Offset() if _commutes(request, node):
            return simplified(request, with_inputs(node.input, lambda each: replace(node, input=each)))
        case Offset():
            return node
        case Running() if any(
            each.reads_only_time_of(node.input.source) for each in request.conditions_on(node.input)
        ):
            return node
        case OnSpine() | Running():
            # With no periods there are none to fill in or to look back from.
            return node if request.time_groups(node) else simplified(request, node.input)
        case Cumulative():
            period = request.finest_time_group(node)
            if request.time_groups(node) and not (period and period.grain is grouped_sources(node)[0].grain):
                return node
            value = simplified(request, node.input)
            # Unlike a simple metric, it is not filled in for the groups that other metrics add.
            return Formula(column("filled"), (("filled", value),)) if isinstance(value, Filled) else value
        case Formula() if node.tree.find(exp.Window):
            return node
        case _:
            return with_inputs(node, lambda each: simplified(request, each))


def _commutes(request: Request, node: Offset) -> bool:
    """Whether the offset belongs on the inputs of what it shifts."""
    if isinstance(node.input, Ratio | Formula):
        # Only rows can be moved into periods that have no fixed length.
        return node.is_custom or request.finest_time_group(node) is None
    return isinstance(node.input, Filled | OnSpine | Cumulative)
