import pytest
from pydantic import ValidationError

from semantic_lineage.core.errors import Location
from semantic_metrics.spec.base import LocatedDict, Origin
from semantic_metrics.spec.metrics import Metric
from semantic_metrics.spec.semantic_models import SemanticModel

PAID = """
- name: paid
  type: simple
  type_params: {measure: amount}
  filter: "{{ Dimension('order__doubled') }} > 1 and {{ Dimension('user__tier') }} = 'vip'"
- {name: share, type: ratio, label: Share, type_params: {numerator: paid, denominator: buyers}}
"""


def test_every_mistake_is_reported_once(layer_with):
    metrics = """
    - {name: a, type: simple, type_params: {measure: amuont}}
    - {name: A, type: simple, type_params: {measure: amount}}
    - {name: b, type: ratio, type_params: {numerator: a, denominator: byers}}
    - {name: c, type: derived, type_params: {expr: d, metrics: [d]}}
    - {name: d, type: derived, type_params: {expr: c, metrics: [c]}}
    - {name: e, type: derived, type_params: {expr: order + 1 +, metrics: [orders]}}
    - {name: f, type: simple, type_params: {measure: amount}, filter: "{{ Dimension('status') }} = 1"}
    - {name: g, type: simple, type_params: {measure: amount, window: 7 days}}
    - {name: h, type: simple, type_params: {measure: amount}, time_granularity: hour}
    """
    assert list(map(str, layer_with(metrics, {"amount > 15": "sum(amount)"}).problems())) == [
        "metric `A` is defined twice",
        "measure `large` of `orders`: `sum(amount)` aggregates rows, which only a measure's `agg` may do",
        "metric `a`: unknown measure `amuont` (did you mean `amount` or `most`?)",
        "metric `b`: unknown metric or measure `byers` (did you mean `buyers`?)",
        "metric `c` depends on itself: c -> d -> c",
        "metric `e`: `order + 1 +` is not one duckdb SQL expression",
        "filter of metric `f`: `orders` has no dimension or entity `status` (did you mean `order__status`?)",
        "metric `g`: a simple metric has no `window`",
        "metric `h`: `time_granularity` is hour, but `orders` is recorded by the day",
    ]


def test_a_missing_time_dimension_is_one_problem_however_many_metrics_it_breaks(layer_with):
    (problem,) = layer_with(PAID, {"  defaults: {agg_time_dimension: placed}\n": ""}).problems()
    assert "need an `agg_time_dimension`" in problem.message


def test_a_problem_points_at_its_key(layer_with):
    metric = LocatedDict(name="a", type="simple", type_params={"measure": "amount"}, filter="1 +")
    metric.origin = Origin(Location("metrics.yml", 3), {"filter": 6})
    assert [problem.location for problem in layer_with([metric]).problems()] == [Location("metrics.yml", 6)]


def test_a_description_writes_everything_out(layer_with):
    assert layer_with(PAID).describe("share").splitlines() == [
        "ratio",
        "  numerator: sum(amount) from orders",
        "    joined to users on user_id = users.id",
        "    where (amount + amount) > 1 AND COALESCE(users.segment, 'basic') = 'vip'",
        "    timed by placed (day)",
        "  denominator: count_distinct(user_id) from orders",
        "    timed by placed (day)",
    ]


def test_json_changes_only_with_what_can_affect_numbers(layer_with):
    before = layer_with(PAID).to_json()
    reworded = PAID.replace("label: Share", "description: New, config: {meta: {owner: x}, tags: [y]}")
    assert layer_with(reworded, {"name: status,": "name: status, label: State,"}).to_json() == before
    assert layer_with(PAID.replace("'vip'", "'VIP'")).to_json() != before


def test_group_by_names_are_those_that_every_metric_has(layer_with):
    edits = {
        "  model: ref('users')\n": "  model: ref('users')\n  defaults: {agg_time_dimension: joined}\n"
        "  measures: [{name: users, agg: sum, expr: 1, create_metric: true}]\n",
        "    - {name: segment,": "    - {name: joined, type: time, type_params: {time_granularity: month}}\n"
        "    - {name: segment,",
    }
    assert layer_with(edits=edits).group_by_names(["orders", "users"]) == [
        ("metric_time", "time (month)"),
        ("user", "entity"),
        ("user__joined", "time (month)"),
        ("user__segment", "categorical"),
        ("user__tier", "categorical"),
    ]


def test_only_a_filled_metric_has_a_value_for_an_empty_period(layer_with):
    layer = layer_with(
        "[{name: filled, type: simple, type_params: {measure: {name: amount, fill_nulls_with: 0}}}]"
    )
    assert (layer.empty_value("filled"), layer.empty_value("amount")) == (0, None)


def test_a_disabled_metric_does_not_exist(layer_with):
    layer = layer_with(PAID.replace("label: Share", "config: {enabled: false}"))
    assert set(layer.metrics) == {"paid", "orders", "amount"}


@pytest.mark.parametrize(("declared", "grain"), [("hour", "day"), ("day", "day"), ("month", "month")])
def test_bare_metric_time_is_never_finer_than_a_day(layer_with, declared, grain):
    layer = layer_with(PAID, {"time_granularity: day": f"time_granularity: {declared}"})
    assert layer.time_grain("share") == grain
    assert [model.name for model in layer.models_of("share")] == ["orders"]


@pytest.mark.parametrize(
    ("ref", "name"),
    [("ref('Orders')", "orders"), ('ref("shop", "orders")', "orders"), ("ref('orders', v=2)", "orders.v2")],
)
def test_model_names(ref, name):
    assert SemanticModel.model_validate({"name": "orders", "model": ref}).model_name == name


def test_config_is_merged_over_the_older_keys():
    config = {"meta": {"owner": "new"}, "tags": "b", "group": "sales"}
    written = {"name": "m", "type": "SIMPLE", "type_params": {"measure": "x"}, "config": config}
    metric = Metric.model_validate({**written, "meta": {"owner": "old", "tier": "1"}, "tags": ["a"]})
    assert (metric.all_meta, metric.tags, metric.group) == (
        {"owner": "new", "tier": "1"},
        ("a", "b"),
        "sales",
    )


def test_a_metric_needs_the_params_of_its_type():
    with pytest.raises(ValidationError, match=r"needs `type_params\.denominator`"):
        Metric.model_validate({"name": "m", "type": "ratio", "type_params": {"numerator": "x"}})
