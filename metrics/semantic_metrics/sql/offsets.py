"""A metric as it was earlier: `offset_window` and `offset_to_grain`."""

from dataclasses import replace

from sqlglot import exp

from semantic_lineage.core.errors import invalid
from semantic_metrics.resolve.definitions import (
    Aggregate,
    Offset,
    RowFilter,
    Running,
    grouped_aggregates,
    operands_of,
    with_aggregates,
)
from semantic_metrics.resolve.expressions import (
    aliased,
    any_of,
    column,
    equal,
    join,
    select_from,
    table,
    where,
)
from semantic_metrics.resolve.joins import Attribute
from semantic_metrics.resolve.request import GroupBy, Request
from semantic_metrics.spec.grains import Grain
from semantic_metrics.spec.metrics import TimeWindow
from semantic_metrics.sql.build import QueryBuilder
from semantic_metrics.sql.extracts import Extract, extract, periods, time_of
from semantic_metrics.sql.timeline import beside_spine, filter_groups
from semantic_metrics.sql.times import earlier, reaching_back, start_of
from semantic_metrics.sql.totals import Retiming, total


def offset(build: QueryBuilder, request: Request, node: Offset, label: str) -> exp.Select:
    period = request.finest_time_group(node)
    if isinstance(node.input, Aggregate) and not (period and _moves_whole_periods(node, period)):
        return _moved_rows(build, request, node, node.input, label)
    if period is None:
        raise invalid("its offset needs a standard grain", hint="group by `metric_time__day` too")
    return _moved_values(build, request, node, period, label)


def _moves_whole_periods(node: Offset, period: GroupBy) -> bool:
    if node.is_custom or period.grain is None or (node.to_grain and period.grain is Grain.WEEK):
        return False
    return period.grain.rank <= Grain(node.window.granularity if node.window else str(node.to_grain)).rank


def _moved_values(
    build: QueryBuilder, request: Request, node: Offset, period: GroupBy, label: str
) -> exp.Select:
    leaf = grouped_aggregates(node)[0]
    source, times = leaf.source, request.time_groups(node)
    is_composite = not isinstance(node.input, Aggregate | Running)

    def is_late(condition: RowFilter, of: Aggregate) -> bool:
        """Whether it is about the period that is reported, rather than the one that is read."""
        if is_composite:
            return condition not in node.own and condition.reads_time_of(of.source)
        return condition.reads_only_time_of(of.source)

    def unbounded(aggregate: Aggregate) -> Aggregate:
        early = (each for each in request.conditions_on(aggregate) if not is_late(each, aggregate))
        return replace(aggregate, conditions=tuple(early))

    # A range changes which rows a conversion or a snapshot picks, so those read all of theirs.
    can_narrow = not is_composite and not leaf.snapshot
    inner = Request(
        {label: with_aggregates(node.input, unbounded)},
        tuple(group for group in request.groups if group == period or group not in times),
        dict.fromkeys(request.where, ()),
        reaching_back(request.time_range, node.window, node.to_grain) if can_narrow else None,
    )
    values = build.add(f"{label}_unshifted", build.select(inner))

    late = [each for each in request.conditions_on(leaf) if is_late(each, leaf)]
    of_time = [each for each in late if each.reads_only_time_of(source)]
    grouped = {group.attributes[source] for group in request.groups}
    if not set(operands_of(each for each in late if each not in of_time)) <= grouped:
        raise invalid(
            "its offset cannot apply one filter to both the time and an ungrouped dimension",
            hint="split the filter, or group by the dimension",
        )
    spine = periods(build, [group.attributes[source] for group in times], of_time, request.time_range)
    select = beside_spine(request, node, spine, values, label)
    moment, read = spine.sql(period.attributes[source]), column(period.name, values)
    if node.window and node.is_custom:
        pairs = _custom_pairs(build, node.window, whole_periods=False)
        join(select, table(pairs), [equal(column("later", pairs), moment)])
        join(select, table(values), [equal(column("earlier", pairs), read)])
    else:
        join(select, table(values), [equal(_looks_back_to(moment, node), read)])
    outer = request.conditions_on(leaf, node.own)
    mixed = [each for each in outer if each.reads_time_of(source) and each not in of_time]
    return filter_groups(select, request, node, mixed)


def _moved_rows(
    build: QueryBuilder, request: Request, node: Offset, leaf: Aggregate, label: str
) -> exp.Select:
    own_time = time_of(leaf.source)
    times = [group.attributes[leaf.source] for group in request.time_groups(node)]

    def attach(select: exp.Select, time: exp.Expr, spine: Extract) -> None:
        moment = spine.sql(own_time)
        if node.window and node.is_custom:
            whole_periods = all(each.custom_grain == node.window.granularity for each in times)
            pairs = _custom_pairs(build, node.window, whole_periods=whole_periods)
            unit = build.namespace.custom_grains[node.window.granularity][0].grain
            join(select, table(pairs), [equal(column("earlier", pairs), start_of(time, unit))])
            join(select, table(spine.name), [equal(column("later", pairs), moment)])
            return
        join(select, table(spine.name), [equal(_looks_back_to(moment, node), time)])
        if node.to_grain and not any(each.custom_grain or each == own_time for each in times):
            # Each day of a period looks back to the same rows, which must count once.
            starts = [equal(spine.sql(each), moment.copy()) for each in times if each.grain]
            where(select, [any_of(starts)])

    reads = reaching_back(request.time_range, node.window, node.to_grain)
    return total(build, request, leaf, label, Retiming(attach, reads))


def _looks_back_to(moment: exp.Expr, node: Offset) -> exp.Expr:
    return earlier(moment, node.window) if node.window else start_of(moment, Grain(str(node.to_grain)))


def _custom_pairs(build: QueryBuilder, window: TimeWindow, *, whole_periods: bool) -> str:
    """A CTE that pairs each `earlier` day with the `later` one at the same place in its custom period.

    Periods differ in length. With `whole_periods` no day is lost: all go to the later period's first.
    """
    spine, _ = build.namespace.custom_grains[window.granularity]
    day, period = time_of(spine), Attribute((), spine.time, spine.grain, custom_grain=window.granularity)
    days = extract(build, "calendar", spine, [day, period])

    def numbered(function: exp.Expr, within: list[exp.Expr], by: Attribute) -> exp.Expr:
        order = exp.Order(expressions=[exp.Ordered(this=days.sql(by), nulls_first=False)])
        return exp.Window(this=function, partition_by=within, order=order)

    columns = {
        "moment": days.sql(day),
        "period_number": numbered(exp.DenseRank(), [], period),
        "place": numbered(exp.RowNumber(), [days.sql(period)], day),
    }
    places = build.add("calendar_places", select_from(days.name, [aliased(v, k) for k, v in columns.items()]))
    sides = [aliased(column("moment", side), side) for side in ("earlier", "later")]
    pairs = exp.Select(expressions=sides).from_(table(places, "earlier"), copy=False)
    ahead = exp.Add(this=column("period_number", "earlier"), expression=exp.Literal.number(window.count))
    place = exp.Literal.number(1) if whole_periods else column("place", "earlier")
    same = [equal(column("period_number", "later"), ahead), equal(column("place", "later"), place)]
    join(pairs, table(places, "later"), same)
    return build.add(f"{window.granularity}_offsets", pairs)
