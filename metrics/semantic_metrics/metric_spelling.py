"""dbt's newer spelling of a metric, which has no `type_params` and names metrics in place of measures."""

from typing import Any

from semantic_metrics.spec import LocatedDict, UnknownKey, only, refusing_others, without

_COMMON_KEYS = (
    *("name", "type", "label", "description", "meta", "config", "tags"),
    *("filter", "time_granularity", "hidden"),
)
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


def with_type_params(metric: dict[str, Any]) -> LocatedDict:
    kind, name = str(metric.get("type") or "simple").lower(), metric.get("name")
    if kind == "simple":
        raise ValueError(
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
        raise ValueError(f"{kind} metric `{name}` needs {' and '.join(missing)}")
    if kind in _OPTIONAL_KEYS:
        rewritten["type_params"] = only(metric)
        rewritten["type_params"][f"{kind}_type_params"] = only(metric, *keys)
    else:
        rewritten["type_params"] = only(metric, *keys)
    return rewritten
