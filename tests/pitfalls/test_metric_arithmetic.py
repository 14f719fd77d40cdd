import pytest

STOCK = "contracts/stock.yml"
STATUS, CHANNEL = "{{ Dimension('order__status') }}", "{{ Dimension('order__channel') }}"


def define(store, metric, contracts="{}"):
    store.write("metrics/m.yml", f"metrics: [{{name: m, {metric}, contracts: {contracts}}}]")


@pytest.mark.parametrize(
    "formula",
    ["(a - a) / (a - a)", "a / (a - a)", "-a / (a - a)", "a % (a - a)", "ln(a - a)", "a > 0", "'x' || a"],
)
def test_a_formula_without_a_number_neither_passes_nor_stops_the_others(store, formula):
    inputs = "[{name: web_orders, alias: a}]"
    define(
        store,
        f'type: derived, type_params: {{expr: "{formula}", metrics: {inputs}}}',
        "{value_range: {min: 0}}",
    )
    report = store.check()
    assert [found.subject for found in report.findings] == ["m"]
    assert (report.metrics["m"].value, report.metrics["revenue"].value) == (None, 3857)


@pytest.mark.parametrize("value", ["'nan'::double", "null"])
def test_a_condition_without_a_number_does_not_pass(store, value):
    store.write(
        "contracts/t.yml",
        f'dataset: raw.users\nconditions: [{{query: "select {value} from {{{{ this }}}} limit 1", min: 0}}]',
    )
    assert [kind for kind, _ in store.findings()] == ["constraint"]


def test_nan_does_not_meet_a_lower_bound_on_a_field(store, table):
    table("double", "'nan', '1'", "constraints: ['>= 0']")
    assert store.findings()["constraint", "raw.t.c"].observed["rows"] == 1


@pytest.mark.parametrize("scope", ["grain: day", "grain: day, group_by: order__channel"])
@pytest.mark.parametrize(
    "metric",
    [
        "type: ratio, type_params: {numerator: {name: all_orders, filter: FILTER}, denominator: all_orders}",
        """type: derived, type_params: {expr: a / b,
            metrics: [{name: all_orders, alias: a, filter: FILTER}, {name: all_orders, alias: b}]}""",
        "type: simple, type_params: {measure: total_orders}, filter: FILTER",
    ],
)
def test_a_day_or_group_with_nothing_to_count_is_a_breach(store, metric, scope):
    store.append(
        "metrics/metrics.yml", "  - {name: all_orders, type: simple, type_params: {measure: total_orders}}"
    )
    define(
        store,
        metric.replace("FILTER", f"\"{STATUS} = 'confirmed'\""),
        f"{{value_range: {{min: 0.1, {scope}}}}}",
    )
    assert store.findings("m", kinds="value_range") == {}
    rows = "channel = 'web'" if "group_by" in scope else "true"
    store.sql(f"update raw.orders set order_status = 'shipped' where ordered_at >= '2026-03-30' and {rows}")
    observed = store.findings("m", kinds="value_range")["value_range", "m"].observed
    [breach] = observed.get("groups", [observed])
    assert breach["period"] == "2026-03-30" and not breach["value"]


@pytest.mark.parametrize("scope", ["", ", grain: day"])
def test_a_fill_of_zero_is_applied(store, scope):
    measure = "{name: total_orders, fill_nulls_with: 0}"
    define(
        store,
        f"type: simple, type_params: {{measure: {measure}}}, filter: \"{STATUS} = 'x'\"",
        f"{{value_range: {{min: 0, max: 0{scope}}}}}",
    )
    result = store.check("m", kinds="value_range").metrics["m"]
    assert (result.status, result.value) == ("pass", 0)


@pytest.mark.parametrize(
    ("type", "value"),
    [
        ("double", "0.4"),
        ("float", "0.4"),
        ("decimal(38,20)", "0.40000000000000000001"),
        ("bigint", "9007199254740993"),
    ],
)
def test_a_value_of_any_type_is_on_the_bound_that_spells_it(store, type, value):
    store.write(
        "models/fct_stock.sql",
        f"select 'a' as sku, '{value}'::{type} as stock_value, date '2026-03-31' as counted_on",
    )
    store.edit("metrics/semantic_models.yml", "agg: sum, expr: stock_value", "agg: max, expr: stock_value")
    store.edit(STOCK, "min: 10000, max: 100000", f"min: {value}, max: {value}")
    assert store.findings(kinds="value_range") == {}


@pytest.mark.parametrize(("rows", "bound"), [("0.1, 0.2", "max: 0.3"), ("0.1, 0.7", "min: 0.8")])
def test_rounding_in_a_sum_of_floats_is_no_breach(store, rows, bound):
    store.write(
        "models/fct_stock.sql",
        f"select 'a' as sku, unnest([{rows}])::double as stock_value, date '2026-03-31' as counted_on",
    )
    store.edit(STOCK, "min: 10000, max: 100000", bound)
    assert store.findings(kinds="value_range") == {}


@pytest.mark.parametrize(("type", "value"), [("decimal(9,2)", "0.40"), ("double", "0.4"), ("float", "0.4")])
def test_a_field_on_its_bound_passes(store, table, type, value):
    table(type, value, "constraints: ['>= 0.4', '<= 0.40']")
    assert store.findings() == {}


def test_a_formula_over_whole_numbers_keeps_its_fraction(store):
    define(
        store,
        "type: derived, type_params: {expr: a * 3 / (a * 4), metrics: [{name: web_orders, alias: a}]}",
    )
    assert store.project().query("m").rows == [(0.75,)]


