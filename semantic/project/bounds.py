"""Keeps a project's paths and links inside the project, since it may be somebody's pull request."""

import os
from pathlib import Path

from semantic_lineage.problems import EvaluationError

_DEFINITIONS = (".sql", ".yml", ".yaml", ".py", ".csv")


def is_readable_from(root: Path, file: str) -> bool:
    """Definitions may also come from the same git repository, or from a dbt package that is linked in."""
    written, real = root / file, Path(os.path.realpath(root / file))
    if real == written:
        if real.is_relative_to(root):
            return True
    elif _kind(real) != _kind(written):  # Such as `models/a.sql` for `.env`.
        return False
    if real.is_relative_to(root.resolve()):
        return True
    is_definition = real.suffix.lower() in _DEFINITIONS or real.name == ".dbtignore" or not real.is_file()
    return is_definition and any(map(real.is_relative_to, _lenders(root.resolve(), written)))


def _kind(path: Path) -> str:
    return ".yml" if path.suffix == ".yaml" else path.suffix


def _lenders(root: Path, written: Path) -> list[Path]:
    repository = (folder for folder in root.parents if (folder / ".git").exists())
    linked = (f for f in (written, *written.parents) if f.is_symlink() or f.parent.is_symlink())
    packages = (folder for folder in linked if (folder / "dbt_project.yml").is_file())
    return [
        *([] if (root / ".git").exists() else list(repository)[:1]),
        *(each.resolve() for each in packages),
    ]


def writable_path(root: Path, file: str) -> Path:
    path = root / file
    if not Path(os.path.realpath(path.parent)).is_relative_to(root.resolve()):
        raise EvaluationError(f"{file} cannot be written: its folder is outside the project")
    return path
