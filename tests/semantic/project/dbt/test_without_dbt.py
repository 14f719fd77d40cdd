"""What a dbt project offers before dbt has ever run."""

import json
import shutil

import pytest

from semantic.project.dbt.incremental import increment_of
from tests.support.workspace import FIXTURES

SOURCES, METRICS = "models/sources.yml", "models/semantic/metrics.yml"
LAST_LOAD = "select max(_loaded_at) + interval 2 hour from raw.orders"


def check(shop, *select, **options):
    [(now,)] = shop.sql(LAST_LOAD)
    return shop.project(virtual=True).check(*select, now=now, **options)


@pytest.mark.parametrize("newer_spelling", [False, True])
def test_a_project_is_checked_as_it_is(shop, newer_spelling):
    if newer_spelling:
        (shop.root / "models/semantic/semantic_models.yml").unlink()
        shutil.copytree(FIXTURES / "shop-new-spec", shop.root / "models/semantic", dirs_exist_ok=True)
    report = check(shop)
    assert (report.status, len(report.metrics)) == ("pass", 50)
    assert report.metrics["revenue"].owners == ("finance@example.com",)
    assert report.metrics["order_confirmation_rate"].owners == ("commerce",)


def test_models_are_read_from_the_warehouse_unless_virtual(shop):
    assert shop.findings("revenue")["schema", "fct_orders"].hint == "Build the model, or pass --virtual."


@pytest.mark.parametrize(
    "metric", ["revenue_7d", "revenue_change_7d", "visit_to_order_rate", "closing_stock"]
)
def test_a_range_judges_what_a_query_gives_for_every_type(shop, metric):
    shop.write(
        "contracts/c.yml", f"metric_contracts: [{{metric: {metric}, value_range: {{min: 0, grain: month}}}}]"
    )
    report = shop.project(virtual=True).check(metric, now="2024-03-10")
    asked = {"group_by": "metric_time__month", "start_time": "2024-02-01", "end_time": "2024-02-29"}
    [(_, value)] = shop.project(virtual=True).query(metric, **asked).rows
    assert report.metrics[metric].value == float(value)


def test_a_range_that_needs_a_grain_says_so(shop):
    shop.write("contracts/c.yml", "metric_contracts: [{metric: revenue_7d, value_range: {min: 0}}]")
    assert shop.problems() == [
        "contracts/c.yml:1: `revenue_7d` has no value over all data, so its `value_range` needs a `grain` "
        "(add `grain: day`)"
    ]


def test_a_contracts_key_that_dbt_refuses_is_pointed_out(shop):
    shop.edit(METRICS, "    label: Revenue\n", "    label: Revenue\n    contracts: {owner: finance}\n")
    [problem] = shop.problems()
    assert problem.startswith(f"{METRICS}:12: dbt refuses") and "config.meta.contracts" in problem


def test_what_dbt_tolerates_is_tolerated_outside_contracts(shop):
    shop.append(SOURCES, "    loader: a\n    loader: b\n    our_own_key: 1\nour_own_section: []\n")
    assert shop.problems() == []
    shop.edit(METRICS, "owner: finance@example.com", "contracts: {owner: a, owner: b}")
    assert "`owner` is repeated" in shop.problems()[0]


@pytest.mark.parametrize(
    ("settings", "level"),
    [
        ("loaded_at_field: _loaded_at, freshness: {warn_after: {count: 1, period: hour}}", "warn"),
        (
            "config: {loaded_at_field: _loaded_at, freshness: {error_after: {count: 90, period: minute}}}",
            "fail",
        ),
        ("freshness: {warn_after: {count: 1, period: day}}", "pass"),
        ("freshness: {warn_after: {count: 1, period: day}, filter: order_id < 1010}", "warn"),
        (
            "loaded_at_query: 'select min(_loaded_at) from {{ this }}', "
            "freshness: {warn_after: {count: 1, period: day}}",
            "warn",
        ),
    ],
)
def test_a_sources_own_freshness_applies(shop, settings, level):
    shop.edit(SOURCES, "- name: orders", f"- {{name: orders, {settings}}}")
    assert check(shop, "revenue").status == level


