"""`history`, and what `report` says, without a browser."""

import re

import pytest

from tests.support.workspace import NOW

EMPTY_DAY = "delete from raw.orders where ordered_at >= '2026-03-30'"


def headline(store, **options):
    return " ".join(
        re.search("<h1>(.*?)</h1>", store.project().report(**options).read_text(), re.DOTALL)[1].split()
    )


def test_history_follows_a_metric_through_its_runs(store):
    store.check(now="2026-03-31T11:10:00Z")
    store.sql("update raw.orders set amount = amount * 10")
    store.check(now="2026-03-31T11:20:00Z")
    store.check("web_orders", now="2026-03-31T11:30:00Z")
    store.sql("update raw.orders set amount = amount / 10")
    store.check(now="2026-03-31T11:40:00Z")

    assert [run["adherence"] for run in store.json("history")["runs"]] == [1, 0.8, 1, 1]
    revenue = store.json("history revenue")["metrics"]["revenue"]
    assert [reading["status"] for reading in revenue["readings"]] == ["pass", "fail", "pass"]
    assert [(event["what"], event["at"][11:16]) for event in revenue["events"]] == [
        *[("opened", "11:20")] * 2,  # Its range, and its closed months.
        *[("resolved", "11:40")] * 2,
    ]
    assert re.search(r"revenue +3,857 +the last day +▁█▁ +\.F\.", store.run("history").output)
    assert len(store.json("history --runs 2")["runs"]) == 2


def test_an_approval_ends_the_review_and_joins_the_history(store):
    store.check()
    store.edit("metrics/metrics.yml", "= 'web'", "in ('web', 'app')")
    store.check()
    assert headline(store) == "1 of 5 metrics needs attention"
    store.project().approve("web_orders", by="marketing")
    assert headline(store) == "All 5 metrics are healthy"
    assert "marketing approved the change to web_orders" in store.run("history web_orders").output


def test_a_partial_run_hides_no_open_finding(store):
    store.sql(EMPTY_DAY)
    store.check()
    store.check("stock_value")
    assert headline(store, owner="FINANCE") == "1 of 1 metric needs attention"


def test_it_is_written_without_the_warehouse(store):
    store.check()
    with_it = store.project().report().read_text()
    (store.root / "warehouse.duckdb").unlink()
    assert store.run("report --output out/page.html").exit_code == 0
    assert store.read("out/page.html") == with_it and "<b>3,857</b>" in with_it


@pytest.mark.parametrize(
    ("is_checked", "options", "status", "message"),
    [
        (False, "", 2, "nothing has been checked yet"),
        (True, "--owner finanse", 2, "did you mean `finance`"),
        (True, "--owner ''", 2, "there is no owner"),
        (True, "--output semantic.yml/page.html", 3, "cannot be written"),
    ],
)
def test_refusals(store, is_checked, options, status, message):
    if is_checked:
        store.check()
    result = store.run(f"report {options}")
    assert (result.exit_code, message in result.output) == (status, True)


def test_a_days_value_never_takes_the_place_of_that_over_all_data(store):
    store.edit("metrics/metrics.yml", "      freshness_sla_hours: 4", "      max_change: {percent: 50}")
    store.check(now="2026-03-31T11:30:00Z")
    store.sql("update raw.orders set order_status = 'pending' where ordered_at >= '2026-03-30'")
    assert re.search(
        r"value_range +order_confirmation_rate: 0.59\d+ over all", store.run(f"check -v --now {NOW}").output
    )
    assert re.search(r"rate +0.59\d+ +all data.*\n +0 +the last day", store.run("history").output)


def test_a_check_of_one_kind_counts_for_no_adherence_and_hides_no_value(store):
    store.check(now="2026-03-31T11:30:00Z")
    store.check(kinds="freshness")
    assert [run["adherence"] for run in store.json("history")["runs"]] == [1, None]
    assert re.search("revenue +3,857", store.run("history").output)


def events(store, metric):
    return [event["what"] for event in store.json(f"history {metric}")["metrics"][metric]["events"]]


def test_a_removed_metric_keeps_its_history(store):
    store.write(
        "metrics/more.yml", "metrics: [{name: orders, type: simple, type_params: {measure: total_orders}}]"
    )
    store.check(now="2026-03-31T11:30:00Z")
    (store.root / "metrics/more.yml").unlink()
    store.check()
    told = store.json("history orders revenue")["metrics"]
    assert {name: len(each["readings"]) for name, each in told.items()} == {"revenue": 2, "orders": 1}
    assert "removed" in told["orders"]["events"][0]["text"]
    assert list(store.json("history orders")["metrics"]) == ["orders"]
    assert store.run("history odrers").exit_code == 2


def test_history_says_resolved_only_when_the_owner_is_told_so(store, inbox):
    store.append("semantic.yml", "resolve_after: 2\n")
    store.sql("update raw.inventory set on_hand = -on_hand")
    store.check()
    store.sql("update raw.inventory set on_hand = -on_hand")
    inbox.take()
    store.check()
    assert (events(store, "stock_value"), inbox.take()) == (["opened"], {})
    store.check()
    assert events(store, "stock_value") == ["opened", "resolved"]
    assert len(inbox.take()["supply"]["resolved"]) == 1


def test_a_look_back_resolves_nothing_and_is_not_recorded(store, inbox):
    store.sql(EMPTY_DAY)
    today = store.check("revenue")
    assert today.status == "fail" and inbox.take()
    earlier = store.check("revenue", now="2026-03-20T12:00:00Z")
    assert [check.status for check in earlier.checks if check.kind == "value_range"] == ["pass"]
    assert (earlier.run.looks_back, earlier.run.recorded) == (True, False)
    assert (events(store, "revenue"), inbox.take()) == (["opened", "opened"], {})  # The fault too.
    assert store.project().status().run.id == today.run.id
    assert "Nothing was recorded" in store.run("check revenue --now 2026-03-20T12:00:00Z").stdout


def test_a_run_with_its_clock_in_the_future_makes_no_later_run_a_look_back(store):
    store.check("stock_value", now="9000-01-01")
    assert store.check("stock_value").run.recorded
