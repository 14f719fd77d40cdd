"""What a metric means once its names are resolved: a tree with aggregates at its leaves.

Filters have been pushed down to the leaves, and each kind of node does one thing to its inputs. Nodes
are values, so two metrics that need the same aggregate compute it once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from semantic_metrics.catalog import Element, Source
from semantic_metrics.joins import Attribute
from semantic_metrics.metrics import Calculation, PeriodAggregation, Window
from semantic_metrics.semantic_models import Aggregation, WindowChoice


@dataclass(frozen=True)
class MetricValue:
    """Another metric's value for the entity that a row belongs to."""

    name: str
    definition: "Definition"
    entity: Attribute


@dataclass(frozen=True)
class Condition:
    """A filter on one model's rows. `operands` gives the meaning of each column of `tree`."""

    tree: exp.Expr
    operands: tuple[tuple[str, Attribute | MetricValue], ...]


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
    source: Source
    aggregation: Aggregation
    value: exp.Expr
    conditions: tuple[Condition, ...] = ()
    percentile: Percentile | None = None
    snapshot: Snapshot | None = None


@dataclass(frozen=True)
class Filled:
    input: "Definition"
    value: int


@dataclass(frozen=True)
class OnSpine:
    input: "Definition"


@dataclass(frozen=True)
class Offset:
    input: "Definition"
    window: Window | None
    to_grain: str | None


@dataclass(frozen=True)
class Cumulative:
    input: "Definition"
    window: Window | None
    grain_to_date: str | None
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
class Conversion:
    """`keys` pairs the entity, then each constant property, of a base event and of its conversion."""

    base: "Definition"
    converted: "Definition"
    keys: tuple[tuple[Element, Element], ...]
    window: Window | None
    calculation: Calculation


Definition = Aggregate | Filled | OnSpine | Offset | Cumulative | Ratio | Formula | Conversion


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
        case _:
            return (definition.input,)


def walk(definition: Definition) -> Iterator[Definition]:
    yield definition
    for each in inputs_of(definition):
        yield from walk(each)


def aggregates_of(definition: Definition) -> list[Aggregate]:
    return [node for node in walk(definition) if isinstance(node, Aggregate)]


def grouped_sources(definition: Definition) -> list[Source]:
    """The sources that a query's groups and filters apply to. Of a conversion, that is only its base."""
    if isinstance(definition, Aggregate):
        return [definition.source]
    inputs = (definition.base,) if isinstance(definition, Conversion) else inputs_of(definition)
    return [source for each in inputs for source in grouped_sources(each)]


def needs_time(definition: Definition) -> bool:
    """Whether it has a value only for a period: it looks back from one, or counts up within one."""
    return any(
        isinstance(node, Offset) or (isinstance(node, Cumulative) and (node.window or node.grain_to_date))
        for node in walk(definition)
    )
