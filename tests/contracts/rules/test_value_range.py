import pytest

METRICS, STOCK = "metrics/metrics.yml", "contracts/stock.yml"
DAILY = "{min: 2000, max: 6000, grain: day}"
REVENUE = ("value_range", "revenue")


def test_bounds_are_inclusive_and_compared_as_written(store):
    store.edit(STOCK, "min: 10000, max: 100000", "min: 0.1, max: 0.10")
    store.sql("update raw.inventory set unit_cost = 0.10, on_hand = (sku = 'SKU1')::int")
    assert store.findings() == {}


def test_a_value_that_would_round_into_range_is_shown_whole(store):
    store.edit(STOCK, "min: 10000", "min: 32274")
    store.sql("update raw.inventory set unit_cost = unit_cost - 0.01 where sku = 'SKU0'")
    assert "is 32,273.9, below its minimum of 32,274" in store.check().findings[0].message


@pytest.mark.parametrize("cost", ["nan", "inf"])
def test_nan_and_infinity_are_no_value(store, cost):
    store.sql(f"alter table raw.inventory alter unit_cost type double using '{cost}'")
    observed = store.findings()["value_range", "stock_value"].observed
    assert observed == {"value": None, "grain": None, "min": 10000, "max": 100000}


def test_several_periods_are_each_judged(store):
    store.sql("delete from raw.orders where ordered_at::date = '2026-03-28'")
    assert store.findings() == {}
    store.edit(METRICS, "grain: day}", "grain: day, periods: 3}")
    assert store.findings()[REVENUE].observed["periods"] == [{"period": "2026-03-28", "value": None}]


def test_a_period_may_be_given_time_to_load(store):
    store.sql("delete from raw.orders where ordered_at >= '2026-03-30'")
    store.edit(METRICS, "grain: day}", "grain: day, settle: 13 hours}")
    assert store.findings() == {}
    assert REVENUE in store.findings(now="2026-03-31T13:00:00Z")


def test_days_end_in_the_projects_zone(store):
    store.append("semantic.yml", "timezone: Pacific/Auckland\n")
    observed = store.findings(kinds="value_range")[REVENUE].observed
    assert observed == {"period": "2026-03-31", "value": None, "grain": "day", "min": 2000, "max": 6000}


def test_each_range_of_a_list_is_its_own_finding(store):
    store.edit(METRICS, DAILY, f"[{DAILY}, {{max: 1}}, {{max: 1, grain: month}}]")
    report = store.check()
    assert len({finding.id for finding in report.findings}) == 2
    assert report.metrics["revenue"].value == 460963


def test_labels_of_a_personal_dimension_are_withheld(store):
    grouped = "max: 0.1\n        group_by: order__country"
    store.edit(METRICS, "min: 0.40\n        max: 0.95", grouped)
    store.edit(
        METRICS,
        "source_columns:",
        "source_columns:\n        - {table: raw.users, column: country, pii_classification: contact_info}",
    )
    groups = store.findings()["value_range", "order_confirmation_rate"].observed["groups"]
    assert {group["order__country"] for group in groups} == {"(withheld)"}


def test_metrics_over_one_model_share_a_query(store):
    before = store.check(kinds="value_range").run.queries
    store.write("contracts/web.yml", "metric_contracts: [{metric: web_orders, value_range: {min: 1}}]")
    assert store.check(kinds="value_range").run.queries == before


def test_one_metric_that_cannot_run_does_not_silence_those_in_its_query(store):
    store.write("contracts/web.yml", "metric_contracts: [{metric: web_orders, value_range: {min: 1}}]")
    store.edit(METRICS, "}} = 'web'", "}}::int = 1")
    report = store.check(kinds="value_range")
    assert [(found.level, found.subject) for found in report.findings] == [("error", "web_orders")]
    assert report.metrics["order_confirmation_rate"].value == pytest.approx(0.598929)


def test_a_dropped_column_spares_the_metrics_that_share_its_model(store):
    store.sql("alter table raw.orders drop column discount")
    report = store.check()
    assert {name for name, result in report.metrics.items() if result.status != "pass"} == {"revenue"}
    assert report.metrics["revenue"].value is None
    assert report.metrics["order_confirmation_rate"].value == pytest.approx(0.598929)
    assert store.project().query("web_orders").rows == store.sql(
        "select count(*) from raw.orders join raw.users using (user_id) where channel = 'web' and not is_test"
    )


def test_a_retyped_column_spares_the_metrics_that_share_its_model(store):
    store.sql("alter table raw.orders alter amount type varchar")
    report = store.check()
    assert {name for name, result in report.metrics.items() if result.status != "pass"} == {"revenue"}


def test_reordering_ranges_keeps_their_findings(store):
    store.edit(STOCK, "{min: 10000, max: 100000}", "[{min: 50000}, {max: 100000}]")
    [before] = store.check().findings
    store.edit(STOCK, "[{min: 50000}, {max: 100000}]", "[{max: 100000}, {min: 60000}]")
    assert [finding.id for finding in store.check().findings] == [before.id]


def test_the_value_is_that_of_the_breach_even_where_there_is_none(store):
    store.edit(METRICS, DAILY, f"[{{min: 1}}, {DAILY}]")
    store.sql("delete from raw.orders where ordered_at >= '2026-03-30'")
    assert store.check().metrics["revenue"].value is None
