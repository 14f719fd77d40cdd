"""A rule that was written is either enforced or refused."""

import pytest

METRICS, STOCK = "metrics/metrics.yml", "contracts/stock.yml"
VALUES = "expected_values: [pending, confirmed, shipped, cancelled, refunded]"
DBT_METRICS = "models/semantic/metrics.yml"


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (f"          {VALUES}\n          pii_classification: none", f"      {VALUES}", 13),
        (f"          {VALUES}\n          pii_classification: none", f"        {VALUES}", 13),
        (VALUES, "expected_values:", 13),
        (VALUES, "expected_values: [[pending, confirmed]]", 13),
        (VALUES, "expected_values: [pending: confirmed]", 13),
        ("      freshness_sla_hours: 4\n", "    freshness_sla_hours: 4\n", 19),
        ("        alert_on_breach", "      alert_on_breach", 18),
        ("    contracts:\n      owner: growth", "    contract:\n      owner: growth", 8),
        ("        contracts:", "        contract:", 28),
        ("          freshness_sla_hours: 24", "        freshness_sla_hours: 24", 31),
        ("          freshness_sla_hours: 24", "      freshness_sla_hours: 24", 31),
        ("min: 0.40", "min: true", 16),
        ("min: 0.40", "min: 0,40", 16),
        ("hours: 4\n", "hours: four\n", 19),
        ("hours: 4\n", "hours: .inf\n", 19),
        ("hours: 4\n", "hours: 1e400\n", 19),
        ("hours: 4\n", "hours:\n", 19),
    ],
)
def test_a_mistake_in_a_metrics_block_is_refused_at_its_line(store, old, new, line):
    store.edit(METRICS, old, new)
    assert any(problem.startswith(f"{METRICS}:{line}: ") for problem in store.problems())


@pytest.mark.parametrize(
    "rest",
    [
        "enum: [a]",
        "  - {name: sku, enums: [a]}",
        "  - {name: sku, enum: }",
        "  - {name: sku, constraints: }",
        "  - {name: sku, enum: [a], enum: [b]}",
        "  - {name: note, required: true}",
        "  - {name: NOTE, required: true}",
        "  - {name: sku, required: maybe}",
        "  - {name: sku, tolerance: some}",
        "  - {name: sku, type: 'array<varchr>'}",
        "  - {name: amount, constraints: ['>= 40%']}",
        "guarantees: {row_count: {min: [1]}}",
        "guarantees: {row_count: {min: 40%}}",
        "guarantees: {row_count: {}}",
        "guarantees: {row_count: {min: 2, max: 1}}",
        "guarantees: {freshnes: 4 hours}",
        "guarantees: {freshness: }",
        "freshness: 4 hours",
        "schema: []",
    ],
)
def test_a_mistake_in_a_dataset_contract_is_refused_at_its_line(store, rest):
    store.write("contracts/t.yml", f"dataset: raw.orders\nowner: data\nschema:\n  - name: note\n{rest}\n")
    [problem] = store.problems()
    assert problem.startswith("contracts/t.yml:5: ")


@pytest.mark.parametrize(
    "config",
    [
        "{meta: {contracts: {value_range: {min: 1}, value_range: {max: 2}}}}",
        "{meta: {contracts: {value_range: {min: 1}}}, meta: {owner: finance}}",
        "{meta: {contracts: {value_range: {min: 1}}}}\n    config: {enabled: true}",
        "{meta: {contracts: {value_range: {min: 40%}}}}",
        "{meta: {contracts: {value_rang: {min: 1}}}}",
        "{meta: {contract: {value_range: {min: 1}}}}",
        "{meta: {contracts: , value_range: {min: 1}}}",
        "{contracts: {value_range: {min: 1}}}",
    ],
)
def test_a_dbt_project_drops_no_contract_silently(shop, config):
    metric = "{name: m, label: M, type: simple, type_params: {measure: order_count}}"
    shop.write("models/m.yml", f"metrics:\n  - <<: {metric}\n    config: {config}\n")
    assert any(problem.startswith("models/m.yml:") for problem in shop.problems())


def test_a_field_may_override_what_it_merges(store):
    fields = (
        "[&text {name: note, type: string, enum: [x]}, {<<: *text, name: channel, enum: [web, app, store]}]"
    )
    store.write("contracts/t.yml", f"dataset: raw.orders\nowner: data\nschema: {fields}")
    assert list(store.findings()) == [("value_set", "raw.orders.note")]


@pytest.mark.parametrize(
    ("rules", "kind"),
    [
        ("guarantees: {row_count: {max: 0}}", "volume"),
        ("conditions: [{query: 'select count(*) from {{ this }}', max: 0}]", "constraint"),
        ("conditions: [{query: 'select -count(*) from {{ this }}', min: 0}]", "constraint"),
        ("tolerance: 100%\nschema: [{name: on_hand, constraints: ['< 0'], tolerance: 0}]", "constraint"),
        ("tolerance: 500\nschema: [{name: on_hand, enum: [0], tolerance: 0%}]", "value_set"),
    ],
)
def test_zero_is_a_setting_in_a_dataset_contract(store, rules, kind):
    store.write("contracts/t.yml", f"dataset: raw.inventory\nowner: data\n{rules}")
    assert [found.kind for found in store.check().findings if found.level != "error"] == [kind]


@pytest.mark.parametrize("bound", ["0", "0.0", "-0", "'0'"])
def test_zero_is_a_maximum(store, bound):
    store.edit(STOCK, "min: 10000, max: 100000", f"max: {bound}")
    assert "above its maximum" in store.findings()["value_range", "stock_value"].message


@pytest.mark.parametrize(
    "arguments",
    [
        "--select tag:none",
        "--select 'none*'",
        "--select raw.none",
        "--select revenue --select none",
        "--select ''",
        "--kind anomaly",
        "--select web_orders --kind value_range",
    ],
)
def test_checking_nothing_is_a_bad_call(store, arguments):
    assert store.run(f"check {arguments}").exit_code == 2


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (
            STOCK,
            "metric_contracts: [{metric: stock_value, value_range: {max: 1}, severity: {value_range: warn}}]",
        ),
        (
            "contracts/t.yml",
            "{dataset: raw.users, schema: [{name: country, enum: [x]}], severity: {value_set: warn}}",
        ),
        (
            "contracts/t.yml",
            "{dataset: raw.users, schema: [{name: country, unique: true}], severity: {unique: warn}}",
        ),
        (
            "contracts/t.yml",
            "{dataset: raw.users, schema: [{name: country, type: int}], severity: {schema: warn}}",
        ),
        ("contracts/t.yml", "{dataset: raw.users, schema: [{name: gone}], severity: {schema: warn}}"),
    ],
)
def test_a_rule_lowered_to_a_warning_fails_no_build(store, file, text):
    store.write(file, text)
    check = "check --now 2026-03-31T12:00:00Z"
    assert store.json(check)["status"] == "warn"
    assert [store.run(f"{check} {option}").exit_code for option in ("", "--fail-on warn")] == [0, 1]
