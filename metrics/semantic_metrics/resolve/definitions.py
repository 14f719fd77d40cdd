"""What a metric means once its names are resolved: a tree with aggregates at its leaves.

Filters have been pushed down to the leaves, and each kind of node does one thing to its inputs. Nodes
are values, so two metrics that need the same aggregate compute it once.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from sqlglot import exp

from semantic_metrics.resolve.expressions import substitute
from semantic_metrics.resolve.joins import Attribute
from semantic_metrics.resolve.namespace import Element, MeasureSource
from semantic_metrics.spec.grains import Grain
from semantic_metrics.spec.metrics import Calculation, PeriodAggregation, TimeWindow
from semantic_metrics.spec.semantic_models import Aggregation, WindowChoice

IS_TIME = "is_time"
"""Marks a filter's operand that holds times."""


@dataclass(frozen=True)
class MetricValue:
    """Another metric's value for the entity that a row belongs to.

    `entity` is that of the filtered rows, and `keys` has the same for each of the metric's sources.
    """

    name: str
    definition: "Definition"
    entity: Attribute
    keys: tuple[tuple[MeasureSource, Attribute], ...]

    def is_time_of(self, source: MeasureSource) -> bool:
        return False


Operand = Attribute | MetricValue


@dataclass(frozen=True)
class RowFilter:
    """A filter on one model's rows. `operands` gives the meaning of each column of `tree`."""

    tree: exp.Expr
    operands: tuple[tuple[str, Operand], ...]

    def reads_time_of(self, source: MeasureSource) -> bool:
        return any(operand.is_time_of(source) for _, operand in self.operands)

    def reads_only_time_of(self, source: MeasureSource) -> bool:
        return bool(self.operands) and all(operand.is_time_of(source) for _, operand in self.operands)


@dataclass(frozen=True)
class Percentile:
    fraction: float
    discrete: bool = False
    approximate: bool = False


@dataclass(frozen=True)
class Snapshot:
    """Keeps only the rows at the first or last time, for a measure that cannot be added over time."""

    time: Element
    choice: WindowChoice
    entities: tuple[Element, ...]


@dataclass(frozen=True)
class Aggregate:
    label: str = field(compare=False)
    source: MeasureSource
    aggregation: Aggregation
    value: exp.Expr
    conditions: tuple[RowFilter, ...] = ()
    percentile: Percentile | None = None
    snapshot: Snapshot | None = None

    @property
    def measured(self) -> Attribute:
        return Attribute((), Element("measured", self.value))


@dataclass(frozen=True)
class Filled:
    input: "Definition"
    value: int


@dataclass(frozen=True)
class OnSpine:
    """`own` are the conditions that define the input, as against those that its users add."""

    input: "Definition"
    own: frozenset[RowFilter]


@dataclass(frozen=True)
class Offset:
    """`own` is as for `OnSpine`."""

    input: "Definition"
    window: TimeWindow | None
    to_grain: str | None
    own: frozenset[RowFilter]

    @property
    def is_custom(self) -> bool:
        return self.window is not None and self.window.granularity not in list(Grain)


@dataclass(frozen=True)
class Running:
    """At each moment, the aggregate of the rows in the window that ends there."""

    input: Aggregate
    window: TimeWindow | None
    grain_to_date: str | None


@dataclass(frozen=True)
class Cumulative:
    """Makes one value for a period out of those that a running total has within it."""

    input: "Definition"
    period_agg: PeriodAggregation


@dataclass(frozen=True)
class Ratio:
    numerator: "Definition"
    denominator: "Definition"


@dataclass(frozen=True)
class Formula:
    """An expression whose columns are the lower-case names of `inputs`."""

    tree: exp.Expr
    inputs: tuple[tuple[str, "Definition"], ...]


@dataclass(frozen=True)
class Matched:
    """The aggregate of those `events` that follow a `base` event, in the groups of that base event.

    `keys` pairs the entity, then each constant property, of a base event and of its conversion.
    """

    base: Aggregate
    events: Aggregate
    keys: tuple[tuple[Element, Element], ...]
    window: TimeWindow | None


@dataclass(frozen=True)
class Conversion:
    base: "Definition"
    converted: "Definition"
    calculation: Calculation


Definition = (
    Aggregate | Filled | OnSpine | Offset | Running | Cumulative | Ratio | Formula | Matched | Conversion
)


def operands_of(conditions: Iterable[RowFilter]) -> list[Operand]:
    return [operand for condition in conditions for _, operand in condition.operands]


def condition_sql(condition: RowFilter, operand_sql: Callable[[Operand], exp.Expr]) -> exp.Expr:
    operands = dict(condition.operands)

    def sql(stand_in: exp.Column) -> exp.Expr:
        meaning = operands[stand_in.sql()]
        value = operand_sql(meaning)
        if (
            isinstance(meaning, Attribute)
            and meaning.grain
            and not (meaning.date_part or meaning.custom_grain)
        ):
            value.meta[IS_TIME] = True
        return value

    return substitute(condition.tree, sql)


def inputs_of(definition: Definition) -> tuple[Definition, ...]:
    match definition:
        case Aggregate():
            return ()
        case Ratio():
            return definition.numerator, definition.denominator
        case Formula():
            return tuple(each for _, each in definition.inputs)
        case Conversion():
            return definition.base, definition.converted
        case Matched():
            return definition.base, definition.events
        case _:
            return (definition.input,)


def walk(definition: Definition) -> Iterator[Definition]:
    yield definition
    for each in inputs_of(definition):
        yield from walk(each)


def aggregates_of(definition: Definition) -> list[Aggregate]:
    return [node for node in walk(definition) if isinstance(node, Aggregate)]


def grouped_aggregates(definition: Definition) -> list[Aggregate]:
    """Those that a query's groups and filters apply to. Of a conversion, that is only its base."""
    if isinstance(definition, Aggregate):
        return [definition]
    inputs = (definition.base,) if isinstance(definition, Matched) else inputs_of(definition)
    return [aggregate for each in inputs for aggregate in grouped_aggregates(each)]


def grouped_sources(definition: Definition) -> list[MeasureSource]:
    return list(dict.fromkeys(aggregate.source for aggregate in grouped_aggregates(definition)))


def with_inputs(node: Definition, change: Callable[[Definition], Definition]) -> Definition:
    """`node` over changed inputs. One that reads rows itself has none to change."""
    match node:
        case Aggregate() | Running() | Matched():
            return node
        case Ratio():
            return Ratio(change(node.numerator), change(node.denominator))
        case Formula():
            return replace(node, inputs=tuple((name, change(each)) for name, each in node.inputs))
        case Conversion():
            return replace(node, base=change(node.base), converted=change(node.converted))
        case _:
            return replace(node, input=change(node.input))


def with_aggregates(node: Definition, change: Callable[[Aggregate], Aggregate]) -> Definition:
    """`node` with each of its `grouped_aggregates` changed."""
    match node:
        case Aggregate():
            return change(node)
        case Running():
            return replace(node, input=change(node.input))
        case Matched():
            return replace(node, base=change(node.base))
        case _:
            return with_inputs(node, lambda each: with_aggregates(each, change))


def needs_time(definition: Definition) -> bool:
    """Whether it has a value only for a period: it looks back from one, or counts up within one."""
    return any(
        isinstance(node, Offset) or (isinstance(node, Running) and (node.window or node.grain_to_date))
        for node in walk(definition)
    )
