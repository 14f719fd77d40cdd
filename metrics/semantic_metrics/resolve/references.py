"""What a group-by, an order or a filter names, before it is looked up."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

from semantic_metrics.spec.grains import DatePart, Grain

METRIC_TIME = "metric_time"
_EXTRACT = "extract_"
_TIME_SUFFIXES = frozenset({*Grain, *(_EXTRACT + part for part in DatePart)})


@dataclass(frozen=True)
class Reference:
    """`customer__signed_up_on__month`: entities to follow, a dimension or entity, and how to cut time."""

    entities: tuple[str, ...]
    name: str
    suffix: str | None = None

    @classmethod
    def parse(cls, text: str, custom_grains: Collection[str] = ()) -> Self:
        parts = text.strip().lower().split("__")
        has_suffix = len(parts) > 1 and (
            parts[-1] in _TIME_SUFFIXES or parts[-1] in custom_grains or parts[-2] == METRIC_TIME
        )
        suffix = parts.pop() if has_suffix else None
        return cls(tuple(parts[:-1]), parts[-1], suffix)

    @property
    def is_metric_time(self) -> bool:
        return self.name == METRIC_TIME and not self.entities

    @property
    def grain(self) -> Grain | None:
        return Grain.__members__.get((self.suffix or "").upper())

    @property
    def date_part(self) -> DatePart | None:
        return next((part for part in DatePart if self.suffix == _EXTRACT + part), None)

    def at(self, suffix: str | None) -> Self:
        return replace(self, suffix=suffix)

    def __str__(self) -> str:
        return "__".join(filter(None, (*self.entities, self.name, self.suffix)))


@dataclass(frozen=True)
class MetricReference:
    """`Metric('revenue', group_by=['customer'])`: a metric's value for the row's entity."""

    name: str
    group_by: tuple[str, ...]


@dataclass(frozen=True)
class Call:
    """The result of `Dimension(...)` or one of its siblings. Its methods are part of dbt's language."""

    name: str
    metric_group_by: tuple[str, ...] | None = None
    is_descending: bool = False

    def grain(self, time_granularity: str) -> Self:
        return replace(self, name=f"{self.name}__{time_granularity}")

    def date_part(self, date_part_name: str) -> Self:
        return replace(self, name=f"{Reference.parse(self.name).at(None)}__{_EXTRACT}{date_part_name}")

    def descending(self, is_descending: bool) -> Self:
        return replace(self, is_descending=is_descending)


def _dimension(name: str, entity_path: Sequence[str] = ()) -> Call:
    return Call("__".join((*_names(entity_path), name)))


def _entity(entity_name: str, entity_path: Sequence[str] = ()) -> Call:
    return _dimension(entity_name, entity_path)


def _time_dimension(
    time_dimension_name: str,
    time_granularity_name: str | None = None,
    entity_path: Sequence[str] = (),
    descending: bool = False,
    date_part_name: str | None = None,
) -> Call:
    call = _dimension(time_dimension_name, entity_path).descending(descending)
    if date_part_name:
        return call.date_part(date_part_name)
    if time_granularity_name and not call.name.lower().endswith(f"__{time_granularity_name}".lower()):
        return call.grain(time_granularity_name)
    return call


def _metric(metric_name: str, group_by: Sequence[str] = ()) -> Call:
    return Call(str(metric_name), _names(group_by))


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))


FUNCTIONS: dict[str, Callable[..., Call]] = {
    "Dimension": _dimension,
    "TimeDimension": _time_dimension,
    "Entity": _entity,
    "Metric": _metric,
}
