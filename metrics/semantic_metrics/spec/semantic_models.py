"""dbt's `semantic_models:`: the entities, dimensions and measures of one SQL model."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from semantic_metrics.spec.base import OneOrMany, Spec, SpecError
from semantic_metrics.spec.grains import Grain, Keyword
from semantic_metrics.spec.resources import Named, Resource, SqlText

_REF = re.compile(
    r"""\s* (?:\{\{\s*)? ref \s* \( \s*
        (?: ['"][^'"]+['"] \s*,\s* )?  # the package
        ['"](?P<name>[^'"]+)['"] \s*
        (?: ,\s* (?:v|version) \s*=\s* ['"]?(?P<version>[\w.]+)['"]? \s* )?
        \) \s* (?:\}\}\s*)?""",
    re.VERBOSE,
)


class EntityType(Keyword):
    PRIMARY = "primary"
    UNIQUE = "unique"
    FOREIGN = "foreign"
    NATURAL = "natural"


class Entity(Resource):
    type: EntityType
    expr: SqlText | None = None
    role: str | None = None


class DimensionType(Keyword):
    CATEGORICAL = "categorical"
    TIME = "time"


class ValidityParams(Spec):
    is_start: bool = False
    is_end: bool = False


class DimensionParams(Spec):
    time_granularity: Grain | None = None
    validity_params: ValidityParams = Field(default_factory=ValidityParams)


class Dimension(Resource):
    type: DimensionType
    expr: SqlText | None = None
    is_partition: bool = False
    type_params: DimensionParams = Field(default_factory=DimensionParams)

    @model_validator(mode="after")
    def _time_has_a_grain(self) -> Self:
        if self.type is DimensionType.TIME and self.grain is None:
            raise SpecError(f"time dimension `{self.name}` needs a granularity, such as `day`")
        return self

    @property
    def grain(self) -> Grain | None:
        return self.type_params.time_granularity if self.type is DimensionType.TIME else None


class Aggregation(Keyword):
    SUM = "sum"
    MIN = "min"
    MAX = "max"
    AVERAGE = "average"
    COUNT = "count"
    COUNT_DISTINCT = "count_distinct"
    SUM_BOOLEAN = "sum_boolean"
    MEDIAN = "median"
    PERCENTILE = "percentile"


class PercentileType(Keyword):
    CONTINUOUS = "continuous"
    DISCRETE = "discrete"


class AggregationParams(Spec):
    percentile: float | None = Field(default=None, ge=0, le=1)
    percentile_type: PercentileType | None = None
    use_discrete_percentile: bool = False
    use_approximate_percentile: bool = False

    @property
    def is_discrete(self) -> bool:
        return self.use_discrete_percentile or self.percentile_type is PercentileType.DISCRETE


class WindowChoice(Keyword):
    MIN = "min"
    MAX = "max"


class NonAdditiveDimension(Named):
    window_choice: WindowChoice = WindowChoice.MIN
    window_groupings: OneOrMany[str] = ()


class Measure(Resource):
    agg: Aggregation
    expr: SqlText | None = None
    agg_params: AggregationParams = Field(default_factory=AggregationParams)
    agg_time_dimension: str | None = None
    non_additive_dimension: NonAdditiveDimension | None = None
    create_metric: bool = False
    create_metric_display_name: str | None = None

    @model_validator(mode="after")
    def _percentile_fits_the_aggregation(self) -> Self:
        percentile = self.agg_params.percentile
        if self.agg is Aggregation.PERCENTILE:
            if percentile is None:
                raise SpecError(f"measure `{self.name}` needs a `percentile`, such as 0.9")
        elif percentile is not None and (self.agg, percentile) != (Aggregation.MEDIAN, 0.5):
            raise SpecError(f"measure `{self.name}` sets a `percentile`, but its agg is {self.agg}")
        return self


class Defaults(Spec):
    agg_time_dimension: str | None = None


class SemanticModel(Resource):
    model: str
    defaults: Defaults = Field(default_factory=Defaults)
    primary_entity: str | None = None
    entities: tuple[Entity, ...] = ()
    dimensions: tuple[Dimension, ...] = ()
    measures: tuple[Measure, ...] = ()

    @field_validator("model")
    @classmethod
    def _model_is_a_ref(cls, model: str) -> str:
        _referenced_model(model)
        return model

    @property
    def model_name(self) -> str:
        """`orders` for `ref('Orders')`, and `orders.v2` for `ref('orders', v=2)`."""
        return _referenced_model(self.model)

    @property
    def own_entities(self) -> list[str]:
        """The entities that its rows are about. Their names are the prefixes of its dimensions."""
        names = [entity.name for entity in self.entities if entity.type is not EntityType.FOREIGN]
        return [name.lower() for name in (self.primary_entity, *names) if name]

    @property
    def validity_window(self) -> tuple[Dimension, Dimension] | None:
        """When each row starts and stops being true, if the model keeps history."""
        starts = [each for each in self.dimensions if each.type_params.validity_params.is_start]
        ends = [each for each in self.dimensions if each.type_params.validity_params.is_end]
        return (starts[0], ends[0]) if len(starts) == len(ends) == 1 and starts != ends else None

    def entity(self, name: str) -> Entity | None:
        return next((each for each in self.entities if each.name.lower() == name.lower()), None)

    def dimension(self, name: str) -> Dimension | None:
        return next((each for each in self.dimensions if each.name.lower() == name.lower()), None)


def _referenced_model(ref: str) -> str:
    match = _REF.fullmatch(ref)
    if not match:
        raise SpecError(f"expected a model, written as ref('name'), but found `{ref}`")
    return (match["name"] + (f".v{match['version']}" if match["version"] else "")).lower()
