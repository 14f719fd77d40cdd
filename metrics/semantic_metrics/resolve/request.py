"""A query with its names resolved and its defaults filled in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import partial

from semantic_lineage.core.errors import InvalidError, invalid
from semantic_lineage.core.names import did_you_mean, find_name
from semantic_metrics.resolve.definitions import (
    Aggregate,
    Cumulative,
    Definition,
    MetricValue,
    Offset,
    RowFilter,
    grouped_sources,
    needs_time,
    operands_of,
    walk,
)
from semantic_metrics.resolve.expressions import column
from semantic_metrics.resolve.filters import parse_item
from semantic_metrics.resolve.joins import Attribute
from semantic_metrics.resolve.mistakes import gather
from semantic_metrics.resolve.namespace import Element, MeasureSource
from semantic_metrics.resolve.references import METRIC_TIME, Reference
from semantic_metrics.resolve.resolver import Resolver
from semantic_metrics.spec.grains import Grain, coarsest, finest, shift, truncate
from semantic_metrics.spec.query import Query


@dataclass(frozen=True)
class GroupBy:
    """A group-by column. One name can lead along different joins from each source."""

    reference: Reference
    attributes: Mapping[MeasureSource, Attribute]

    @property
    def name(self) -> str:
        return str(self.reference)

    @property
    def grain(self) -> Grain | None:
        """None unless it holds times. A custom grain's values can be of any type."""
        attribute = next(iter(self.attributes.values()))
        return None if attribute.custom_grain else attribute.grain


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
    groups: tuple[GroupBy, ...]
    where: Mapping[MeasureSource, tuple[RowFilter, ...]]
    time_range: TimeRange | None = None
    order: tuple[SortKey, ...] = ()
    limit: int | None = None

    def asking(self, metrics: Mapping[str, Definition]) -> "Request":
        """The same rows and groups for other metrics, unsorted and unlimited."""
        return replace(self, metrics=metrics, order=(), limit=None)

    def conditions_on(self, aggregate: Aggregate, apart_from: Collection[RowFilter] = ()) -> list[RowFilter]:
        """The query's conditions, then the aggregate's but for those named."""
        own = (each for each in aggregate.conditions if each not in apart_from)
        return list(dict.fromkeys((*self.where[aggregate.source], *own)))

    def time_groups(self, definition: Definition) -> list[GroupBy]:
        sources = grouped_sources(definition)
        return [
            group for group in self.groups if all(group.attributes[each].is_time_of(each) for each in sources)
        ]

    def finest_time_group(self, definition: Definition) -> GroupBy | None:
        """Custom grains and date parts are not lengths of time, so they do not count."""
        ranked = {group.grain.rank: group for group in self.time_groups(definition) if group.grain}
        return ranked[min(ranked)] if ranked else None


def resolve_query(resolver: Resolver, query: Query) -> Request:
    if query.limit is not None and query.limit < 0:
        raise invalid(f"the limit must be 0 or more, not {query.limit}")
    if not query.metrics:
        return _without_metrics(resolver, query)
    metrics = gather(partial(resolver.namespace.metric, name.strip()) for name in query.metrics)
    definitions = gather(partial(resolver.definition, metric) for metric in metrics)
    named = {metric.name: definition for metric, definition in zip(metrics, definitions, strict=True)}
    sources = list(dict.fromkeys(source for each in definitions for source in grouped_sources(each)))
    request = _request(resolver, query, named, sources, coarsest(*map(resolver.time_grain, metrics)))
    for name, definition in named.items():
        if any(group.name == name.lower() for group in request.groups):
            raise invalid(f"`{name}` is both a metric and a group, so two columns would share that name")
        _check_time_groups(request, name, definition)
    return request


def _check_time_groups(request: Request, name: str, definition: Definition) -> None:
    if needs_time(definition) and not request.time_groups(definition):
        raise invalid(f"metric `{name}` has a value only for a period", hint="group by `metric_time`")
    for node in walk(definition):
        if isinstance(node, Cumulative) or (isinstance(node, Offset) and node.to_grain):
            times = request.time_groups(node)
            if times and all(group.reference.date_part for group in times):
                hint = "group by a grain, such as `metric_time__month`"
                raise invalid(f"metric `{name}` has no value for `{times[0].name}`, a date part", hint=hint)


