"""Following a name such as `customer__region__country` from a measure's rows to the model that has it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from semantic_lineage.core.errors import InvalidError, Problem, invalid
from semantic_lineage.core.names import did_you_mean
from semantic_metrics.resolve.namespace import Element, MeasureSource, Namespace
from semantic_metrics.resolve.references import METRIC_TIME, Reference
from semantic_metrics.spec.grains import DatePart, Grain, coarsest
from semantic_metrics.spec.semantic_models import Dimension, Entity, EntityType, SemanticModel

MAX_HOPS = 2


@dataclass(frozen=True)
class Validity:
    """Picks the version of a row that was true at the measured row's time: `start <= moment < end`."""

    moment: Element
    start: Element
    end: Element


@dataclass(frozen=True)
class Join:
    """A left join that finds at most one row. Each key pairs an element of the left with one of the right."""

    name: str
    keys: tuple[tuple[Element, Element], ...]
    validity: Validity | None
    model: SemanticModel = field(compare=False, repr=False)
    partitions: tuple[tuple[Element, Element], ...] = ()
    """Further keys, whose left is the measured row: partitions that the model in between does not have."""


Path = tuple[Join, ...]


@dataclass(frozen=True)
class Attribute:
    """Something that can be said of each measured row, and the joins that lead to it."""

    path: Path
    element: Element
    grain: Grain | None = None
    date_part: DatePart | None = None
    custom_grain: str | None = None

    @property
    def needed_grain(self) -> Grain:
        """How finely a time must be known to tell this of it."""
        return self.date_part.grain if self.date_part else self.grain or Grain.DAY

    def is_time_of(self, source: MeasureSource) -> bool:
        """Whether it is `metric_time`, at any grain, under that name or under its dimension's own."""
        return not self.path and self.element == source.time


def find_attribute(namespace: Namespace, source: MeasureSource, reference: Reference) -> Attribute:
    if reference.is_metric_time:
        return _cut(namespace, (), source.time, reference)
    found = list(_candidates(namespace, source.model, reference))
    if not found and reference.suffix:
        # The last word of `order__month` may be a dimension's name rather than a grain.
        whole = Reference((*reference.entities, reference.name), reference.suffix)
        if found := list(_candidates(namespace, source.model, whole)):
            reference = whole
    if not found and (longer := _through_a_first_hop(namespace, source.model, reference)):
        if len(longer) > 1:
            raise invalid(f"`{reference}` is ambiguous: it could be " + " or ".join(f"`{r}`" for r in longer))
        return find_attribute(namespace, source, longer[0])
    if not found:
        raise _unreachable(namespace, source.model, reference)
    models, part = found[0]
    if len(found) > 1 and len(models) > 1:
        routes = " or ".join(" -> ".join(f"`{model.name}`" for model in route) for route, _ in found)
        raise invalid(f"`{reference}` is ambiguous: it could come from {routes}")
    path = tuple(
        _join(namespace, source, left, right, entity)
        for (left, right), entity in zip(pairwise(models), reference.entities, strict=False)
    )
    return _cut(namespace, path, namespace.element(models[-1], part), reference)


def attribute_names(namespace: Namespace, model: SemanticModel) -> list[str]:
    """Everything that a model's measures can be grouped or filtered by, nearest first."""
    names = [METRIC_TIME, *(entity.name for entity in model.entities)]
    reached: list[tuple[tuple[str, ...], SemanticModel]] = [((own,), model) for own in model.own_entities]
    routes: list[tuple[tuple[str, ...], tuple[SemanticModel, ...]]] = [((), (model,))]
    for _ in range(MAX_HOPS):
        routes = [
            ((*entities, entity.name), (*route, target))
            for entities, route in routes
            for entity in route[-1].entities
            if entity.name not in entities
            for target in _targets(namespace, route, entity.name)
        ]
        reached += [(entities, route[-1]) for entities, route in routes]
    for entities, target in reached:
        parts = (*target.dimensions, *target.entities)
        names += ["__".join((*entities, part.name)) for part in parts if part.name not in entities]
    return list(dict.fromkeys(name.lower() for name in names))


def shared_attributes(namespace: Namespace, sources: Sequence[MeasureSource]) -> list[tuple[str, str]]:
    """The names that every source can be grouped by, each with its kind."""
    shared = []
    for name in attribute_names(namespace, sources[0].model) if sources else ():
        try:
            attributes = [find_attribute(namespace, source, Reference.parse(name)) for source in sources]
        except InvalidError:
            continue
        first = attributes[0]
        if grains := [each.grain for each in attributes if each.grain]:
            shared.append((name, f"time ({coarsest(*grains)})"))
        else:
            owner = first.path[-1].model if first.path else sources[0].model
            shared.append((name, "entity" if owner.entity(first.element.name) else "categorical"))
    return shared


