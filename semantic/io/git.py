"""A project as it was at a git ref, written to another folder. The working tree is not touched."""

import subprocess
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from semantic_lineage.core.errors import invalid
from semantic_lineage.core.logs import passed_over

_DEFINITIONS = (".sql", ".yml", ".yaml", ".py", ".lock", ".md", ".csv", ".json")
_SETTINGS = (".env", ".dbtignore")
_VERSIONS_SEARCHED = 50
_SYMBOLIC_LINK = b"120000"


def write_project_at(root: Path, ref: str, folder: Path) -> None:
    try:
        commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
    except (OSError, subprocess.CalledProcessError):
        hint = "a shallow clone has to fetch that ref first"
        raise invalid(f"`{ref}` is neither a folder nor a git ref here", hint=hint) from None

    # Run in the project's folder, this lists only what is below it, by paths that start there.
    listing = (
        entry.split(b"\t", 1) for entry in _git(root, "ls-tree", "-r", "-z", commit).split(b"\0") if entry
    )
    blobs = {}
    for about, name in listing:
        mode, kind, id = about.split()
        path = PurePosixPath(name.decode(errors="surrogateescape"))
        is_file = kind == b"blob" and mode != _SYMBOLIC_LINK and ".." not in path.parts
        if is_file and (path.suffix.lower() in _DEFINITIONS or path.name in _SETTINGS):
            blobs[path] = id

    batch, position = (
        _git(root, "cat-file", "--batch", stdin=b"".join(id + b"\n" for id in blobs.values())),
        0,
    )
    for path in blobs:
        start = batch.index(b"\n", position) + 1
        end = start + int(batch[position:start].split()[2])
        _write(folder / path, batch[start:end])
        position = end + 1


def earlier_versions(root: Path, file: str) -> Iterator[bytes]:
    """A file's contents in the latest commits of any branch that touched it. None outside a repository."""
    with passed_over(OSError, subprocess.CalledProcessError):
        for commit in _git(
            root, "rev-list", "--all", f"--max-count={_VERSIONS_SEARCHED}", "--", file
        ).split():
            with passed_over(subprocess.CalledProcessError):  # That commit deleted it.
                yield _git(root, "cat-file", "blob", f"{commit.decode()}:./{file}")


def path_in_repository(root: Path) -> str:
    """Such as `analytics/`. Empty at the repository's root, and outside any."""
    try:
        return _git(root, "rev-parse", "--show-prefix").decode().strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def _git(root: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    return subprocess.run(["git", *arguments], cwd=root, input=stdin, capture_output=True, check=True).stdout


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
