from datetime import UTC, datetime

import pytest
from sqlglot import exp

from semantic_lineage.core.errors import InvalidError
from semantic_metrics.compiler import compile_query
from semantic_metrics.spec.query import Query

STATUS = "{{ Dimension('order__status') }}"
BY_HAND = {
    "amount": "sum(amount)",
    "priced": "sum((amount is not null)::int)",
    "buyers": "count(distinct user_id)",
    "large": "sum(coalesce(amount > 15, false)::int)",
    "least": "min(amount)",
    "most": "max(amount)",
    "mean": "avg(amount)",
    "middle": "median(amount)",
    "p90": "quantile_cont(amount, 0.9)",
}


def simple(name, measure, *filters):
    return {"name": name, "type": "simple", "type_params": {"measure": measure}, "filter": filters}


@pytest.mark.parametrize("measure", BY_HAND)
@pytest.mark.parametrize("statuses", [("paid", "Paid"), ("paid", "Paid", "open", "absent")])
@pytest.mark.parametrize("group_by", [(), ("user",)])
def test_sharing_a_scan_equals_filtering_alone(
    layer_with, ask, orders_warehouse, measure, statuses, group_by
):
    metrics = [simple(f"m{n}", measure, f"{STATUS} = '{status}'") for n, status in enumerate(statuses)]
    layer, names = layer_with(metrics), tuple(metric["name"] for metric in metrics)
    key = "user_id, " if group_by else ""
    sql = f"select {key}{BY_HAND[measure]} from orders where status = ? group by all"
    alone = [{row[:-1]: row[-1] for row in orders_warehouse.execute(sql, [s]).fetchall()} for s in statuses]
    expected = {(*group, *(each.get(group) for each in alone)) for group in set().union(*alone)}

    assert set(ask(layer, *names, group_by=group_by)) == expected
    tables = compile_query(layer, Query(names, group_by)).tree.find_all(exp.Table)
    assert [table.name for table in tables if table.db] == ["orders"]


def test_subtotals_keep_shared_filters_and_joins(layer_with, ask):
    vip = "{{ Dimension('user__tier') }} = 'vip'"
    metrics = [simple(f"m{n}", "amount", vip, f"{{{{ Entity('order') }}}} = {n}") for n in range(1, 5)]
    assert ask(layer_with(metrics), "m1", "m2", "m3", "m4") == [(10, 20, None, None)]


def test_a_filter_keeps_rows_from_an_expression_that_would_fail_on_them(layer_with, ask):
    edits = {"name: amount, agg: sum": "name: amount, agg: sum, expr: 'cast(amount * 10 as tinyint)'"}
    metrics = [simple(f"m{n}", "amount", f"{{{{ Entity('order') }}}} = {n}") for n in (1, 5, 6, 7)]
    assert ask(layer_with(metrics, edits), "m1", "m5", "m6", "m7", "orders") == [(100, 0, 50, 70, 7)]


def test_one_metrics_join_cannot_inflate_another(layer_with, ask):
    vip = simple("vip", "orders", "{{ Dimension('user__segment') }} = 'vip'")
    layer = layer_with([vip], {"ref('users')": "ref('repeated_users')"})
    assert ask(layer, "orders", "vip") == [(7, 4)]


def test_a_joined_expression_does_not_label_orphans(layer_with, ask):
    assert ask(layer_with(), "orders", group_by=("user__tier",)) == [("basic", 2), ("vip", 2), (None, 3)]


def test_a_struct_field_is_not_mistaken_for_a_table(layer_with, ask):
    assert ask(layer_with(), "orders", group_by=("order__size",)) == [(1, 1), (2, 2), (None, 4)]


def test_a_ratio_of_measures_guards_its_divisor(layer_with, ask):
    layer = layer_with("[{name: rate, type: ratio, type_params: {numerator: priced, denominator: amount}}]")
    assert ask(layer, "RATE", group_by=("Order__Status",))[-2:] == [("void", 1 / 7), (None, None)]


def test_a_formula_has_no_value_in_groups_that_only_other_metrics_have(layer_with, ask):
    params = {"expr": "coalesce(paid, 0) + 1", "metrics": ["paid"]}
    derived = {"name": "padded", "type": "derived", "type_params": params}
    layer = layer_with([simple("paid", "amount", f"{STATUS} = 'paid'"), derived])
    expected = [(1, 11, 2), (2, None, 2), (9, 41, 1), (None, None, 2)]
    assert ask(layer, "padded", "orders", group_by=("user",)) == expected


@pytest.mark.parametrize(
    ("where", "count"),
    [
        (["{{ Dimension('order__doubled') }} * 2 = 40"], 1),
        ([f"{STATUS} = 'paid' or {STATUS} = 'open'", "{{ Entity('user') }} = 1"], 1),
        ([f"{STATUS} = 'paid' -- settled", "{{ Entity('user') }} = 9"], 1),
        (["{{ Dimension('metric_time').grain('month') }} = '2024-01-01'"], 2),
        (["{{ TimeDimension('order__placed') }} = '2024-01-31'"], 1),
        (["{{ TimeDimension('metric_time', date_part_name='dow') }} = 1"], 2),
        (["{% for s in ['paid', 'open'] %}" + STATUS + " = '{{ s }}' or {% endfor %} false"], 4),
        (["order__status = 'void'"], 1),
    ],
)
def test_filters(layer_with, ask, where, count):
    assert ask(layer_with(), "orders", where=tuple(where)) == [(count,)]


