"""Finds the user's dbt, which may live in another environment."""

import re
import shutil
import sys
from pathlib import Path

from semantic_lineage.core.errors import EvaluationError


def find_dbt(needed_for: str) -> str:
    program = shutil.which("dbt") or shutil.which("dbt", path=Path(sys.executable).parent)
    if program is None:
        raise EvaluationError(f"{needed_for} needs the `dbt` command on the PATH")
    return program


def dbt_python() -> str:
    """The interpreter that the `dbt` command starts with, else the one beside it."""
    program = Path(find_dbt("this warehouse")).resolve()
    with program.open("rb") as file:
        named = re.match(rb"#! ?(\S*python[\d.]*)\s", file.read(512))
    beside = shutil.which("python", path=program.parent)
    if found := (named[1].decode() if named else beside):
        return found
    raise EvaluationError(
        f"{program} is not dbt Core in a Python environment; put such a `dbt` first on the PATH"
    )
