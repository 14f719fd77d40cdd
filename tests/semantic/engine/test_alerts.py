"""Owners hear once when a problem opens, again if it changes in substance, and once when it is resolved."""

import re

import pytest

from tests.support.workspace import NOW

STOCK = "contracts/stock.yml"


def told(store, inbox, *select, **options):
    store.check(*select, **options)
    return {
        owner: (sorted(f["kind"] for f in message["opened"]), sorted(f["kind"] for f in message["resolved"]))
        for owner, message in inbox.take().items()
    }


def test_a_drifting_value_is_one_alert(store, inbox):
    store.sql("update raw.inventory set on_hand = 2")
    assert told(store, inbox) == {"supply": (["value_range"], [])}
    store.sql("update raw.inventory set on_hand = 1")
    assert told(store, inbox) == {}


def test_another_unknown_value_is_news_and_more_rows_are_not(store, inbox):
    store.sql("update raw.orders set order_status = 'lost' where order_id = 16")
    assert set(told(store, inbox)) == {"growth", "finance"}
    store.sql("update raw.orders set order_status = 'lost' where order_id = 17")
    assert told(store, inbox) == {}
    store.sql("update raw.orders set order_status = 'held' where order_status = 'lost'")
    assert set(told(store, inbox)) == {"growth", "finance"}


def test_a_higher_level_is_news_and_a_lower_one_is_not(store, inbox):
    store.sql("update raw.inventory set _loaded_at = '2026-01-01'")
    assert told(store, inbox) == {"supply": (["freshness"], [])}
    store.append(STOCK, "    severity: {freshness: fail}\n")
    assert told(store, inbox) == {"supply": (["freshness"], [])}
    store.edit(STOCK, "freshness: fail", "freshness: warn")
    assert told(store, inbox) == {}


def test_a_deleted_rule_retires_its_finding(store, inbox):
    store.sql("update raw.inventory set on_hand = 0")
    told(store, inbox)
    kept = store.read(STOCK)
    store.edit(STOCK, "value_range: {min: 10000, max: 100000}", "")
    assert told(store, inbox) == {}
    store.write(STOCK, kept)
    assert told(store, inbox) == {"supply": (["value_range"], [])}


def test_a_run_that_did_not_look_resolves_nothing(store, inbox):
    store.sql("update raw.users set _loaded_at = '2026-03-31 06:00:00'")
    assert told(store, inbox) == {"growth": (["freshness"], [])}
    assert told(store, inbox, "revenue") == {}
    assert told(store, inbox, kinds="value_range") == {}
    assert told(store, inbox) == {}


def test_a_model_that_breaks_for_a_while_loses_no_finding_and_no_baseline(store, inbox):
    store.sql("update raw.inventory set _loaded_at = '2026-01-01'")
    told(store, inbox)
    sql = store.read("models/fct_stock.sql")
    store.write("models/fct_stock.sql", "selec from")
    assert told(store, inbox)["supply"][1] == []
    store.write("models/fct_stock.sql", sql.replace("on_hand * unit_cost", "on_hand * unit_cost + 1"))
    assert told(store, inbox)["supply"][0] == ["lineage_change"]


def test_a_warehouse_that_is_gone_is_one_finding_until_it_is_back(store, inbox):
    warehouse = store.root / "warehouse.duckdb"
    warehouse.rename(store.root / "moved")
    assert told(store, inbox, "revenue") == {"finance": (["schema"], [])}
    (store.root / "moved").rename(warehouse)
    assert told(store, inbox) == {"finance": ([], ["schema"])}


def test_an_owner_who_gets_a_channel_hears_what_is_still_open(store, inbox):
    settings = store.read("semantic.yml")
    store.edit("semantic.yml", 'supply: {webhook: "${HOOK_URL}"}', "supply:")
    store.sql("update raw.inventory set on_hand = 0")
    assert told(store, inbox) == {}
    store.write("semantic.yml", settings)
    assert set(told(store, inbox)) == {"supply"}


def test_owners_may_be_several_or_the_default(store, inbox):
    store.sql("update raw.inventory set on_hand = 0")
    store.edit(STOCK, "owner: supply", "owner: [supply, finance]")
    assert set(told(store, inbox)) == {"supply", "finance"}
    store.edit(STOCK, "    owner: [supply, finance]\n", "")
    assert set(told(store, inbox)) == {"data"}


