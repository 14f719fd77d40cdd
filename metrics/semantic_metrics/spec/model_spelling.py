"""dbt's newer spelling, in which a `models:` entry holds its own semantic model and metrics.

It is rewritten in the older spelling, so that one compiler serves both. Whatever is malformed is passed
on as it is, for validation to refuse at its own line.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from semantic_metrics.spec.base import LocatedDict, LocatedList, Origin, moved, only, refusing_others, without

_MODEL_KEYS = ("semantic_model", "agg_time_dimension", "primary_entity", "derived_semantics", "metrics")
_COLUMN_KEYS = ("entity", "dimension", "granularity")
_MEASURE_KEYS = ("agg", "expr", "agg_time_dimension", "non_additive_dimension")
_PERCENTILE_KEYS = ("percentile", "percentile_type")
_PADDING_KEYS = ("join_to_timespine", "fill_nulls_with")
_FALSE = ("false", "no", "off")


@dataclass(frozen=True)
class ModelParts:
    rest: LocatedDict
    semantic_model: LocatedDict | None
    metrics: list[LocatedDict]
    time_spine: LocatedDict | None


def split_model(entry: LocatedDict) -> ModelParts:
    rest = without(entry, *_MODEL_KEYS, "time_spine")
    if isinstance(columns := entry.get("columns"), LocatedList):
        rest["columns"] = LocatedList(
            without(each, *_COLUMN_KEYS) if isinstance(each, LocatedDict) else each for each in columns
        )
        rest["columns"].origin = columns.origin
    written = [_as_mapping(entry, "metrics", each, "name") for each in _items(entry.get("metrics"))]
    block = entry.get("semantic_model")
    if _is_off(block.get("enabled") if isinstance(block, dict) else block):
        return ModelParts(rest, None, [each for each in written if not _is_simple(each)], _time_spine(entry))
    if block is None:
        return ModelParts(rest, None, written, _time_spine(entry))

    measures = [_measure(each) for each in written if _is_simple(each) and not _is_disabled(each)]
    metrics = [_over_its_measure(each) if _is_simple(each) else each for each in written]
    return ModelParts(rest, _semantic_model(entry, measures), metrics, _time_spine(entry))


def _semantic_model(entry: LocatedDict, measures: list[LocatedDict]) -> LocatedDict:
    model = only(entry, "name", "description", "primary_entity")
    block = entry["semantic_model"]
    if isinstance(block, LocatedDict):
        block = refusing_others(block, "name", "enabled", "group", "config")
        _merge(model, without(block, "enabled", "group"))
        if isinstance(config := model.setdefault("config", only(block)), LocatedDict):
            model["config"] = _merge(without(config), only(block, "enabled", "group"))
    else:
        model["config"] = moved(only(entry, "semantic_model"), semantic_model="enabled")
    model["model"] = f"ref('{entry.get('name')}')"
    model["defaults"] = only(entry, "agg_time_dimension")

    derived = _as_mapping(
        entry, "derived_semantics", entry.get("derived_semantics") or only(entry), "entities"
    )
    _merge(model, without(refusing_others(derived, "entities", "dimensions"), "entities", "dimensions"))
    dimensions = [*_on_columns(entry, "dimension"), *_items(derived.get("dimensions"))]
    model["entities"] = _listed(entry, [*_on_columns(entry, "entity"), *_items(derived.get("entities"))])
    model["dimensions"] = _listed(entry, [_dimension(each) for each in dimensions])
    model["measures"] = _listed(entry, measures)
    return model


def _on_columns(entry: LocatedDict, key: str) -> Iterator[LocatedDict]:
    for column in _columns(entry):
        if column.get(key) is None:
            continue
        part = only(column, "name", "description", *(["granularity"] if key == "dimension" else []))
        _merge(part, _as_mapping(column, key, column[key], "type"))
        if part.get("name") != column.get("name"):
            _merge(part, moved(only(column, "name"), name="expr"))
        yield part


def _dimension(written: Any) -> Any:
    if not isinstance(written, LocatedDict):
        return written
    params = only(written, "granularity", "validity_params")
    dimension = without(written, *params)
    dimension["type_params"] = moved(params, granularity="time_granularity")
    return dimension


def _measure(metric: LocatedDict) -> LocatedDict:
    measure = only(metric, "name", *_MEASURE_KEYS)
    measure["agg_params"] = only(metric, *_PERCENTILE_KEYS)
    if isinstance(snapshot := measure.get("non_additive_dimension"), LocatedDict):
        snapshot = refusing_others(snapshot, "name", "window_agg", "group_by")
        measure["non_additive_dimension"] = moved(
            snapshot, window_agg="window_choice", group_by="window_groupings"
        )
    return measure


def _over_its_measure(written: LocatedDict) -> LocatedDict:
    metric = without(written, *_MEASURE_KEYS, *_PERCENTILE_KEYS, *_PADDING_KEYS)
    metric["type"] = "simple"
    metric["type_params"] = only(written)
    metric["type_params"]["measure"] = only(written, "name", *_PADDING_KEYS)
    return metric


def _time_spine(entry: LocatedDict) -> LocatedDict | None:
    if entry.get("time_spine") is None:
        return None
    spine = _as_mapping(entry, "time_spine", entry["time_spine"], "time_spine")
    spine = _merge(without(spine), moved(only(entry, "name"), name="model"))
    for column in _columns(entry):
        if str(column.get("name")).lower() == str(spine.get("standard_granularity_column")).lower():
            _merge(spine, only(column, "granularity"))
    return spine


def _columns(entry: LocatedDict) -> list[LocatedDict]:
    return [each for each in _items(entry.get("columns")) if isinstance(each, LocatedDict)]


def _is_simple(metric: LocatedDict) -> bool:
    return str(metric.get("type") or "simple").lower() == "simple" and "type_params" not in metric


def _is_disabled(metric: LocatedDict) -> bool:
    config = metric.get("config")
    return isinstance(config, dict) and _is_off(config.get("enabled"))


def _is_off(flag: Any) -> bool:
    return str(flag).lower() in _FALSE


def _items(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _as_mapping(holder: LocatedDict, key: str, value: Any, shorthand_for: str) -> LocatedDict:
    if isinstance(value, LocatedDict):
        return value
    mapping = LocatedDict({shorthand_for: value})
    mapping.origin = Origin(holder.origin.of(key), {})
    return mapping


def _listed(entry: LocatedDict, items: list[Any]) -> LocatedList:
    listed = LocatedList(items)
    starts: dict[str | int, int] = {
        index: line
        for index, item in enumerate(items)
        if isinstance(item, LocatedDict) and (line := item.origin.location.line)
    }
    listed.origin = Origin(entry.origin.location, starts)
    return listed


def _merge(target: LocatedDict, extra: LocatedDict) -> LocatedDict:
    for key, value in extra.items():
        if value is not None:
            target[key] = value
            if line := extra.origin.of(key).line:
                target.origin.lines[key] = line
    return target
