"""dbt's `metrics:`. Both spellings are held in the shape that has `type_params`."""

import re
from typing import Any, Self

from pydantic import Field, model_validator

from semantic_metrics.spec.base import (
    LocatedDict,
    OneOrMany,
    Spec,
    SpecError,
    UnknownKey,
    only,
    refusing_others,
    without,
)
from semantic_metrics.spec.grains import Grain, Keyword
from semantic_metrics.spec.resources import Named, SqlText, TaggedResource

_COMMON_KEYS = (
    *("name", "type", "label", "description", "meta", "config", "tags"),
    *("filter", "time_granularity", "hidden"),
)
_BEFORE_DBT_1_6 = ("calculation_method", "time_grains", "timestamp")
_REQUIRED_KEYS = {
    "ratio": ("numerator", "denominator"),
    "derived": ("expr", "input_metrics"),
    "cumulative": ("input_metric",),
    "conversion": ("entity", "base_metric", "conversion_metric"),
}
_OPTIONAL_KEYS = {
    "cumulative": ("window", "grain_to_date", "period_agg"),
    "conversion": ("window", "calculation", "constant_properties"),
}


def _with_type_params(metric: dict[str, Any]) -> LocatedDict:
    kind, name = str(metric.get("type") or "simple").lower(), metric.get("name")
    if kind == "simple":
        raise SpecError(
            f"simple metric `{name}` needs `type_params.measure`, "
            "or an `agg` and a place in the `metrics:` of a model that has a `semantic_model`"
        )
    required = _REQUIRED_KEYS.get(kind)
    if required is None:
        rewritten = only(metric, *_COMMON_KEYS)  # its type is the one mistake
        rewritten["type_params"] = {}
        return rewritten
    keys = (*required, *_OPTIONAL_KEYS.get(kind, ()))
    rewritten = without(refusing_others(metric, *_COMMON_KEYS, *keys), *keys)
    missing = [f"`{key}`" for key in required if not metric.get(key)]
    if missing and not any(isinstance(value, UnknownKey) for value in rewritten.values()):
        raise SpecError(f"{kind} metric `{name}` needs {' and '.join(missing)}")
    if kind in _OPTIONAL_KEYS:
        rewritten["type_params"] = only(metric)
        rewritten["type_params"][f"{kind}_type_params"] = only(metric, *keys)
    else:
        rewritten["type_params"] = only(metric, *keys)
    return rewritten


class MetricType(Keyword):
    SIMPLE = "simple"
    RATIO = "ratio"
    DERIVED = "derived"
    CUMULATIVE = "cumulative"
    CONVERSION = "conversion"


class TimeWindow(Spec):
    """A length of time, written as `7 days`. The granularity may be a time spine's custom one."""

    count: int = Field(ge=0)
    granularity: str

    @classmethod
    def normalise(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        match = re.fullmatch(r"\s*(\d+)\s+(\w+)\s*", data.lower())
        if not match:
            raise SpecError(f"expected a length of time such as `7 days`, but found `{data}`")
        count, unit = match.groups()
        singular = unit.removesuffix("s")
        return {"count": count, "granularity": singular if singular in list(Grain) else unit}

    def __str__(self) -> str:
        return f"{self.count} {self.granularity}{'' if self.count == 1 else 's'}"


class MeasureInput(Named):
    filter: OneOrMany[SqlText] = ()
    alias: str | None = None
    join_to_timespine: bool = False
    fill_nulls_with: int | None = None


class MetricInput(Named):
    filter: OneOrMany[SqlText] = ()
    alias: str | None = None
    offset_window: TimeWindow | None = None
    offset_to_grain: str | None = None

    @model_validator(mode="after")
    def _has_one_offset(self) -> Self:
        if self.offset_window and self.offset_to_grain:
            raise SpecError(f"input `{self.name}` may have `offset_window` or `offset_to_grain`, not both")
        return self


class PeriodAggregation(Keyword):
    FIRST = "first"
    LAST = "last"
    AVERAGE = "average"


class CumulativeParams(Spec):
    input_metric: MetricInput | None = None
    window: TimeWindow | None = None
    grain_to_date: str | None = None
    period_agg: PeriodAggregation = PeriodAggregation.FIRST


class Calculation(Keyword):
    CONVERSION_RATE = "conversion_rate"
    CONVERSIONS = "conversions"


class ConstantProperty(Spec):
    base_property: str
    conversion_property: str


class ConversionParams(Spec):
    entity: str
    base_measure: MeasureInput | None = None
    conversion_measure: MeasureInput | None = None
    base_metric: MetricInput | None = None
    conversion_metric: MetricInput | None = None
    calculation: Calculation = Calculation.CONVERSION_RATE
    window: TimeWindow | None = None
    constant_properties: tuple[ConstantProperty, ...] = ()


class MetricParams(Spec):
    measure: MeasureInput | None = None
    numerator: MetricInput | None = None
    denominator: MetricInput | None = None
    expr: SqlText | None = None
    metrics: OneOrMany[MetricInput] = ()
    input_metrics: OneOrMany[MetricInput] = ()
    window: TimeWindow | None = None
    grain_to_date: str | None = None
    cumulative_type_params: CumulativeParams | None = None
    conversion_type_params: ConversionParams | None = None


_REQUIRED_PARAMS = {
    MetricType.SIMPLE: ("measure",),
    MetricType.RATIO: ("numerator", "denominator"),
    MetricType.DERIVED: ("expr", "metrics"),
    MetricType.CUMULATIVE: ("measure",),
    MetricType.CONVERSION: ("conversion_type_params",),
}
_OPTIONAL_PARAMS = {
    MetricType.DERIVED: ("input_metrics",),
    MetricType.CUMULATIVE: ("window", "grain_to_date", "cumulative_type_params"),
}


class Metric(TaggedResource):
    type: MetricType
    type_params: MetricParams
    filter: OneOrMany[SqlText] = ()
    time_granularity: Grain | None = None
    hidden: bool = False

    @classmethod
    def normalise(cls, data: Any) -> Any:
        if isinstance(data, dict) and (old := [key for key in _BEFORE_DBT_1_6 if key in data]):
            raise SpecError(
                f"metric `{data.get('name')}` has `{old[0]}`, so it is in the spelling before dbt 1.6; "
                "rewrite it as a measure of a semantic model, and a metric over that"
            )
        return _with_type_params(data) if isinstance(data, dict) and "type_params" not in data else data

    @model_validator(mode="after")
    def _has_the_params_of_its_type(self) -> Self:
        params = self.type_params
        if params.input_metrics or (params.cumulative_type_params or CumulativeParams()).input_metric:
            return self
        missing = [key for key in _REQUIRED_PARAMS[self.type] if not getattr(params, key)]
        if missing:
            keys = " and ".join(f"`type_params.{key}`" for key in missing)
            raise SpecError(f"{self.type} metric `{self.name}` needs {keys}")
        return self

    @property
    def stray_params(self) -> list[str]:
        """The keys of `type_params` that are set, but mean nothing to a metric of this type."""
        params = self.type_params
        understood = {"written_at", *_REQUIRED_PARAMS[self.type], *_OPTIONAL_PARAMS.get(self.type, ())}
        if params.measure and params.expr == params.measure.name:
            understood.add("expr")  # dbt writes this on the metrics that it creates from measures
        return [key for key, value in params if value and key not in understood]
