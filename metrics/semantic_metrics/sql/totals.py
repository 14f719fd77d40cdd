"""Totals whose rows need a step between filtering and aggregating: a new time, or a snapshot's choice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from semantic_metrics.resolve.definitions import (
    Aggregate,
    Operand,
    Running,
    Snapshot,
    condition_sql,
    operands_of,
)
from semantic_metrics.resolve.expressions import (
    Namer,
    aliased,
    column,
    equal,
    group_by_first,
    is_null,
    join,
    select_from,
    table,
    where,
)
from semantic_metrics.resolve.joins import Attribute
from semantic_metrics.resolve.request import Request, TimeRange
from semantic_metrics.spec.grains import Grain
from semantic_metrics.spec.semantic_models import Aggregation, WindowChoice
from semantic_metrics.sql.aggregations import ROLL_UPS, aggregate_sql
from semantic_metrics.sql.build import QueryBuilder
from semantic_metrics.sql.extracts import SUBTOTAL, Extract, extract, periods, time_of
from semantic_metrics.sql.times import in_window, reaching_back, start_of


@dataclass(frozen=True)
class Retiming:
    """Counts each row at other moments than its own, which then take the place of its time.

    `attach` joins the time spine to a SELECT of rows, given their time and the spine. `reads` is the
    range of the rows that can matter.
    """

    attach: Callable[[exp.Select, exp.Expr, Extract], None]
    reads: TimeRange | None


def running_total(build: QueryBuilder, request: Request, running: Running, label: str) -> exp.Select:
    def attach(select: exp.Select, time: exp.Expr, spine: Extract) -> None:
        end = spine.sql(time_of(running.input.source))
        bounds = in_window(time, end, running.window)
        if running.grain_to_date:
            bounds.append(exp.GTE(this=time, expression=start_of(end, Grain(running.grain_to_date))))
        join(select, table(spine.name), bounds)
        if not request.time_groups(running):
            # Running totals cannot be added up, so it is the one at the last moment that passes the filters.
            last = select_from(spine.name, [exp.Max(this=end.copy())])
            where(select, [exp.EQ(this=end.copy(), expression=last.subquery(copy=False))])

    reads = reaching_back(request.time_range, running.window, running.grain_to_date)
    return total(build, request, running.input, label, Retiming(attach, reads))


def total(
    build: QueryBuilder, request: Request, aggregate: Aggregate, label: str, retiming: Retiming | None = None
) -> exp.Select:
    source, snapshot, time = aggregate.source, aggregate.snapshot, time_of(aggregate.source)
    groups = {group.name: group.attributes[source] for group in request.groups}
    conditions = request.conditions_on(aggregate)
    late = [each for each in conditions if retiming and each.reads_time_of(source)]
    mixed = [each for each in late if not each.reads_only_time_of(source)]
    operands: list[Operand] = [*groups.values(), *operands_of(mixed)]
    retimed = [each for each in operands if retiming and each.is_time_of(source)]

    kept = [each for each in operands if each not in retimed]
    kept += [time] if retiming else []
    kept += _snapshot_attributes(snapshot) if snapshot else []
    # A row is repeated for every moment that counts it, so as few as possible go into that join.
    rolls_up = not snapshot and aggregate.aggregation in ROLL_UPS
    rows = extract(
        build,
        f"{aggregate.label}_rows",
        source,
        kept if rolls_up else [*kept, aggregate.measured],
        [each for each in conditions if each not in late],
        retiming.reads if retiming else request.time_range,
        distinct=aggregate.aggregation is Aggregation.COUNT_DISTINCT,
        subtotal=aggregate if rolls_up else None,
    )
    select, spine = select_from(rows.name, []), rows
    if retiming:
        of_time = [each for each in late if each not in mixed]
        spine = periods(build, [time, *retimed], of_time, request.time_range)
        retiming.attach(select, rows.sql(time), spine)

    def sql(operand: Operand) -> exp.Expr:
        return (spine if operand in retimed else rows).sql(operand)

    where(select, [condition_sql(each, sql) for each in mixed])
    select.set("expressions", [aliased(sql(attribute), name) for name, attribute in groups.items()])
    value = column(SUBTOTAL, rows.name) if rolls_up else rows.sql(aggregate.measured)
    if snapshot:
        buckets = [sql(each) for each in groups.values() if each.element == snapshot.time and not each.path]
        select = _at_chosen_time(build, select.select(aliased(value, label)), snapshot, rows, buckets, label)
        value = select.expressions.pop()
    if rolls_up:
        aggregate = replace(aggregate, aggregation=ROLL_UPS[aggregate.aggregation])
    value = aggregate_sql(aggregate, value, None, grouped=bool(groups))
    return group_by_first(select.select(aliased(value, label), copy=False), len(groups))


def _snapshot_attributes(snapshot: Snapshot) -> list[Attribute]:
    return [Attribute((), each, each.grain) for each in (snapshot.time, *snapshot.entities)]


def _at_chosen_time(
    build: QueryBuilder,
    select: exp.Select,
    snapshot: Snapshot,
    rows: Extract,
    buckets: Sequence[exp.Expr],
    label: str,
) -> exp.Select:
    """The rows of `select` at the first or last time of each bucket and entity."""
    time, *entities = map(rows.sql, _snapshot_attributes(snapshot))
    columns = select.named_selects
    names = Namer(*columns)
    own, chosen = names.claim("snapshot_time"), names.claim("chosen_time")
    choose = exp.Max if snapshot.choice is WindowChoice.MAX else exp.Min
    window = exp.Window(this=choose(this=time.copy()), partition_by=[*buckets, *entities])
    select.select(aliased(time, own), aliased(window, chosen), copy=False)
    # Rows without an entity are not the history of any one thing.
    where(select, [exp.Not(this=is_null(each.copy())) for each in entities])
    name = build.add(f"{label}_snapshots", select)
    outer = select_from(name, [column(each, name) for each in columns])
    return where(outer, [equal(column(own, name), column(chosen, name))])
