"""A model's rows as a CTE, for the metrics that join them to something before aggregating."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from semantic_metrics.resolve.definitions import Aggregate, MetricValue, Operand, RowFilter, operands_of
from semantic_metrics.resolve.expressions import Namer, aliased, column, group_by_first, where
from semantic_metrics.resolve.joins import Attribute
from semantic_metrics.resolve.namespace import MeasureSource
from semantic_metrics.resolve.request import TimeRange
from semantic_metrics.spec.grains import finest
from semantic_metrics.sql.aggregations import aggregate_sql
from semantic_metrics.sql.build import QueryBuilder
from semantic_metrics.sql.rows import RowReader

SUBTOTAL = "subtotal"


@dataclass(frozen=True)
class Extract:
    name: str
    columns: Mapping[Operand, str]

    def sql(self, operand: Operand) -> exp.Expr:
        return column(self.columns[operand], self.name)


def extract(
    build: QueryBuilder,
    name: str,
    source: MeasureSource,
    operands: Iterable[Operand],
    conditions: Sequence[RowFilter] = (),
    time_range: TimeRange | None = None,
    *,
    distinct: bool = False,
    subtotal: Aggregate | None = None,
    side: str = "LEFT",
) -> Extract:
    """With `subtotal`, rows that are alike become one, whose column `SUBTOTAL` aggregates them."""
    names = Namer(SUBTOTAL)
    columns = {each: names.claim(_column_name(each)) for each in dict.fromkeys(operands)}
    needed = [*columns, *operands_of(conditions)]
    needed += [Attribute((), source.time)] if time_range else []
    needed += [subtotal.measured] if subtotal else []
    reader = RowReader(build, source, needed, side)
    select = reader.select([aliased(reader.sql(each), label) for each, label in columns.items()])
    where(select, [*reader.within(time_range), *map(reader.condition, dict.fromkeys(conditions))])
    if subtotal:
        total = aggregate_sql(subtotal, reader.sql(subtotal.measured), None, grouped=True)
        group_by_first(select.select(aliased(total, SUBTOTAL), copy=False), len(columns))
    elif distinct:
        select.distinct(copy=False)
    return Extract(build.add(name, select), columns)


def periods(
    build: QueryBuilder,
    times: Iterable[Operand],
    conditions: Sequence[RowFilter],
    time_range: TimeRange | None,
) -> Extract:
    """The time spine, standing in for a source's time: `times` and `conditions` read nothing else."""
    times = list(times)
    cuts = [each for each in (*times, *operands_of(conditions)) if isinstance(each, Attribute)]
    spine = build.namespace.spine(finest(*(each.needed_grain for each in cuts)))
    on_spine: dict[Operand, Operand] = {each: replace(each, element=spine.time) for each in cuts}
    conditions = [
        replace(each, operands=tuple((name, on_spine[operand]) for name, operand in each.operands))
        for each in conditions
    ]
    wanted = [on_spine[each] for each in times]
    rows = extract(
        build, "periods", spine, wanted, conditions, time_range, distinct=time_of(spine) not in wanted
    )
    return Extract(rows.name, {each: rows.columns[on_spine[each]] for each in times})


def time_of(source: MeasureSource) -> Attribute:
    return Attribute((), source.time, source.grain)


def _column_name(operand: Operand) -> str:
    if isinstance(operand, MetricValue):
        return operand.name
    cut = operand.custom_grain or operand.date_part or operand.grain
    return f"{operand.element.name}__{cut}" if cut else operand.element.name
