import shutil

import pytest

from tests.support.inbox import serving
from tests.support.registry import RegistryServer
from tests.support.workspace import NOW

ORDERS, RECORD = "contracts/orders.yml", "contracts/.published/raw.orders/2.1.0.yml"
NOTE = "  - {name: note, type: string, description: Free text}\n"
CONTRACT = f"""\
dataset: raw.orders
version: 2.1.0
owner: data
consumers: [{{team: supply, version: 2}}]
schema:
  - {{name: order_id, type: integer, required: true, unique: true}}
  - {{name: discount, type: "decimal(12,2)"}}
  - {{name: channel, type: string, enum: [web, app, store]}}
{NOTE}"""


@pytest.fixture
def store(store):
    store.write(ORDERS, CONTRACT)
    store.commit("models", "metrics", "contracts", "semantic.yml")
    return store


def diff(store, *select, **options):
    report = store.project().diff("main", select, now=NOW, **options)
    return {(found.kind, found.subject): found for found in report.findings}


def publish(store, **options):
    return store.project().publish(now=NOW, **options)


def test_a_compatible_change_is_only_advised_of_its_version(store):
    store.append(ORDERS, "  - {name: promo, type: string}\n")
    report = store.project().diff("main")
    assert report.findings == []
    assert any("calls for a minor version, 2.2.0" in check.message for check in report.checks)


@pytest.mark.parametrize("options", ["", "-v", "--format markdown"])
def test_the_version_that_a_change_calls_for_is_printed_until_it_is_taken(store, options):
    store.append(ORDERS, "  - {name: promo, type: string}\n")
    result = store.run(f"diff --against main --fail-on warn {options}")
    assert (result.exit_code, result.stdout.count("calls for a minor version, 2.2.0")) == (0, 1)
    store.edit(ORDERS, "2.1.0", "2.2.0")
    assert "calls for" not in store.run(f"diff --against main {options}").stdout


def test_a_breaking_change_needs_a_major_version_and_every_consumer(store):
    key = "compatibility", "raw.orders.channel"
    store.edit(ORDERS, "app, store", "app")
    store.edit(ORDERS, "consumers: [{team: supply, version: 2}]", "compatibility: none")
    store.edit(ORDERS, "2.1.0", "2.2.0\nsign_offs: {2.2.0: [supply, marketing]}")
    assert "a new major version, 3.0.0" in diff(store)[key].message
    store.edit(ORDERS, "version: 2.2.0", "version: 3.0.0")
    assert diff(store)[key].observed["missing_sign_offs"] == ["supply", "marketing"]
    store.edit(ORDERS, "{2.2.0", "{3.0.0")
    [warning] = diff(store).values()
    assert (warning.level, "supply is pinned to 2" in warning.message) == ("warn", True)


def test_no_sign_off_removes_a_column_that_a_metric_reads(store):
    store.edit(ORDERS, "name: discount", "name: rebate")
    store.edit(ORDERS, "2.1.0", "3.0.0\nsign_offs: {3.0.0: [supply, finance]}")
    assert diff(store)["compatibility", "raw.orders.discount"].metrics == ("revenue",)
    store.edit("models/stg_orders.sql", "amount - discount", "amount")
    assert ("compatibility", "raw.orders.discount") not in diff(store)


def test_a_member_may_go_unless_a_metrics_sql_names_it(store):
    store.edit(ORDERS, NOTE, "  - {name: note, type: struct, fields: [{name: fee}, {name: text}]}\n")
    store.edit("models/stg_orders.sql", "amount - discount", "amount - note['fee']")
    store.commit("models", "contracts")
    store.edit(ORDERS, "[{name: fee}, {name: text}]", "[]")
    assert list(diff(store)) == [("compatibility", "raw.orders.note.fee")]


def test_retiring_a_name_says_that_it_was_not_renamed(store):
    store.edit(ORDERS, "name: note", "name: comment")
    assert "looks renamed to comment" in diff(store)["compatibility", "raw.orders.note"].message
    store.append(ORDERS, "retired: [note]\n")
    assert diff(store) == {}


@pytest.mark.parametrize(
    ("values", "warns"), [("web, website, app, store", True), ("app, store", True), ("web, app", False)]
)
def test_an_enum_that_would_surprise_a_metric_warns(store, values, warns):
    store.edit(ORDERS, "web, app, store", values)
    drift = diff(store).get(("semantic_drift", "raw.orders.channel"))
    assert (drift and drift.metrics) == (("web_orders",) if warns else None)


def test_so_does_the_enum_of_a_model(store):
    store.write("contracts/fct.yml", "dataset: fct_orders\nschema: [{name: channel, enum: [web]}]")
    store.commit("contracts")
    store.edit("contracts/fct.yml", "[web]", "[web, www]")
    assert diff(store)["semantic_drift", "fct_orders.channel"].metrics == ("web_orders",)


