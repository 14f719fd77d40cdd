"""The first stage of the compiler: from a metric as it was written to its definition."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache, partial

from semantic_lineage.core.errors import InvalidError, Location, invalid, unknown
from semantic_lineage.core.names import did_you_mean
from semantic_lineage.core.walks import inputs_first
from semantic_metrics.resolve.definitions import (
    Aggregate,
    Conversion,
    Cumulative,
    Definition,
    Formula,
    Matched,
    MetricValue,
    Offset,
    Ratio,
    RowFilter,
    Running,
    aggregates_of,
    grouped_aggregates,
    grouped_sources,
    needs_time,
)
from semantic_metrics.resolve.expressions import columns_of, parse_scalar
from semantic_metrics.resolve.filters import parse_filter
from semantic_metrics.resolve.joins import Attribute, find_attribute
from semantic_metrics.resolve.measures import ResolvedMeasure, percentile_of, snapshot_of
from semantic_metrics.resolve.mistakes import Attributed, concerning, gather
from semantic_metrics.resolve.namespace import Element, MeasureSource, Namespace
from semantic_metrics.resolve.references import MetricReference, Reference
from semantic_metrics.spec.base import Spec
from semantic_metrics.spec.grains import Grain, coarsest
from semantic_metrics.spec.metrics import (
    ConversionParams,
    CumulativeParams,
    MeasureInput,
    Metric,
    MetricInput,
    MetricParams,
    MetricType,
    TimeWindow,
)
from semantic_metrics.spec.semantic_models import SemanticModel


@dataclass(frozen=True)
class _WrittenFilter:
    """A filter on its way down to the aggregates, where its names get their meaning."""

    template: str
    owner: Metric = field(compare=False)
    location: Location | None


_Filters = tuple[_WrittenFilter, ...]


class Resolver:
    def __init__(self, namespace: Namespace) -> None:
        self.namespace = namespace
        self.attribute = cache(partial(find_attribute, namespace))
        self._filter = cache(
            partial(parse_filter, dialect=namespace.dialect, custom_grains=namespace.custom_grains)
        )
        self._definitions: dict[str, Definition] = {}
        self._nesting = _Nesting(namespace)

    def definition(self, metric: Metric, trail: tuple[Metric, ...] = ()) -> Definition:
        """`trail` holds the metrics that are waiting for this one."""
        if metric.name not in self._definitions:
            self._nesting.refuse_excess(metric)
            self._definitions[metric.name] = _Reading(self, metric, (), trail).definition()
        return self._definitions[metric.name]

    def time_grain(self, metric: Metric) -> Grain:
        """What `metric_time` means without a grain."""
        sources = [aggregate.source for aggregate in aggregates_of(self.definition(metric))]
        return metric.time_granularity or coarsest(Grain.DAY, *(source.grain for source in sources))

    def condition(
        self, template: str, source: MeasureSource, time_grain: Grain, trail: tuple[Metric, ...] = ()
    ) -> RowFilter:
        def meaning(reference: Reference | MetricReference) -> Attribute | MetricValue:
            if isinstance(reference, MetricReference):
                return self._metric_value(reference, source, trail)
            if reference.is_metric_time and not reference.suffix:
                reference = reference.at(time_grain)
            return self.attribute(source, reference)

        written = self._filter(template)
        meanings = gather(partial(meaning, reference) for reference in written.references.values())
        return RowFilter(written.tree, tuple(zip(written.references, meanings, strict=True)))

    def _metric_value(
        self, reference: MetricReference, source: MeasureSource, trail: tuple[Metric, ...]
    ) -> MetricValue:
        metric = self.namespace.metric(reference.name)
        if len(reference.group_by) != 1:
            raise invalid(f"Metric('{reference.name}') needs exactly one entity in `group_by`")
        definition, key = self.definition(metric, trail), Reference.parse(reference.group_by[0])
        if needs_time(definition):
            raise invalid(f"metric `{metric.name}` has a value only for a period, so it cannot be a filter")
        # The path leads from the metric's rows to the entity. The filtered rows usually have it themselves.
        is_own = source.model.entity(key.name) is not None
        entity = self.attribute(source, Reference((), key.name) if is_own else key)
        keys = tuple((each, self.attribute(each, key)) for each in grouped_sources(definition))
        return MetricValue(metric.name, definition, entity, keys)


class _Reading:
    """Resolves one metric, under the filters of the metrics that use it."""

    def __init__(
        self, resolver: Resolver, metric: Metric, inherited: _Filters, trail: tuple[Metric, ...]
    ) -> None:
        _refuse_cycle(metric, trail)
        self.resolver = resolver
        self.namespace = resolver.namespace
        self.metric = metric
        self.trail = (*trail, metric)
        self.filters = self._written(metric) + inherited

    def definition(self) -> Definition:
        metric, params = self.metric, self.metric.type_params
        with concerning(f"metric `{metric.name}`", metric.location("type_params")):
            if stray := metric.stray_params:
                raise invalid(f"a {metric.type} metric has no `{stray[0]}`", params.location(stray[0]))
            if params.conversion_type_params:
                return self._conversion(params.conversion_type_params)
            if params.numerator and params.denominator:
                terms = {"numerator": params.numerator, "denominator": params.denominator}
                return Ratio(*gather(partial(self._input, term, key) for key, term in terms.items()))
            if metric.type is MetricType.CUMULATIVE:
                return self._cumulative(params)
            if params.measure is None:
                return self._formula(params)
            return self._measured("measure", params.measure, None, self.filters).padded()

    def _measured(
        self, key: str, measure: MeasureInput | None, metric: MetricInput | None, filters: _Filters
    ) -> ResolvedMeasure:
        """The input that one spelling gives as a measure, and the other as a simple metric."""
        with self._at(key, metric):
            if measure and not metric:
                return self._read(measure, filters, self.metric.name)
            if measure or not metric:
                raise invalid(f"it needs one `{key}`, or one metric in its place")
            simple = self.namespace.metric(metric.name)
            given = simple.type_params.measure
            if simple.type is not MetricType.SIMPLE or given is None:
                raise invalid(f"its input `{simple.name}` must be a simple metric, but is {simple.type}")
            if metric.offset_window or metric.offset_to_grain:
                raise invalid(f"its input `{simple.name}` cannot have an offset", hint="use a derived metric")
            reading = _Reading(self.resolver, simple, self._written(metric) + filters, self.trail)
            return reading._read(given, reading.filters, self.metric.name)

    def _read(self, given: MeasureInput, filters: _Filters, label: str) -> ResolvedMeasure:
        own = self._written(self.metric) if self.metric.type is MetricType.SIMPLE else ()
        aggregate = self._aggregate(given, filters, label)
        conditions = (self._condition(each, aggregate.source) for each in self._written(given) + own)
        return ResolvedMeasure(aggregate, given, frozenset(conditions))

    def _aggregate(self, given: MeasureInput, filters: _Filters, label: str) -> Aggregate:
        model, measure = self.namespace.measure(given.name)
        source = self.namespace.source(model, measure)
        conditions = gather(partial(self._condition, each, source) for each in self._written(given) + filters)
        return Aggregate(
            label=label,
            source=source,
            aggregation=measure.agg,
            value=self.namespace.element(model, measure).tree,
            conditions=tuple(dict.fromkeys(conditions)),
            percentile=percentile_of(measure),
            snapshot=snapshot_of(self.namespace, model, measure),
        )

    def _condition(self, written: _WrittenFilter, source: MeasureSource) -> RowFilter:
        time_grain = written.owner.time_granularity or coarsest(Grain.DAY, source.grain)
        with concerning(f"filter of metric `{written.owner.name}`", written.location):
            return self.resolver.condition(written.template, source, time_grain, self.trail)

    def _input(self, given: MetricInput, key: str) -> Definition:
        filters, name = self._written(given) + self.filters, given.name.lower()
        with self._at(key, given):
            definition: Definition
            is_measure = name in self.namespace.measures and name not in self.namespace.metrics
            if is_measure and self.metric.type is MetricType.RATIO:
                definition = self._aggregate(MeasureInput(name=name), filters, label=name)
            elif filters:
                definition = _Reading(self.resolver, self._metric(given), filters, self.trail).definition()
            else:
                definition = self.resolver.definition(self._metric(given), self.trail)
            if given.alias and isinstance(definition, Aggregate):
                definition = replace(definition, label=given.alias)
            if given.offset_window or given.offset_to_grain:
                plain = (
                    [] if is_measure else grouped_aggregates(self.resolver.definition(self._metric(given)))
                )
                own = frozenset(condition for each in plain for condition in each.conditions)
                return Offset(
                    definition, self._window(given.offset_window), self._grain(given.offset_to_grain), own
                )
            return definition

    def _metric(self, given: MetricInput) -> Metric:
        name, namespace = given.name, self.namespace
        if self.metric.type is MetricType.RATIO and name.lower() not in namespace.metrics:
            raise unknown("metric or measure", name, namespace.nearest_metric_or_measure(name))
        return namespace.metric(name)

    def _formula(self, params: MetricParams) -> Formula:
        # Sorted, so that reordering the inputs does not change the SQL.
        written = sorted(
            params.metrics + params.input_metrics, key=lambda each: (each.alias or each.name).lower()
        )
        names = [(given.alias or given.name).lower() for given in written]
        inputs = gather(partial(self._input, given, "metrics") for given in written)
        if repeated := [name for name in names if names.count(name) > 1]:
            raise invalid(f"two inputs are called `{repeated[0]}`", hint="give one of them an `alias`")
        with self._at("expr"):
            tree = parse_scalar(params.expr or "", self.namespace.dialect)
            for column in columns_of(tree):
                if column.table or column.name.lower() not in names:
                    hint = did_you_mean(column.name, names)
                    raise invalid(f"`expr` reads `{column.sql()}`, which is not one of its inputs", hint=hint)
        return Formula(tree, tuple(zip(names, inputs, strict=True)))

    def _cumulative(self, params: MetricParams) -> Cumulative:
        nested = params.cumulative_type_params or CumulativeParams()
        window = self._window(nested.window or params.window, custom=False)
        grain_to_date = self._grain(nested.grain_to_date or params.grain_to_date)
        if window and grain_to_date:
            raise invalid("it may have a `window` or a `grain_to_date`, not both")
        measured = self._measured("measure", params.measure, nested.input_metric, self.filters)
        return Cumulative(
            measured.padded(Running(measured.aggregate, window, grain_to_date)), nested.period_agg
        )

    def _conversion(self, params: ConversionParams) -> Conversion:
        base, converted = gather(
            [
                partial(
                    self._measured, "base_measure", params.base_measure, params.base_metric, self.filters
                ),
                partial(
                    self._measured,
                    "conversion_measure",
                    params.conversion_measure,
                    params.conversion_metric,
                    (),
                ),
            ]
        )
        left, right = base.aggregate.source.model, converted.aggregate.source.model
        keys = [(self.namespace.entity(left, params.entity), self.namespace.entity(right, params.entity))]
        keys += [
            (self._property(left, pair.base_property), self._property(right, pair.conversion_property))
            for pair in params.constant_properties
        ]
        if converted.aggregate.snapshot:
            raise invalid("a non-additive measure cannot count conversions")
        matched = Matched(
            base.aggregate, converted.aggregate, tuple(keys), self._window(params.window, custom=False)
        )
        return Conversion(base.padded(), converted.padded(matched), params.calculation)

    def _property(self, model: SemanticModel, name: str) -> Element:
        if part := model.dimension(name) or model.entity(name):
            return self.namespace.element(model, part)
        hint = did_you_mean(name, (each.name for each in (*model.dimensions, *model.entities)))
        raise invalid(f"`{model.name}` has no dimension or entity `{name}`", hint=hint)

    def _window(self, window: TimeWindow | None, *, custom: bool = True) -> TimeWindow | None:
        if window is None:
            return None
        return TimeWindow(count=window.count, granularity=self._known_grain(window.granularity, custom))

    def _grain(self, name: str | None) -> str | None:
        return self._known_grain(name, custom=False) if name else None

    def _known_grain(self, name: str, custom: bool) -> str:
        grains = [*map(str, Grain), *sorted(self.namespace.custom_grains)]
        for spelling in (name.lower(), name.lower().removesuffix("s")):
            if spelling in self.namespace.custom_grains and not custom:
                raise invalid(f"`{spelling}` is a custom grain, which only `offset_window` can count in")
            if spelling in grains:
                return spelling
        raise unknown("grain", name, did_you_mean(name, grains))

    def _written(self, holder: Metric | MetricInput | MeasureInput) -> _Filters:
        location = holder.location("filter")
        return tuple(_WrittenFilter(text, self.metric, location) for text in holder.filter if text.strip())

    def _at(self, key: str, given: MetricInput | None = None) -> AbstractContextManager[None]:
        location = (given and given.location("name")) or self.metric.type_params.location(key)
        return concerning(f"metric `{self.metric.name}`", location or self.metric.location())


def _refuse_cycle(metric: Metric, trail: tuple[Metric, ...]) -> None:
    names = [each.name for each in trail]
    if metric.name not in names:
        return
    cycle = trail[names.index(metric.name) :]
    # Told from the same metric wherever it was entered, so that one cycle is one problem.
    start = min(range(len(cycle)), key=lambda index: cycle[index].name)
    route = " -> ".join(each.name for each in cycle[start:] + cycle[: start + 1])
    first = cycle[start]
    raise InvalidError(Attributed(f"metric `{first.name}` depends on itself: {route}", first.location()))


_DEEPEST = 25
_MOST_INPUTS = 1000
_IN_A_FILTER = re.compile(r"""Metric\s*\(\s*(?:metric_name\s*=\s*)?['"](\w+)""")


class _Nesting:
    def __init__(self, namespace: Namespace) -> None:
        self._metrics = namespace.metrics
        self._extents: dict[str, tuple[int, int]] = {}
        """Each metric's depth, and how many metrics it is when written out."""

    def refuse_excess(self, metric: Metric) -> None:
        known, own = self._extents, metric.name.lower()
        for name in inputs_first([own], lambda name: () if name in known else self._inputs(name)):
            if name not in known:
                below = [known[each] for each in self._inputs(name) if each in known]
                known[name] = 1 + max((depth for depth, _ in below), default=0), 1 + sum(n for _, n in below)
        depth, size = known[own]
        if depth > _DEEPEST or size > _MOST_INPUTS:
            limit = f"{_DEEPEST} levels" if depth > _DEEPEST else f"{_MOST_INPUTS:,} inputs in all"
            raise invalid(
                f"metric `{metric.name}` is built on others past the limit of {limit}", metric.location()
            )

    def _inputs(self, name: str) -> list[str]:
        metric = self._metrics.get(name)
        named = _names_in((metric.type_params, metric.filter)) if metric else ()
        return [each for each in map(str.lower, named) if each in self._metrics]


def _names_in(part: object) -> Iterator[str]:
    if isinstance(part, MetricInput):
        yield part.name
    if isinstance(part, str):
        yield from _IN_A_FILTER.findall(part)
    elif isinstance(part, Spec | tuple):
        for each in filter(None, vars(part).values() if isinstance(part, Spec) else part):
            yield from _names_in(each)
