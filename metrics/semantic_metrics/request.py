"""A query with its names resolved and its defaults filled in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial

from semantic_lineage.names import did_you_mean, find_name
from semantic_metrics.catalog import Source
from semantic_metrics.definitions import Condition, Definition, grouped_sources, needs_time
from semantic_metrics.filters import parse_item
from semantic_metrics.grains import Grain, coarsest, finest, shift, truncate
from semantic_metrics.joins import Attribute
from semantic_metrics.mistakes import gather, invalid, unsupported
from semantic_metrics.query import Query
from semantic_metrics.references import Reference
from semantic_metrics.resolver import Resolver


@dataclass(frozen=True)
class Group:
    """A group-by column. One name can lead along different joins from each source."""

    reference: Reference
    attributes: Mapping[Source, Attribute]

    @property
    def name(self) -> str:
        return str(self.reference)

    @property
    def grain(self) -> Grain | None:
        return next(iter(self.attributes.values())).grain

    @property
    def is_metric_time(self) -> bool:
        """Whether it is `metric_time`, under that name or under its dimension's own."""
        return all(
            not attribute.path and attribute.element == source.time and not attribute.date_part
            for source, attribute in self.attributes.items()
        )


@dataclass(frozen=True)
class TimeRange:
    """`start <= metric_time < stop`"""

    start: datetime | None
    stop: datetime | None


@dataclass(frozen=True)
class SortKey:
    column: str
    descending: bool = False


@dataclass(frozen=True)
class Request:
    metrics: Mapping[str, Definition]
    groups: tuple[Group, ...]
    where: Mapping[Source, tuple[Condition, ...]]
    time_range: TimeRange | None
    order: tuple[SortKey, ...]
    limit: int | None


def resolve_query(resolver: Resolver, query: Query) -> Request:
    if not query.metrics:
        raise unsupported("a query without metrics")
    if query.limit is not None and query.limit < 0:
        raise invalid(f"the limit must be 0 or more, not {query.limit}")
    metrics = gather(partial(resolver.catalog.metric, name.strip()) for name in query.metrics)
    definitions = gather(partial(resolver.definition, metric) for metric in metrics)
    named = {metric.name: definition for metric, definition in zip(metrics, definitions, strict=True)}
    sources = list(dict.fromkeys(source for each in definitions for source in grouped_sources(each)))
    time_grain = coarsest(*map(resolver.time_grain, metrics))

    asked = gather(partial(_group, resolver, item, sources, time_grain) for item in query.group_by)
    groups = tuple({group.name: group for group in asked}.values())
    for name, definition in named.items():
        if any(group.name == name.lower() for group in groups):
            raise invalid(f"`{name}` is both a metric and a group, so two columns would share that name")
        if needs_time(definition) and not any(group.is_metric_time for group in groups):
            raise invalid(f"metric `{name}` has a value only for a period", hint="group by `metric_time`")

    filters = [text for text in query.where if text.strip()]
    where = {
        source: tuple(gather(partial(resolver.condition, text, source, time_grain) for text in filters))
        for source in sources
    }
    order = _order(query, list(named), groups)
    return Request(named, groups, where, _time_range(query, groups, sources), order, query.limit)


def _group(resolver: Resolver, item: str, sources: Sequence[Source], time_grain: Grain) -> Group:
    call = parse_item(item)
    if call.metric_group_by is not None:
        raise unsupported(f"grouping by `{item}`")
    if call.is_descending:
        raise invalid(f"cannot group by `{item}`", hint="only an order can descend")
    reference = Reference.parse(call.name, resolver.catalog.custom_grains)
    if reference.is_metric_time and not reference.suffix:
        reference = reference.at(time_grain)
    elif not reference.suffix:
        grains = [grain for source in sources if (grain := resolver.attribute(source, reference).grain)]
        reference = reference.at(coarsest(*grains) if grains else None)
    return Group(reference, {source: resolver.attribute(source, reference) for source in sources})


def _time_range(query: Query, groups: Sequence[Group], sources: Sequence[Source]) -> TimeRange | None:
    start, end = query.start_time, query.end_time
    if start is None and end is None:
        return None
    if any(bound and bound.tzinfo for bound in (start, end)):
        raise invalid("the start and end times must carry no time zone")
    queried = [group.grain for group in groups if group.reference.is_metric_time and group.grain]
    grain = finest(*queried) if queried else coarsest(*(source.grain for source in sources))
    stop = None
    if end:
        # With no grain asked for, an end that is just a date means all of that day.
        is_date = not queried and end.time() == time.min
        end_grain = coarsest(grain, Grain.DAY if is_date else Grain.MICROSECOND)
        if end.year < datetime.max.year:
            stop = shift(truncate(end, end_grain), end_grain, 1)
        else:  # 9999-12-31 is how people write "no end", and no period follows it
            start = start or datetime.min
    if start and stop and start >= stop:
        raise invalid(f"the start time {start} is after the end time {end}")
    return TimeRange(truncate(start, grain) if start else None, stop)


def _order(query: Query, metrics: Sequence[str], groups: Sequence[Group]) -> tuple[SortKey, ...]:
    keys = gather(partial(_sort_key, item, metrics, groups) for item in query.order)
    # Under a limit, ties would otherwise decide which rows come back.
    if query.sort or (keys and query.limit is not None):
        keys += [SortKey(group.name) for group in groups]
    first_mentions: dict[str, SortKey] = {}
    for key in keys:
        first_mentions.setdefault(key.column, key)
    return tuple(first_mentions.values())


def _sort_key(item: str, metrics: Sequence[str], groups: Sequence[Group]) -> SortKey:
    call = parse_item(item)
    columns = [*(group.name for group in groups), *metrics]
    if name := find_name(call.name, columns):
        return SortKey(name, call.is_descending)
    bare = Reference.parse(call.name)
    if grains := [group.grain for group in groups if group.grain and group.reference.at(None) == bare]:
        return SortKey(str(bare.at(finest(*grains))), call.is_descending)
    hint = did_you_mean(call.name, columns) or "the columns are " + ", ".join(columns)
    raise invalid(f"cannot order by `{call.name}`, which the query does not select", hint=hint)
