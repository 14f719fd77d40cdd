import json

from tests.support.workspace import NOW

BAD, GOOD = [{"order_id": 1, "order_status": "ann@example.com"}], [{"order_id": 1}]


def screen(workspace, records, now):
    return workspace.project().screen("raw.orders", records, now=f"2026-03-{now}:00:00Z")


def test_owners_hear_once_and_it_is_resolved_after_a_quiet_day(orders, inbox):
    screen(orders, BAD, "20T01")
    told = inbox.take()
    assert set(told) == {"supply", "growth", "finance", "marketing", "product"}
    assert "ann@" not in json.dumps(told) and "order_status is not in its `enum`" in json.dumps(told)
    for records, now in ((BAD, "20T01"), (GOOD, "20T02"), (BAD * 9, "20T09"), (GOOD, "21T08"), ([], "22T08")):
        screen(orders, records, now)
    assert inbox.take() == {}

    screen(orders, [{}], "23T01")
    assert "order_id is required" in json.dumps(inbox.take()["supply"])
    screen(orders, GOOD, "24T01")
    assert [(len(each["resolved"]), each["opened"]) for each in inbox.take().values()] == [(1, [])] * 5


def test_a_check_neither_resolves_nor_repeats_it(orders, inbox):
    orders.edit("contracts/orders.yml", ", enum: [confirmed]", "")
    screen(orders, [{}], "31T01")
    inbox.take()
    assert orders.check().status == "pass"
    assert inbox.take() == {}
    assert [each.kind for each in orders.project().status("revenue", now=NOW).findings] == ["rejection"]
    assert "is being rejected" in orders.project().report().read_text()


def test_records_are_judged_though_the_state_is_unusable(orders):
    orders.write(".semantic/state.db", "not a database" * 100)
    result = screen(orders, BAD + GOOD, "20T01")
    assert (result.accepted, len(result.errors)) == (GOOD, 1)


def test_a_refused_batch_is_told_once_and_a_promoted_one_resolves_it(store, inbox):
    store.sql("create table raw.bad as select * replace (0 as on_hand) from raw.inventory")
    store.sql("create table raw.good as from raw.inventory")
    store.project().promote("raw.inventory", "raw.bad", now=NOW, notify=False)
    assert inbox.take() == {}
    for hour in (12, 13):
        store.project().promote("raw.inventory", "raw.bad", now=f"2026-03-31T{hour}:00:00Z")
        assert ("refused a batch" in json.dumps(inbox.take())) == (hour == 12)
    assert (
        store.project().promote("raw.inventory", "raw.good", now="2026-03-31T13:00:00Z").outcome["promoted"]
    )
    assert [each["resolved"][0]["kind"] for each in inbox.take().values()] == ["rejection"]
