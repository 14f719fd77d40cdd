"""A project's semantic models and metrics, and what can be told about them without a warehouse."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from semantic_lineage.core.errors import Problem
from semantic_metrics.description import describe
from semantic_metrics.resolve.definitions import (
    Aggregate,
    Definition,
    Filled,
    Matched,
    MetricValue,
    Offset,
    Ratio,
    Running,
    aggregates_of,
    grouped_sources,
    inputs_of,
    needs_time,
    walk,
)
from semantic_metrics.resolve.joins import shared_attributes
from semantic_metrics.resolve.namespace import Namespace
from semantic_metrics.resolve.resolver import Resolver
from semantic_metrics.resolve.validation import find_problems
from semantic_metrics.spec.base import Spec
from semantic_metrics.spec.grains import Grain
from semantic_metrics.spec.metrics import MeasureInput, Metric, MetricParams, MetricType
from semantic_metrics.spec.resources import DOCUMENTATION_KEYS
from semantic_metrics.spec.saved_queries import SavedQuery
from semantic_metrics.spec.semantic_models import Aggregation, SemanticModel
from semantic_metrics.spec.time_spines import TimeSpine


class SemanticLayer:
    """Disabled definitions are left out, and `metrics` includes those made by `create_metric`.

    Building a layer never fails. `problems` lists its mistakes, and a question about a metric that has
    one raises `InvalidError`. A metric is given as itself, or by its name in any case.
    """

    def __init__(
        self,
        semantic_models: Iterable[SemanticModel],
        metrics: Iterable[Metric],
        *,
        dialect: str,
        time_spines: Iterable[TimeSpine] = (),
        saved_queries: Iterable[SavedQuery] = (),
    ) -> None:
        self._written_models = [model for model in semantic_models if model.enabled]
        self._written_metrics = [metric for metric in metrics if metric.enabled]
        self._written_queries = [query for query in saved_queries if query.enabled]
        self.dialect = dialect
        self.time_spines = tuple(time_spines)
        namespace = Namespace(self._written_models, self._written_metrics, self.time_spines, dialect)
        self.resolver = Resolver(namespace)
        self.semantic_models: Mapping[str, SemanticModel] = {
            each.name: each for each in namespace.models.values()
        }
        self.metrics: Mapping[str, Metric] = {each.name: each for each in namespace.metrics.values()}
        self.saved_queries: Mapping[str, SavedQuery] = {each.name: each for each in self._written_queries}

    def problems(self) -> list[Problem]:
        """Every mistake. A metric that needs a grain or a time spine has none."""
        return find_problems(
            self.resolver, self._written_models, self._written_metrics, self._written_queries
        )

    def models_of(self, metric: Metric | str) -> list[SemanticModel]:
        """The semantic models whose measures it aggregates."""
        sources = [aggregate.source for aggregate in aggregates_of(self._definition(metric))]
        return list({source.name: source.model for source in sources}.values())

    def describe(self, metric: Metric | str) -> str:
        """Its whole definition, with inputs and dimensions written out."""
        text = describe(self._definition(metric), self.dialect)
        grain = self._metric(metric).time_granularity
        return f"{text}\n  by the {grain} unless asked otherwise" if grain else text

    def needs_time(self, metric: Metric | str) -> bool:
        """Whether it can be queried only by `metric_time`."""
        return needs_time(self._definition(metric))

    def is_of_own_period(self, metric: str) -> bool:
        """Whether a period's value rests on no row from before it."""
        return not any(isinstance(node, Offset | Running) for node in walk(self._definition(metric)))

    def looks_ahead(self, metric: str) -> bool:
        """Whether a new row can change a period long before it: by converting, or through another metric."""
        definition = self._definition(metric)
        filters = (each for aggregate in aggregates_of(definition) for each in aggregate.conditions)
        operands = (operand for each in filters for _, operand in each.operands)
        return any(isinstance(each, Matched | MetricValue) for each in (*walk(definition), *operands))

    def adds_up(self, metric: str) -> bool:
        """Whether its value over all data follows from its days: a sum or a count, or a ratio of two."""
        definition = self._definition(metric)
        is_ratio = isinstance(definition, Ratio) and self._metric(metric).type is MetricType.RATIO
        sums = (Aggregation.SUM, Aggregation.COUNT, Aggregation.SUM_BOOLEAN)
        return (
            all(
                isinstance(each, Aggregate) and each.aggregation in sums and not each.snapshot
                for each in (inputs_of(definition) if is_ratio else [definition])
            )
            and Grain(self.time_grain(metric)).rank <= Grain.DAY.rank
            and not self.looks_ahead(metric)
        )

    def time_grain(self, metric: Metric | str) -> str:
        """What `metric_time` means for it without a grain."""
        return self.resolver.time_grain(self._metric(metric)).value

    def group_by_names(self, metrics: Sequence[str]) -> list[tuple[str, str]]:
        """The name and kind of all that these metrics can be grouped by together, nearest first."""
        sources = [source for metric in metrics for source in grouped_sources(self._definition(metric))]
        return shared_attributes(self.resolver.namespace, list(dict.fromkeys(sources)))

    def empty_value(self, metric: Metric | str) -> int | None:
        """What a simple metric's `fill_nulls_with` makes of a period with no rows."""
        definition = self._definition(metric)
        return definition.value if isinstance(definition, Filled) else None

    def with_inputs(self, metric: str) -> tuple[Self, dict[str, str]]:
        """A layer in which each input of a ratio or derived metric is a metric too, under all its filters.

        With it come their names there, by their role or alias.
        """
        layer, names = self.with_inputs_of([metric])
        return layer, names[metric]

    def with_inputs_of(self, metrics: Sequence[str]) -> tuple[Self, dict[str, dict[str, str]]]:
        inputs = {metric: self._inputs(self._metric(metric)) for metric in metrics}
        names = {metric: {role: each.name for role, each in own.items()} for metric, own in inputs.items()}
        if not (added := [each for own in inputs.values() for each in own.values()]):
            return self, names
        every = [*self._written_metrics, *added]
        return type(self)(
            self._written_models, every, dialect=self.dialect, time_spines=self.time_spines
        ), names

    def _inputs(self, spec: Metric) -> dict[str, Metric]:
        params = spec.type_params
        given = {(each.alias or each.name): each for each in params.metrics + params.input_metrics}
        if spec.type is MetricType.RATIO and params.numerator and params.denominator:
            given = {"numerator": params.numerator, "denominator": params.denominator}
        elif spec.type is not MetricType.DERIVED:
            return {}
        added = []
        for place, each in enumerate(given.values()):
            own = MetricParams(expr="input", metrics=(each.model_copy(update={"alias": "input"}),))
            kind = MetricType.DERIVED
            if each.name.lower() not in self.resolver.namespace.metrics:
                kind, own = (
                    MetricType.SIMPLE,
                    MetricParams(measure=MeasureInput(name=each.name, filter=each.filter)),
                )
            added.append(
                spec.model_copy(
                    update={"name": f"{spec.name}_input_{place}", "type": kind, "type_params": own}
                )
            )
        return dict(zip(given, added, strict=True))

    def to_json(self) -> dict[str, Any]:
        """All that can affect a metric's numbers, the same in whatever order it was written."""
        return {
            "dialect": self.dialect,
            "semantic_models": _dump(self.semantic_models.values(), "name"),
            "metrics": _dump(self.metrics.values(), "name"),
            "time_spines": _dump(self.time_spines, "model"),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            map(SemanticModel.model_validate, data["semantic_models"]),
            map(Metric.model_validate, data["metrics"]),
            dialect=data["dialect"],
            time_spines=map(TimeSpine.model_validate, data["time_spines"]),
        )

    def _metric(self, metric: Metric | str) -> Metric:
        return self.resolver.namespace.metric(metric if isinstance(metric, str) else metric.name)

    def _definition(self, metric: Metric | str) -> Definition:
        return self.resolver.definition(self._metric(metric))


def _dump(specs: Iterable[Spec], key: str) -> list[Any]:
    dumped = (spec.model_dump(mode="json", by_alias=True, exclude_defaults=True) for spec in specs)
    return sorted(map(_essence, dumped), key=lambda each: each[key])


def _essence(data: Any) -> Any:
    """`data` without its documentation, and with every list of named things in the order of their names."""
    if isinstance(data, dict):
        kept = {key: _essence(value) for key, value in data.items() if key not in DOCUMENTATION_KEYS}
        return {key: value for key, value in kept.items() if value != {}}
    if isinstance(data, list):
        items = [_essence(item) for item in data]
        return sorted(items, key=lambda item: item.get("name", "") if isinstance(item, dict) else "")
    return data
