"""Where our own files go, and how they are written."""

import os
import uuid
from pathlib import Path

from semantic.project.bounds import writable_path

OWN_FOLDER = ".semantic"


def own_folder(root: Path) -> Path:
    folder = writable_path(root, f"{OWN_FOLDER}/.gitignore").parent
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
        draft.write_text(text, encoding="utf-8", errors="replace", newline="\n")
        draft.replace(path)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
