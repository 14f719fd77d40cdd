import re
import shutil

import pytest
import yaml

from tests.support.workspace import NOW

TOMORROW = "2026-04-01T12:00:00Z"
NEXT_DAY = """
    insert into raw.orders
    select * replace (order_id + 100 as order_id, ordered_at + interval 1 day as ordered_at, {change})
    from raw.orders where ordered_at >= '2026-03-30';
    update raw.orders set _loaded_at = '2026-04-01 11:00';
    update raw.users set _loaded_at = '2026-04-01 11:00';
    update raw.inventory set _loaded_at = '2026-04-01 11:00';
"""


@pytest.fixture
def bare(store):
    """The store without its contracts."""
    shutil.rmtree(store.root / "contracts")
    metrics = re.sub(r"(?m)^    (contracts|config):\n(      .*\n)+", "", store.read("metrics/metrics.yml"))
    store.write("metrics/metrics.yml", metrics)
    return store


def files(workspace):
    return {path.name: path.read_text() for path in (workspace.root / "contracts").iterdir()}


def blocks(workspace):
    documents = (yaml.load(text, yaml.BaseLoader) for text in files(workspace).values())
    return {block["metric"]: block for document in documents for block in document["metric_contracts"]}


def column_rules(workspace, key):
    columns = (column for block in blocks(workspace).values() for column in block.get("source_columns", ()))
    return {f"{column['table']}.{column['column']}": column[key] for column in columns if key in column}


def test_it_passes_today_and_tomorrow_and_leaves_no_other_trace(bare, inbox):
    result = bare.run(f"init --now {NOW}")
    assert result.exit_code == 0
    assert result.stdout.rstrip().endswith(f"semantic check --now {NOW}")
    assert not (bare.root / ".semantic").exists()
    assert len(blocks(bare)) == 5
    assert not bare.findings()
    bare.sql(NEXT_DAY.format(change="amount * 1.1 as amount"))
    assert not [kind for kind, _ in bare.findings(now=TOMORROW) if kind != "anomaly"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (
            "replace(order_status, 'confirmed', 'approved') as order_status",
            {("value_set", "raw.orders.order_status"), ("value_range", "order_confirmation_rate")},
        ),
        ("amount / 2 as amount", {("value_range", "revenue")}),
    ],
)
def test_it_catches_a_break_in_new_rows_only(bare, change, expected):
    bare.project().init(now=NOW)
    bare.sql(NEXT_DAY.format(change=change))
    assert expected <= bare.findings(now=TOMORROW).keys()


def test_it_overwrites_nothing_and_can_run_twice(store):
    store.write("contracts/orders_metrics.yml", "metric_contracts: []\n")
    before = files(store)
    first = store.json(f"init --now {NOW}")
    assert first["files"] == [{"file": "contracts/orders_metrics_2.yml", "metrics": ["web_orders"]}]
    after = files(store)
    assert before.items() <= after.items()
    assert store.json(f"init --now {NOW}")["files"] == []
    assert files(store) == after


def test_a_column_gets_one_set_across_runs(bare):
    bare.project().init("revenue", now=NOW)
    assert list(blocks(bare)) == ["revenue"]
    bare.project().init(now=NOW)
    assert "".join(files(bare).values()).count("column: order_status") == 1


def test_values_read_back_exactly(bare):
    values = ["web", "NO", "010", "null", "", " a ", "a: b, #c", 'é"\\\n\u2028', "{{ x }}", "~"]
    listed = ", ".join(f"'{value}'" for value in values)
    bare.sql(f"update raw.orders set channel = [{listed}][1 + order_id % 10]")
    bare.project().init("web_orders", now=NOW)
    assert sorted(column_rules(bare, "expected_values")["raw.orders.channel"]) == sorted(values)


def test_personal_values_reach_neither_files_nor_output(bare):
    bare.sql("update raw.orders set channel = '+47 5550 1234' where channel = 'app'")
    output = bare.run(f"init --now {NOW}").stdout
    assert not re.search("5550|example.com", output + "".join(files(bare).values()))
    assert column_rules(bare, "pii_classification")["raw.orders.channel"] == "contact_info"


def test_data_that_ended_long_ago_still_gives_contracts_that_pass(bare):
    bare.project().init(now="2029-01-01")
    assert blocks(bare)["revenue"].keys() & {"value_range", "anomaly", "freshness_sla_hours"} == {
        "value_range"
    }
    assert not bare.findings(now="2029-01-01")


