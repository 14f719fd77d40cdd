import pytest

import semantic

METRICS, STOCK = "metrics/metrics.yml", "contracts/stock.yml"


def test_every_mistake_is_reported_in_one_pass(store):
    store.edit(METRICS, "expected_values", "expected_valeus")
    store.edit(METRICS, "measure: buyers", "measure: buyer")
    store.edit(STOCK, "min: 10000", "min: 40%")
    store.edit("models/fct_orders.sql", "ref('stg_users')", "ref('stg_user')")
    store.append("semantic.yml", "timezone: Europe/Olso\n")

    stock, key, measure, model, zone = store.problems()

    assert stock == "contracts/stock.yml:4: `min` must be a number, not `40%`"
    assert key == "metrics/metrics.yml:13: unknown key `expected_valeus` (did you mean `expected_values`?)"
    assert measure.startswith("metrics/metrics.yml:44: ") and "`buyers`" in measure
    assert model.startswith("models/fct_orders.sql:3: unknown model `stg_user` (did you mean `stg_users`")
    assert zone.startswith("semantic.yml:10: `timezone` is no time zone; did you mean `Europe/Oslo`")


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        (STOCK, "freshness_sla_hours: 48", "value_range: {min: 0}", "stock.yml:5: `value_range` is repeated"),
        (STOCK, "min: 10000", "min: 200000", "stock.yml:4: `value_range` has its `min` (200000) above"),
        (STOCK, "min: 10000, max: 100000", "grain: day", "stock.yml:4: `value_range` needs `min`, `max`"),
        (STOCK, "min: 10000", "min: .nan", "stock.yml:4: `min` must be a number"),
        (
            STOCK,
            "min: 10000",
            "min: 1, grain: daily",
            "stock.yml:4: `grain` cannot be `daily` (did you mean `day`",
        ),
        (STOCK, "min: 10000", "min: 1, grain: hour", "stock.yml:4: "),
        (STOCK, "min: 10000", "min: 1, grain: day, settle: soon", "`settle` must be a length of time"),
        (STOCK, "hours: 48", "hours: 0", "stock.yml:5: `freshness_sla_hours` must be greater than 0"),
        (
            STOCK,
            "owner: supply",
            "severity: {freshnes: fail}",
            "unknown key `freshnes` (did you mean `freshness`",
        ),
        (STOCK, "owner: supply", "freshness_exceptions: {raw.inventry: off}", "did you mean `raw.inventory`"),
        (STOCK, " {min: 10000, max: 100000}", "", "stock.yml:4: `value_range` is empty"),
        (STOCK, "metric: stock_value", "metric: stock_val", "stock.yml:2: unknown metric `stock_val`"),
        (STOCK, "metric: stock_value", "metric: revenue", "`revenue` already has contracts"),
        (STOCK, "metric_contracts", "metric_contract", "stock.yml:1: unknown key `metric_contract`"),
        (STOCK, "    owner", "\towner", "stock.yml:3: not valid YAML"),
        (METRICS, "max: 0.95", "max: 0.95\n        group_by: order__contry", "`order__country`"),
        (METRICS, "table: raw.orders", "table: raw.order", "metrics.yml:11: unknown table `raw.order`"),
        ("metrics/semantic_models.yml", "ref('fct_stock')", "ref('fct_stok')", "did you mean `fct_stock`"),
        (
            "metrics/semantic_models.yml",
            "agg: count_distinct",
            "agg: distinct",
            "did you mean `count_distinct`",
        ),
        ("models/stg_users.sql", "'users'", "'user'", "stg_users.sql:2: unknown source `raw.user`"),
        ("models/stg_users.sql", "source('raw', 'users')", "ref('fct_orders')", "cycle"),
        ("semantic.yml", "duckdb:///", "oracle://", "semantic.yml:1: `warehouse`"),
    ],
)
def test_one_mistake_is_one_problem(store, file, old, new, expected):
    store.edit(file, old, new)
    [problem] = store.problems()
    assert expected in problem


def test_a_mistake_is_not_hidden_because_it_mentions_an_unreadable_name(store):
    store.edit(METRICS, "measure: buyers", "measure: buyer")
    store.append(
        METRICS, "  - {name: copy, type: derivd, type_params: {metrics: [{name: monthly_active_users}]}}\n"
    )
    unknown, unreadable = store.problems()
    assert "metric `monthly_active_users`: unknown measure `buyer`" in unknown
    assert "derivd" in unreadable


def test_a_merge_may_be_overridden(store):
    store.edit(STOCK, "{min: 10000, max: 100000}", "[&wide {min: 1, max: 100000}, {<<: *wide, max: 2}]")
    assert store.findings()["value_range", "stock_value"].expected == "1 to 2 over all data"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_are_read_as_windows_saves_them(store, encoding):
    for file, comment in ((STOCK, "# Bestände\n"), ("models/fct_stock.sql", "-- Bestände\n")):
        store.write(file, (comment + store.read(file)).replace("\n", "\r\n"), encoding)
    assert store.check().metrics["stock_value"].value == 32274


def test_the_project_is_found_from_a_folder_below_it(store):
    assert semantic.Project.load(store.root / "models").root == store.root


def test_models_may_use_variables_and_plain_jinja(store):
    store.append("semantic.yml", "vars: {factor: 2}\n")
    store.edit(
        "models/fct_stock.sql",
        "select sku,",
        "{{ config(materialized='table') }} select sku, {{ var('factor') + 1 }} *",
    )
    assert store.project().query("stock_value").rows == [(3 * 32274,)]


def test_a_cte_cannot_shadow_a_ref(store):
    store.write(
        "models/fct_stock.sql",
        """with stg_users as (select 1 as user_id)
        select 'a' as sku, count(stg_users.country) as stock_value, date '2026-03-31' as counted_on
        from {{ ref('stg_users') }}""",
    )
    assert store.project().query("stock_value").rows == [(1960,)]


def test_a_source_may_have_another_schema_and_identifier(store):
    store.sql("create schema erp; create table erp.stock_v2 as from raw.inventory; drop table raw.inventory")
    store.append(
        "models/sources.yml", "  - {name: stock, schema: erp, tables: [{name: now, identifier: STOCK_V2}]}\n"
    )
    store.edit("models/fct_stock.sql", "'raw', 'inventory'", "'stock', 'now'")
    store.edit(STOCK, "owner: supply", "freshness_exceptions: {stock.now: 0.5}")
    assert list(store.findings()) == [("freshness", "erp.stock_v2")]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_files_stand_in_for_tables(store, suffix):
    for table in ("orders", "users", "inventory"):
        store.sql(f"copy raw.{table} to '{store.root / table}.{suffix}'")
    (store.root / "warehouse.duckdb").unlink()
    files = ", ".join(f"raw.{table}: {table}.{suffix}" for table in ("orders", "users", "inventory"))
    store.edit("semantic.yml", "warehouse: duckdb:///warehouse.duckdb", f"files: {{{files}}}")
    report = store.check()
    assert (report.status, report.metrics["revenue"].value) == ("pass", 3857)
