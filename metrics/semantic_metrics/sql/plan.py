"""The second stage of the compiler: which scans a request needs, and how their totals make its metrics.

Every scan yields the request's group columns and some totals, one row for each group. What no scan can
give, such as a running total, is a step: a query with the same shape, which combines in the same way.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from sqlglot import exp

from semantic_metrics.resolve.definitions import (
    Aggregate,
    Conversion,
    Cumulative,
    Definition,
    Filled,
    Formula,
    Matched,
    MetricValue,
    Offset,
    OnSpine,
    Ratio,
    RowFilter,
    Running,
    grouped_aggregates,
    grouped_sources,
    inputs_of,
    operands_of,
    with_inputs,
)
from semantic_metrics.resolve.expressions import Namer, any_of, as_double, column, is_null, substitute, when
from semantic_metrics.resolve.joins import Attribute, Path
from semantic_metrics.resolve.namespace import Element, MeasureSource
from semantic_metrics.resolve.request import Request, TimeRange
from semantic_metrics.spec.metrics import Calculation
from semantic_metrics.spec.semantic_models import Aggregation
from semantic_metrics.sql.aggregations import ROLL_UPS
from semantic_metrics.sql.build import QueryBuilder

HAS_ROW = "has_row"

_STEP_NAMES: dict[type, str] = {
    Aggregate: "snapshot",
    Formula: "windowed",
    OnSpine: "on_spine",
    Offset: "offset",
    Running: "running",
    Cumulative: "by_period",
    Matched: "converted",
}
_ARITHMETIC = (
    exp.Add,
    exp.Sub,
    exp.Mul,
    exp.Div,
    exp.Neg,
    exp.Paren,
    exp.Literal,
    exp.Column,
    exp.Identifier,
)
_FILTERS_WORTH_SUBTOTALS = 4
_CANNOT_FAIL = (exp.Case, exp.If, exp.Coalesce, exp.Connector)
_SUGGESTS_MANY_VALUES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Like, exp.ILike, exp.RegexpLike)


@dataclass(frozen=True)
class ScanKey:
    """What a scan reads and how it groups. Aggregates that agree on this share the scan.

    The joins are part of it. If a key that should be unique is not, its join repeats rows, and that
    must not alter a metric which only happens to be asked for at the same time.
    """

    model: str
    groups: tuple[tuple[str, Attribute], ...]
    where: tuple[RowFilter, ...]
    period: tuple[Element, TimeRange] | None
    joins: frozenset[Path]
    by_subtotals: bool
    source: MeasureSource = field(compare=False)


@dataclass(frozen=True)
class Scan:
    name: str
    key: ScanKey
    totals: Mapping[str, Aggregate]

    @property
    def shared_conditions(self) -> tuple[RowFilter, ...]:
        first, *others = (total.conditions for total in self.totals.values())
        return tuple(condition for condition in first if all(condition in each for each in others))

    @property
    def differing_conditions(self) -> dict[str, tuple[RowFilter, ...]]:
        """What each total asks of a row, beyond what they all do."""
        shared = self.shared_conditions
        return {
            name: tuple(condition for condition in total.conditions if condition not in shared)
            for name, total in self.totals.items()
        }


@dataclass
class PlanStep:
    """Its value is the column `label`. If it `marks_rows`, it also has `HAS_ROW`, which is never NULL."""

    name: str
    label: str
    metric: str
    marks_rows: bool = False


@dataclass(frozen=True)
class Plan:
    """Each of `metrics` is an expression over columns written `scan.total` or `step.label`."""

    scans: tuple[Scan, ...]
    steps: Mapping[Definition, PlanStep]
    metrics: Mapping[str, exp.Expr]


def plan_request(build: QueryBuilder, request: Request) -> Plan:
    return _Planner(build, request).plan()


@dataclass
class _OpenScan:
    name: str
    columns: Namer
    totals: dict[Aggregate, str] = field(default_factory=dict)


class _Planner:
    def __init__(self, build: QueryBuilder, request: Request) -> None:
        self.request = request
        self.names = build.names
        self.scans: dict[ScanKey, _OpenScan] = {}
        self.steps: dict[Definition, PlanStep] = {}
        self.metric = ""
        self.definitions = {name: _simplified(request, each) for name, each in request.metrics.items()}
        self.leaves = {leaf for each in self.definitions.values() for leaf in _leaves(each)}
        # Elsewhere a sum of sums can change type: in PostgreSQL, from an integer to a decimal.
        scanned = (leaf for leaf in self.leaves if isinstance(leaf, Aggregate) and not leaf.snapshot)
        self.by_subtotals = _worth_subtotals(scanned) if build.dialect == "duckdb" else set()

    def plan(self) -> Plan:
        metrics = {}
        for name, definition in self.definitions.items():
            self.metric = name
            metrics[name] = self._value(definition)
        scans = tuple(
            Scan(scan.name, key, {name: total for total, name in scan.totals.items()})
            for key, scan in self.scans.items()
        )
        return Plan(scans, self.steps, metrics)

    def _value(self, node: Definition) -> exp.Expr:
        if _is_step(node):
            step = self._step(node)
            return column(step.label, step.name)
        match node:
            case Aggregate():
                return self._total(node)
            case Filled():
                return exp.Coalesce(
                    this=self._value(node.input), expressions=[exp.Literal.number(node.value)]
                )
            case Ratio():
                return self._ratio(node, node.numerator, node.denominator)
            case Conversion() if node.calculation is Calculation.CONVERSION_RATE:
                return self._ratio(node, node.converted, node.base)
            case Conversion():
                self._value(node.base)  # a group with base events has a row, even if none converted
                value = self._value(node.converted)
                return self._in_own_groups(node, value) if isinstance(node.converted, Filled) else value
            case Formula():
                inputs = {name: self._value(each) for name, each in node.inputs}
                value = substitute(node.tree, lambda name: inputs[name.name.lower()].copy())
                for quotient in value.find_all(exp.Div):
                    quotient.set("typed", False)  # One count over another is a rate on every engine.
                return value if _passes_null_on(node) else self._in_own_groups(node, value)
        raise AssertionError(node)

    def _ratio(self, node: Definition, numerator: Definition, denominator: Definition) -> exp.Expr:
        dividend = as_double(self._value(numerator))
        divisor = exp.Nullif(this=self._value(denominator), expression=exp.Literal.number(0))
        value = exp.Div(this=dividend, expression=divisor)
        is_never_missing = isinstance(numerator, Filled) and isinstance(denominator, Filled)
        return self._in_own_groups(node, value) if is_never_missing else value

    def _in_own_groups(self, node: Definition, value: exp.Expr) -> exp.Expr:
        """NULL in the groups that only other metrics have rows for, even if `value` is `coalesce(x, 0)`."""
        own = list(dict.fromkeys(_leaves(node)))
        if not self.request.groups or all(any(_covers(a, b) for a in own) for b in self.leaves):
            return value
        marks = dict.fromkeys(map(self._mark, own))
        return when(any_of([exp.Not(this=is_null(mark)) for mark in marks]), value)

    def _mark(self, leaf: Definition) -> exp.Expr:
        """A value that is NULL in just the groups for which `leaf` has no row."""
        if isinstance(leaf, Aggregate) and not leaf.snapshot:
            return self._total(_row_count(leaf))
        step = self._step(leaf)
        step.marks_rows = True
        return column(HAS_ROW, step.name)

    def _step(self, node: Definition) -> PlanStep:
        if node not in self.steps:
            wanted = (node.events if isinstance(node, Matched) else grouped_aggregates(node)[0]).label
            label = Namer(HAS_ROW, *(group.name for group in self.request.groups)).claim(wanted)
            self.steps[node] = PlanStep(
                self.names.claim(f"{label}_{_STEP_NAMES[type(node)]}"), label, self.metric
            )
        return self.steps[node]

    def _total(self, aggregate: Aggregate) -> exp.Expr:
        key = self._key(aggregate)
        if key not in self.scans:
            columns = Namer(*(name for name, _ in key.groups))
            self.scans[key] = _OpenScan(self.names.claim(f"{key.model}_totals"), columns)
        scan = self.scans[key]
        if aggregate not in scan.totals:
            scan.totals[aggregate] = scan.columns.claim(aggregate.label)
        return column(scan.totals[aggregate], scan.name)

    def _key(self, aggregate: Aggregate) -> ScanKey:
        source, time_range = aggregate.source, self.request.time_range
        groups = tuple((group.name, group.attributes[source]) for group in self.request.groups)
        where = self.request.where[source]
        operands = [*(attribute for _, attribute in groups), *operands_of(where + aggregate.conditions)]
        paths = [(each.entity if isinstance(each, MetricValue) else each).path for each in operands]
        joins = frozenset(path[:hops] for path in paths for hops in range(1, len(path) + 1))
        timing = (source.time, time_range) if time_range else None
        return ScanKey(source.name, groups, where, timing, joins, aggregate in self.by_subtotals, source)


def _is_step(node: Definition) -> bool:
    if isinstance(node, Aggregate):
        return node.snapshot is not None
    if isinstance(node, Formula):
        return node.tree.find(exp.Window) is not None  # it must see its own groups, and no others
    return type(node) in _STEP_NAMES


def _leaves(node: Definition) -> Iterator[Definition]:
    """The aggregates and steps whose rows make up those of `node`."""
    if isinstance(node, Aggregate) or _is_step(node):
        yield node
    else:
        for each in inputs_of(node):
            yield from _leaves(each)


def _passes_null_on(formula: Formula) -> bool:
    """Whether it is sure to be NULL where none of its inputs has a row."""
    inputs = dict(formula.inputs)
    return all(isinstance(part, _ARITHMETIC) for part in formula.tree.walk()) and any(
        not isinstance(inputs[each.name.lower()], Filled) for each in formula.tree.find_all(exp.Column)
    )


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
        and not any(isinstance(each, MetricValue) for each in operands_of(aggregate.conditions))
        and not any(condition.tree.find(*_SUGGESTS_MANY_VALUES) for condition in aggregate.conditions)
    )


def _covers(wide: Definition, narrow: Definition) -> bool:
    """Whether `wide` is sure to have a row in every group that `narrow` does."""
    if isinstance(wide, Aggregate) and isinstance(narrow, Aggregate) and not wide.snapshot:
        return wide.source == narrow.source and set(wide.conditions) <= set(narrow.conditions)
    return wide == narrow


def _row_count(aggregate: Aggregate) -> Aggregate:
    label, one = f"{aggregate.label}_rows", exp.Literal.number(1)
    return replace(aggregate, label=label, aggregation=Aggregation.SUM, value=one, percentile=None)


def _simplified(request: Request, node: Definition) -> Definition:
    """What a step reads is left as it is: the step asks for that by other groups."""
    match node:
        case Offset() if _commutes(request, node):
            return _simplified(request, with_inputs(node.input, lambda each: replace(node, input=each)))
        case Offset():
            return node
        case Running() if any(
            each.reads_only_time_of(node.input.source) for each in request.conditions_on(node.input)
        ):
            return node
        case OnSpine() | Running():
            # With no periods there are none to fill in or to look back from.
            return node if request.time_groups(node) else _simplified(request, node.input)
        case Cumulative():
            period = request.finest_time_group(node)
            if request.time_groups(node) and not (period and period.grain is grouped_sources(node)[0].grain):
                return node
            value = _simplified(request, node.input)
            # Unlike a simple metric, it is not filled in for the groups that other metrics add.
            return Formula(column("filled"), (("filled", value),)) if isinstance(value, Filled) else value
        case Formula() if node.tree.find(exp.Window):
            return node
        case _:
            return with_inputs(node, lambda each: _simplified(request, each))


def _commutes(request: Request, node: Offset) -> bool:
    """Whether the offset belongs on the inputs of what it shifts."""
    if isinstance(node.input, Ratio | Formula):
        # Only rows can be moved into periods that have no fixed length.
        return node.is_custom or request.finest_time_group(node) is None
    return isinstance(node.input, Filled | OnSpine | Cumulative)
