"""What only Snowflake and BigQuery do, through their real dbt adapters."""

import json
import os
import re
import time
from datetime import UTC, datetime

import pytest

from tests.engines.projects import CLOUDS, OnEngine, on, on_each
from tests.support.workspace import NOW

EVERY_RULE = """
  - metric: web_orders
    value_range: [{min: 1, grain: week}, {min: 0, grain: month, group_by: [order__channel]}]
    max_change: {percent: 1, grain: day}
    anomaly: {grain: day}
    restatement: {after: 3 days}
    source_columns:
      - {table: raw.orders, column: amount, distribution: {mean: 50%}}
      - {table: raw.orders, column: user_id, references: raw.users.user_id, required: true, window: 7 days}
"""


@pytest.mark.usefixtures("one_login", "rows_by_duckdb")
@pytest.mark.parametrize(
    ("engine", "times"),
    [
        *(on("bigquery", each, id=each) for each in ("TIMESTAMP", "DATETIME", "DATE")),
        on("snowflake", "TIMESTAMP"),
    ],
)
def test_every_command_works_on_each_type_of_time(engine, times, store, site, monkeypatch):
    if times == "DATE":
        for table, column in (("orders", "ordered_at"), ("orders", "_loaded_at"), ("users", "signed_up_at")):
            store.sql(f"alter table raw.{table} alter {column} type date")
    monkeypatch.setattr(site, "times", "TIMESTAMP" if times == "DATE" else times)
    store.append("contracts/stock.yml", EVERY_RULE)
    remote = OnEngine(store.root, engine, site)
    remote.contract(
        "raw.orders",
        "{name: order_id, unique: true}",
        "{name: note, pattern: '(?i)^(?:NOTE) '}",
        more="guarantees: {freshness: 4 hours, retention: 30 days, row_count: {min: 1}}\nwindow: 3 days",
    )
    first = remote.check()
    remote.sql("""update raw.orders set amount = amount * 100 where order_id >= 11900;
        update raw.orders set user_id = -user_id where order_id >= 11980;
        update raw.orders set discount = null where order_id between 11900 and 11949;
        update raw.orders set channel = 'Web' where order_id >= 11900 and channel = 'web';
        update raw.orders set order_status = 'approved'
            where order_status = 'confirmed' and order_id < 900""")
    second = remote.check(now="2026-03-31T13:00:00Z")
    assert [each.message for each in (*first.checks, *second.checks) if each.status == "error"] == []
    assert {"data_fault", "distribution", "value_range", "value_set"} <= {
        each.kind for each in second.findings
    }
    for command in (
        f"why revenue --now {NOW}",
        f"replay --days 2 --now {NOW}",
        "pii scan",
        f"init --now {NOW}",
    ):
        result = remote.run(command)
        assert result.exit_code in (0, 1), result.output


@pytest.mark.usefixtures("one_login")
@on_each(*CLOUDS)
def test_an_error_keeps_its_own_words_and_loses_its_value(remote):
    remote.contract(
        "raw.users",
        "{name: email, constraints: ['email::int > 0']}",
        "{name: country, constraints: ['no_such_function(country)']}",
    )
    output = " ".join(remote.run("check raw.users --kind constraint").output.split())
    assert "(a value that is withheld)" in output and "@example.com" not in output
    assert re.search("(not found:|with name) no_such_function", output, re.IGNORECASE), output