def test_config_is_inherited_from_the_project_file(shop):
    shop.append(
        "dbt_project.yml",
        "      +meta: {owner: marts}\nmetrics: {shop: {semantic: {buyers_30d: {+enabled: false}}}}\n",
    )
    owners = {metric.name: metric.owners for metric in shop.project().list_metrics()}
    assert (owners["discounts"], owners["revenue"]) == (("marts",), ("finance@example.com",))
    assert "buyers_30d" not in owners


def test_an_installed_package_brings_its_models(shop):
    shop.write(
        "dbt_packages/kit/dbt_project.yml",
        "name: kit\nvars: {least: 1, orders: \"{{ ref('stg_orders') }}\"}\n",
    )
    shop.write(
        "dbt_packages/kit/models/big.sql",
        "select * from {{ var('orders') }} where amount >= {{ var('least') }}",
    )
    shop.append("dbt_project.yml", "vars: {kit: {least: 200}}\n")
    shop.edit("models/marts/fct_orders.sql", "ref('stg_orders')", "ref('kit', 'big')")
    expected = shop.sql("select count(*) from raw.orders where amount >= 200")
    assert shop.project(virtual=True).query("total_orders").rows == expected


def test_a_python_model_depends_on_all_its_inputs(shop):
    (shop.root / "models/marts/dim_products.sql").unlink()
    shop.write(
        "models/marts/dim_products.py", "def model(dbt, session):\n    return dbt.source('raw', 'products')\n"
    )
    shop.edit(METRICS, "product__price_tier", "product__category")
    lineage = shop.project().lineage().to_json()
    assert [entry["model"] for entry in lineage["unresolved"]] == ["dim_products"]
    assert "raw.products.product_name" in lineage["metrics"]["premium_units"]["sources"]


def test_a_source_may_be_a_file(shop):
    shop.sql("drop table raw.visits")
    shop.edit(SOURCES, "- name: visits", "- {name: visits, meta: {external_location: 'data/raw.{name}.csv'}}")
    rows = len(shop.read("data/raw.visits.csv").splitlines()) - 1
    assert shop.project(virtual=True).query("site_visits").rows == [(rows,)]


def test_the_profile_is_found_and_rendered(shop, monkeypatch):
    shop.write(
        "../elsewhere/profiles.yml",
        shop.read("profiles.yml").replace("warehouse.duckdb", "\"{{ env_var('DB') }}\""),
    )
    (shop.root / "profiles.yml").unlink()
    assert "there is no profiles.yml" in shop.run("check").output
    assert shop.run("validate").exit_code == 0
    assert "DB is not set" in " ".join(shop.run("check --profiles-dir ../elsewhere").output.split())
    assert shop.run("check --profiles-dir ../elsewhere --virtual", DB="warehouse.duckdb").exit_code == 0
    assert "did you mean `dev`" in shop.run("check --profiles-dir ../elsewhere --target dv").output


def test_a_saved_query_prints_as_csv(shop):
    lines = shop.run("query --saved-query monthly_sales --virtual --format csv --limit 1").stdout.splitlines()
    assert lines[0] == "metric_time__month,order_id__channel,revenue,total_orders"
    [first] = (
        shop.sql("""select strftime(ordered_at, '%Y-%m-01'), channel, sum(amount), count(*) from raw.orders
        where order_status <> 'cancelled' group by all order by all limit 1""")
    )
    assert lines[1:] == [",".join(map(str, first))]


def test_names_can_be_listed(shop):
    assert "visit_to_order_rate  " in shop.run("list metrics").stdout
    names = {entry["name"] for entry in shop.json("list dimensions revenue site_visits")["dimensions"]}
    assert "customer__segment" in names and "order_id__channel" not in names


def test_an_unreadable_manifest_is_no_manifest(shop):
    shop.write("target/manifest.json", json.dumps({"nodes": {}})[:-3])
    assert check(shop).status == "pass"


def test_a_seed_that_was_never_loaded_is_read_from_its_file(shop):
    shop.write("seeds/regions.csv", shop.read("data/raw.regions.csv"))
    expected = shop.project(virtual=True).query("us_revenue").rows
    shop.edit("models/marts/dim_regions.sql", "source('raw', 'regions')", "ref('regions')")
    assert shop.project(virtual=True).query("us_revenue").rows == expected