def test_a_shared_finding_ends_and_returns_for_each_owner_alone(store, inbox):
    def loaded(at):
        store.sql(f"update raw.orders set _loaded_at = '{at}'")
        return told(store, inbox)

    assert set(loaded("2026-03-29")) == {"growth", "finance"}
    assert loaded("2026-03-31 05:00") == {"finance": ([], ["freshness"])}
    assert loaded("2026-03-29") == {"finance": (["freshness"], [])}


def test_a_common_new_value_is_news_among_many_rare_ones(store, inbox):
    store.sql("update raw.orders set order_status = order_id where order_id < 25")
    told(store, inbox)
    store.sql("update raw.orders set order_status = 'approved' where order_id between 100 and 400")
    assert set(told(store, inbox)) == {"growth", "finance"}


def test_a_misspelt_owner_is_pointed_out(store):
    store.edit(STOCK, "owner: supply", "owner: suply")
    store.sql("update raw.inventory set on_hand = 0")
    [notification] = store.check().notifications
    assert (notification.status, notification.error) == ("unreachable", "did you mean `supply`?")


@pytest.mark.parametrize(
    ("fields", "change"),
    [
        ("", "drop on_hand"),
        ("{name: warehouse_code}", "drop warehouse_code"),
        ("{name: on_hand, type: integer}", "alter on_hand type double"),
    ],
)
def test_dropping_a_table_resolves_nothing_in_it(store, inbox, fields, change):
    if fields:
        store.write("contracts/table.yml", f"dataset: raw.inventory\nowner: supply\nschema: [{fields}]\n")
    store.sql(f"create table raw.kept as from raw.inventory; alter table raw.inventory {change}")
    assert "schema" in told(store, inbox)["supply"][0]
    store.sql("drop table raw.inventory")
    assert told(store, inbox)["supply"][1] == []
    store.sql("create table raw.inventory as from raw.kept")
    assert told(store, inbox)["supply"][1].count("schema") == 2


def test_dropping_a_struct_resolves_nothing_in_it(store, inbox):
    field = "{name: address, fields: [{name: zip, type: string}]}"
    store.write("contracts/table.yml", f"dataset: raw.shops\nowner: data\nschema: [{field}]\n")
    store.sql("create table raw.shops as select 1 as id, {'zip': 1} as address")
    assert told(store, inbox) == {"data": (["schema"], [])}
    store.sql("alter table raw.shops drop address")
    assert told(store, inbox) == {"data": (["schema"], [])}


def test_a_model_that_does_not_parse_resolves_no_missing_column(store, inbox):
    store.sql("alter table raw.inventory drop on_hand")
    told(store, inbox)
    store.write("models/fct_stock.sql", "selec from")
    assert told(store, inbox)["supply"][1] == []


def build(store, *models):
    for model in models:
        sql = re.sub(r"{{ \w+\('(.*?)'\) }}", r"\1", store.read(f"models/{model}.sql")).replace("', '", ".")
        store.sql(f"create or replace table {model} as {sql}")


@pytest.fixture
def built(store):
    store.append("semantic.yml", "models: built\n")
    build(store, "stg_users", "stg_orders", "fct_orders", "fct_stock")
    return store


@pytest.mark.parametrize("options", ["--select stg_orders", "--virtual"])
def test_a_virtual_pass_does_not_resolve_what_is_wrong_in_a_built_table(built, inbox, options):
    built.sql("update fct_orders set net_amount = 0")
    assert told(built, inbox, "revenue") == {"finance": (["value_range"], [])}
    assert built.run(f"check {options} --now {NOW}").exit_code == 0
    assert inbox.take() == {}
    assert told(built, inbox, "revenue") == {}
    build(built, "fct_orders")
    assert told(built, inbox, "revenue") == {"finance": ([], ["value_range"])}


@pytest.mark.parametrize("select", [["stg_orders"], ["revenue"], []])
def test_either_kind_of_pass_resolves_what_was_raised_virtually(built, inbox, select):
    built.sql("update stg_orders set net_amount = 0")
    assert told(built, inbox, "stg_orders") == {"finance": (["value_range"], [])}
    build(built, "stg_orders")
    assert told(built, inbox, *select) == {"finance": ([], ["value_range"])}


def test_a_selected_model_still_resolves_what_is_wrong_in_a_source(built, inbox):
    built.sql("update raw.orders set order_status = 'lost' where order_id = 16")
    assert told(built, inbox)["finance"] == (["value_set"], [])
    built.sql("update raw.orders set order_status = 'confirmed' where order_id = 16")
    assert told(built, inbox, "stg_orders")["finance"] == ([], ["value_set"])