def _candidates(
    namespace: Namespace, model: SemanticModel, reference: Reference
) -> Iterator[tuple[tuple[SemanticModel, ...], Entity | Dimension]]:
    """Each chain of models that ends in what is named. The model's own elements come first."""
    entities, name = reference.entities, reference.name
    if not entities:
        if entity := model.entity(name):
            yield (model,), entity
        return
    if len(entities) > MAX_HOPS or len(set(entities)) < len(entities):
        return
    routes: list[tuple[SemanticModel, ...]] = [(model,)]
    for hop in entities:
        routes = [(*route, target) for route in routes for target in _targets(namespace, route, hop)]
    if len(entities) == 1 and entities[0] in model.own_entities:
        routes.insert(0, (model,))
    for route in routes:
        if part := route[-1].dimension(name) or route[-1].entity(name):
            yield route, part


def _through_a_first_hop(namespace: Namespace, model: SemanticModel, reference: Reference) -> list[Reference]:
    """As in MetricFlow, `team__city` may stand for `desk__team__city`."""
    first_hops = model.entities if len(reference.entities) == 1 else ()
    longer = (replace(reference, entities=(each.name.lower(), *reference.entities)) for each in first_hops)
    return [each for each in longer if any(_candidates(namespace, model, each))]


def _targets(namespace: Namespace, route: tuple[SemanticModel, ...], entity: str) -> Iterator[SemanticModel]:
    left = route[-1].entity(entity)
    if left is None:
        return
    for target in namespace.identified_by(entity):
        visited = any(target is model for model in route)
        joins_two_histories = left.type is EntityType.NATURAL and target.validity_window
        if not visited and not joins_two_histories:
            yield target


def _join(
    namespace: Namespace, source: MeasureSource, left: SemanticModel, right: SemanticModel, entity: str
) -> Join:
    keys = [(namespace.entity(left, entity), namespace.entity(right, entity))]
    further: list[tuple[Element, Element]] = []
    # A partitioned model is unique only within a partition.
    for partition in (each for each in right.dimensions if each.is_partition):
        for model, pairs in ((left, keys), (source.model, further)):
            if (match := model.dimension(partition.name)) and match.is_partition:
                pairs.append((namespace.element(model, match), namespace.element(right, partition)))
                break
    window = right.validity_window
    validity = (
        Validity(source.time, *(namespace.element(right, bound) for bound in window)) if window else None
    )
    return Join(right.name, tuple(keys), validity, right, tuple(further))


def _cut(namespace: Namespace, path: Path, element: Element, reference: Reference) -> Attribute:
    """Apply the reference's grain or date part, if the element is fine enough to have it."""
    declared, suffix, bare = element.grain, reference.suffix, reference.at(None)
    if suffix is None:
        return Attribute(path, element, declared)
    if declared is None:
        raise invalid(f"`{bare}` is not a time dimension, so it has no `{suffix}`")
    if suffix in namespace.custom_grains:
        base = namespace.custom_grains[suffix][0].grain
        if base.rank < declared.rank:
            raise invalid(f"`{bare}` is recorded by the {declared}, but `{suffix}` is told from the {base}")
        return Attribute(path, element, base, custom_grain=suffix)
    part = reference.date_part
    needed = part.grain if part else reference.grain
    if needed is None or needed.rank < declared.rank:
        grains = [grain for grain in Grain if grain.rank >= declared.rank]
        hint = "its grains are " + ", ".join((*grains, *sorted(namespace.custom_grains)))
        reason = f"is recorded by the {declared}, so it has" if needed else "has"
        raise InvalidError(Problem(f"`{bare}` {reason} no `{suffix}`", hint=hint, unknown_name=suffix))
    return Attribute(path, element, reference.grain, part)


def _unreachable(namespace: Namespace, model: SemanticModel, reference: Reference) -> InvalidError:
    names = attribute_names(namespace, model)
    typed = str(reference.at(None))
    same_ending = [name for name in names if name.endswith(f"__{reference.name}")]
    if same_ending:
        hint = "did you mean " + " or ".join(f"`{name}`" for name in same_ending[:3]) + "?"
    else:
        hint = did_you_mean(typed, names) or "it has " + ", ".join(f"`{name}`" for name in names[:8])
    owners = [
        other
        for other in namespace.models.values()
        if other.dimension(reference.name) and set(reference.entities[-1:]) & set(other.own_entities)
    ]
    if len(reference.entities) > MAX_HOPS:
        reason = f": a name may follow at most {MAX_HOPS} entities"
    elif owners and not same_ending:
        reason = f": it belongs to `{owners[0].name}`, and no join leads there without repeating rows"
    else:
        reason = ""
    message = f"`{model.name}` has no dimension or entity `{reference}`{reason}"
    return InvalidError(Problem(message, hint=hint, unknown_name=str(reference)))
