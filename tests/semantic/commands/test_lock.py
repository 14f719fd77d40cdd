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
