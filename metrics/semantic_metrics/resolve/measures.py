"""What the settings of a measure, and of a metric's use of one, mean."""

from dataclasses import dataclass

from semantic_metrics.resolve.definitions import (
    Aggregate,
    Definition,
    Filled,
    OnSpine,
    Percentile,
    RowFilter,
    Snapshot,
)
from semantic_metrics.resolve.mistakes import concerning
from semantic_metrics.resolve.namespace import Namespace
from semantic_metrics.spec.metrics import MeasureInput
from semantic_metrics.spec.semantic_models import Aggregation, Measure, SemanticModel


@dataclass(frozen=True)
class ResolvedMeasure:
    """A measure as a metric reads it: its aggregate, and what to make of the periods that have no rows."""

    aggregate: Aggregate
    given: MeasureInput
    own: frozenset[RowFilter]

    def padded(self, definition: Definition | None = None) -> Definition:
        definition, fill = definition or self.aggregate, self.given.fill_nulls_with
        if self.given.join_to_timespine:
            definition = OnSpine(definition, self.own)
        return definition if fill is None else Filled(definition, fill)


def snapshot_of(namespace: Namespace, model: SemanticModel, measure: Measure) -> Snapshot | None:
    given = measure.non_additive_dimension
    if given is None:
        return None
    with concerning(
        f"measure `{measure.name}` of `{model.name}`", measure.location("non_additive_dimension")
    ):
        entities = tuple(namespace.entity(model, name) for name in given.window_groupings)
        return Snapshot(namespace.time_dimension(model, given.name), given.window_choice, entities)


def percentile_of(measure: Measure) -> Percentile | None:
    params = measure.agg_params
    fraction = 0.5 if measure.agg is Aggregation.MEDIAN else params.percentile
    if fraction is None:
        return None
    return Percentile(fraction, params.is_discrete, params.use_approximate_percentile)