@pytest.mark.parametrize(
    ("declared", "group_by", "start", "end", "count"),
    [
        ("day", (), "2024-01-31", "2024-01-31", 1),
        ("day", ("metric_time__month",), "2024-01-30", "2024-01-30", 2),
        ("day", (), None, "9999-12-31", 6),
        ("hour", (), "2024-01-31", "2024-01-31", 1),
        ("hour", (), "2024-01-29", "2024-01-31 22:59", 1),
        ("hour", ("metric_time__hour",), "2024-01-29", "2024-02-05", 3),
        ("week", ("metric_time__month",), "2024-02-01", "2024-02-29", 3),
    ],
)
def test_time_ranges_widen_to_whole_periods(layer_with, ask, declared, group_by, start, end, count):
    layer = layer_with(edits={"time_granularity: day": f"time_granularity: {declared}"})
    times = {"start_time": start and datetime.fromisoformat(start), "end_time": datetime.fromisoformat(end)}
    assert sum(row[-1] for row in ask(layer, "orders", group_by=group_by, **times)) == count


def test_order_takes_a_time_without_its_grain_and_breaks_ties(layer_with, ask):
    options = {"group_by": ("metric_time__month", "order"), "order": ("-metric_time",), "limit": 3}
    assert [row[1] for row in ask(layer_with(), "orders", **options)] == [5, 7, 3]


def test_the_sql_reads_only_what_it_needs_and_lets_an_engine_skip_blocks(layer_with):
    query = Query(("amount",), ("metric_time",), start_time=datetime(2024, 2, 1, 9))
    assert compile_query(layer_with(), query).tree.sql("duckdb") == (
        "SELECT DATE_TRUNC('DAY', orders.placed) AS metric_time__day, SUM(orders.amount) AS amount "
        """FROM _ref."orders" AS orders WHERE orders.placed >= CAST('2024-02-01' AS DATE) GROUP BY 1"""
    )


def test_changing_a_compiled_tree_does_not_change_the_next(layer_with):
    layer, query = layer_with(), Query(("amount",), ("order__doubled",), (f"{STATUS} = 'paid'",))
    tree = compile_query(layer, query).tree
    sql = tree.sql()
    for node in list(tree.find_all(exp.Identifier, exp.Literal)):
        node.set("this", "changed")
    assert compile_query(layer, query).tree.sql() == sql


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ("amuont",)}, "did you mean `amount`"),
        ({"metrics": ("buyers",)}, "it is a measure"),
        ({"group_by": ("status",)}, "did you mean `order__status`"),
        ({"group_by": ("order__status__month",)}, "not a time dimension"),
        ({"group_by": ("metric_time__fortnight",)}, "its grains are day, week"),
        ({"group_by": ("",)}, "no dimension or entity"),
        ({"where": ("status = 'paid'",)}, "did you mean `order__status`"),
        ({"where": ("1 = 1; drop table orders",)}, "not one duckdb SQL expression"),
        ({"where": ("1 = 1) or (1 = 1",)}, "not one duckdb SQL expression"),
        ({"where": ("select 1",)}, "not one duckdb SQL expression"),
        ({"where": (f"{STATUS} = 'paid",)}, "not one duckdb SQL expression"),
        ({"where": (f"count({STATUS}) > 1",)}, "aggregates rows"),
        ({"where": ("{{ Dimensoin('order__status') }} = 1",)}, "it may call Dimension"),
        ({"where": ("{{ Dimension() }} = 1",)}, "cannot read"),
        ({"where": ("{{ Dimension.__globals__ }}",)}, "unsafe"),
        ({"limit": -1}, "0 or more"),
        ({"start_time": datetime(2024, 2, 2), "end_time": datetime(2024, 2, 1)}, "after the end"),
        ({"start_time": datetime(2024, 2, 2, tzinfo=UTC)}, "no time zone"),
    ],
)
def test_refusals(layer_with, options, message):
    with pytest.raises(InvalidError, match=message):
        compile_query(layer_with(), Query(**{"metrics": ("orders",), **options}))


def test_a_window_function_sees_the_rows_that_a_filter_drops(layer_with, ask):
    layer = layer_with(edits={"amount + amount": "rank() over (order by id)"})
    options = {"group_by": ("order__doubled",), "where": (f"{STATUS} = 'void'",)}
    assert ask(layer, "orders", **options, start_time=datetime(2024, 1, 1)) == [(7, 1)]


def test_a_subquery_in_a_filter_can_name_the_filtered_row(layer_with, ask):
    known = "exists (select 1 from users where users.id = {{ Entity('user') }})"
    assert ask(layer_with(), "orders", where=(known,)) == [(4,)]
