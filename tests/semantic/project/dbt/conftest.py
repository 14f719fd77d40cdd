import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.workspace import FIXTURES, Workspace

DBT_PROGRAMS = Path(__file__).parents[4] / ".venv-dbt/bin"


class DbtWorkspace(Workspace):
    def dbt(self, command, *, succeeds=True):
        quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
        arguments = [DBT_PROGRAMS / "dbt", "--no-version-check", *command.split()]
        done = subprocess.run(
            arguments, cwd=self.root, env=os.environ | quiet, capture_output=True, text=True
        )
        assert (done.returncode == 0) == succeeds, done.stdout


@pytest.fixture
def copy_of(tmp_path, monkeypatch):
    def copy(name):
        workspace = DbtWorkspace(shutil.copytree(FIXTURES / name, tmp_path / name))
        workspace.sql(workspace.read("load.sql"))
        monkeypatch.chdir(workspace.root)
        return workspace

    monkeypatch.setenv("HOME", str(tmp_path))
    return copy


@pytest.fixture
def ledger(copy_of, monkeypatch):
    """A project with a macro, a seed, a snapshot, and incremental, ephemeral and versioned models."""
    assert DBT_PROGRAMS.is_dir(), "`make test-installs` installs dbt for these tests"
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{DBT_PROGRAMS}")
    return copy_of("ledger")


@pytest.fixture
def shop(copy_of):
    """A dbt project that needs no macro, and that dbt has never run on."""
    return copy_of("shop")
