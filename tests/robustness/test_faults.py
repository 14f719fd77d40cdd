"""Crashes, full disks and damaged state."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.workspace import NOW

CHECK = [sys.executable, "-m", "semantic", "check", "--now", NOW, "--format", "json"]
BREAK = "update raw.orders set amount = amount * 10"


def assert_verdict_with_an_error(output):
    report = json.loads(output)
    assert (report["status"], report["findings"][0]["subject"]) == ("fail", "revenue")
    assert "the state in" in report["errors"][0]


def test_100_kills_lose_no_alert_and_leave_no_partial_run(store, inbox, tmp_path):
    store.check()
    store.sql("update raw.inventory set on_hand = 0")  # A small table, whose breach is quickly explained.
    script = Path(__file__).with_name("killer.py")
    done = subprocess.run(
        [sys.executable, script, NOW, "100", tmp_path / "kills"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr

    recorded, ids = [], set()
    for folder in sorted((tmp_path / "kills").iterdir()):
        shutil.rmtree(store.root / ".semantic")
        shutil.copytree(folder, store.root / ".semantic")
        with closing(sqlite3.connect(store.root / ".semantic/state.db")) as state:
            assert state.execute("pragma integrity_check").fetchall() == [("ok",)]
            counts = [
                state.execute(f"select count(*) from {t}").fetchone()[0]
                for t in ("runs", "open_findings", "outbox")
            ]
            assert counts in ([1, 0, 0], [2, 1, 1])
            recorded.append(counts[0] == 2)
            if recorded[-1]:
                store.project().notify()
            else:
                store.check("stock_value", kinds=["value_range"])
            [(id, status)] = state.execute("select id, status from outbox").fetchall()
        assert status == "sent"
        ids.add(id)
    assert len(ids) == 100 and ids <= {message["id"] for message in inbox.messages}
    assert 20 < sum(recorded) < 80, "the kills must fall on both sides of the commit"


def test_a_full_disk_still_gives_the_verdict(store):
    store.check()
    store.sql(BREAK)
    no_room = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    assert_verdict_with_an_error(
        subprocess.run([sys.executable, "-B", *CHECK[1:]], capture_output=True, **no_room).stdout
    )
    assert len(store.project().history().runs) == 1


def test_a_read_only_state_folder_still_gives_the_verdict(store):
    store.sql(BREAK)
    (store.root / ".semantic").mkdir(mode=0o555)
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (
        os.geteuid() == 0
    )
    assert_verdict_with_an_error(subprocess.run([*unprivileged, *CHECK], capture_output=True).stdout)


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"not a database" * 99,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
    ],
    ids=["overwritten", "cut short", "pages lost"],
)
def test_a_corrupt_state_is_never_overwritten(store, damage):
    store.check()
    store.sql(BREAK)
    file = store.root / ".semantic/state.db"
    file.write_bytes(damaged := damage(file.read_bytes()))
    assert_verdict_with_an_error(store.run(CHECK[3:]).stdout)
    assert {store.run(command).exit_code for command in ("status", "history", "report", "notify")} == {3}
    assert file.read_bytes() == damaged


@pytest.mark.parametrize(
    "damage", ["update definitions set content = x'00'", "update normals set content = '{'"]
)
def test_a_damaged_row_is_an_error(store, state, damage):
    store.check()
    store.sql(BREAK)
    state.sql(damage)
    assert_verdict_with_an_error(store.run(CHECK[3:]).stdout)


def test_a_crash_is_not_taken_for_a_breach(store):
    broken = "import semantic.cli, semantic.api; semantic.api.Project.check = None; semantic.cli.main()"
    done = subprocess.run([sys.executable, "-c", broken, "check"], capture_output=True, text=True)
    assert done.returncode == 3 and "Traceback" in done.stderr