def test_a_break_that_is_under_way_is_reported_and_not_taken_as_normal(bare):
    bare.sql("update raw.orders set amount = amount / 10 where ordered_at >= '2026-03-30'")
    notes = bare.project().init("revenue", now=NOW).notes
    assert any("value_range fails today" in note.message for note in notes)
    assert not bare.findings("revenue")


def test_freshness_follows_the_loads(bare):
    bare.sql(
        "update raw.orders set _loaded_at = ordered_at::date + interval 30 hours;"
        "alter table raw.users drop _loaded_at"
    )
    bare.project().init("revenue", now=NOW)
    revenue = blocks(bare)["revenue"]
    assert (revenue["freshness_sla_hours"], revenue["freshness_exceptions"]) == ("36", {"raw.users": "off"})
    assert revenue["value_range"]["settle"] == "6 hours"
    assert not bare.findings("revenue")


def test_dbts_own_freshness_is_not_replaced(bare):
    limit = "- name: orders\n        freshness: {error_after: {count: 2, period: hour}}"
    bare.edit("models/sources.yml", "- name: orders", limit)
    bare.project().init("revenue", now=NOW)
    assert bare.findings("revenue", now="2026-03-31T15:00:00Z")["freshness", "raw.orders"].level == "fail"


def test_dbt_tests_are_taken_over_or_explained(bare):
    bare.write(
        "models/schema.yml",
        """
        models:
          - name: stg_orders
            tests: [{not_null: {column_name: ordered_at}}]
            columns:
              - {name: order_id, data_tests: [unique, {not_null: {config: {where: "sku = 'a'"}}}]}
              - {name: sku, tests: [unique]}
              - {name: note, tests: [not_null]}
              - name: user_id
                tests: [{relationships: {arguments: {to: "source('raw', 'users')", field: user_id}}}]
              - {name: channel, tests: [{accepted_values: {values: [web, app, store, phone]}}]}
        """,
    )
    proposal = bare.project().init(now=NOW)
    assert proposal.dbt_tests == 4
    assert column_rules(bare, "unique") == {"stg_orders.order_id": "true", "raw.users.user_id": "true"}
    assert [name for name in column_rules(bare, "required") if "ordered_at" in name] == [
        "stg_orders.ordered_at"
    ]
    assert column_rules(bare, "references") == {"stg_orders.user_id": "raw.users.user_id"}
    assert "phone" in column_rules(bare, "expected_values")["stg_orders.channel"]
    assert "`where`" in dict(proposal.notes)["stg_orders.order_id"]
    assert "no metric reads" in dict(proposal.notes)["stg_orders.note"]
    assert "fails today in 11,800 rows" in dict(proposal.notes)["stg_orders.sku"]
    assert not bare.findings()
    bare.sql("insert into raw.orders select * from raw.orders limit 1")
    assert ("unique", "stg_orders.order_id") in bare.findings()


def test_a_metric_that_cannot_be_computed_waits_for_a_later_run(bare):
    bare.sql("drop table raw.inventory")
    assert "raw.inventory is missing" in dict(bare.project().init(now=NOW).notes)["stock_value"]
    assert "stock_value" not in blocks(bare)


def test_keys_and_columns_that_are_never_empty_get_rules(bare):
    bare.sql("update raw.orders set discount = null where order_id = 5")
    bare.project().init(now=NOW)
    assert column_rules(bare, "unique").keys() >= {"raw.orders.order_id", "raw.users.user_id"}
    required = column_rules(bare, "required")
    assert "raw.orders.amount" in required and "raw.orders.discount" not in required


@pytest.mark.parametrize("now", [NOW, "2026-03-29T12:00:00Z"])
def test_a_shop_that_shuts_on_saturdays_gets_a_daily_rule(bare, now):
    bare.sql("delete from raw.orders where dayname(ordered_at) = 'Saturday'")
    bare.project().init("revenue", now=now)
    assert blocks(bare)["revenue"]["anomaly"]["grain"] == "day"


def test_rules_that_would_have_cried_wolf_are_left_out(bare):
    bare.sql("""update raw.orders set channel = 'phone' where order_id in (9000, 9001);
        insert into raw.orders
        select * replace (order_id + 50000 as order_id, ordered_at + interval 1 minute as ordered_at)
        from raw.orders where ordered_at::date in ('2026-02-20', '2026-03-17')""")
    notes = [note.message for note in bare.project().init(["revenue", "web_orders"], now=NOW).notes]
    assert "the proposed anomaly would have alerted 2 times in the last 60 days, so it was left out" in notes
    assert "no expected_values: it gained 1 value in the last 60 days" in notes
    assert "anomaly" not in blocks(bare)["revenue"]