def _without_metrics(resolver: Resolver, query: Query) -> Request:
    """Starts from the model that reaches everything named in the fewest joins."""
    namespace = resolver.namespace
    if not query.group_by:
        raise invalid("a query needs a metric or something to group by")
    grain = finest(*(spine.grain for spine in namespace.spines)) if namespace.spines else Grain.DAY
    spine_time = Element(METRIC_TIME, column(METRIC_TIME), grain)
    found: list[tuple[tuple[int, int], Request]] = []
    errors: list[InvalidError] = []
    for model in namespace.models.values():
        source = MeasureSource(model.name, spine_time, model)
        try:
            request = _request(resolver, query, {}, [source], coarsest(Grain.DAY, grain))
        except InvalidError as error:
            errors.append(error)
            continue
        operands = [
            *(group.attributes[source] for group in request.groups),
            *operands_of(request.where[source]),
        ]
        attributes = [each.entity if isinstance(each, MetricValue) else each for each in operands]
        joins = {hop for each in attributes for hop in each.path}
        if not any(hop.validity for hop in joins):
            foreign = sum(each.element.name not in model.own_entities for each in attributes)
            found.append(((len(joins), foreign), request))
    if found:
        return min(found, key=lambda pair: pair[0])[1]
    if errors and len(errors) == len(namespace.models):
        raise min(errors, key=lambda error: len(error.problems))
    raise invalid("no semantic model has all of these without a metric", hint="add a metric to the query")


def _request(
    resolver: Resolver,
    query: Query,
    named: Mapping[str, Definition],
    sources: Sequence[MeasureSource],
    time_grain: Grain,
) -> Request:
    asked = gather(partial(_group, resolver, item, sources, time_grain) for item in query.group_by)
    groups = tuple({group.name: group for group in asked}.values())
    filters = [text for text in query.where if text.strip()]
    where = {
        source: tuple(gather(partial(resolver.condition, text, source, time_grain) for text in filters))
        for source in sources
    }
    order = _order(query, list(named), groups)
    return Request(named, groups, where, _time_range(query, groups, sources), order, query.limit)


def _group(resolver: Resolver, item: str, sources: Sequence[MeasureSource], time_grain: Grain) -> GroupBy:
    call = parse_item(item)
    if call.metric_group_by is not None:
        raise invalid(f"cannot group by `{item}`", hint="a metric's value can only be filtered on")
    if call.is_descending:
        raise invalid(f"cannot group by `{item}`", hint="only an order can descend")
    reference = Reference.parse(call.name, resolver.namespace.custom_grains)
    if reference.is_metric_time and not reference.suffix:
        reference = reference.at(time_grain)
    elif not reference.suffix:
        grains = [grain for source in sources if (grain := resolver.attribute(source, reference).grain)]
        reference = reference.at(coarsest(*grains) if grains else None)
    return GroupBy(reference, {source: resolver.attribute(source, reference) for source in sources})


def _time_range(
    query: Query, groups: Sequence[GroupBy], sources: Sequence[MeasureSource]
) -> TimeRange | None:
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


def _order(query: Query, metrics: Sequence[str], groups: Sequence[GroupBy]) -> tuple[SortKey, ...]:
    keys = gather(partial(_sort_key, item, metrics, groups) for item in query.order)
    # Under a limit, ties would otherwise decide which rows come back.
    if query.sort or (keys and query.limit is not None):
        keys += [SortKey(group.name) for group in groups]
    first_mentions: dict[str, SortKey] = {}
    for key in keys:
        first_mentions.setdefault(key.column, key)
    return tuple(first_mentions.values())


def _sort_key(item: str, metrics: Sequence[str], groups: Sequence[GroupBy]) -> SortKey:
    call = parse_item(item)
    columns = [*(group.name for group in groups), *metrics]
    if name := find_name(call.name, columns):
        return SortKey(name, call.is_descending)
    bare = Reference.parse(call.name)
    if grains := [group.grain for group in groups if group.grain and group.reference.at(None) == bare]:
        return SortKey(str(bare.at(finest(*grains))), call.is_descending)
    hint = did_you_mean(call.name, columns) or "the columns are " + ", ".join(columns)
    raise invalid(f"cannot order by `{call.name}`, which the query does not select", hint=hint)
