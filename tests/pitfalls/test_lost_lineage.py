"""An edge that cannot be seen must never read as "no dependency"."""

import shutil

import pytest

from tests.support.workspace import NOW

RANKED = """with r as (select *, row_number() over (order by sku) as rn from raw.inventory)
    select on_hand as v from r where rn = 1"""


@pytest.mark.parametrize(
    ("sql", "columns"),
    [
        ("select count(*) as v from raw.inventory where on_hand > 1", "on_hand"),
        ("select count(*) as v from raw.inventory group by sku having max(on_hand) > 1", "on_hand sku"),
        (
            """select sku as v, on_hand as w from raw.inventory union all by name
            select unit_cost as w, warehouse_code as v from raw.inventory""",
            "sku warehouse_code",
        ),
        (
            """select v from raw.inventory
            unpivot (v for m in (columns(* exclude (sku, warehouse_code, _loaded_at))))""",
            "on_hand unit_cost",
        ),
        ("select v from raw.inventory unpivot (v for m in (columns('on_hand|cost')))", "on_hand unit_cost"),
        (RANKED, "on_hand sku"),
        ('select I."ON_HAND" as V from "RAW"."Inventory" as i', "on_hand"),
    ],
)
def test_a_model_is_traced_against_the_warehouses_columns(store, sql, columns):
    store.write("models/m.sql", sql)
    sources = store.json("lineage")["columns"]["m.v"]["sources"]
    assert sources == [f"raw.inventory.{column}" for column in columns.split()]


@pytest.mark.parametrize(
    "sql", [RANKED, "select * from raw.inventory", "select max(columns(*)) from raw.inventory"]
)
def test_without_a_warehouse_a_star_is_traced_or_owned_up_to(store, sql):
    store.write("models/m.sql", sql)
    (store.root / "warehouse.duckdb").unlink()
    lineage = store.json("lineage")
    traced = lineage["columns"].get("m.v", {}).get("sources") == [
        "raw.inventory.on_hand",
        "raw.inventory.sku",
    ]
    assert traced or "m" in [each["model"] for each in lineage["unresolved"]]


def test_an_edit_under_a_star_is_seen_without_a_warehouse(store):
    store.write("models/base.sql", "select *, row_number() over (order by sku) as rn from raw.inventory")
    store.edit("models/fct_stock.sql", "source('raw', 'inventory') }}", "ref('base') }} where rn < 9")
    store.commit("models", "metrics", "contracts", "semantic.yml")
    (store.root / "warehouse.duckdb").unlink()
    store.edit("models/base.sql", "by sku", "by sku desc")
    assert [found.metrics for found in store.project().diff("main").findings] == [("stock_value",)]


def test_ephemeral_models_pass_on_a_renamed_column(shop):
    ephemeral = "{{ config(materialized='ephemeral') }}"
    shop.sql('alter table raw.regions add column "Ship Mode" text')
    shop.write("models/a.sql", ephemeral + """select "Ship Mode" as st from {{ source('raw', 'regions') }}""")
    shop.write("models/b.sql", ephemeral + "select st as status from {{ ref('a') }}")
    shop.write("models/c.sql", "select * from {{ ref('b') }}")
    [source] = shop.json("lineage")["columns"]["c.status"]["sources"]
    assert source.lower().replace('"', "") == "raw.regions.ship mode"


@pytest.mark.installs
def test_lineage_outlives_dbts_compiled_files(ledger):
    ledger.write(
        "snapshots/plans.yml",
        """snapshots:
        - name: plans
          relation: source('app', 'accounts')
          config: {unique_key: id, strategy: check, check_cols: [plan]}""",
    )
    ledger.edit("models/accounts_v2.sql", "account_history", "plans")
    ledger.dbt("build")
    assert ledger.findings() == {}
    expected = ledger.json("lineage")["metrics"]
    assert "raw.accounts.plan" in expected["pro_accounts"]["sources"]
    shutil.rmtree(ledger.root / "target/compiled")
    assert ledger.json("lineage")["metrics"] == expected

    ledger.dbt("source freshness")
    assert ledger.json("lineage")["metrics"]["pro_accounts"] == expected["pro_accounts"]
    findings = ledger.check().findings
    assert {(found.level, found.metrics) for found in findings} == {("error", ("revenue",))}
    assert all("dbt compile" in found.seen for found in findings)

    ledger.dbt("compile")
    assert ledger.findings() == {}


@pytest.mark.parametrize("read", ["'data/raw.regions.csv'", "read_csv('./data/raw.reg*.csv')"])
def test_a_dbt_view_over_a_relative_path_is_read_from_any_folder(shop, monkeypatch, read):
    shop.sql(f"drop table raw.regions; create view raw.regions as from {read}")
    shop.write("contracts/t.yml", "dataset: raw.regions\nguarantees: {row_count: {min: 6, max: 6}}")
    shop.write("../elsewhere/data/raw.regions.csv", shop.read("data/raw.regions.csv").splitlines()[0])
    monkeypatch.chdir(shop.root.parent / "elsewhere")
    report = shop.json(f"check --project ../shop --virtual --select raw.regions --kind volume --now {NOW}")
    assert [check["status"] for check in report["checks"]] == ["pass"]
