from datetime import UTC, datetime

import pytest

from semantic.state.database import FORMAT_VERSION
from semantic.state.store import open_state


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


def test_a_transaction_that_fails_leaves_nothing(store):
    with open_state(store.project()._manifest) as state:
        with pytest.raises(KeyError), state.transaction():
            state.normals.keep({"lost": 1})
            raise KeyError
        state.normals.keep({"kept": 2})
        assert state.normals.all() == {"kept": 2}


def test_any_text_can_be_stored(store, state):
    with open_state(store.project()._manifest) as opened:
        opened.normals.keep({"100% 'sure'? $1 æ": "\0"})
        assert opened.normals.all() == {"100% 'sure'? $1 æ": "\0"}
        opened.normals.offer("finding", {"name": 1})
        assert opened.normals.accept("finding", "subject", "me", "a NUL \0 in plain text", datetime.now(UTC))
    assert state.sql("select approver from acceptances") == [("me",)]


def test_projects_that_share_a_state_are_kept_apart(store, back_end):
    if back_end == "sqlite":
        (store.root.parent / "team.db").touch()
        store.append("semantic.yml", "state: sqlite:///../team.db\n")
    store.sql("update raw.inventory set on_hand = 0")
    store.check(notify=False)
    settings = store.read("semantic.yml")
    store.append("semantic.yml", "name: other\n")
    with open_state(store.project()._manifest) as other:
        assert not (other.has_runs() or other.open_findings() or other.outbox.undelivered())
        assert not (other.baselines.approved() or other.normals.all())
        other.baselines.drop_unused_definitions()
    store.write("semantic.yml", settings)
    report = store.check()
    assert (report.errors, report.run.baseline) == ([], True)
