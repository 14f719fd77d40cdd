"""The shop project's queries, against the answers that MetricFlow 0.213.0 gave."""

import json
from contextlib import chdir
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import jinja2
import pytest
import yaml

from semantic_lineage.problems import InvalidError
from semantic_metrics.compiler import compile_query
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.metrics import Metric
from semantic_metrics.mistakes import UnsupportedError
from semantic_metrics.query import Query
from semantic_metrics.saved_queries import SavedQuery
from semantic_metrics.semantic_models import SemanticModel

SHOP = Path(__file__).parents[1] / "fixtures" / "shop"
CASES = json.loads((SHOP / "cases.json").read_text())

# Each of these must be refused by name. Building one fails its test, until it is taken off the list.
UNBUILT = {
    "non_additive_dimension": "ungrouped_closing_stock ungrouped_opening_stock stock_by_month "
    "stock_by_product ungrouped_latest_stock_per_product stock_by_warehouse stock_with_filter",
    "Metric": "ungrouped_big_spenders where_metric",
    "join_to_timespine": "spine_and_fill spine_unbounded spine_with_dimension spine_with_dimension_filter",
    "offset_window": "offset_days offset_month_by_month offset_month_by_day_clamps offset_days_by_month "
    "offset_with_time_filter offset_of_ratio",
    "offset_to_grain": "offset_to_grain",
    "cumulative": "ungrouped_revenue_all_time cumulative_daily cumulative_empty_window cumulative_period_agg "
    "cumulative_with_dimension cumulative_where_time cumulative_without_time",
    "conversion": "ungrouped_visit_to_order_rate ungrouped_visit_to_order_count ungrouped_same_channel_rate "
    "conversion_by_month conversion_by_base_dimension conversion_with_range conversion_with_filter",
}
MISSING_FEATURE = {case: feature for feature, cases in UNBUILT.items() for case in cases.split()}


def read(kind, spec):
    text = (SHOP / "models" / "semantic" / f"{kind}.yml").read_text()
    return [spec.model_validate(each) for each in yaml.load(text, yaml.BaseLoader)[kind]]


@pytest.fixture(scope="module")
def layer():
    return SemanticLayer(
        read("semantic_models", SemanticModel),
        read("metrics", Metric),
        dialect="duckdb",
        saved_queries=read("saved_queries", SavedQuery),
    )


@pytest.fixture(scope="module")
def warehouse():
    macros = {"ref": "_ref.{}".format, "source": "{}.{}".format, "config": lambda **_: ""}
    connection = duckdb.connect()
    with chdir(SHOP):
        connection.execute(Path("load.sql").read_text() + "; CREATE SCHEMA _ref")
        for folder in ("staging", "marts"):
            for model in Path("models", folder).glob("*.sql"):
                sql = jinja2.Template(model.read_text()).render(macros)
                connection.execute(f"CREATE TABLE _ref.{model.stem} AS {sql}")
    yield connection
    connection.close()


def query_of(case):
    times = {key: datetime.fromisoformat(case[key]) for key in ("start_time", "end_time") if key in case}
    lists = {key: tuple(case.get(key, ())) for key in ("metrics", "group_by", "where", "order")}
    return Query(**lists, **times, limit=case.get("limit"))


def comparable(value):
    if isinstance(value, date):
        return datetime.fromisoformat(value.isoformat()).isoformat()
    return round(float(value), 8) if isinstance(value, int | float | Decimal) else value


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_answers_as_metricflow_does(layer, warehouse, case):
    if feature := MISSING_FEATURE.get(case["name"]):
        with pytest.raises(UnsupportedError, match=feature):
            compile_query(layer, query_of(case))
        return
    if case.get("refused"):
        with pytest.raises(InvalidError) as refusal:
            compile_query(layer, query_of(case))
        assert not isinstance(refusal.value, UnsupportedError)
        return
    compiled = compile_query(layer, query_of(case))
    result = warehouse.execute(compiled.tree.sql("duckdb"))
    assert tuple(column for column, *_ in result.description) == compiled.columns
    assert sorted(compiled.columns) == sorted(case["columns"])
    positions = [compiled.columns.index(name) for name in case["columns"]]
    rows = [[comparable(row[position]) for position in positions] for row in result.fetchall()]
    expected = [[comparable(value) for value in row] for row in case["rows"]]
    if "order" not in case:
        rows, expected = sorted(rows, key=str), sorted(expected, key=str)
    assert rows == expected


def test_the_whole_language_is_valid_even_where_it_cannot_be_compiled(layer):
    assert layer.problems() == []


def test_definitions_survive_json(layer):
    for spec in (*layer.metrics.values(), *layer.semantic_models.values(), *layer.saved_queries.values()):
        dumped = spec.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        assert type(spec).model_validate(dumped) == spec
    restored = SemanticLayer.from_json(json.loads(json.dumps(layer.to_json())))
    assert restored.to_json() == layer.to_json()
    for name in layer.metrics:
        assert restored.describe(name) == layer.describe(name)


def test_metrics_that_differ_are_described_differently(layer):
    assert len({layer.describe(name) for name in layer.metrics}) == len(layer.metrics)


def test_only_windows_and_offsets_need_time(layer):
    refused = {case["metrics"][0] for case in CASES if case.get("refused") and not case["group_by"]}
    assert {name for name in layer.metrics if layer.needs_time(name)} == refused - {"profit"}


def test_a_saved_query_groups_by_calls(layer):
    compiled = compile_query(layer, layer.saved_queries["monthly_sales"].query)
    assert compiled.columns == ("metric_time__month", "order_id__channel", "revenue", "total_orders")
    assert compiled.grains == {"metric_time__month": "month"}
