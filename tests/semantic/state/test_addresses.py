import sqlite3
import sys
from contextlib import closing

import pytest


@pytest.fixture
def shared(store):
    store.append("semantic.yml", "state: ${STATE_URL}\n")
    return store


def test_a_corrupt_file_is_left_as_it_is(store):
    store.write(".semantic/state.db", "not a database" * 100)
    assert store.check().exit_code() == 3
    assert store.read(".semantic/state.db") == "not a database" * 100


def test_another_programs_file_is_refused(shared):
    with closing(sqlite3.connect(shared.root / "theirs.db")) as connection:
        connection.execute("create table theirs (id)")
    assert "another program's" in shared.run("status", STATE_URL="sqlite:///theirs.db").output


def test_an_unset_variable_is_an_error_and_not_a_new_state(shared):
    result = shared.run("status", STATE_URL=None)
    assert (result.exit_code, "STATE_URL is not set" in result.output) == (3, True)
    assert not (shared.root / ".semantic").exists()


def test_a_missing_driver_prints_its_install_command(shared, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "semantic.state.postgres", raising=False)
    result = shared.run("status", STATE_URL="postgresql://127.0.0.1/state")
    assert "pip install 'psycopg[binary]" in " ".join(result.output.split())


@pytest.mark.parametrize(
    "address",
    [
        "mysql://me:hunter2@127.0.0.1/state",
        "postgresql://me:hunter2%zz@127.0.0.1/state",
        "postgresql://me:a@hunter2@127.0.0.1/state",
        "postgresql://me:hunter2/a@127.0.0.1/state",
        "postgresql://me:12/hunter2@127.0.0.1/state",
        "postgresql://me:hunter2/state",
        "postgresql://me:hunter2@[::1/state",
    ],
)
def test_a_malformed_address_is_not_quoted(shared, address, monkeypatch):
    monkeypatch.setattr("psycopg.connect", lambda **_: pytest.fail("it tried to connect"))
    result = shared.run("status", STATE_URL=address)
    assert (result.exit_code, "address" in result.output, "hunter2" in result.output) == (3, True, False)
