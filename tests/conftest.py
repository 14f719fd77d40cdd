import gc
import shutil
import uuid

import pytest

from tests.support.inbox import Inbox, serving
from tests.support.postgres import run_sql, running_postgres
from tests.support.states import PostgresState, SqliteState
from tests.support.workspace import FIXTURES, Workspace

# In these files and folders, each test that uses `store` runs once on each back end of the state.
ON_BOTH_BACK_ENDS = (
    "tests/semantic/state/test_database.py",
    "tests/semantic/state/test_concurrency.py",
    "tests/semantic/state/test_format_1.py",
    "tests/semantic/engine/test_alerts.py",
    "tests/semantic/commands/test_lock.py",
    "tests/semantic/project/dbt/test_ledger_with_dbt.py",
    "tests/semantic/notify/test_delivery.py",
    "tests/semantic/notify/test_retries.py",
    "tests/semantic/server/test_server.py::test_a_subscription",
    "tests/contracts/incremental/test_between_full_scans.py::test_no_personal",
    "tests/scenarios/",
)
# The watch triples the time of a check, so it is on only in these. A scenario file can turn it off.
WITH_THE_WATCH = (
    "tests/contracts/causes/",
    "tests/contracts/watch/",
    "tests/engines/test_clouds.py::test_every_command",
    "tests/contracts/rules/test_periods.py",
    "tests/docs/",
    "tests/engines/test_same_verdicts.py",
    "tests/example/",
    "tests/pitfalls/test_awkward_values.py",
    "tests/pitfalls/test_empty_files.py",
    "tests/robustness/test_nothing_leaks.py",
    "tests/robustness/test_text_stays_text.py",
    "tests/scenarios/",
    "tests/semantic/cli/test_output.py",
    "tests/semantic/commands/test_explain.py",
    "tests/semantic/commands/test_history.py",
    "tests/semantic/project/dbt/test_ledger_with_dbt.py",
    "tests/semantic/state/test_format_",
)


def pytest_collection_finish():
    # As in the command itself: searching for garbage would take a good part of the time.
    gc.freeze()
    gc.set_threshold(200_000, 20, 1000)


def pytest_generate_tests(metafunc):
    if "back_end" in metafunc.fixturenames and metafunc.definition.nodeid.startswith(ON_BOTH_BACK_ENDS):
        # With both marks, two suites would each run it.
        marks = () if metafunc.definition.get_closest_marker("installs") else pytest.mark.postgres
        metafunc.parametrize("back_end", ["sqlite", pytest.param("postgres", marks=marks)])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skipped test looks green, so one that needs a service is deselected by its marker instead."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _quiet_environment(monkeypatch, request):
    monkeypatch.setenv("SEMANTIC_WATCH", "" if request.node.nodeid.startswith(WITH_THE_WATCH) else "off")
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture
def inbox(monkeypatch):
    with serving(Inbox()) as server:
        monkeypatch.setenv("HOOK_URL", server.url)
        yield server


@pytest.fixture(scope="session")
def _loaded_store(tmp_path_factory):
    loaded = Workspace(shutil.copytree(FIXTURES / "store", tmp_path_factory.mktemp("loaded") / "store"))
    loaded.sql(loaded.read("load.sql"))
    return loaded.root


@pytest.fixture(scope="session")
def _postgres_server():
    with running_postgres() as address:
        yield address


@pytest.fixture
def postgres(_postgres_server):
    """The address of an empty database."""
    name = f"test_{uuid.uuid4().hex}"
    run_sql(f"{_postgres_server}/postgres", f"create database {name}")
    yield f"{_postgres_server}/{name}"
    run_sql(f"{_postgres_server}/postgres", f"drop database {name} with (force)")


@pytest.fixture
def back_end():
    return "sqlite"


@pytest.fixture
def store(_loaded_store, tmp_path, monkeypatch, inbox, back_end, request):
    """A plain project of five metrics whose contracts all hold at `NOW`. Its owners post to `inbox`."""
    workspace = Workspace(shutil.copytree(_loaded_store, tmp_path / "store"))
    monkeypatch.chdir(workspace.root)
    if back_end == "postgres":
        monkeypatch.setenv("STATE_URL", request.getfixturevalue("postgres"))
        workspace.write("semantic.yml", "state: ${STATE_URL}\n" + workspace.read("semantic.yml"))
    return workspace


@pytest.fixture
def state(store, back_end, request):
    """What `store` keeps between runs."""
    if back_end == "postgres":
        return PostgresState(request.getfixturevalue("postgres"))
    return SqliteState(store.root)
