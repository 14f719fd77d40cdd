"""What counts as a change in a dbt project that dbt has never compiled."""

import json
import shutil

import pytest

STOCK = "select sku, on_hand * unit_cost as stock_value, date '2026-03-31' as counted_on from {}"
INVENTORY = "{{ source('raw', 'inventory') }}"
METRICS = """
metrics:
  - {name: revenue, type: simple, type_params: {measure: net_amount}, config: {meta: {owner: finance}}}
  - {name: stock_value, type: simple, type_params: {measure: stock_total}}
"""


@pytest.fixture
def shop(store, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    store.write(
        "dbt_project.yml", "name: store\nprofile: store\nmodel-paths: [models, metrics]\nvars: {cut: 1}\n"
    )
    store.write(
        "profiles.yml", "store: {target: dev, outputs: {dev: {type: duckdb, path: warehouse.duckdb}}}"
    )
    store.append("semantic.yml", "models: virtual\n")
    store.write("metrics/metrics.yml", METRICS)
    return store


def changes(shop, file, old, new):
    base = shutil.copytree(shop.root, shop.root.with_name("base"), dirs_exist_ok=True)
    shop.edit(file, old, new)
    return [
        (each.subject, each.observed.get("aspect"), *each.metrics)
        for each in shop.project().diff(base).findings
    ]


@pytest.mark.parametrize(
    "call",
    [
        "{{ outer() }}",
        "{% set chosen = worth %}{{ chosen() }}",
        "{{ context['worth']() }}",
        "{{ store.worth() }}",
        "{{ var('formula') }}",
        "{{ adapter.dispatch('priced')() }}",
    ],
)
def test_a_macro_counts_however_it_is_reached(shop, call):
    shop.write(
        "macros/all.sql",
        "{% macro worth() %}on_hand * unit_cost{% endmacro %}{% macro outer() %}{{ worth() }}{% endmacro %}"
        "{% macro duckdb__priced() %}{{ worth() }}{% endmacro %}{% macro unused() %}41{% endmacro %}"
        "{% macro bigquery__priced() %}43{% endmacro %}",
    )
    shop.edit("dbt_project.yml", "cut: 1", 'formula: "{{ worth() }}"')
    shop.write("models/fct_stock.sql", STOCK.format(INVENTORY).replace("on_hand * unit_cost", call))
    for old, new in (("41", "42"), ("43", "44"), ("on_hand * unit_cost", "\n  ON_HAND*unit_cost {# Net. #}")):
        assert changes(shop, "macros/all.sql", old, new) == []
    assert changes(shop, "macros/all.sql", "*unit_cost", "*2") == [("fct_stock", "text", "stock_value")]


def test_quotes_count_only_where_they_change_a_name(shop):
    shop.write(
        "models/fct_stock.sql", STOCK.format(INVENTORY) + ' where {{ tools.has("x") }} and "sku" = "Code"'
    )
    assert changes(shop, "models/fct_stock.sql", '"sku"', "sku") == []
    assert changes(shop, "models/fct_stock.sql", '"Code"', '"code"') == [("fct_stock", "text", "stock_value")]


def test_a_variable_and_a_package_version_count_for_the_models_that_use_them(shop):
    shop.write(
        "packages.yml",
        "packages: [{package: acme/tools, version: 1.0.0}, {package: acme/other, version: 2.0.0}]",
    )
    shop.write("macros/cut.sql", "{% macro cut() %}{{ var('cut') }}{% endmacro %}")
    shop.write("models/fct_stock.sql", STOCK.format(INVENTORY) + " where {{ tools.above(cut()) }}")
    assert changes(shop, "packages.yml", "2.0.0", "2.1.0") == []
    for edit in (("dbt_project.yml", "cut: 1", "cut: 2"), ("packages.yml", "1.0.0", "1.1.0")):
        assert changes(shop, *edit) == [("fct_stock", "text", "stock_value")]


@pytest.mark.parametrize(
    ("setting", "counts"),
    [
        ("post_hook='grant select, insert, update on {{ this }} to analyst'", False),
        ("post_hook=['analyze {{ this }}', 'create index on {{ this }} (sku)']", False),
        ("post_hook=\"insert into audit.log values ('{{ this }}')\"", False),
        ("post_hook='{{ share() }}'", False),
        ("tags=['daily'], materialized='table'", False),
        ("post_hook='{{ purge() }}'", True),
        ("post_hook=purge()", True),
        ("post_hook='{{ of_a_package.tidy() }}'", True),
        ("pre_hook={'sql': \"set timezone = 'Asia/Tokyo'\", 'transaction': false}", True),
        ("post_hook='update ' ~ this ~ ' set stock_value = 0'", True),
        ("sql_header='set timezone = utc;'", True),
    ],
)
def test_a_hook_counts_only_if_it_can_move_a_number(shop, setting, counts):
    shop.write(
        "macros/hooks.sql",
        "{% macro share() %}{% set role = 'bi' %}grant select on {{ this }} to {{ role }}{% endmacro %}"
        "{% macro purge() %}delete from {{ this }} where sku = 'a'{% endmacro %}",
    )
    found = changes(shop, "models/fct_stock.sql", "select", f"{{{{ config({setting}) }}}} select")
    assert found == [("fct_stock", "setting", "stock_value")] * counts
    if "purge" in setting:
        assert changes(shop, "macros/hooks.sql", "'a'", "'b'") == found


def test_hooks_of_the_project_file_count_for_what_they_touch(shop):
    shop.append(
        "dbt_project.yml",
        "on-run-start: ['create or replace macro worth(a, b) as a * b']\nmodels: {store: {}}",
    )
    shop.write(
        "models/fct_stock.sql", STOCK.format(INVENTORY).replace("on_hand * unit_cost", "worth(on_hand, 2)")
    )
    expected = [("fct_stock", "setting", "stock_value")]
    assert changes(shop, "dbt_project.yml", "a * b", "a + b") == expected
    assert (
        changes(shop, "dbt_project.yml", "{}", "{fct_stock: {+post-hook: 'truncate {{ this }}'}}") == expected
    )


def test_a_seed_shows_its_rows_unless_they_are_personal_and_gives_the_effect(shop):
    shop.write("seeds/factors.csv", "\ufeffwarehouse_code,factor\r\nW0,1\r\nW1,1\r\nW2,1\r\n\r\n")
    joined = INVENTORY + " join {{ ref('factors') }} using (warehouse_code)"
    shop.write("models/fct_stock.sql", STOCK.format(joined).replace("unit_cost", "unit_cost * factor"))
    shop.commit(".")
    shop.edit("seeds/factors.csv", "W0,1", "W0,0.5")
    report = shop.project(virtual=True).diff("HEAD", values=True)
    assert report.findings[0].seen == "(warehouse_code W0, factor 0.5)"
    assert report.metrics["stock_value"].before - report.metrics["stock_value"].after == 11105.5 / 2
    shop.write("contracts/pii.yml", "pii: {factors.warehouse_code: user_identifier}")
    assert shop.project().diff("HEAD").findings[0].seen == "1 row, withheld as personal data"
    shop.write("seeds/factors.csv", "warehouse_code,weight\nW0,1\n")
    assert ("schema", "factors.factor") in {
        (each.kind, each.subject) for each in shop.project().diff("HEAD").findings
    }


def test_relations_have_their_attributes(shop):
    shop.write(
        "models/stg_stock.sql", "{{ config(alias='shelf', schema='staging') }} select * from " + INVENTORY
    )
    shop.write(
        "models/fct_stock.sql",
        STOCK.format("{{ ref('stg_stock').schema }}.{{ ref('stg_stock').identifier }}"),
    )
    assert shop.json("lineage stock_value")["unresolved"] == []
    assert changes(shop, "models/stg_stock.sql", "select *", "select distinct *") == [
        ("stg_stock", "rows", "stock_value")
    ]


def test_a_broken_definition_spoils_only_what_depends_on_it(shop):
    shop.sql("delete from raw.inventory")
    shop.append(
        "metrics/metrics.yml",
        "  - {name: twice, type: derived, type_params: {expr: 2 * stock_value, metrics: [stock_value]}}\n",
    )
    before = shop.findings()
    shop.edit("metrics/semantic_models.yml", "agg_time_dimension: counted_on", "agg_time_dimension: counted")
    report = shop.check()
    assert {name: each.status for name, each in report.metrics.items()} == {
        "revenue": "pass",
        "stock_value": "error",
        "twice": "error",
    }
    assert all("counted" in each.message for each in report.findings if each.level == "error")
    assert not any(each.kind == "contract_change" for each in report.findings), before
    exits = [
        shop.run(command).exit_code
        for command in ("query revenue", "query twice", "validate", "check --select twice")
    ]
    assert exits == [0, 2, 2, 3]


def test_a_metric_that_only_the_manifest_has_is_not_left_out(shop):
    shop.write("packages.yml", "packages: [{package: acme/ads, version: 1.0.0}]")
    known = {
        f"metric.{package}.{name}": {"name": name, "package_name": package}
        for package, name in (("ads", "clicks"), ("store", "deleted"))
    }
    shop.write("target/manifest.json", json.dumps({"nodes": {}, "metrics": known}))
    assert [(each.subject, each.level, each.hint) for each in shop.check().findings] == [
        ("clicks", "error", "run `dbt deps`")
    ]


def test_osi_files_give_metrics(shop):
    def entry(name, sql=None, **others):
        return {
            "name": name,
            "expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": sql or name}]},
            **others,
        }

    fields = [
        entry("order_id"),
        entry("paid", "net_amount"),
        entry("ordered_at", dimension={"is_time": True}),
    ]
    sales = {
        "name": "sales",
        "source": "warehouse.prod.fct_orders",
        "primary_key": ["order_id"],
        "fields": fields,
    }
    metrics = {
        "takings": "SUM(sales.paid)",
        "basket": "SUM(paid) / COUNT(*)",
        "spread": "MAX(paid) - MIN(paid)",
        "odd": "STDDEV(paid)",
    }
    model = {"name": "shop", "datasets": [sales], "metrics": [entry(*each) for each in metrics.items()]}
    shop.write("osi/shop.json", json.dumps({"version": "0.1.1", "semantic_model": [model]}, indent=1))
    [[takings, basket, spread, revenue]] = (
        shop.project().query(["takings", "basket", "spread", "revenue"]).rows
    )
    [(count, width)] = shop.sql(
        "select count(*), max(amount - discount) - min(amount - discount) from raw.orders"
        " join raw.users using (user_id) where not is_test"
    )
    assert (takings, basket, spread) == (revenue, pytest.approx(float(revenue) / count), width)
    assert [(each.subject, each.location.file) for each in shop.check().findings] == [
        ("odd", "osi/shop.json")
    ]
    assert changes(shop, "osi/shop.json", "SUM(sales.paid)", "AVG(sales.paid)") == [
        ("takings", "definition", "takings")
    ]


