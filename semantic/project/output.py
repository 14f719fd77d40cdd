"""Where our own files go, and how they are written."""

import os
import uuid
from pathlib import Path

from semantic_lineage.problems import EvaluationError

OWN_FOLDER = ".semantic"


def own_folder(root: Path) -> Path:
    folder = root / OWN_FOLDER
    if folder.is_symlink() and not folder.resolve().is_relative_to(root.resolve()):
        raise EvaluationError(f"{OWN_FOLDER} links to a folder outside the project")
    make_ignored_folder(folder)
    return folder


def make_ignored_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")


def write_whole(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, and a link in its place is replaced, not followed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        draft.write_text(text, encoding="utf-8", errors="replace")
        draft.replace(path)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
