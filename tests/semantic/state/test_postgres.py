import shutil
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from semantic import EvaluationError
from semantic.state.address import connect
from tests.support.workspace import NOW, Workspace

pytestmark = pytest.mark.postgres


@pytest.fixture
def back_end():
    return "postgres"


def test_it_keeps_to_its_schema_and_off_the_disk(store, state):
    state.sql("create table public.runs (theirs text)")
    assert store.check().exit_code() == 0
    assert state.sql("select tablename from pg_tables where schemaname = 'public'") == [("runs",)]
    assert state.sql("select count(*) from metric_contracts.runs") == [(1,)]
    assert not (store.root / ".semantic").exists()


def test_another_worker_sees_the_baseline_and_another_project_does_not(store, tmp_path):
    store.check()
    assert Workspace(shutil.copytree(store.root, tmp_path / "worker/store")).check().run.baseline
    assert not Workspace(shutil.copytree(store.root, tmp_path / "other")).check().run.baseline


def test_another_programs_schema_is_left_as_it_is(store, state):
    state.sql("create schema metric_contracts; create table metric_contracts.theirs (id integer)")
    assert "another program's" in store.check().errors[0]
    assert state.sql("select tablename from pg_tables where schemaname = 'metric_contracts'") == [("theirs",)]


def test_a_role_needs_no_more_than_the_schema(store, state, monkeypatch):
    state.sql("create role worker login password 'pw'; create schema metric_contracts authorization worker")
    monkeypatch.setenv("STATE_URL", "postgresql://worker:pw@" + state.address.partition("@")[2])
    assert store.check().errors == []


@pytest.mark.parametrize("mistake", ["password", "database"])
def test_a_refused_login_is_an_error_that_shows_no_password(store, postgres, mistake):
    password = urlsplit(postgres).password
    address = postgres.replace(password, f"{password}x") if mistake == "password" else f"{postgres}x"
    result = store.run(f"check --now {NOW}", STATE_URL=address)
    assert (result.exit_code, "connection failed" in " ".join(result.output.split())) == (3, True)
    assert password not in result.output


def test_a_lost_connection_is_an_error_and_frees_the_lock(store, state):
    with closing(connect(store.project()._manifest)) as database:
        [(session,)] = database.execute("select pg_backend_pid()")
        with pytest.raises(EvaluationError, match="cannot be used"), database.transaction():
            state.sql(f"select pg_terminate_backend({session}, 60000)")
    assert store.check().errors == []


def test_only_a_bare_question_mark_is_a_placeholder(store):
    with closing(connect(store.project()._manifest)) as database:
        assert database.execute("select 'it''s 100%?', ?", ["?"]) == [("it's 100%?", "?")]
