"""The small shop that `semantic demo` writes, and the incidents that it plays."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from semantic_lineage.core.errors import EvaluationError

_TEMPLATE = Path(__file__).parent / "shop"


def write_project(directory: Path, now: datetime) -> None:
    """Write the project, with a healthy warehouse whose data ends just before `now`."""
    for source in _TEMPLATE.rglob("*"):
        if source.is_file():
            copy = directory / source.relative_to(_TEMPLATE)
            copy.parent.mkdir(parents=True, exist_ok=True)
            # Contents only: an installed package may be read-only, and the copy is there to be edited.
            shutil.copyfile(source, copy)
    _run_script("load.sql", directory, now)


def rename_status(directory: Path, now: datetime) -> int:
    """Write `approved` for `confirmed` on recent orders. Returns how many rows changed."""
    [(changed,)] = _run_script("rename_status.sql", directory, now)
    return changed


def lose_quantities(directory: Path, now: datetime) -> None:
    """Leave yesterday's orders from the app without a quantity."""
    _run_script("lose_quantities.sql", directory, now)


def _run_script(name: str, directory: Path, now: datetime) -> list[tuple[int]]:
    import duckdb

    warehouse = directory / "warehouse.duckdb"
    try:
        with duckdb.connect(warehouse) as connection:
            connection.execute(f"set variable now = timestamp '{now.astimezone(UTC):%Y-%m-%d %H:%M:%S}'")
            return connection.execute((_TEMPLATE / "data" / name).read_text(encoding="utf-8")).fetchall()
    except duckdb.Error as error:
        raise EvaluationError(f"cannot write {warehouse}: {str(error).splitlines()[0]}") from error
