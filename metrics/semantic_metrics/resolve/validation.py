"""Every mistake in a set of definitions, found in one pass."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from semantic_lineage.core.errors import InvalidError, Problem, invalid
from semantic_metrics.resolve.definitions import aggregates_of
from semantic_metrics.resolve.measures import snapshot_of
from semantic_metrics.resolve.mistakes import concerning
from semantic_metrics.resolve.namespace import Namespace
from semantic_metrics.resolve.references import METRIC_TIME
from semantic_metrics.resolve.request import resolve_query
from semantic_metrics.resolve.resolver import Resolver
from semantic_metrics.spec.metrics import Metric
from semantic_metrics.spec.resources import Resource
from semantic_metrics.spec.saved_queries import SavedQuery
from semantic_metrics.spec.semantic_models import Dimension, Entity, EntityType, Measure, SemanticModel


def find_problems(
    resolver: Resolver,
    models: Sequence[SemanticModel],
    metrics: Sequence[Metric],
    saved_queries: Sequence[SavedQuery],
) -> list[Problem]:
    problems = [
        *duplicates("semantic model", models),
        *duplicates("measure", (measure for model in models for measure in model.measures)),
        *duplicates("metric", metrics),
        *duplicates("saved query", saved_queries),
    ]
    for model in models:
        problems += structure_problems(model)
        problems += _element_problems(resolver.namespace, model)
    for metric in resolver.namespace.metrics.values():
        problems += metric_problems(resolver, metric)
    for saved in saved_queries:
        problems += saved_query_problems(resolver, saved)
    # A mistake in an input is met again through every metric that uses it.
    return list(dict.fromkeys(Problem(**vars(each)) for each in problems))


def metric_problems(resolver: Resolver, metric: Metric) -> Sequence[Problem]:
    """Its own, and those of all that it uses."""
    return _raised_by(partial(_check_metric, resolver, metric))


def saved_query_problems(resolver: Resolver, saved: SavedQuery) -> Sequence[Problem]:
    return _raised_by(partial(_check_saved_query, resolver, saved))


def _raised_by(check: Callable[[], object]) -> Sequence[Problem]:
    try:
        check()
    except InvalidError as error:
        return error.problems
    return ()


def duplicates(kind: str, resources: Iterable[Resource]) -> Iterator[Problem]:
    seen: dict[str, Resource] = {}
    for resource in resources:
        if first := seen.get(resource.name.lower()):
            hint = f"the first is at {first.location('name')}" if first.location() else None
            yield Problem(f"{kind} `{resource.name}` is defined twice", resource.location("name"), hint)
        else:
            seen[resource.name.lower()] = resource


def structure_problems(model: SemanticModel) -> Iterator[Problem]:
    def problem(message: str, key: str, hint: str | None = None) -> Problem:
        return Problem(f"semantic model `{model.name}`: {message}", model.location(key), hint)

    parts = (*model.entities, *model.dimensions)
    yield from duplicates("entity or dimension", parts)
    for part in parts:
        if "__" in part.name or part.name.lower() == METRIC_TIME:
            hint = f"`__` separates the parts of a name, and `{METRIC_TIME}` is reserved"
            yield Problem(f"`{part.name}` cannot name an entity or a dimension", part.location("name"), hint)
    primaries = {entity.name.lower() for entity in model.entities if entity.type is EntityType.PRIMARY}
    if len(primaries) > 1:
        yield problem("it has more than one primary entity", "entities", "make the others `unique`")
    if any(not dimension.grain for dimension in model.dimensions) and not model.own_entities:
        hint = "mark an entity `type: primary`, or set `primary_entity`"
        yield problem("its dimensions need a primary entity to be named by", "dimensions", hint)
    bounds = [dimension.type_params.validity_params for dimension in model.dimensions]
    if any(bound.is_start or bound.is_end for bound in bounds) and not model.validity_window:
        yield problem(
            "`validity_params` need one dimension that `is_start` and one that `is_end`", "dimensions"
        )


def _element_problems(namespace: Namespace, model: SemanticModel) -> Iterator[Problem]:
    parts: list[Entity | Dimension | Measure] = [*model.entities, *model.dimensions, *model.measures]
    for part in parts:
        yield from part_problems(namespace, model, part)


def part_problems(
    namespace: Namespace, model: SemanticModel, part: Entity | Dimension | Measure
) -> Iterator[Problem]:
    yield from _raised_by(partial(namespace.element, model, part))
    if isinstance(part, Measure):
        yield from _raised_by(partial(namespace.source, model, part))
        yield from _raised_by(partial(snapshot_of, namespace, model, part))


def _check_metric(resolver: Resolver, metric: Metric) -> None:
    definition, grain = resolver.definition(metric), metric.time_granularity
    for source in (aggregate.source for aggregate in aggregates_of(definition)):
        if grain and grain.rank < source.grain.rank:
            raise invalid(
                f"metric `{metric.name}`: `time_granularity` is {grain}, "
                f"but `{source.name}` is recorded by the {source.grain}",
                metric.location("time_granularity"),
            )


def _check_saved_query(resolver: Resolver, saved: SavedQuery) -> None:
    with concerning(f"saved query `{saved.name}`", saved.location("query_params")):
        resolve_query(resolver, saved.query)
