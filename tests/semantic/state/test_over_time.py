"""State that earlier versions wrote, and state that has grown old."""

import json
import shutil

import pytest

from semantic.state.sqlite import SqliteDatabase
from tests.support.workspace import FIXTURES

# What had been done to the `store` project when format-1.db was written. That file is never written again.
CHANGES = """alter table raw.inventory alter on_hand type bigint;
    update raw.orders set channel = 'online' where channel = 'web' and ordered_at >= '2026-03-01';
    update raw.orders set amount = amount * 10"""
SETTINGS = "keep_history: 900 years\nsubscriptions: [{owner: data, digest: daily}]\n"


def test_format_1_opens_whole(store, inbox):
    store.sql(CHANGES)
    store.append("semantic.yml", SETTINGS)
    (store.root / ".semantic").mkdir()
    shutil.copy(FIXTURES / "states/format-1.db", store.root / ".semantic/state.db")

    project = store.project()
    history, last = project.history(), project.status()
    assert [run.status for run in history.runs] == ["pass", "fail"]
    assert [reading.value for reading in history.readings["revenue"]] == [3857, 39290]
    decisions = {event.text for events in history.events.values() for event in events if event.what[0] == "a"}
    assert decisions == {
        "supply approved the change to raw.inventory.on_hand",
        "marketing took raw.orders.channel as normal: the web shop was renamed",
    }
    assert {message.owner for message in last.notifications} == {"finance", "marketing", "supply"}

    # The approval, the accepted values and the mute all hold, and the queued messages and the digest arrive.
    [finding] = store.check().findings
    assert (finding.subject, finding.muted_until.year) == ("revenue", 2099)
    project.notify(now="2026-04-02T12:00:00Z")
    assert {message["owner"] for message in inbox.messages} == {"data", "finance", "marketing", "supply"}


def test_old_runs_are_forgotten_but_not_by_a_clock_in_the_future(store):
    store.append("semantic.yml", "keep_history: 30 days\n")
    for day in ("2026-01-01", "2026-03-15", "2026-03-31"):
        store.check(now=day, schema_only=True)
    assert [f"{run.at:%m-%d}" for run in store.project().history().runs] == ["03-15", "03-31"]
    store.edit("semantic.yml", "30 days", "100 years")
    store.check(now="2926-01-01", schema_only=True)
    assert len(store.project().history().runs) == 3


@pytest.mark.parametrize("watch", ["", "off"])
def test_runs_on_the_same_data_store_the_same_text(store, state, monkeypatch, watch):
    monkeypatch.setenv("SEMANTIC_WATCH", watch)
    stored = []
    for _ in range(4):
        store.check()
        stored.append(dict(state.sql("select name, content from normals")))
    assert stored[1:] == stored[:1] * 3
    periods = list(json.loads(stored[0]["ledger of revenue"])["values"])
    assert periods == sorted(periods)


def test_a_run_takes_no_more_steps_after_10_000_earlier_ones(store, state, monkeypatch):
    steps, opened = [], SqliteDatabase.__init__

    def counting(self, path):
        opened(self, path)
        self._connection.set_progress_handler(lambda: steps.append(1), 1)

    def steps_of_a_run():
        steps.clear()
        assert store.check().errors == []
        return len(steps)

    monkeypatch.setattr(SqliteDatabase, "__init__", counting)
    steps_of_a_run()
    at_first = steps_of_a_run()
    many = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 10000)"
    state.sql(f"""{many} insert into runs (scope, id, at, status, report)
        select scope, i, at, status, '' from runs, n where number = 1""")
    state.sql(f"""{many} insert into outbox (scope, id, owner, channel, body, status)
        select ':', i, '', '', '', 'sent' from n""")
    steps_of_a_run()
    assert steps_of_a_run() < at_first * 1.1


@pytest.mark.parametrize("address", ["sqlite:///.semantic/state.db", "sqlite:///{root}/./.semantic/state.db"])
@pytest.mark.parametrize("scope", [":", "store"])
def test_a_file_is_one_state_however_it_was_addressed(store, state, monkeypatch, address, scope):
    """Format 1 kept a project under its name where a variable gave the address."""
    store.check()
    for table in ("runs", "baselines", "normals", "checked_metrics"):
        state.sql(f"update {table} set scope = '{scope}'")
    store.edit("models/stg_orders.sql", "amount - discount", "amount")
    assert store.check().metrics["revenue"].needs_review
    store.append("semantic.yml", "state: ${SEMANTIC_STATE}\n")
    monkeypatch.setenv("SEMANTIC_STATE", address.format(root=store.root))
    assert store.check().metrics["revenue"].needs_review
