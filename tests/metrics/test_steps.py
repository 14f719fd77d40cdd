"""What the recorded answers leave out: custom grains, combinations, and where MetricFlow is wrong."""

from datetime import datetime

import pytest
import sqlglot

from semantic_lineage.core.errors import InvalidError
from semantic_metrics.compiler import compile_query
from semantic_metrics.spec.query import Query

METRICS = """
- name: padded
  type: simple
  type_params: {measure: {name: orders, join_to_timespine: true, fill_nulls_with: 0}}
- {name: closing, type: simple, type_params: {measure: closing}}
- {name: mean, type: ratio, numerator: amount, denominator: orders}
- {name: share, type: derived, expr: amount / sum(amount) over (), input_metrics: [amount]}
- {name: ever, type: cumulative, input_metric: amount, period_agg: last}
- {name: weekly, type: cumulative, input_metric: amount, window: 7 days}
- {name: old_mean, type: derived, expr: mean, input_metrics: [{name: mean, offset_window: 1 month}]}
- {name: old_ever, type: derived, expr: ever, input_metrics: [{name: ever, offset_window: 1 month}]}
- {name: fiscal_mean, type: derived, expr: mean, input_metrics: [{name: mean, offset_window: 1 fiscal}]}
- {name: fiscal_ever, type: derived, expr: ever, input_metrics: [{name: ever, offset_window: 1 fiscal}]}
- name: paid_rate
  type: conversion
  entity: user
  base_metric: {name: orders, filter: "{{ Entity('order') }} in (1, 3)"}
  conversion_metric: {name: orders, filter: "{{ Dimension('order__status') }} = 'Paid'"}
"""
CLOSING = (
    "{name: closing, agg: sum, expr: amount, non_additive_dimension: {name: placed, window_choice: max}}"
)
EDITS = {"  measures:\n": f"  measures:\n    - {CLOSING}\n"}
MONTH, FISCAL = ("metric_time__month",), ("metric_time__fiscal",)
FEBRUARY = {"start_time": datetime(2024, 2, 1), "end_time": datetime(2024, 2, 29)}


@pytest.fixture(scope="module")
def layer(layer_with):
    return layer_with(METRICS, EDITS)


def values(rows):
    return [row[-1] for row in rows]


def test_a_custom_grain_groups_filters_and_fills(layer, ask):
    assert ask(layer, "padded", group_by=FISCAL) == [("P01", 0), ("P02", 4), ("P03", 2), ("P04", 0)]
    assert ask(layer, "orders", where=("{{ TimeDimension('metric_time', 'fiscal') }} = 'P03'",)) == [(2,)]
    assert compile_query(layer, Query(("orders",), FISCAL)).grains == {}


def test_an_offset_counts_in_custom_periods(layer, ask):
    assert ask(layer, "fiscal_mean", group_by=FISCAL) == [("P03", 17.5), ("P04", 3.5)]
    assert str(ask(layer, "fiscal_mean", group_by=("metric_time",))[0][0]).startswith("2024-02-27")


def test_a_filter_does_not_split_an_offset_ratio(layer, ask):
    where = ("{{ Dimension('order__status') }} != 'void'",)
    assert values(ask(layer, "old_mean", group_by=MONTH, where=where, **FEBRUARY)) == [15]


def test_a_range_does_not_cut_what_an_offset_running_total_reads(layer, ask):
    march_5 = datetime(2024, 3, 5)
    assert values(
        ask(layer, "old_ever", group_by=("metric_time",), start_time=march_5, end_time=march_5)
    ) == [70]


@pytest.mark.parametrize("comparison", ["< '2024-02-10'", "= '2024-02-20'"])
def test_an_all_time_total_without_periods_is_as_of_the_last_day_asked_for(layer, ask, comparison):
    assert ask(layer, "ever", where=("{{ TimeDimension('metric_time', 'day') }} " + comparison,)) == [(70,)]


def test_a_snapshot_is_chosen_in_the_finest_period(layer, ask):
    assert values(ask(layer, "closing", group_by=("metric_time__year", *MONTH))) == [20, 40, 7]


def test_both_sides_of_a_conversion_keep_their_filters(layer, ask):
    assert ask(layer, "paid_rate") == [(0.5,)]


def test_a_window_in_a_formula_spans_its_groups(layer, ask):
    assert values(ask(layer, "share", group_by=("user",))) == pytest.approx(
        [30 / 82, 7 / 82, 40 / 82, 5 / 82]
    )


def test_a_query_without_metrics_lists_values(layer, ask):
    assert ask(layer, group_by=("user__tier",)) == [("basic",), ("vip",)]
    assert ask(layer, group_by=("order__status",), where=("{{ Dimension('user__tier') }} = 'vip'",)) == [
        ("Paid",),
        ("paid",),
    ]
    assert ask(layer, group_by=FISCAL, **FEBRUARY) == [("P02",), ("P03",)]


@pytest.mark.parametrize("metric", ["padded", "weekly", "old_mean"])
def test_a_missing_time_spine_is_named(layer_with, metric):
    layer = layer_with(METRICS, EDITS, spines=())
    with pytest.raises(InvalidError, match=f"metric `{metric}`: it needs a time spine"):
        compile_query(layer, Query((metric,), MONTH))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (Query(()), "needs a metric"),
        (Query((), ("order__colour",)), "no dimension or entity"),
        (Query(("ever",), ("metric_time__extract_dow",)), "a date part"),
        (Query(("orders",), where=("{{ Metric('weekly', ['user']) }} > 1",)), "cannot be a filter"),
        (Query(("orders",), where=("rank() over () = 1",)), "window function"),
    ],
)
def test_refusals(layer, query, message):
    with pytest.raises(InvalidError, match=message):
        compile_query(layer, query)


def test_all_metrics_together_equal_each_alone(layer, ask):
    names, groups = tuple(layer.metrics), (*MONTH, "user__tier")
    together = ask(layer, *names, group_by=groups)
    for position, name in enumerate(names, start=2):
        alone = {row[:2]: row[2] for row in ask(layer, name, group_by=groups)}
        assert alone.items() <= {row[:2]: row[position] for row in together}.items()


@pytest.mark.parametrize("dialect", ["postgres", "snowflake", "bigquery", "databricks"])
def test_other_dialects_can_write_every_step(layer_with, dialect):
    layer = layer_with(METRICS, EDITS, dialect)
    tree = compile_query(layer, Query(tuple(layer.metrics), MONTH)).tree
    sqlglot.parse_one(tree.sql(dialect, unsupported_level=sqlglot.ErrorLevel.RAISE), dialect)
