import shutil

import pytest

from tests.support.inbox import Inbox, serving
from tests.support.workspace import FIXTURES, Workspace


@pytest.fixture(autouse=True)
def _quiet_environment(monkeypatch):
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


@pytest.fixture
def store(_loaded_store, tmp_path, monkeypatch, inbox):
    """A plain project of five metrics whose contracts all hold at `NOW`. Its owners post to `inbox`."""
    root = shutil.copytree(_loaded_store, tmp_path / "store")
    monkeypatch.chdir(root)
    return Workspace(root)
