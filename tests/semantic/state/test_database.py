from datetime import UTC, datetime

import pytest

from semantic.state.migrations import FORMAT_VERSION
from semantic.state.store import Acceptance, open_store
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.state import RunState


def test_state_from_a_newer_version_is_refused_and_the_verdict_stands(store, state):
    store.check()
    state.set_format(FORMAT_VERSION + 1)
    report = store.check()
    assert (report.exit_code(), report.metrics["revenue"].value) == (3, 3857)
    assert "newer" in report.errors[0]


def test_the_last_run_is_stored_whole(store):
    store.sql("update raw.orders set order_status = 'approved' where order_status = 'confirmed'")
    report = store.check(notify=False)
    assert store.project().status().to_json() == report.to_json()


def test_an_approval_records_who_and_what(store):
    store.check()
    store.sql("alter table raw.orders alter amount type double")
    store.check()
    [approval] = store.project().approve("raw.orders", by="finance")
    assert (approval.metric, approval.by) == ("revenue", "finance")
    assert [(c["subject"], c["new"]) for c in approval.changes] == [("raw.orders.amount", "DOUBLE")]
    assert "Approved since that run: revenue." in store.run("status").output


def test_definitions_that_no_metric_needs_are_dropped(store, state):
    for edit in range(3):
        store.append("models/fct_stock.sql", f"-- comment {edit}\n")
        store.check()
    assert state.sql("select count(*) from definitions") == [(1,)]


def knowing(**columns):
    return RunState(baselines=Baselines(columns=columns))


def test_a_transaction_that_fails_leaves_nothing(store):
    with open_store(store.project()._manifest) as opened:
        opened.save(knowing(kept=("a",)))
        with pytest.raises(KeyError), opened.transaction():
            opened.save(knowing(lost=("b",)))
            raise KeyError
        assert opened.load().baselines.columns == {"kept": ("a",)}


def test_any_text_can_be_stored(store):
    odd = {"100% 'sure'? $1 æ": ("\0",)}
    with open_store(store.project()._manifest) as opened:
        opened.save(knowing(**odd))
        assert opened.load().baselines.columns == odd
        opened.add_acceptance(
            Acceptance("finding", "subject", "me", "a NUL \0 in plain text", datetime.now(UTC))
        )
        assert [each.by for each in opened.acceptances()] == ["me"]


def test_projects_that_share_a_state_are_kept_apart(store, back_end):
    if back_end == "sqlite":
        (store.root.parent / "team.db").touch()
        store.append("semantic.yml", "state: sqlite:///../team.db\n")
    store.sql("update raw.inventory set on_hand = 0")
    store.check(notify=False)
    settings = store.read("semantic.yml")
    store.append("semantic.yml", "name: other\n")
    with open_store(store.project()._manifest) as other:
        assert (other.load(), other.outbox.undelivered()) == (RunState(), [])
        other.save(RunState())
    store.write("semantic.yml", settings)
    report = store.check()
    assert (report.errors, report.run.baseline) == ([], True)
