import pytest

from semantic.io.validation import validate
from semantic.io.yaml_reader import parse_yaml
from semantic_metrics.spec.metrics import Metric
from semantic_metrics.spec.model_spelling import split_model
from semantic_metrics.spec.semantic_models import SemanticModel
from semantic_metrics.spec.time_spines import TimeSpine

MODEL = """\
name: orders
semantic_model: true
agg_time_dimension: placed
time_spine: {standard_granularity_column: placed}
columns:
  - name: id
    entity: {type: primary, name: order}
  - name: placed
    granularity: hour
    dimension: time
derived_semantics:
  dimensions: [{name: big, type: categorical, expr: amount > 9}]
metrics:
  - name: p90
    type: simple
    agg: percentile
    percentile: 0.9
    percentile_type: discrete
    fill_nulls_with: 0
    config: {meta: {owner: sales}}
  - name: doubled
    type: derived
    expr: 2 * p90
    input_metrics: [p90]
"""


def split(text):
    return split_model(parse_yaml(text, "models.yml", [])[0])


def problems_in(text):
    parts, problems = split(text), []
    pieces = [(SemanticModel, parts.semantic_model), (TimeSpine, parts.time_spine)]
    for spec, data in pieces + [(Metric, each) for each in parts.metrics]:
        if data is not None:
            validate(spec, data, data.origin.location, problems)
    return problems


def test_each_part_goes_to_its_place():
    parts = split(MODEL)
    assert problems_in(MODEL) == []
    assert parts.rest == {"name": "orders", "columns": [{"name": "id"}, {"name": "placed"}]}
    assert TimeSpine.model_validate(parts.time_spine).granularity == "hour"
    model, metric = (
        SemanticModel.model_validate(parts.semantic_model),
        Metric.model_validate(parts.metrics[0]),
    )
    assert (model.entity("order").expr, model.measures[0].agg_params.is_discrete) == ("id", True)
    assert (metric.all_meta, metric.type_params.measure.fill_nulls_with) == ({"owner": "sales"}, 0)


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("semantic_model: true", "semantic_model: {enabeld: true}", 2, "did you mean `enabled`"),
        ("semantic_model: true", "semantic_model: perhaps", 2, "true or false"),
        ("semantic_model: true", "", 14, "has a `semantic_model`"),
        ("type: primary", "type: primry", 7, "primry"),
        ("dimension: time", "dimension: [time]", 10, "type"),
        ("  dimensions:", "  dimension:", 12, "did you mean `dimensions`"),
        ("discrete", "exact", 18, "exact"),
        ("fill_nulls_with: 0", "fill_nulls_with: none", 19, "whole number"),
        ("fill_nulls_with: 0", "fill_null_with: 0", 19, "unknown key `fill_null_with`"),
        ("input_metrics:", "input_metric:", 24, "did you mean `input_metrics`"),
        ("    expr: 2 * p90\n", "", 21, "needs `expr`"),
    ],
)
def test_a_mistake_is_refused_at_its_line(old, new, line, words):
    (problem,) = problems_in(MODEL.replace(old, new))
    assert words in str(problem)
    assert problem.location.line == line


@pytest.mark.parametrize("key", ["semantic_model", "time_spine", "derived_semantics", "metrics"])
@pytest.mark.parametrize("value", ["text", "[1, [2], null]", "{name: [x], config: 3}"])
def test_malformed_blocks_are_refused_not_raised(key, value):
    blocks = {"name": "orders", "semantic_model": "true", key: value}
    assert problems_in("\n".join(f"{name}: {text}" for name, text in blocks.items()))


def test_a_disabled_semantic_model_takes_its_simple_metrics_along():
    parts = split(MODEL.replace("semantic_model: true", "semantic_model: {enabled: false}"))
    assert (parts.semantic_model, [each["name"] for each in parts.metrics]) == (None, ["doubled"])