@on_each("snowflake")
def test_each_thread_logs_in_once_and_dbt_need_not_be_on_the_path(remote, site, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    before = site.order(sql="select 1")["logins"]
    assert remote.run(f"check --kind value_range --threads 2 --now {NOW}").exit_code == 0
    time.sleep(2)  # A connection ends in the background.
    assert site.order(sql="select 1")["logins"] - before == 2


@pytest.mark.usefixtures("one_login")
@on_each("snowflake")
def test_a_quoted_name_keeps_its_case_and_a_zoned_time_is_cut_in_the_sessions_zone(remote, site):
    site.run("""create or replace table proj.raw."Order" as from proj.raw.orders;
        alter table proj.raw."Order" alter ordered_at type timestamptz""")
    remote.edit(
        "models/sources.yml", "- name: orders\n", """- name: orders\n        identifier: '"Order"'\n"""
    )
    remote.edit("metrics/metrics.yml", "raw.orders", "raw.order")
    explained = " ".join(remote.project().explain(["revenue"], kinds=["value_range"], now=NOW))
    assert '"RAW"."Order"' in explained and "AS TIMESTAMPLTZ" in explained
    assert remote.check("revenue", kinds=["value_range"]).metrics["revenue"].value == 3857


@pytest.mark.usefixtures("one_login")
@on_each(*CLOUDS)
def test_freshness_comes_from_the_tables_metadata(engine, remote, site):
    remote.edit("models/sources.yml", "    loaded_at_field: _loaded_at\n", "")
    remote.sql("alter table raw.inventory drop _loaded_at")
    if engine == "bigquery":  # fakesnow has every table altered in 1970.
        site.order(describe=["raw", "inventory"], **{"as": {"lastModifiedTime": "0"}})
    [stale] = remote.check("stock_value", kinds=["freshness"]).findings
    assert (stale.subject, stale.level) == ("raw.inventory", "warn")
    assert "by the table's metadata" in json.dumps(stale.to_json()) and "1970" in json.dumps(stale.to_json())
    assert (
        remote.check("stock_value", kinds=["freshness"], now=datetime(1970, 1, 1, 1, tzinfo=UTC)).status
        == "pass"
    )


@pytest.mark.usefixtures("one_login", "rows_by_duckdb")
@on_each("bigquery")
def test_a_dataset_that_is_missing_or_denied_is_an_error_for_its_tables_alone(remote, site):
    remote.sql("create schema stock; create table stock.inventory as from raw.inventory")
    remote.write(
        "models/fct_stock.sql",
        "select sku, 1 as stock_value, current_date as counted_on from stock.inventory",
    )
    remote.write("contracts/other.yml", "dataset: absent.events\nowner: data\nschema: [{name: id}]")
    site.order(settings={"denied": ["stock"]})
    try:
        report = remote.check(kinds=["schema", "value_range"])
    finally:
        site.order(settings={"denied": []})
    assert {name for name, each in report.metrics.items() if each.status != "pass"} == {"stock_value"}
    said = json.dumps(report.to_json())
    assert "Access Denied: Table proj:stock.inventory" in said and "Not found: Dataset proj:absent" in said


@pytest.mark.usefixtures("rows_by_duckdb")
@on_each("bigquery")
def test_wildcards_and_required_partition_filters_work_and_no_finished_job_is_cancelled(remote, site):
    remote.sql("""create table raw.users_a as from raw.users where user_id % 2 = 0;
        create table raw.users_b as from raw.users where user_id % 2 = 1; drop table raw.users;
        update raw.orders set note = 'partitioned'""")
    remote.edit("models/sources.yml", "- name: users\n", "- name: users\n        identifier: users_*\n")
    partitions = {"requirePartitionFilter": True, "timePartitioning": {"type": "DAY", "field": "ordered_at"}}
    site.order(plain_numerics=["raw", "orders"], describe=["raw", "orders"], **{"as": partitions})
    remote.contract(
        "raw.orders",
        "{name: amount, type: 'decimal(38,9)'}",
        "{name: user_id, references: raw.users.user_id}",
    )
    report = remote.check()
    assert (report.findings, report.metrics["revenue"].value) == ([], 3857)
    time.sleep(2)
    assert site.order(take=True)["cancels"] == 0


@pytest.mark.usefixtures("one_login", "rows_by_duckdb")
@on_each("bigquery")
def test_every_full_scan_of_a_table_is_one_statement_whose_cost_is_told(remote, site, monkeypatch):
    monkeypatch.setenv("SEMANTIC_WATCH", "")
    remote.append("semantic.yml", "\nfull_scan_every: 7 days\n")
    remote.contract("raw.orders", "{name: order_id, unique: true}", "{name: amount, constraints: ['>= 0']}")
    plan = remote.project().explain(now=NOW)
    full = remote.check()
    assert (full.status, len(plan)) == ("pass", len(plan.costs))
    assert [(each.queries, each.bytes > 0) for each in plan.costs] == [(1, True)] * len(plan)
    assert sum(each.bytes for each in full.run.costs) > 0

    between = remote.check(now="2026-03-31T12:30:00Z")
    assert (between.status, between.run.full_scan) == ("pass", False)
    assert {name: each.value for name, each in between.metrics.items()} == pytest.approx(
        {name: each.value for name, each in full.metrics.items()}
    )
