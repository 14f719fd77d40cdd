"""The second stage of the compiler: which scans a request needs, and how their totals make its metrics.

Every scan yields the request's group columns and some totals, one row for each group. Anything else
with that shape, such as a scan laid along a time spine, can be combined with scans in the same way.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import assert_never

from sqlglot import exp

from semantic_metrics.catalog import Source
from semantic_metrics.definitions import (
    Aggregate,
    Condition,
    Conversion,
    Cumulative,
    Definition,
    Filled,
    Formula,
    MetricValue,
    Offset,
    OnSpine,
    Ratio,
    aggregates_of,
)
from semantic_metrics.expressions import (
    Namer,
    any_of,
    as_double,
    column,
    is_null,
    require_row_by_row,
    substitute,
    when,
)
from semantic_metrics.joins import Attribute, Path
from semantic_metrics.mistakes import concerning, unsupported
from semantic_metrics.request import Request, TimeRange
from semantic_metrics.semantic_models import Aggregation

ROLL_UPS = {
    Aggregation.SUM: Aggregation.SUM,
    Aggregation.COUNT: Aggregation.SUM,
    Aggregation.SUM_BOOLEAN: Aggregation.SUM,
    Aggregation.MIN: Aggregation.MIN,
    Aggregation.MAX: Aggregation.MAX,
}
"""The aggregations that can be computed from subtotals, and what combines those."""

_FILTERS_WORTH_SUBTOTALS = 4
_CANNOT_FAIL = (exp.Case, exp.If, exp.Coalesce, exp.Connector)
_SUGGESTS_MANY_VALUES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Like, exp.ILike, exp.RegexpLike)


@dataclass(frozen=True)
class Rows:
    """What a scan reads and how it groups. Aggregates that agree on this share the scan.

    The joins are part of it. If a key that should be unique is not, its join repeats rows, and that
    must not alter a metric which only happens to be asked for at the same time.
    """

    model: str
    groups: tuple[tuple[str, Attribute], ...]
    where: tuple[Condition, ...]
    period: tuple[Attribute, TimeRange] | None
    joins: frozenset[Path]
    by_subtotals: bool
    source: Source = field(compare=False)


@dataclass(frozen=True)
class Scan:
    name: str
    rows: Rows
    totals: Mapping[str, Aggregate]

    @property
    def shared_conditions(self) -> tuple[Condition, ...]:
        first, *others = (total.conditions for total in self.totals.values())
        return tuple(condition for condition in first if all(condition in each for each in others))

    @property
    def differing_conditions(self) -> dict[str, tuple[Condition, ...]]:
        """What each total asks of a row, beyond what they all do."""
        shared = self.shared_conditions
        return {
            name: tuple(condition for condition in total.conditions if condition not in shared)
            for name, total in self.totals.items()
        }


@dataclass(frozen=True)
class Plan:
    """Each of `metrics` is an expression over columns written `scan.total`."""

    request: Request
    scans: tuple[Scan, ...]
    metrics: Mapping[str, exp.Expr]


def plan_request(request: Request, dialect: str) -> Plan:
    return _Planner(request, dialect).plan()


def attributes_of(conditions: Iterable[Condition]) -> Iterator[Attribute]:
    for condition in conditions:
        for _, operand in condition.operands:
            if isinstance(operand, MetricValue):
                raise unsupported(f"filtering by Metric('{operand.name}')")
            yield operand


@dataclass
class _OpenScan:
    name: str
    columns: Namer
    totals: dict[Aggregate, str] = field(default_factory=dict)


class _Planner:
    def __init__(self, request: Request, dialect: str) -> None:
        self.request = request
        self.scan_names = Namer()
        self.scans: dict[Rows, _OpenScan] = {}
        self.leaves = [leaf for definition in request.metrics.values() for leaf in aggregates_of(definition)]
        # Elsewhere a sum of sums can change type: in PostgreSQL, from an integer to a decimal.
        self.by_subtotals = _worth_subtotals(self.leaves) if dialect == "duckdb" else set()

    def plan(self) -> Plan:
        metrics = {}
        for name, definition in self.request.metrics.items():
            with concerning(f"metric `{name}`", None):
                metrics[name] = self._value(definition)
        scans = tuple(
            Scan(scan.name, rows, {name: total for total, name in scan.totals.items()})
            for rows, scan in self.scans.items()
        )
        return Plan(self.request, scans, metrics)

    def _value(self, definition: Definition) -> exp.Expr:
        match definition:
            case Aggregate():
                return self._total(definition)
            case Filled():
                fill = exp.Literal.number(definition.value)
                return exp.Coalesce(this=self._value(definition.input), expressions=[fill])
            case Ratio():
                return self._ratio(definition)
            case Formula():
                require_row_by_row(definition.tree)
                inputs = {name: self._value(each) for name, each in definition.inputs}
                value = substitute(definition.tree, lambda name: inputs[name.name.lower()].copy())
                return self._in_own_groups(definition, value)
            case OnSpine():
                if any(group.is_metric_time for group in self.request.groups):
                    raise unsupported("`join_to_timespine`")
                return self._value(definition.input)  # with no periods there are none to fill in
            case Offset():
                raise unsupported("`offset_window`" if definition.window else "`offset_to_grain`")
            case Cumulative():
                raise unsupported("`type: cumulative`")
            case Conversion():
                raise unsupported("`type: conversion`")
            case _:
                assert_never(definition)

    def _ratio(self, ratio: Ratio) -> exp.Expr:
        numerator = as_double(self._value(ratio.numerator))
        divisor = exp.Nullif(this=self._value(ratio.denominator), expression=exp.Literal.number(0))
        value = exp.Div(this=numerator, expression=divisor)
        is_never_missing = isinstance(ratio.numerator, Filled) and isinstance(ratio.denominator, Filled)
        return self._in_own_groups(ratio, value) if is_never_missing else value

    def _in_own_groups(self, definition: Definition, value: exp.Expr) -> exp.Expr:
        """NULL in the groups that only other metrics have rows for, even if `value` is `coalesce(x, 0)`."""
        own = aggregates_of(definition)
        if not self.request.groups or all(any(_covers(a, b) for a in own) for b in self.leaves):
            return value
        counts = dict.fromkeys(self._total(_row_count(leaf)) for leaf in own)
        return when(any_of([exp.Not(this=is_null(count)) for count in counts]), value)

    def _total(self, aggregate: Aggregate) -> exp.Expr:
        if aggregate.snapshot:
            raise unsupported("`non_additive_dimension`")
        rows = self._rows(aggregate)
        if rows not in self.scans:
            columns = Namer(*(name for name, _ in rows.groups))
            self.scans[rows] = _OpenScan(self.scan_names.claim(f"{rows.model}_totals"), columns)
        scan = self.scans[rows]
        if aggregate not in scan.totals:
            scan.totals[aggregate] = scan.columns.claim(aggregate.label)
        return column(scan.totals[aggregate], scan.name)

    def _rows(self, aggregate: Aggregate) -> Rows:
        source, time_range = aggregate.source, self.request.time_range
        groups = tuple((group.name, group.attributes[source]) for group in self.request.groups)
        where = self.request.where[source]
        attributes = [*(attribute for _, attribute in groups), *attributes_of(where + aggregate.conditions)]
        # Checked here, where the error can name the metric that cannot be computed.
        require_row_by_row(aggregate.value)
        for condition in where + aggregate.conditions:
            require_row_by_row(condition.tree)
        for attribute in attributes:
            if attribute.custom_grain:
                raise unsupported(f"the custom grain `{attribute.custom_grain}`")
        period = (Attribute((), source.time), time_range) if time_range else None
        joins = frozenset(each.path[:hops] for each in attributes for hops in range(1, len(each.path) + 1))
        return Rows(source.name, groups, where, period, joins, aggregate in self.by_subtotals, source)


def _worth_subtotals(aggregates: Iterable[Aggregate]) -> set[Aggregate]:
    candidates = set(filter(_suits_subtotals, aggregates))
    filters = Counter(source for source, _ in {(each.source, each.conditions) for each in candidates})
    return {each for each in candidates if filters[each.source] >= _FILTERS_WORTH_SUBTOTALS}


def _suits_subtotals(aggregate: Aggregate) -> bool:
    # A subtotal also reads the rows that the filter would have kept from a cast or a division.
    operations = aggregate.value.find_all(exp.Func, exp.Div, exp.IntDiv, exp.Mod)
    return (
        aggregate.aggregation in ROLL_UPS
        and all(isinstance(operation, _CANNOT_FAIL) for operation in operations)
        and not any(condition.tree.find(*_SUGGESTS_MANY_VALUES) for condition in aggregate.conditions)
    )


def _covers(wide: Aggregate, narrow: Aggregate) -> bool:
    """Whether `wide` reads every row that `narrow` does."""
    return wide.source == narrow.source and set(wide.conditions) <= set(narrow.conditions)


def _row_count(aggregate: Aggregate) -> Aggregate:
    label, one = f"{aggregate.label}_rows", exp.Literal.number(1)
    return replace(aggregate, label=label, aggregation=Aggregation.SUM, value=one, percentile=None)
