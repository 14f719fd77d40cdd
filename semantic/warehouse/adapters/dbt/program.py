"""Finds dbt: its command, which may live in another environment, and a Python that has its adapter."""

import re
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from semantic.io.extras import install_command
from semantic_lineage.core.errors import EvaluationError

_EXTRAS = ("bigquery", "databricks", "redshift", "snowflake")


def find_dbt(needed_for: str) -> str:
    if not (program := _dbt_command()):
        raise EvaluationError(f"{needed_for} needs the `dbt` command on the PATH")
    return program


def dbt_python(adapter: str) -> str:
    """Ours if it has the adapter, else that of the `dbt` command."""
    if all(map(find_spec, ("dbt", "dbt.adapters", f"dbt.adapters.{adapter}"))):
        return sys.executable
    if command := _dbt_command():
        program = Path(command).resolve()
        with program.open("rb") as file:
            start = file.read(512)
        if named := re.match(rb"#! ?(\S*python[\d.]*)\s", start):
            return named[1].decode()
        # dbt v2 and the dbt Cloud CLI are no Python programs, whichever Python lies beside them.
        if (b"dbt.cli" in start or program.suffix == ".exe") and (
            beside := shutil.which("python", path=program.parent)
        ):
            return beside
    raise EvaluationError(missing_adapter(adapter))


def missing_adapter(adapter: str) -> str:
    remedy = (
        f"run `{install_command(adapter)}`" if adapter in _EXTRAS else "put a `dbt` that has it on the PATH"
    )
    return f"{adapter} is reached through dbt-{adapter}, which is not installed; {remedy}"


def _dbt_command() -> str | None:
    return shutil.which("dbt") or shutil.which("dbt", path=Path(sys.executable).parent)