@pytest.mark.parametrize(
    "metric",
    [
        "type_params: {measure: total_orders}, filter: [EITHER, WEB]",
        "type_params: {measure: {name: total_orders, filter: EITHER}}, filter: WEB",
        "type_params: {measure: {name: total_orders, filter: WEB}}, filter: EITHER",
    ],
)
def test_an_or_escapes_neither_another_filter_nor_the_period(store, metric):
    either = f"\"{STATUS} = 'pending' or {STATUS} = 'shipped' -- open\""
    define(
        store, "type: simple, " + metric.replace("EITHER", either).replace("WEB", f"\"{CHANNEL} = 'web'\"")
    )
    where = f"{CHANNEL} = 'web' or {CHANNEL} = 'app'"
    assert store.project().query("m", where=[where], start_time="2026-03-30").rows == store.sql(
        """select count(*) from raw.orders join raw.users using (user_id) where not is_test
        and order_status in ('pending', 'shipped') and channel = 'web' and ordered_at >= '2026-03-30'"""
    )


def test_an_or_in_a_fields_scope_stays_inside_its_window(store):
    store.sql("update raw.orders set _loaded_at = '2025-01-01' where order_id >= 3")
    scope = "where: \"channel = 'web' or channel = 'app'\", window: 1 day"
    rules = "enum: [x], constraints: [\"note = 'x' or note = 'y'\"]"
    store.write("contracts/t.yml", f"dataset: raw.orders\nschema: [{{name: note, {rules}, {scope}}}]")
    assert [found.observed["rows"] for found in store.check().findings] == [2, 2]


@pytest.mark.parametrize(
    ("base", "conversion", "outer", "rate"),
    [("WEB", "null", "null", 0.5), ("null", "null", "WEB", 0.5), ("null", "APP", "null", 0.1)],
)
def test_a_filter_on_a_conversion_is_applied(store, base, conversion, outer, rate):
    store.sql("""delete from raw.orders where order_id >= 10;
        update raw.orders set
            channel = case when order_id < 2 then 'web' when order_id = 2 then 'app' else 'store' end,
            user_id = order_id + 1, order_status = if(order_id in (0, 2, 3, 4), 'confirmed', 'pending')""")
    store.edit(
        "metrics/semantic_models.yml",
        "expr: order_id}",
        "expr: order_id}\n      - {name: user, type: foreign, expr: user_id}",
    )
    confirmed = f"\"{STATUS} = 'confirmed'\""
    conversion = f"[{confirmed}]" if conversion == "null" else f"[{confirmed}, {conversion}]"
    inputs = f"""entity: user, base_measure: {{name: total_orders, filter: {base}}},
        conversion_measure: {{name: total_orders, filter: {conversion}}}"""
    metric = f"type: conversion, filter: {outer}, type_params: {{conversion_type_params: {{{inputs}}}}}"
    define(store, metric.replace("WEB", f"\"{CHANNEL} = 'web'\"").replace("APP", f"\"{CHANNEL} = 'app'\""))
    assert store.project().query("m").rows == [(rate,)]


@pytest.mark.parametrize(
    ("days", "breaches"), [("30", 1), ("27, 28, 29, 30", 1), ("21, 26, 30", 0), ("29", 0)]
)
def test_only_a_regular_group_is_missed(store, days, breaches):
    bounds = "{value_range: {min: 1, grain: day, group_by: order__channel}}"
    define(store, "type: simple, type_params: {measure: total_orders}", bounds)
    store.sql(f"delete from raw.orders where channel = 'web' and day(ordered_at) in ({days})")
    assert len(store.findings(kinds="value_range")) == breaches


@pytest.mark.parametrize("ending", ["accepted", "back"])
def test_a_vanished_group_stays_a_breach(store, ending):
    bounds = "{value_range: {min: 1, grain: day, group_by: order__channel}}"
    define(store, "type: simple, type_params: {measure: total_orders}", bounds)
    store.sql("delete from raw.orders where channel = 'store' and ordered_at >= '2026-03-10'")

    def breaches(day):
        return store.check("m", kinds="value_range", now=f"2026-03-{day}T12:00:00Z").findings

    [first], [later] = breaches(11), breaches(30)
    assert first.id == later.id and later.observed["groups"][0]["order__channel"] == "store"
    if ending == "accepted":
        store.project().accept(later.id, by="me", reason="the shops closed")
    else:
        store.sql("update raw.orders set channel = 'store' where order_id = 11998")
        [past] = breaches(31)
        assert (past.level, past.since, past.periods[-1]) == ("warn", "2026-03-10", "2026-03-29")
        store.sql("update raw.orders set channel = 'store' where order_id % 100 > 96")
    assert breaches(31) == []


def test_a_group_that_closes_at_night_has_not_vanished(store):
    store.edit("metrics/semantic_models.yml", "time_granularity: day", "time_granularity: hour")
    bounds = "{value_range: {min: 1, grain: hour, group_by: order__channel}}"
    define(store, "type: simple, type_params: {measure: total_orders}", bounds)
    store.sql("delete from raw.orders where channel = 'store' and hour(ordered_at) > 17")
    assert store.findings("m", kinds="value_range", now="2026-03-30T20:30:00Z") == {}


@pytest.mark.parametrize(("constraint", "rows"), [("0 <= c", [1]), ("isnan(c) or c >= 0", [])])
def test_nan_meets_no_bound_unless_the_constraint_says_so(store, table, constraint, rows):
    table("double", "'nan', '1'", f"constraints: ['{constraint}']")
    assert [finding.observed["rows"] for finding in store.check().findings] == rows
