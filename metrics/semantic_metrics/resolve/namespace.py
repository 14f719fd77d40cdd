"""Every enabled definition, found by its name in any case."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from sqlglot import exp

from semantic_lineage.core.errors import InvalidError, Problem, invalid, unknown
from semantic_lineage.core.names import did_you_mean
from semantic_metrics.resolve.expressions import column, parse_scalar
from semantic_metrics.resolve.mistakes import concerning
from semantic_metrics.spec.grains import Grain
from semantic_metrics.spec.metrics import Metric, MetricType
from semantic_metrics.spec.semantic_models import Dimension, Entity, EntityType, Measure, SemanticModel
from semantic_metrics.spec.time_spines import TimeSpine


@dataclass(frozen=True)
class Element:
    """An entity, a dimension or a measure, as a value on each row of its model."""

    name: str
    tree: exp.Expr
    grain: Grain | None = None


@dataclass(frozen=True)
class MeasureSource:
    """The rows that a measure aggregates, and the dimension that is their `metric_time`."""

    name: str
    time: Element
    model: SemanticModel = field(compare=False, repr=False)

    @property
    def grain(self) -> Grain:
        return self.time.grain or Grain.DAY


class Namespace:
    """Where a name is defined twice the first definition is used, and validation reports the second."""

    def __init__(
        self,
        semantic_models: Iterable[SemanticModel],
        metrics: Iterable[Metric],
        time_spines: Iterable[TimeSpine],
        dialect: str,
    ) -> None:
        self.dialect = dialect
        self.spines: list[MeasureSource] = []
        self.custom_grains: dict[str, tuple[MeasureSource, Element]] = {}
        for spine in time_spines:
            self.spines.append(source := _source_of(spine))
            for grain in spine.custom_granularities:
                period = Element(grain.name.lower(), column(grain.column_name or grain.name))
                self.custom_grains.setdefault(period.name, (source, period))
        self.models: dict[str, SemanticModel] = {}
        self.measures: dict[str, tuple[SemanticModel, Measure]] = {}
        self.metrics: dict[str, Metric] = {}
        self.broken: dict[str, Problem] = {}
        """Why each metric that was left out cannot be used."""
        self._identified_by: dict[str, list[SemanticModel]] = {}
        for model in semantic_models:
            if self.models.setdefault(model.name.lower(), model) is model:
                self._index(model)
        for metric in metrics:
            self.metrics.setdefault(metric.name.lower(), metric)
        for name, (model, measure) in self.measures.items():
            if measure.create_metric and name not in self.metrics:
                self.metrics[name] = _metric_of(model, measure)
        # One renamed measure can break a thousand metrics, and each search reads every name.
        self.nearest_metric = cache(lambda name: did_you_mean(name, self.metrics))
        self.nearest_measure = cache(lambda name: did_you_mean(name, self.measures))
        self.nearest_metric_or_measure = cache(
            lambda name: did_you_mean(name, {*self.metrics, *self.measures})
        )

    def _index(self, model: SemanticModel) -> None:
        for measure in model.measures:
            self.measures.setdefault(measure.name.lower(), (model, measure))
        for entity in model.entities:
            # A natural key repeats, so only a validity window can narrow it to one row.
            repeats = entity.type is EntityType.NATURAL and not model.validity_window
            if entity.type is not EntityType.FOREIGN and not repeats:
                self._identified_by.setdefault(entity.name.lower(), []).append(model)

    def metric(self, name: str) -> Metric:
        if metric := self.metrics.get(name.lower()):
            return metric
        if problem := self.broken.get(name.lower()):
            raise InvalidError([problem])
        if name.lower() in self.measures:
            raise unknown("metric", name, "it is a measure: `create_metric: true` makes it a metric too")
        raise unknown("metric", name, self.nearest_metric(name))

    def measure(self, name: str) -> tuple[SemanticModel, Measure]:
        if found := self.measures.get(name.lower()):
            return found
        raise unknown("measure", name, self.nearest_measure(name))

    def spine(self, grain: Grain) -> MeasureSource:
        """The time spine with the fewest rows that has every period of `grain`."""
        if fine_enough := [spine for spine in self.spines if spine.grain.rank <= grain.rank]:
            return max(fine_enough, key=lambda spine: spine.grain.rank)
        lack = f"the project has none as fine as the {grain}" if self.spines else "the project declares none"
        hint = f"give a model with one row for each {grain} a `time_spine:` block"
        raise invalid(f"it needs a time spine, and {lack}", hint=hint)

    def identified_by(self, entity: str) -> list[SemanticModel]:
        """The models with at most one row for each value of `entity`: a join to them cannot fan out."""
        return self._identified_by.get(entity.lower(), [])

    def element(self, model: SemanticModel, part: Entity | Dimension | Measure) -> Element:
        subject = f"{type(part).__name__.lower()} `{part.name}` of `{model.name}`"
        with concerning(subject, part.location("expr")):
            tree = column(part.name) if part.expr is None else parse_scalar(part.expr, self.dialect)
        return Element(part.name.lower(), tree, part.grain if isinstance(part, Dimension) else None)

    def source(self, model: SemanticModel, measure: Measure) -> MeasureSource:
        owner = measure if measure.agg_time_dimension else model.defaults
        location = owner.location("agg_time_dimension") or model.location()
        with concerning(f"semantic model `{model.name}`", location):
            if not owner.agg_time_dimension:
                hint = "name a time dimension in `defaults.agg_time_dimension`"
                raise invalid("its measures need an `agg_time_dimension`", hint=hint)
            return MeasureSource(model.name, self.time_dimension(model, owner.agg_time_dimension), model)

    def time_dimension(self, model: SemanticModel, name: str) -> Element:
        dimension = model.dimension(name)
        if dimension is None or dimension.grain is None:
            hint = did_you_mean(name, (each.name for each in model.dimensions if each.grain))
            raise invalid(f"`{name}` is not a time dimension of `{model.name}`", hint=hint)
        return self.element(model, dimension)

    def entity(self, model: SemanticModel, name: str) -> Element:
        entity = model.entity(name)
        if entity is None:
            hint = did_you_mean(name, (each.name for each in model.entities))
            raise invalid(f"`{name}` is not an entity of `{model.name}`", hint=hint)
        return self.element(model, entity)


def _source_of(spine: TimeSpine) -> MeasureSource:
    name = spine.standard_granularity_column
    model = SemanticModel(name=spine.model.replace(".", "_"), model=f"ref('{spine.model}')")
    return MeasureSource(model.name, Element(name.lower(), column(name), spine.granularity), model)


def _metric_of(model: SemanticModel, measure: Measure) -> Metric:
    metric = Metric.model_validate(
        {
            "name": measure.name,
            "label": measure.create_metric_display_name or measure.label,
            "description": measure.description,
            "type": MetricType.SIMPLE,
            "type_params": {"measure": measure.name},
            "config": {
                "meta": measure.all_meta,
                "group": measure.group or model.group,
                "tags": measure.config.tags,
            },
        }
    )
    return metric.model_copy(update={"written_at": measure.written_at})
