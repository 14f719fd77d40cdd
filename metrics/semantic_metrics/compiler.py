"""From a query to SQL: resolve its names, plan its scans, render the plan."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import exp

from semantic_metrics.layer import SemanticLayer
from semantic_metrics.resolve.request import resolve_query
from semantic_metrics.spec.query import Query


@dataclass(frozen=True)
class CompiledQuery:
    """`tree` reads each model as `_ref."name"`, and belongs to the caller.

    `columns` are the groups, then the metrics, each once and in the order asked for. `grains` has the
    grain of each column that holds times.
    """

    tree: exp.Query
    columns: tuple[str, ...]
    grains: Mapping[str, str]


def compile_query(layer: SemanticLayer, query: Query) -> CompiledQuery:
    """Raises `InvalidError` if the query cannot be answered rightly."""
    from semantic_metrics.sql.render import render_request  # A project may have no metric to compile.

    request = resolve_query(layer.resolver, query)
    return CompiledQuery(
        tree=render_request(layer.resolver.namespace, request),
        columns=(*(group.name for group in request.groups), *request.metrics),
        grains={group.name: group.grain.value for group in request.groups if group.grain},
    )
