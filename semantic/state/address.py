"""From `state:` to its back end."""

import os
import re
from pathlib import Path

from semantic.io.extras import install_command
from semantic.project.manifest import Manifest
from semantic.project.settings import UnsetVariableError, expand
from semantic.state.database import Database
from semantic.state.sqlite import SqliteDatabase
from semantic_lineage.core.errors import EvaluationError

_SQLITE = "sqlite:///"
_POSTGRES = ("postgresql://", "postgres://")


def is_local(manifest: Manifest) -> bool:
    """Whether the state is a file, which other machines do not see."""
    return _address(manifest).startswith(_SQLITE)


def is_inside_project(manifest: Manifest) -> bool:
    written = _address(manifest).removeprefix(_SQLITE)
    return is_local(manifest) and _path(manifest, written).is_relative_to(manifest.root.resolve())


def connect(manifest: Manifest) -> Database:
    address = _address(manifest)
    if address.startswith(_SQLITE):
        return SqliteDatabase(_path(manifest, address.removeprefix(_SQLITE)))
    try:
        from semantic.state.postgres import PostgresDatabase
    except ImportError as error:
        raise EvaluationError(
            f"state in PostgreSQL needs its driver; run `{install_command('postgres')}`"
        ) from error
    return PostgresDatabase(address)


def _path(manifest: Manifest, written: str) -> Path:
    """A project's own files may not make us create a file outside it. Whoever runs it may."""
    path = Path(os.path.realpath(manifest.root / written))
    is_from_environment = re.fullmatch(r"\$\{\w+\}", manifest.settings.state)
    is_prepared = path.is_file() and path.suffix in (".db", ".sqlite", ".sqlite3")
    if not (path.is_relative_to(manifest.root.resolve()) or is_from_environment or is_prepared):
        raise EvaluationError(
            f"the state cannot be used: {written} is outside the project; create it first, as an empty .db "
            "file, or give the whole address in a variable, as in `state: ${SEMANTIC_STATE}`"
        )
    return path


def _address(manifest: Manifest) -> str:
    try:
        address = expand(manifest.settings.state)
    except UnsetVariableError as error:
        raise EvaluationError(f"the state cannot be used: {error}") from error
    if not address.startswith((_SQLITE, *_POSTGRES)):
        # The value is not shown, since it may hold a password.
        raise EvaluationError(
            "the state cannot be used: the variable in `state:` must hold an address like "
            "`postgresql://host/database` or `sqlite:///.semantic/state.db`"
        )
    return address
