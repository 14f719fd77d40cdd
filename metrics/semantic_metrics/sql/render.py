"""The last stage of the compiler: a plan as one sqlglot tree."""

from collections.abc import Sequence

from sqlglot import exp

from semantic_metrics.resolve.definitions import (
    Aggregate,
    Cumulative,
    Definition,
    Formula,
    Matched,
    Offset,
    OnSpine,
    Operand,
    Running,
    condition_sql,
    operands_of,
)
from semantic_metrics.resolve.expressions import (
    aliased,
    column,
    equal,
    group_by_first,
    identifier,
    join,
    qualify,
    select_from,
    substitute,
    table,
    where,
)
from semantic_metrics.resolve.mistakes import concerning
from semantic_metrics.resolve.namespace import Namespace
from semantic_metrics.resolve.request import Request
from semantic_metrics.sql.build import QueryBuilder
from semantic_metrics.sql.conversions import matched_total
from semantic_metrics.sql.extracts import Extract, extract, periods, time_of
from semantic_metrics.sql.offsets import offset
from semantic_metrics.sql.plan import HAS_ROW, Plan, Scan, plan_request
from semantic_metrics.sql.scans import ScanWriter
from semantic_metrics.sql.subtotals import SubtotalWriter
from semantic_metrics.sql.timeline import merged_periods, on_spine
from semantic_metrics.sql.totals import running_total, total


def render_request(namespace: Namespace, request: Request) -> exp.Select:
    build = QueryBuilder(namespace, _metrics)
    select = build.select(request) if request.metrics else _distinct_values(build, request)
    for name, cte in build.ctes.items():
        select.with_(exp.TableAlias(this=identifier(name)), as_=cte, copy=False)
    for key in request.order:
        ordered = exp.Ordered(this=column(key.column), desc=key.descending or None, nulls_first=False)
        select.order_by(ordered, copy=False)
    if request.limit is not None:
        select.limit(request.limit, copy=False)
    return select


def _metrics(build: QueryBuilder, request: Request) -> exp.Select:
    plan = plan_request(build, request)
    is_whole = len(plan.scans) + len(plan.steps) == 1 and all(
        isinstance(value, exp.Column) for value in plan.metrics.values()
    )
    for scan in plan.scans:
        writer = _writer(build, scan)
        if is_whole:
            return writer.select(
                [aliased(writer.totals[value.name].copy(), name) for name, value in plan.metrics.items()]
            )
        build.ctes[scan.name] = writer.select([aliased(value, name) for name, value in writer.totals.items()])
    for node, step in plan.steps.items():
        with concerning(f"metric `{step.metric}`", None):
            if is_whole and len(plan.metrics) == 1:
                return _step(build, request, node, step.metric)
            build.ctes[step.name] = select = _step(build, request, node, step.label)
        if step.marks_rows:
            select.select(aliased(exp.Literal.number(1), HAS_ROW), copy=False)
    return _combine(plan, [group.name for group in request.groups])


def _writer(build: QueryBuilder, scan: Scan) -> ScanWriter | SubtotalWriter:
    if scan.key.by_subtotals and any(scan.differing_conditions.values()):
        return SubtotalWriter(build, scan)
    return ScanWriter(build, scan)


def _step(build: QueryBuilder, request: Request, node: Definition, label: str) -> exp.Select:
    """The request's groups, then the value of `node` as `label`."""
    match node:
        case Aggregate():
            return total(build, request, node, label)
        case Running():
            return running_total(build, request, node, label)
        case Cumulative():
            return merged_periods(build, request, node, label)
        case OnSpine():
            return on_spine(build, request, node, label)
        case Offset():
            return offset(build, request, node, label)
        case Matched():
            return matched_total(build, request, node, label)
        case Formula():
            inputs = build.add(f"{label}_inputs", build.select(request.asking(dict(node.inputs))))
            keys = [column(group.name, inputs) for group in request.groups]
            return select_from(inputs, [*keys, aliased(qualify(node.tree, inputs), label)])
    raise AssertionError(node)


def _combine(plan: Plan, groups: Sequence[str]) -> exp.Select:
    """Compute the metrics from the totals, with one row for each group that any scan or step has."""
    scans = [*(scan.name for scan in plan.scans), *(step.name for step in plan.steps.values())]
    # NULL keys match nothing in a join, so each scan's NULL group is a row of its own until regrouped.
    regroups = bool(groups) and len(scans) > 1

    def merged(reference: exp.Column) -> exp.Expr:
        return exp.Max(this=reference.copy()) if regroups else reference.copy()

    keys = [aliased(_first_present(group, scans), group) for group in groups]
    values = [aliased(substitute(value, merged), name) for name, value in plan.metrics.items()]
    select = select_from(scans[0], [*keys, *values])
    for position, scan in enumerate(scans[1:], start=1):
        same = [equal(_first_present(key, scans[:position]), column(key, scan)) for key in groups]
        join(select, table(scan), same, "FULL")
    return group_by_first(select, len(groups)) if regroups else select


def _first_present(name: str, scans: Sequence[str]) -> exp.Expr:
    first, *rest = (column(name, scan) for scan in scans)
    return exp.Coalesce(this=first, expressions=rest) if rest else first


def _distinct_values(build: QueryBuilder, request: Request) -> exp.Select:
    """No measure ties `metric_time` to the rows here, so every period goes with every value."""
    ((source, conditions),) = request.where.items()
    groups = {group.name: group.attributes[source] for group in request.groups}
    operands: list[Operand] = [*groups.values(), *operands_of(conditions)]
    times = [each for each in operands if each.is_time_of(source)]
    others = [each for each in operands if each not in times]
    parts: list[Extract] = []
    if others:
        parts.append(extract(build, f"{source.name}_values", source, others, distinct=True, side="FULL"))
    if times or request.time_range:
        parts.append(periods(build, times or [time_of(source)], (), request.time_range))

    def sql(operand: Operand) -> exp.Expr:
        return parts[-1 if operand in times else 0].sql(operand)

    select = select_from(parts[0].name, [aliased(sql(each), name) for name, each in groups.items()])
    for part in parts[1:]:
        join(select, table(part.name), [])
    return where(select, [condition_sql(each, sql) for each in conditions]).distinct(copy=False)
