import shutil

import pytest

from tests.support.workspace import NOW, Workspace

BREACH = "update raw.inventory set on_hand = 0"
WARNING = "update raw.orders set order_status = 'lost' where order_status = 'refunded'"


@pytest.fixture
def situations(store, postgres, tmp_path, monkeypatch):
    """A hook's arguments for each situation. Each has a project of its own."""
    monkeypatch.setenv("STATE_URL", postgres)

    def project(name, sql="select 1", shared=True, **arguments):
        copy = Workspace(shutil.copytree(store.root, tmp_path / name))
        copy.sql(sql)
        if shared:
            copy.append("semantic.yml", "state: ${STATE_URL}\n")
        return name, {"project_dir": str(copy.root), "now": NOW, **arguments}

    every = dict(
        [
            project("healthy"),
            project("breach", BREACH),
            project("breach_elsewhere", BREACH, select=["revenue"]),
            project("warning", WARNING),
            project("strict_warning", WARNING, fail_on="warn"),
            project("unreachable"),
            project("lost_state", require_baseline=True),
            project("local_state", shared=False),
            project("allowed_local_state", shared=False, allow_local_state=True),
        ]
    )
    (tmp_path / "unreachable/warehouse.duckdb").unlink()
    return every
