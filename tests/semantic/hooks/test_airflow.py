import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.workspace import NOW

pytestmark = pytest.mark.airflow


def test_only_data_that_was_checked_and_did_not_fail_goes_downstream(situations, tmp_path):
    home = tmp_path / "airflow"
    (home / "dags").mkdir(parents=True)
    dag = shutil.copy(Path(__file__).with_name("airflow_dag.py"), home / "dags")
    situations["healthy"]["now"] = f"{{{{ '{NOW}' }}}}"  # As a template.
    (home / "situations.json").write_text(json.dumps(situations))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")} | {
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "SCARF_ANALYTICS": "false",
        "OTEL_SDK_DISABLED": "true",
    }
    subprocess.run([sys.executable, "-m", "airflow", "db", "migrate"], env=environment, check=True)
    subprocess.run([sys.executable, dag], env=environment, check=True)

    ended = json.loads((home / "ended.json").read_text())
    passing = {"healthy", "breach_elsewhere", "warning", "allowed_local_state"}
    assert {name: (ended["states"][name], ended["states"][f"below_{name}"]) for name in situations} == {
        name: ("success", "success") if name in passing else ("failed", "upstream_failed")
        for name in situations
    }
    assert ended["retried"] == ["lost_state", "unreachable"]
    assert ended["returned"]["metrics"]["order_confirmation_rate"] == "warn"
