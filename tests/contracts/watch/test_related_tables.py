"""Orders with their items, and customers that are dated by their first order."""

import pytest

from tests.support.workspace import NOW

LATER = "2026-03-31T13:00:00Z"
MODELS = """
models:
  - {name: days, time_spine: {standard_granularity_column: day}, columns: [{name: day, granularity: day}]}
semantic_models:
  - name: items
    model: ref('fct_items')
    defaults: {agg_time_dimension: ordered_at}
    entities: [{name: item, type: primary, expr: item_id}]
    dimensions: [{name: ordered_at, type: time, type_params: {time_granularity: day}}]
    measures: [{name: price, agg: sum}]
  - name: customers
    model: ref('dim_customers')
    defaults: {agg_time_dimension: first_at}
    entities: [{name: customer, type: primary, expr: user_id}]
    dimensions: [{name: first_at, type: time, type_params: {time_granularity: day}}]
    measures: [{name: spent, agg: sum}]
metrics:
  - {name: sales, type: simple, type_params: {measure: price}}
  - {name: lifetime_value, type: simple, type_params: {measure: spent}}
  - name: growth
    type: derived
    type_params:
      expr: sales - earlier
      metrics: [sales, {name: sales, alias: earlier, offset_window: 1 month}]
"""


@pytest.fixture
def shop(store):
    (store.root / "contracts/stock.yml").unlink()
    store.write("metrics/metrics.yml", MODELS)
    store.append("models/sources.yml", "      - name: items\n")
    store.write(
        "models/fct_items.sql",
        "select item_id, price, ordered_at from raw.items join raw.orders using (order_id)",
    )
    store.write(
        "models/dim_customers.sql",
        "select user_id, min(ordered_at) as first_at, sum(amount) as spent from raw.orders group by 1",
    )
    store.write("models/days.sql", "select date '2025-12-01' + i::int as day from range(200) t(i)")
    store.sql("""create table raw.items as
        select order_id * 2 + line as item_id, order_id, 10 as price from raw.orders, range(2) t(line)""")
    assert store.check(now=NOW).status == "pass"
    return store


def test_a_load_that_came_twice_is_one_incident_that_gives_the_true_value(shop):
    shop.sql("""insert into raw.orders from raw.orders where order_id >= 11900;
        insert into raw.items from raw.items where order_id >= 11900""")
    report = shop.check("sales", now=LATER)
    [incident] = report.incidents
    effects = {each.subject: each.observed["effects"]["sales"] for each in incident.findings}
    assert effects == {table: {"value": 8000, "without": 2000} for table in ("raw.items", "raw.orders")}

    shop.sql("""create or replace table raw.orders as select distinct * from raw.orders;
        create or replace table raw.items as select distinct * from raw.items""")
    assert shop.check("sales", now=LATER).status == "pass"


def test_faults_of_different_kinds_stay_apart(shop):
    shop.sql("""insert into raw.orders from raw.orders where order_id >= 11900;
        update raw.items set price = price * 100 where order_id >= 11900""")
    assert {each.subject for each in shop.check("sales", now=LATER).incidents} == {
        "raw.orders",
        "raw.items.price",
    }


def test_a_day_before_the_first_run_is_watched_from_then_on(shop):
    shop.sql("delete from raw.orders where ordered_at::date = '2026-03-28'")
    findings = shop.check("sales", kinds="data_fault", now=LATER).findings
    assert {(each.subject, each.periods) for each in findings} >= {("raw.orders", ("2026-03-28",))}


def test_a_break_from_before_the_first_run_is_no_news_later(store):
    store.sql("update raw.orders set amount = amount * 100 where ordered_at::date = '2026-03-27'")
    assert [store.check(kinds="data_fault", now=now).findings for now in (NOW, LATER)] == [[], []]


def test_a_later_order_is_named_as_what_moved_a_customers_month(shop):
    shop.sql("update raw.orders set amount = amount * 100 where ordered_at::date = '2026-03-30'")
    [finding] = shop.check("lifetime_value", kinds="restatement", now=LATER).findings
    assert finding.evidence[0].text.startswith("raw.orders.amount was rewritten for 2026-03")


def test_a_backfill_is_one_incident_with_the_months_that_compare_with_it(shop):
    shop.sql("""create temp table late as select * replace (order_id - 20000 as order_id) from raw.orders
            where ordered_at::date between '2026-01-05' and '2026-01-12';
        insert into raw.orders from late;
        insert into raw.items select order_id * 2, order_id, 10 from late""")
    report = shop.check(["sales", "growth"], now=LATER)
    [incident] = report.incidents
    assert (incident.title, sorted(incident.metrics)) == (
        "800 rows were added to raw.orders for 2026-01",
        ["growth", "sales"],
    )
    assert {each.text for finding in incident.findings for each in finding.evidence} == {incident.title}
    assert "--incident" in shop.run(f"check --select sales,growth --now {LATER}").output

    accepted = shop.json(f"accept {incident.findings[1].id} --incident --by finance --reason late")
    assert [each["id"] for each in (*accepted["also_accepted"], accepted["accepted"])] == [
        each.id for each in incident.findings
    ]
    assert shop.check(["sales", "growth"], now=LATER).status == "pass"
