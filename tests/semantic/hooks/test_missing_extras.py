import importlib
import sys

import pytest


@pytest.mark.parametrize("extra", ["airflow", "dagster"])
def test_a_missing_orchestrator_prints_its_install_command(extra, monkeypatch):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(ImportError, match=f"pip install '(apache-)?{extra}<"):
        importlib.import_module(f"semantic.hooks.{extra}")
