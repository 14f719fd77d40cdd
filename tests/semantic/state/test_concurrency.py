import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from semantic.state.store import open_store
from semantic_contracts.model.baselines import Baselines
from tests.support.workspace import NOW


def test_eight_first_runs_at_once_are_all_recorded_and_alert_once(store, state, inbox):
    store.sql("update raw.inventory set on_hand = 0")
    command = [sys.executable, "-m", "semantic", "check", "--now", NOW]
    runs = [subprocess.Popen(command, cwd=store.root) for _ in range(8)]
    assert [run.wait() for run in runs] == [1] * 8
    assert state.sql("select count(*) from runs") == [(8,)]
    assert [message["owner"] for message in inbox.messages] == ["supply"]


def with_one_more(state):
    return state.learning(Baselines(columns={f"table_{len(state.baselines.columns)}": ()}))


def test_writers_that_start_together_lose_no_update(store):
    manifest, writers, rounds = store.project()._manifest, 8, 10
    start = Barrier(writers)

    def count(_):
        start.wait()
        with open_store(manifest) as state:
            for _ in range(rounds):
                with state.transaction():
                    state.save(with_one_more(state.load()))

    with ThreadPoolExecutor(writers) as pool:
        list(pool.map(count, range(writers)))
    with open_store(manifest) as state:
        assert len(state.load().baselines.columns) == writers * rounds


def test_a_reader_waits_for_no_writer_and_sees_only_what_is_committed(store):
    manifest = store.project()._manifest
    with open_store(manifest) as writer, writer.transaction():
        writer.save(with_one_more(writer.load()))
        with open_store(manifest) as reader:
            assert not reader.load().baselines
