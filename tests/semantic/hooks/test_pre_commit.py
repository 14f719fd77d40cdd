import subprocess
import sys

import pytest

from tests.test_installation import git_url

pytestmark = pytest.mark.pre_commit

CONFIG = """
repos:
  - repo: {repository}
    rev: HEAD
    hooks:
      - {{id: semantic-validate, args: [--project, store]}}
"""


def test_the_hook_passes_a_valid_project_and_stops_a_deleted_model(store, tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("pre-commit")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(scratch / "home"))
    monkeypatch.setenv("VIRTUALENV_NO_PERIODIC_UPDATE", "1")
    store.write("../.pre-commit-config.yaml", CONFIG.format(repository=git_url(scratch).removeprefix("git+")))
    store.commit("..")

    def pre_commit():
        return subprocess.run([sys.executable, "-m", "pre_commit", "run"], capture_output=True, text=True)

    valid = pre_commit()
    assert (valid.returncode, "Passed" in valid.stdout) == (0, True), valid.stdout
    store.git("rm", "models/fct_stock.sql")
    broken = pre_commit()
    assert (broken.returncode, "fct_stock" in broken.stdout) == (1, True), broken.stdout
