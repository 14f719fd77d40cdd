"""The ledger's stories on the store as a dbt project, whose orders are built incrementally."""

import os

import pytest

from tests.semantic.project.dbt.conftest import DBT_PROGRAMS, DbtWorkspace
from tests.support.scenarios import run_command

pytestmark = pytest.mark.installs
INCREMENTAL = "{{ config(materialized='incremental') }}\n"
NEW_ROWS = "{% if is_incremental() %} where ordered_at > (select max(ordered_at) from {{ this }}) {% endif %}"
PROFILE = "store: {target: dev, outputs: {dev: {type: duckdb, path: warehouse.duckdb}}}"
SPINE = "select range::date as date_day from range(date '2025-12-01', date '2026-06-01', interval 1 day)"
LOAD = """
    insert into raw.orders
    select * replace (order_id + 100 as order_id, ordered_at + interval 1 day as ordered_at)
    from raw.orders where order_id > (select max(order_id) - 100 from raw.orders);
    update raw.orders set amount = 50 where order_id > (select max(order_id) - 100 from raw.orders)"""


@pytest.fixture
def shop(store, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{DBT_PROGRAMS}")
    shop = DbtWorkspace(store.root)
    shop.write("dbt_project.yml", "{name: store, profile: store}")
    shop.write("profiles.yml", PROFILE)
    shop.edit("semantic.yml", "warehouse: duckdb:///warehouse.duckdb\n", "")
    shop.write("models/fct_orders.sql", INCREMENTAL + shop.read("models/fct_orders.sql") + NEW_ROWS)
    shop.write("models/metricflow_time_spine.sql", SPINE)
    (shop.root / "metrics/semantic_models.yml").rename(shop.root / "models/semantic_models.yml")
    (shop.root / "metrics/metrics.yml").unlink()
    (shop.root / "contracts/stock.yml").unlink()
    shop.write(
        "models/metrics.yml",
        """metrics:
  - name: revenue
    label: Revenue
    type: simple
    type_params: {measure: net_amount}
    config: {meta: {contracts: {owner: finance, value_range: {min: 2000, max: 6000, grain: day}}}}
""",
    )
    shop.dbt("run")
    return shop


@pytest.fixture
def check(shop, inbox):
    def run(day, **expected):
        return run_command({"run": "check", "now": f"2026-{day}T12:00:00Z", **expected}, shop, inbox)

    run("03-31", has={"status": "pass"})
    return run


def test_a_day_that_was_built_wrongly_is_resolved_only_by_a_rebuild(shop, check):
    shop.sql(f"{LOAD}; update raw.orders set amount = amount * 100 where order_id >= 12000; {LOAD}")
    shop.dbt("run")
    broken = {"kind": "value_range", "periods": ["2026-03-31"]}
    check("04-02", exit=1, has={"findings": [broken]}, told=["finance"])

    shop.sql(f"update raw.orders set amount = 50 where order_id >= 12000; {LOAD}")
    shop.dbt("run")  # The source is mended, and the incremental model keeps the day as it was.
    stale = {"subject": "fct_orders", "periods": ["2026-03-31"], "evidence": [{"symptom": "stale_build"}]}
    mended = [{"resolved": {"count": 1, "first": {"subject": "raw.orders.amount"}}}]
    findings = [broken | {"level": "warn"}, stale]
    check("04-03", has={"findings": findings}, says=["fct_orders+ --full-refresh"], messages=mended)
    shop.dbt("run --full-refresh")
    check("04-03", has={"status": "pass"}, resolved=["data_fault", "value_range"])


def test_a_backfill_and_an_edit_are_told_apart_when_they_reach_the_model(shop, check, inbox):
    shop.sql("update raw.orders set amount = amount * 2 where month(ordered_at) = 1")
    check("03-31", has={"status": "pass"})
    shop.dbt("run --full-refresh")
    months = {"months": [{"month": "2026-01-01"}]}
    restated = {"kind": "restatement", "observed": months, "causes": ["fct_orders"]}
    id = check("03-31", has={"findings": [restated]}, told=["finance"])
    shop.project().accept(id, by="finance", reason="New prices")

    shop.edit("models/stg_orders.sql", "amount - discount", "amount - discount - 10")
    shop.dbt("run")
    check("03-31", says=["effect", "2026-02 went from"], never_says=["was restated: 2026-02"])
    shop.project().approve("revenue", by="finance")
    shop.dbt("run --full-refresh")
    check("03-31", has={"status": "pass"})
    reasons = [(str(each.month), each.reason[:10]) for each in shop.project().history().revisions["revenue"]]
    assert reasons == [
        ("2026-01-01", "fct_orders"),
        *((f"{month}-01", "an edit: s") for month in ("2025-12", "2026-01", "2026-02", "2026-03")),
    ]

    shop.edit("models/metrics.yml", "name: revenue", "name: net_revenue")
    shop.dbt("compile")
    check("03-31", has={"status": "pass"}, told=[])
    assert len(shop.project().history().revisions["net_revenue"]) == len(reasons)
