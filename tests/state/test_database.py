import sqlite3
from contextlib import closing

from semantic.state.database import FORMAT_VERSION


def state_sql(store, sql):
    with closing(sqlite3.connect(store.root / ".semantic/state.db")) as connection:
        return connection.execute(sql).fetchall()


def test_state_from_a_newer_version_is_refused_and_the_verdict_stands(store):
    store.check()
    assert state_sql(store, "pragma user_version") == [(FORMAT_VERSION,)]
    state_sql(store, f"pragma user_version = {FORMAT_VERSION + 1}")
    report = store.check()
    assert (report.exit_code(), report.metrics["revenue"].value) == (3, 3857)
    assert "newer" in report.errors[0]


def test_a_corrupt_file_is_left_as_it_is(store):
    store.write(".semantic/state.db", "not a database" * 100)
    assert store.check().exit_code() == 3
    assert store.read(".semantic/state.db") == "not a database" * 100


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


def test_definitions_that_no_metric_needs_are_dropped(store):
    for edit in range(3):
        store.append("models/fct_stock.sql", f"-- comment {edit}\n")
        store.check()
    assert state_sql(store, "select count(*) from definitions") == [(1,)]
