import pytest

from semantic_lineage.trace import trace

STAGING = "models/stg_orders.sql"
NET, GROSS = "amount - discount", "amount - 0 * discount"


def needing_review(store):
    return [name for name, result in store.check().metrics.items() if result.needs_review]


def test_approvals_of_different_metrics_merge_cleanly(store):
    store.project().approve("stock_value", by="supply", lock=True)
    store.check()
    store.commit("models", "metrics", "contracts", "semantic.yml", "semantic.lock")
    edits = {
        "revenue": (STAGING, NET, GROSS),
        "order_confirmation_rate": ("models/fct_orders.sql", "= 'confirmed'", "in ('confirmed', 'shipped')"),
    }
    for metric, edit in edits.items():
        store.git("switch", "--quiet", "--create", metric, "main")
        store.edit(*edit)
        store.project().approve(metric, by="a reviewer", lock=True)
        assert store.project().diff("main").findings == []
        store.git("commit", "--quiet", "--all", "--message=Edit")
    store.git("merge", "--quiet", "--no-edit", "revenue")
    assert needing_review(store) == []


def test_the_lock_approves_files_and_not_the_warehouse(store):
    store.check()
    store.edit(STAGING, NET, GROSS)
    store.sql("alter table raw.orders alter amount type double")
    store.project().approve("revenue", by="finance", lock=True)
    assert list(store.findings()) == [("lineage_change", "raw.orders.amount")]


def test_an_entry_approves_once(store):
    store.check()
    store.edit(STAGING, NET, GROSS)
    store.project().approve("revenue", by="finance", lock=True)
    assert needing_review(store) == []
    store.edit(STAGING, GROSS, NET)
    store.check()
    store.project().approve("revenue", by="finance")
    store.edit(STAGING, NET, GROSS)
    assert needing_review(store) == ["revenue"]


def test_a_removal_is_approved_once_and_joins_the_history(store):
    metric = "metrics: [{name: orders, type: simple, type_params: {measure: total_orders}}]"

    def add_and_delete():
        store.write("metrics/more.yml", metric)
        assert store.check().status == "pass"
        history = store.run("history orders").output
        (store.root / "metrics/more.yml").unlink()
        return history

    add_and_delete()
    store.project().approve("orders", by="product", lock=True, removed=True)
    assert store.findings() == {} == store.findings()
    assert "product approved its removal" in add_and_delete()
    assert list(store.findings()) == [("contract_change", "orders")]


@pytest.mark.parametrize("way", ["approve", "lock", "undo", "undo and lock another edit"])
def test_owners_hear_whether_a_change_was_approved_or_undone(store, inbox, way):
    store.check()
    store.edit(STAGING, NET, GROSS)
    store.check()
    if "undo" in way:
        store.edit(STAGING, GROSS, NET)
    if "another" in way:
        store.edit("models/fct_orders.sql", "= users.user_id", "= users.user_id and orders.order_id > -1")
    if way != "undo":
        store.project().approve("*", by="finance", lock="lock" in way)
    inbox.messages.clear()
    store.check()
    [message] = [each for each in inbox.messages if each["owner"] == "finance"]
    outcomes = [each["outcome"] for each in message["resolved"] if each["kind"] == "lineage_change"]
    assert outcomes == ["undone" if "undo" in way else "approved"]


def test_the_lock_holds_where_the_state_was_lost(store, state):
    store.project().approve("revenue", by="finance", lock=True)
    assert needing_review(store) == []
    state.lose()
    store.edit(STAGING, NET, GROSS)
    assert needing_review(store) == needing_review(store) == ["revenue"]
    store.project().approve("revenue", by="finance")
    assert needing_review(store) == []


def test_an_upgrade_that_hashes_differently_flags_nothing(store, monkeypatch):
    store.check()
    store.edit(STAGING, NET, GROSS)
    store.project().approve("revenue", by="finance", lock=True)
    original = trace.Trace.fingerprint.func
    monkeypatch.setattr(trace.Trace, "fingerprint", property(lambda self: original(self)[::-1]))
    assert needing_review(store) == []


def test_a_conflicted_lock_says_what_to_do(store):
    store.write("semantic.lock", "revenue:\n<<<<<<< HEAD\nweb_orders:\n=======\n")
    assert "merge conflict" in store.problems()[0]