def test_no_value_from_the_environment_is_shown(shop):
    shop.write(".env", "HIDDEN='s3cr3t-t0k3n'\n")
    shop.commit("models", "metrics", "dbt_project.yml", "semantic.yml")
    shop.run("check")
    shop.edit("models/stg_orders.sql", "amount - discount", "if(note = '{{ env_var('HIDDEN') }}', 0, amount)")
    commands = [
        "check -v",
        "check --format json",
        "check --explain",
        "diff --against HEAD --values",
        "query revenue --sql",
    ]
    commands += [
        "lineage revenue",
        "lineage stg_orders.net_amount",
        "impact raw.orders.note",
        "status",
        "history --format json",
    ]
    outputs = {command: shop.run(command).output for command in commands}
    shop.run("report --output report.html")
    assert [
        name for name, text in {**outputs, "report": shop.read("report.html")}.items() if "s3cr3t" in text
    ] == []
    assert "${HIDDEN}" in outputs["diff --against HEAD --values"]


def test_two_branches_that_each_create_the_lock_merge(shop):
    shop.commit("contracts", "models", "metrics", "dbt_project.yml", "semantic.yml")
    edits = {"revenue": ("stg_orders", "amount - discount"), "stock_value": ("fct_stock", "unit_cost")}
    for metric, (model, old) in edits.items():
        shop.git("checkout", "--quiet", "-b", metric, "main")
        shop.edit(f"models/{model}.sql", old, f"{old} * 2")
        shop.run(f"approve {metric} --by owner --lock")
        shop.commit("models", "semantic.lock", ".gitattributes")
    shop.git("merge", "--quiet", "--no-edit", "revenue")
    report = shop.project().diff("main")
    assert (report.status, sorted(each.metrics[0] for each in report.approved)) == ("pass", list(edits))
