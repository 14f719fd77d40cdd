"""`--explain` prints exactly what a healthy run sends, whichever rules the project has."""

import json

import pytest
import sqlglot
import yaml

from semantic.engine import evaluate
from semantic.warehouse.adapters.duckdb import DuckDBWarehouse
from semantic_contracts.rules import rule_classes
from semantic_contracts.rules.lineage.change import BrokenMetricRule, RemovedMetricRule
from tests.support.workspace import NOW

DATASET = """
dataset: raw.orders
version: 1.0.0
owner: data
schema:
  - {name: order_id, type: integer, required: true, unique: true}
  - {name: user_id, references: raw.users.user_id, cardinality: many_to_one}
  - {name: sku, pattern: "^SKU", references: raw.inventory.sku, tolerance: 1%}
  - {name: channel, enum: [web, app, store], distribution: {shares: 20}}
  - {name: amount, constraints: [">= 0"], distribution: {mean: 50%}, window: 2 days}
  - {name: note, deprecated: {remove_after: 2026-12-31, replaced_by: remark}}
  - {name: remark, type: string}
conditions:
  - {name: short notes, sql: length(note) < 12}
  - {name: own query, query: "select count(*) from {{ this }} where discount > 2", max: 0}
guarantees: {freshness: 4 hours, row_count: {min: 1}, retention: 1 year, uniqueness: unique where it matters}
"""
METRIC = """
  - name: channel_orders
    type: simple
    type_params: {measure: total_orders}
    contracts:
      source_columns: [{table: raw.orders, column: ordered_at, required: true}]
      value_range: {min: 20, grain: day, group_by: [order__channel]}
      max_change: {percent: 30}
      anomaly: {grain: day}
"""
BUILT = {"unique_id": "model.store.fct_stock", "status": "success", "timing": [{"completed_at": NOW}]}


@pytest.fixture
def with_every_rule(store):
    store.sql("""
        create or replace table raw.orders as select *, note as remark from raw.orders;
        create view stg_orders as
            select *, order_status as status, amount - discount as net_amount from raw.orders;
        create view stg_users as from raw.users where not is_test;
        create table fct_orders as select *, status = 'confirmed' as is_confirmed
            from stg_orders join (select user_id, country from stg_users) using (user_id);
        create table fct_stock as
            select sku, on_hand * unit_cost as stock_value, date '2026-03-31' as counted_on from raw.inventory
    """)
    store.write("contracts/orders.yml", DATASET)
    store.write("contracts/pii.yml", "pii: {raw.users.email: contact_info, raw.orders.note: none}\n")
    document = yaml.safe_load(store.read("metrics/metrics.yml") + METRIC)
    for metric in (each for each in document["metrics"] if "contracts" in each):
        metric["config"] = {"meta": {"contracts": metric.pop("contracts")}}  # Where dbt allows them.
    store.write("metrics/metrics.yml", yaml.safe_dump(document))
    store.write("dbt_project.yml", "{name: store, model-paths: [models, metrics]}")
    store.write("target/manifest.json", json.dumps({"nodes": {BUILT["unique_id"]: {}}}))
    store.write("target/run_results.json", json.dumps({"results": [BUILT]}))
    return store


def spy(monkeypatch, owner, name, seen):
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **more: seen.append(args[1]) or real(*args, **more))


def plain(queries):
    return sorted(sqlglot.parse_one(sql, "duckdb").sql("duckdb", comments=False) for sql in queries)


def test_it_lists_the_queries_of_a_first_run_and_of_a_later_one(with_every_rule, monkeypatch):
    sent, planned = [], []
    spy(monkeypatch, DuckDBWarehouse, "_fetch", sent)
    spy(monkeypatch, evaluate, "evaluate_rules", planned)
    for _ in range(2):
        sent.clear()
        explained = with_every_rule.project().explain(now=NOW)
        assert sent == []
        report = with_every_rule.check()
        assert (report.status, report.findings) == ("pass", [])
        assert plain(explained) == plain(sent)
        assert len(explained) == report.run.queries

    on_healthy_projects = set(rule_classes()) - {BrokenMetricRule, RemovedMetricRule}
    assert {type(rule) for rule in planned[-1]} == on_healthy_projects, "add the new rule to this project"
    assert [sql for sql in explained if "discount > 2" in sql]
