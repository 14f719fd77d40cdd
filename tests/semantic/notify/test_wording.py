"""What an owner reads in Slack, and what whoever mends the pipeline does."""

import json
import re

import pytest

from tests.semantic.notify import services
from tests.semantic.notify.services import slack_lines, slack_links

RENAME = """update raw.orders set order_status = 'approved'
    where order_status = 'confirmed' and ordered_at >= '2026-02-01'"""
BOARD = """exposures:
  - {name: board, label: Board pack, url: "https://bi.example.com/board", owner: {name: CFO office},
     depends_on: ["metric('revenue')"]}
  - {name: script, url: "javascript:alert(1)", depends_on: ["metric('revenue')"]}
"""


@pytest.fixture
def told(store, serve, monkeypatch):
    """Checks, and returns each owner's Slack message."""
    slack = serve(services.slack)
    monkeypatch.setenv("HOOK_URL", slack.url)
    monkeypatch.setenv("SEMANTIC_WATCH", "on")
    store.write("semantic.yml", store.read("semantic.yml").replace("webhook:", "slack:"))
    store.append("semantic.yml", "responder: data\nreport_url: https://metrics.example.com/\n")
    store.write("models/exposures.yml", BOARD)
    store.check(now="2026-03-31T11:30:00Z")

    def check(**options):
        slack.accepted.clear()
        store.check(**options)
        return {re.search(r"For (\w+) from", json.dumps(each))[1]: each for each in slack.accepted}

    return check


def test_an_owner_gets_a_few_plain_lines_and_the_responder_gets_the_sql(store, told):
    store.sql(RENAME)
    messages = told()
    finance = slack_lines(messages["finance"])
    assert finance[:-3] == [
        "🔴 Revenue was 949 on 30 March 2026, below its minimum of 2,000",
        "Revenue shows 949 on 30 March 2026, but should be about 3,857.",
        "Revenue for February 2026 went from 107,628 to 27,038, down 75% (1 more month changed too).",
        "Since: Sunday 1 February 2026, 58 days ago, though it was first seen on 31 March 2026",
        "Why: A value seems to have been renamed: order_status in the orders data now has 'approved' "
        "where it had 'confirmed'.",
        "Who: It is up to data to mend it. They have been told.",
    ]
    assert finance[-2:] == ["Dashboards: Board pack (CFO office), script", "Open this incident"]
    [incident] = store.project().status().incidents
    assert slack_links(messages["finance"]) == {
        "Board pack (CFO office)": "https://bi.example.com/board",
        "Open this incident": f"https://metrics.example.com/?page=incidents/{incident.id}",
    }
    growth = "\n".join(slack_lines(messages["growth"]))
    assert re.search(r"Order Confirmation Rate is [\d.]+% over all data, below its minimum of 40%", growth)
    assert "Revenue" not in growth and "Board" not in growth and "SELECT" not in growth
    data = "\n".join(slack_lines(messages["data"]))
    for part in ("It is up to you to mend it.", incident.findings[0].id, "SELECT * FROM", "fct_orders.sql:"):
        assert part in data

    store.sql("update raw.orders set order_status = 'confirmed' where order_status = 'approved'")
    assert slack_lines(told()["finance"]) == [
        "🟢 The problem with order_status in the orders data is mended",
        "Revenue is back within its range",
        "Open the report",
    ]


def test_a_late_load_is_one_short_message_that_sends_no_owner_to_the_loading_job(store, told):
    store.edit("metrics/metrics.yml", "owner: growth", "owner: finance")
    store.sql("delete from raw.orders where ordered_at >= '2026-03-30'")
    store.sql("update raw.orders set _loaded_at = least(_loaded_at, '2026-03-29 23:00')")
    messages = told()
    lines = slack_lines(messages["finance"])
    assert lines[0] == "🔴 The orders data is late; 2 metrics are waiting"
    assert len(lines) <= 8 and not re.search("job|has no value|\\.yml", "\n".join(lines))
    assert "Look at the job that loads raw.orders" in "\n".join(slack_lines(messages["data"]))


def test_a_metric_that_broke_no_rule_is_not_called_wrong(store, told):
    store.edit("metrics/metrics.yml", "      freshness_sla_hours: 4", "      severity: {value_set: fail}")
    store.sql("update raw.orders set order_status = 'held' where order_id = 5")
    assert slack_lines(told()["finance"])[0] == "🟡 The data behind Revenue has a problem"


def test_only_a_line_that_needs_an_edit_is_named(store):
    store.edit("metrics/metrics.yml", "__channel') }} = 'web'", "__status') }} <> 'cancelled'")
    store.check(now="2026-03-31T11:30:00Z")
    store.sql(RENAME)
    lines = [
        text
        for label, text in store.findings()["value_set", "raw.orders.order_status"].details
        if label == "edit"
    ]
    assert len(lines) == 2 and "cancelled" not in str(lines)


def test_an_edit_says_what_it_does_to_the_number(store, told):
    store.edit("models/stg_orders.sql", "amount - discount", "amount * 2 - discount * 2")
    told()
    store.edit("models/stg_orders.sql", "amount * 2 - discount * 2", "amount * 3 - discount * 3")
    lines = slack_lines(told(now="2026-03-31T12:10:00Z")["finance"])
    assert "A change to Revenue needs approval" in lines[0]
    assert "Revenue in February 2026 goes from 107,628 to 322,884, up 200%." in lines
    assert "Who: It is up to you to approve the change, or to have it undone." in lines


@pytest.mark.parametrize(("key", "shown"), [("", "%"), ("\n      shown_as: number", " over")])
def test_a_contract_can_say_how_a_rate_is_shown(store, told, key, shown):
    store.edit("metrics/metrics.yml", "owner: growth", f"owner: growth{key}")
    store.sql(RENAME)
    assert re.search(rf"Rate is [\d.]+{shown}", slack_lines(told()["growth"])[0])
