"""What newcomers get wrong is named, not passed."""

import sys

import pytest

from tests.support.workspace import NOW


@pytest.mark.parametrize(
    "meta",
    [
        "{contract: {value_range: {max: 1}}}",
        "{Contracts: {anomaly: {grain: day}}}",
        "{metric_contracts: {freshness_sla_hours: 4}}",
        "{owner: marketing, value_range: {max: 1}}",
        "{contracts: , freshness_sla_hours: 4}",
    ],
)
def test_a_contract_in_the_wrong_place_is_refused(store, meta):
    store.edit("metrics/metrics.yml", "{owner: marketing}", meta)
    [problem] = store.problems()
    assert "metrics/metrics.yml:39" in problem and "not read" in problem


def test_a_teams_own_meta_is_left_alone(store):
    own = "{contract: {vendor: acme}, source_columns: [a, b], anomaly: high, value_range: {unit: eur}, "
    own += "freshness_sla_hours: 24, data_contract: {freshness_sla_hours: 6}}"
    store.edit("metrics/metrics.yml", "{owner: marketing}", own)
    assert store.problems() == []


def test_validate_names_what_would_go_unchecked(store):
    store.write("contract/users.yml", "dataset: raw.users")
    store.write("contracts/orders.yml", "dataset: raw.orders\nguarantees: {freshness: 1 huor}")
    output = store.run("validate").output
    assert "did you mean `contracts`" in output and '"1 huor" has no plain meaning' in output


def test_a_run_that_checked_nothing_is_no_baseline(store):
    (store.root / "warehouse.duckdb").rename("away")
    assert store.check().status == "error"
    (store.root / "away").rename("warehouse.duckdb")
    assert store.run(f"check --now {NOW} --require-baseline").exit_code == 3


def test_a_pipelines_options_are_its_own_without_the_dashes(store):
    write = "import sys; open('given', 'w').write(' '.join(sys.argv[1:]))"
    assert store.run(["run", "--now", NOW, sys.executable, "-c", write, "--target", "prod"]).exit_code == 0
    assert store.read("given") == "--target prod"


@pytest.mark.parametrize(("rows", "level", "left"), [(90, "warn", 90), (0, "fail", 200)])
def test_a_batch_that_would_replace_far_more_rows_is_named(store, rows, level, left):
    store.sql(f"create table batch as from raw.inventory limit {rows}")
    [finding] = [
        f for f in store.project().promote("raw.inventory", "batch", now=NOW).findings if f.kind == "volume"
    ]
    assert (finding.level, finding.observed) == (level, {"rows": rows, "replaced": 200})
    assert store.sql("select count(*) from raw.inventory") == [(left,)]


def test_approving_the_wrong_metric_names_those_that_wait(store):
    store.check()
    store.edit("models/fct_stock.sql", "on_hand *", "(on_hand + 1) *")
    store.check()
    assert "These await review: stock_value" in store.run("approve revenue --by me").output


def test_an_untraced_model_is_not_said_to_leak_personal_data(store):
    store.write("contracts/pii.yml", "pii: {raw.users.email: contact_info}")
    store.append("models/stg_users.sql", "and (")
    assert [finding for finding in store.check().findings if finding.kind == "pii"] == []


def test_a_contract_may_allow_an_empty_batch(store):
    store.sql("create table raw.queue as select 1 as id; create table batch as from raw.queue limit 0")
    store.write("contracts/queue.yml", "dataset: raw.queue\nguarantees: {row_count: {min: 0}}")
    assert store.project().promote("raw.queue", "batch", now=NOW).outcome["promoted"]