def test_trimmed_artifacts_still_tell_of_a_failed_build(shop):
    shop.sql("create table fct_visits as select *, user_id as customer_id from raw.visits")
    shop.write("target/manifest.json", json.dumps({"metadata": None, "nodes": {"model.shop.fct_visits": {}}}))
    shop.write(
        "target/catalog.json", json.dumps({"sources": {"source.shop.raw.visits": {"columns": {"a": {}}}}})
    )
    results = [{"unique_id": "model.shop.fct_visits", "status": "error", "timing": None}, {}]
    shop.write("target/run_results.json", json.dumps({"args": None, "results": results}))
    assert shop.check("site_visits").metrics["site_visits"].stale


def test_ignored_files_and_a_file_of_variables_are_honoured(shop):
    shop.write(".dbtignore", "# drafts\nscratch/\n")
    shop.write("models/scratch/draft.yml", "foo: [")
    shop.write("vars.yml", "vars: {least: 1000000}")
    shop.append("models/marts/fct_orders.sql", "where amount > {{ var('least', 0) }}")
    assert shop.project(virtual=True).query("buyers").rows == [(0,)]


INCREMENTAL = """{{ config(materialized='incremental', unique_key='order_id') }}
select * from (%s) as o
{%% if is_incremental() %%} where o.ordered_at > (select max(ordered_at) from {{ this }}) {%% endif %%}"""


@pytest.fixture
def incremental(shop):
    shop.write("semantic.yml", "models: virtual")
    shop.check(schema_only=True)
    shop.write("models/marts/fct_orders.sql", INCREMENTAL % shop.read("models/marts/fct_orders.sql"))
    assert list(shop.findings(kinds="lineage_change")) == [("lineage_change", "fct_orders")]
    shop.project().approve("fct_orders", by="me")
    return shop


@pytest.mark.parametrize(
    ("old", "new"),
    [("key='order_id'", "key='user_id'"), ("where o.ordered_at", "where o.status <> 'x' and o.ordered_at")],
)
def test_an_edit_to_how_an_incremental_model_adds_rows_is_a_change(incremental, old, new):
    incremental.project().approve("*", by="me", lock=True)
    incremental.commit("models", "dbt_project.yml", "semantic.yml", "semantic.lock")
    incremental.edit("models/marts/fct_orders.sql", old, new)
    [finding] = incremental.check(kinds="lineage_change").findings
    assert (finding.subject, finding.observed["aspect"]) == ("fct_orders", "increment")
    assert "revenue" in finding.metrics and "semantic approve fct_orders --by" in finding.hint
    assert [each.id for each in incremental.project().diff("HEAD").findings] == [finding.id]
    incremental.project().approve("fct_orders", by="me")
    assert incremental.findings(kinds="lineage_change") == {}


def test_the_layout_of_an_incremental_branch_is_no_change(incremental):
    model = "models/marts/fct_orders.sql"
    incremental.edit(model, "where o.ordered_at > (select", "WHERE -- new rows\n O.ordered_at>( SELECT")
    incremental.edit(model, "key='order_id'", "key=['order_id']")
    assert incremental.findings(kinds="lineage_change") == {}


def test_a_drift_under_an_incremental_model_says_to_rebuild_it(incremental):
    incremental.edit(
        "models/marts/fct_orders.sql", "as o\n", "as o join (select 1) on o.status = 'confirmed'\n"
    )
    incremental.check()
    incremental.project().approve("*", by="me")
    incremental.sql("update raw.orders set order_status = 'approved' where order_status = 'confirmed'")
    details = [detail for finding in incremental.check().findings for detail in finding.details]
    assert [text.split()[0] for label, text in details if label == "rebuild"] == ["fct_orders"]


def test_an_unknown_adapter_is_refused(shop):
    shop.edit("profiles.yml", "type: duckdb", "type: duckbd")
    assert "did you mean `duckdb`" in shop.run("validate").output


def test_a_query_before_the_first_build_says_so(shop):
    assert "fct_orders is not built" in shop.run("query revenue").output


def test_what_counts_as_an_edit_to_an_incremental_branch():
    def read(branch, condition="is_incremental()", days=3):
        return increment_of(f"select 1 {{% if {condition} %}} {branch} {{% endif %}}", {}, {"days": days})

    branch = "where a.day != {{ var('days') }}"
    assert read(branch) == read('WHERE a.day<>{{- var( "days" ) -}}')
    assert read(branch) not in (read(branch, days=0), read(branch.replace("a.day", "b.day")))
    assert read("{% else %} where a", "not is_incremental()") != read(
        "{% else %} where b", "not is_incremental()"
    )
