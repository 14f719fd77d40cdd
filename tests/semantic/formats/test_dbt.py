import json

import pytest

from tests.semantic.project.dbt.conftest import DbtWorkspace

MODELS = """
models:
  - name: orders
    config: {contract: {enforced: true}, meta: {owner: finance}}
    constraints:
      - {type: primary_key, columns: [id, line]}
      - {type: check, expression: "line <= id"}
    columns:
      - {name: id, data_type: int8, description: "{{ doc('id') }}"}
      - name: line
        data_type: int
        constraints: [{type: foreign_key, to: "ref('lines', v=2)", to_columns: [id]}]
      - name: country
        data_type: country_code
        tests:
          - accepted_values: {values: [NO, 010]}
          - not_null: {config: {severity: warn}}
          - dbt_utils.not_constant
  - name: lines
    latest_version: 2
    columns: [{name: id}, {name: old}]
    versions:
      - {v: 1}
      - {v: 2, columns: [{include: all, exclude: [old]}, {name: new}]}
"""
CONTRACTS = """
dataset: raw.orders
description: "Holds {{ braces }}."
loaded_at_field: at
severity: {required: warn}
schema:
  - {name: id, type: integer, unique: true, references: users.id, constraints: [">= 0"]}
  - {name: order, type: string, required: true, enum: ["it's", NO, 010], where: id < 9}
---
dataset: users
owner: growth
schema:
  - {name: id, required: true, references: raw.orders.id}
"""


def test_a_model_contract_is_imported(converter):
    contract, fields, lost = converter.imported("schema.yml", MODELS, "--dataset orders")
    assert (contract["owner"], contract["extra_columns"]) == ("finance", "fail")
    assert contract["guarantees"] == {"uniqueness": ["id", "line"]}
    assert contract["conditions"] == [{"sql": "line <= id"}]
    assert fields["id"] == {"name": "id", "type": "int8", "required": "true"}
    assert fields["line"]["references"] == "lines.v2.id"
    assert fields["country"] == {"name": "country", "enum": ["NO", "010"]}
    for loss in ("Jinja", "`country_code`", "`not_null` test", "dbt_utils.not_constant"):
        assert loss in lost


def test_each_model_is_a_document_unless_one_is_picked(converter):
    assert list(converter.imported("schema.yml", MODELS, "--dataset lines")[1]) == ["id", "new"]
    assert converter.run("contract import schema.yml").stdout.count("dataset:") == 2
    assert "use one of: orders, lines" in converter.refusal("schema.yml", MODELS, "--dataset other")
    assert "bad.yml:3" in converter.refusal("bad.yml", "models:\n  - name: a\n    columns: 3\n")


@pytest.mark.installs
def test_dbt_runs_the_exported_tests(converter):
    converter.adopt(CONTRACTS)
    converter.write("models/users.sql", "select 1 as id")
    dbt = DbtWorkspace(converter.root / "dbt")
    for dataset in ("raw.orders", "users"):
        assert converter.run(f"contract export {dataset} --to dbt -o dbt/models/{dataset}.yml").exit_code == 0
    dbt.write("models/users.sql", "select 1 as id")
    dbt.write("dbt_project.yml", "{name: shop, profile: shop}")
    dbt.write("profiles.yml", "shop: {target: dev, outputs: {dev: {type: duckdb, path: warehouse.duckdb}}}")
    dbt.sql("""
        create schema raw;
        create table raw.orders as
        from (values (1, 'it''s'), (1, '010'), (1, null), (null, 'outside the where')) rows(id, "order");
        create view users as select 1 as id
    """)
    dbt.dbt("test", succeeds=False)
    results = json.loads(dbt.read("target/run_results.json"))["results"]
    broken = {each["unique_id"].split(".")[2]: each["status"] for each in results if each["status"] != "pass"}
    assert len(results) == 6
    assert broken == {"source_unique_raw_orders_id": "fail", "source_not_null_raw_orders__order_": "warn"}
