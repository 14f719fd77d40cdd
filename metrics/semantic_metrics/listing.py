"""A query without metrics: the distinct values of some dimensions and entities."""

from sqlglot import exp

from semantic_metrics.build import Build
from semantic_metrics.definitions import Operand, condition_sql, operands_of
from semantic_metrics.expressions import aliased, join, select_from, table, where
from semantic_metrics.extracts import Extract, extract, periods, time_of
from semantic_metrics.request import Request


def distinct_values(build: Build, request: Request) -> exp.Select:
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
