"""Marked values are planted in classed columns. They look like nothing, so only their class hides them."""

import json
import shutil

import pytest

from semantic_contracts.findings import Kind
from tests.support.workspace import NOW

MARKS = ("zqmark", "918273")
CONTRACT = """
dataset: raw.orders
version: 1.0.0
owner: data
consumers: [{team: finance}]
schema:
  - name: channel
    type: string
    pii_classification: sensitive_attribute
    enum: [web, app, store]
    distribution: {shares: 1}
  - name: note
    type: string
    pii_classification: contact_info
    required: true
    unique: true
    pattern: "^note"
    format: email
    constraints: ["length(note) < 12", "note::integer > 0"]
    references: raw.users.email
    cardinality: one_to_one
    deprecated: {remove_after: 2026-12-31, replaced_by: sku}
  - name: user_id
    type: integer
    pii_classification: user_identifier
    constraints: ["< 5000"]
    references: raw.users.user_id
    distribution: {mean: 1%}
  - {name: sku, type: string}
  - {name: gone, type: string}
conditions:
  - {name: short notes, sql: length(note) < 12}
guarantees: {row_count: {max: 10}, retention: 30 days, uniqueness: [user_id, note]}
"""
METRIC = """
  - name: channel_orders
    type: simple
    type_params: {measure: total_orders}
    contracts:
      owner: growth
      source_columns:
        - {table: raw.users, column: country, pii_classification: contact_info}
        - {table: raw.inventory, column: sku}
      value_range: {min: 20, grain: day, group_by: [order__channel]}
      max_change: {percent: 1, grain: day}
      anomaly: {grain: day}
  - name: german_orders
    type: simple
    type_params: {measure: total_orders}
    filter: "{{ Dimension('order__country') }} = 'DE'"
"""
FAULTS = """
update raw.orders set channel = 'zqmark' where channel = 'web';
update raw.orders set channel = 'zqmark-rare' where order_id = 11999;
update raw.orders set order_status = 'approved' where order_status = 'confirmed';
update raw.orders set note = 'zqmark and a long note' where order_id % 7 = 0;
update raw.orders set note = null, _loaded_at = '2020-01-01' where order_id = 1;
update raw.orders set user_id = 918273 where order_id > 11940;
update raw.inventory set unit_cost = unit_cost * 100;
update raw.users set country = 'zqmark-land' where country = 'DE';
update raw.users set user_id = 9182731 where user_id in (5, 6);
alter table raw.users add column nickname varchar default 'zqmark-nick';
create table raw.batch as select * replace ('zqmark' as user_id) from raw.orders;
"""
FORMATS = ("text", "json", "markdown", "github", "junit", "openlineage")
LATE = "2026-03-31T23:00:00Z"
# Its files hold the records as they were given, so they lie outside the project.
SCREEN = f"screen raw.orders ../batch.jsonl --accepted ../good.jsonl --rejected ../bad.jsonl --now {LATE}"


def _commands(findings):
    drift = next(finding["id"] for finding in findings if finding["kind"] == "semantic_drift")
    yield from (f"check --now {LATE} --format {each}" for each in FORMATS)
    yield from (f"diff --against ../before --values --now {NOW} --format {each}" for each in FORMATS)
    for each in ("text", "json"):
        for command in (
            "validate",
            "status",
            "history '*'",
            "report",
            "status '*'",
            f"why channel_orders --now {LATE}",
            f"why monthly_active_users --now {LATE}",
            f"replay --days 2 --now {LATE}",
            "list metrics",
            "list dimensions",
            "lineage",
            "lineage raw.orders.channel",
            "impact raw.users.country",
            "pii scan",
            "pii views",
            "pii views --apply",
            f"notify --retry --now {LATE}",
            f"check --with raw.orders=raw.batch --now {NOW}",
            f"promote raw.orders --from raw.batch --now {NOW}",
            SCREEN,
            f"contract publish --now {NOW}",
        ):
            yield f"{command} --format {each}"
    yield from (f"contract export raw.orders --to {each}" for each in ("odcs", "avro", "jsonschema", "dbt"))
    yield from (
        f"run --now {NOW} -- true",
        "subscribe product --select raw.orders",
        f"mute {drift} --until 2099-01-01",
        f"accept {drift} --by data --reason moved",
        "approve '*' --by data",
        "approve '*' --by data --lock",
        "init",
        "pii classify raw.users.nickname contact_info",
        f"check --now {LATE}",
    )


@pytest.fixture
def broken(store):
    store.write("contracts/orders.yml", CONTRACT)
    store.write("contracts/pii.yml", "pii: {raw.users.user_id: user_identifier}\n")
    store.append("metrics/metrics.yml", METRIC)
    store.check()
    shutil.copytree(store.root, store.root.parent / "before")
    store.sql(FAULTS)
    record = {"channel": "zqmark", "note": "zqmark and a long note", "user_id": 918273}
    store.write("../batch.jsonl", f"{json.dumps(record)}\n{json.dumps(record | {'user_id': 'zqmark'})}\n")
    store.edit("models/stg_orders.sql", "amount - discount", "amount")
    store.edit("contracts/orders.yml", "  - {name: gone, type: string}", "  - {name: lost, type: string}")
    store.edit("metrics/metrics.yml", "min: 1000,", "min: 1,")
    return store


def test_no_command_shows_sends_or_stores_a_classed_value(broken, inbox):
    checked = broken.json(f"check --now {LATE}")
    broken.run(SCREEN)
    reviewed = broken.json(f"diff --against ../before --now {NOW}")
    told = [finding for message in inbox.messages for finding in message["opened"]]
    assert {finding["kind"] for finding in checked["findings"] + reviewed["findings"] + told} >= set(Kind)

    written = {"first check": json.dumps(checked)}
    for command in _commands(checked["findings"]):
        result = broken.run(command)
        written[command] = result.output
        assert result.exit_code != 2, f"{command} did not run: {result.output}"
    written["messages"] = json.dumps(inbox.messages)
    for file in broken.root.rglob("*"):
        if file.is_file() and file.suffix != ".duckdb":
            written[str(file.relative_to(broken.root))] = file.read_bytes().decode("latin-1")

    assert inbox.messages
    assert ".semantic/state.db" in written
    leaks = {
        where: text[max(text.index(mark) - 200, 0) : text.index(mark) + 60]
        for where, text in written.items()
        for mark in (*MARKS, "918,273")
        if mark in text
    }
    assert not leaks, json.dumps(leaks, indent=1)
    assert "zqmark" in broken.run("query channel_orders --group-by order__channel").stdout
