"""Steps that take a metric's values by period, and fill in, or merge, its periods."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlglot import exp

from semantic_metrics.resolve.definitions import (
    Cumulative,
    Definition,
    OnSpine,
    Operand,
    RowFilter,
    condition_sql,
    grouped_aggregates,
    operands_of,
)
from semantic_metrics.resolve.expressions import (
    aliased,
    column,
    equal,
    group_by_first,
    join,
    select_from,
    table,
    where,
)
from semantic_metrics.resolve.references import METRIC_TIME, Reference
from semantic_metrics.resolve.request import GroupBy, Request
from semantic_metrics.spec.metrics import PeriodAggregation
from semantic_metrics.sql.build import QueryBuilder
from semantic_metrics.sql.extracts import Extract, periods, time_of


def on_spine(build: QueryBuilder, request: Request, node: OnSpine, label: str) -> exp.Select:
    leaf = grouped_aggregates(node)[0]
    source, times = leaf.source, request.time_groups(node)
    values = build.add(f"{label}_values", build.select(request.asking({label: node.input})))
    of_time = [each for each in request.conditions_on(leaf) if each.reads_only_time_of(source)]
    spine = periods(build, [group.attributes[source] for group in times], of_time, request.time_range)
    select = beside_spine(request, node, spine, values, label)
    same = [equal(spine.sql(group.attributes[source]), column(group.name, values)) for group in times]
    join(select, table(values), same, "LEFT")
    # An empty period has NULL dimensions, which a filter on a grouped dimension must not let through.
    outer = [each for each in request.conditions_on(leaf, node.own) if each not in of_time]
    return filter_groups(select, request, node, outer)


def beside_spine(request: Request, node: Definition, spine: Extract, values: str, label: str) -> exp.Select:
    """Times from `spine`, and the rest from the CTE `values`, which the caller then joins."""
    source, times = grouped_aggregates(node)[0].source, request.time_groups(node)
    keys = [
        aliased(spine.sql(group.attributes[source]), group.name)
        if group in times
        else column(group.name, values)
        for group in request.groups
    ]
    return select_from(spine.name, [*keys, column(label, values)])


def filter_groups(
    select: exp.Select, request: Request, node: Definition, conditions: Iterable[RowFilter]
) -> exp.Select:
    """Apply those conditions that read only the groups, which are the first columns of `select`."""
    source = grouped_aggregates(node)[0].source
    keys: dict[Operand, exp.Expr] = {
        group.attributes[source]: key.unalias()
        for group, key in zip(request.groups, select.expressions, strict=False)
    }
    answerable = [each for each in conditions if set(operands_of([each])) <= set(keys)]
    return where(select, [condition_sql(each, lambda key: keys[key].copy()) for each in answerable])


def merged_periods(build: QueryBuilder, request: Request, node: Cumulative, label: str) -> exp.Select:
    source = grouped_aggregates(node)[0].source
    period = GroupBy(Reference((), METRIC_TIME, source.grain), {source: time_of(source)})
    inner = replace(request.asking({label: node.input}), groups=(*request.groups, period))
    values = build.add(f"{label}_by_{period.grain}", build.select(inner))
    keys: Sequence[exp.Expr] = [column(group.name, values) for group in request.groups]
    value = column(label, values)
    if node.period_agg is PeriodAggregation.AVERAGE:
        return group_by_first(select_from(values, [*keys, aliased(exp.Avg(this=value), label)]), len(keys))
    is_last = node.period_agg is PeriodAggregation.LAST
    order = exp.Ordered(this=column(period.name, values), desc=is_last or None, nulls_first=False)
    chosen = exp.Window(
        this=exp.FirstValue(this=value),
        partition_by=[key.copy() for key in keys],
        order=exp.Order(expressions=[order]),
    )
    return select_from(values, [*keys, aliased(chosen, label)]).distinct(copy=False)