def test_a_personal_enums_values_are_not_shown(store):
    store.edit(ORDERS, "app, store]", "secret], pii_classification: sensitive_attribute")
    assert "secret" not in store.run("diff --against main --format json").stdout


@pytest.mark.parametrize(
    ("old", "new", "kind", "says"),
    [
        ("Free text", "A gift message", "contract_change", "its meaning may have changed"),
        (", unique: true", "", "contract_change", "its `unique` was removed"),
        ("2.1.0", "2.0.9", "compatibility", "went back from version 2.1.0 to 2.0.9"),
        (CONTRACT, "", "compatibility", "lost its contract"),
    ],
)
def test_consumers_hear_of_other_changes(store, old, new, kind, says):
    store.edit(ORDERS, old, new)
    [found] = diff(store).values()
    assert (found.kind, says in found.message, "supply" in found.owners) == (kind, True, True)


def test_a_selection_judges_the_datasets_that_it_reaches(store):
    store.edit(ORDERS, "note, type: string", "note, type: int")
    assert (len(diff(store, "stock_value")), len(diff(store, "revenue"))) == (0, 1)


def test_a_project_of_contracts_alone(store):
    for folder in ("models", "metrics"):
        shutil.rmtree(store.root / folder)
    for file in ("contracts/stock.yml", "warehouse.duckdb"):
        (store.root / file).unlink()
    store.commit(".")
    assert publish(store).exit_code() == 0
    store.edit(ORDERS, "app, store", "app")
    assert ("compatibility", "raw.orders.channel") in diff(store, "raw.orders")


def test_consumers_are_told_of_a_version_once(store, inbox):
    assert f"commit {RECORD}" in store.run("contract publish RAW.ORDERS").stdout
    assert set(inbox.take()) == {"supply", "growth", "finance", "marketing", "product"}
    assert "already published" in store.run("contract publish").stdout
    assert inbox.take() == {}
    store.edit(ORDERS, "2.1.0", "2.2.0")
    store.edit(ORDERS, '(12,2)"', '(12,2)", deprecated: {remove_after: 2026-05-01}')
    assert store.json("contract publish --no-notify")["published"][0]["new"]
    assert inbox.take() == {}
    store.project().notify()
    told = inbox.take()
    assert set(told) == {"supply", "finance"}
    assert "discount is deprecated and goes after 2026-05-01" in told["finance"]["opened"][0]["message"]


def test_a_published_version_keeps_its_meaning(store):
    publish(store)
    store.commit("contracts")
    store.edit(ORDERS, "consumers: [", "consumers: [growth, ")
    store.edit(ORDERS, "channel, type: string", "channel, type: text")
    assert (diff(store), publish(store).exit_code()) == ({}, 0)
    store.edit(ORDERS, NOTE, "")
    assert "is published and cannot change" in diff(store)["compatibility", "raw.orders"].message
    assert publish(store).exit_code() == 1
    (store.root / RECORD).unlink()
    assert "edited or deleted" in diff(store)["compatibility", "raw.orders"].message


def test_publishing_applies_the_gate_against_the_last_release(store, inbox):
    publish(store)
    store.edit(ORDERS, NOTE, "")
    store.edit(ORDERS, "2.1.0", "2.2.0")
    publish(store)
    inbox.messages.clear()
    store.append(ORDERS, NOTE)
    store.edit(ORDERS, "2.2.0", "2.3.0")
    store.edit(ORDERS, "app, store", "app")
    report = publish(store)
    assert [found.subject for found in report.findings] == ["raw.orders.channel", "raw.orders.note"]
    assert (report.outcome["published"], inbox.messages) == ([], [])


def test_a_record_that_cannot_be_written_tells_nobody(store, inbox):
    store.write("contracts/.published", "")
    assert (publish(store).exit_code(), inbox.messages) == (3, [])


def test_an_unknown_dataset_is_a_bad_call(store):
    assert "did you mean `raw.orders`" in store.run("contract publish raw.order").stderr


def test_a_registry_is_asked_before_anything_is_recorded(store):
    with serving(RegistryServer()) as server:
        assert publish(store, registry=server.url).outcome["published"][0]["schema_id"] is not None
        store.edit(ORDERS, "2.1.0", "3.0.0\nsign_offs: {3.0.0: [supply]}")
        store.append(ORDERS, "  - {name: currency, type: string, required: true}\n")
        assert (
            "refused by the schema registry"
            in store.run(f"diff --against main --registry {server.url}").stdout
        )
        assert publish(store, registry=server.url).exit_code() == 1
    assert publish(store, registry=server.url).exit_code() == 3
    assert not (store.root / RECORD).with_name("3.0.0.yml").exists()
