"""A project's files, read and written. No path or link may leave it, since it may be a pull request."""

import codecs
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path

from semantic.io.text import NotTextError, find_encoding
from semantic_lineage.core.errors import EvaluationError, Location, invalid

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


_LONGEST_EDIT_SECONDS = 120
_LARGEST_FILE = 20_000_000
_PASSED_OVER = (".", "~", "#")


def read_text(root: Path, file: str) -> str:
    if not is_readable_from(root, file):
        raise invalid("is outside the project, or links to a file that is", Location(file))
    return read_file(root / file, file)


def read_file(path: Path, shown: str) -> str:
    """Wherever it is, so only for a file that the caller named."""
    try:
        with path.open("rb") as stream:
            data = stream.read(min(path.stat().st_size or _LARGEST_FILE, _LARGEST_FILE) + 1)
    except OSError as error:
        raise invalid(f"cannot be read: {error.strerror}", Location(shown)) from None
    if len(data) > _LARGEST_FILE:
        raise invalid(f"passes the limit of {_LARGEST_FILE // 10**6} MB", Location(shown))
    try:
        text = data.decode(find_encoding(BytesIO(data)))
    except NotTextError as error:
        raise invalid(str(error), Location(shown, error.line), "save it as UTF-8") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def write_text(root: Path, file: str, text: str) -> None:
    """Whole or not at all. A file keeps its line ends and byte order mark, so that the diff is small."""
    path = writable_path(root, file)
    try:
        if path.is_symlink() and is_readable_from(root, file):
            path = path.resolve()
        old = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
        text = text.replace("\n", "\r\n") if b"\r" in old else text
        write_whole(path, "\ufeff" * old.startswith(codecs.BOM_UTF8) + text)
    except OSError as error:
        raise EvaluationError(f"{file} cannot be written: {error.strerror}") from None


@contextmanager
def editing(root: Path) -> Iterator[None]:
    """Around reading a project's file and writing it back, so that two commands at once lose no entry."""
    from tempfile import gettempdir

    from filelock import FileLock

    from semantic_contracts.findings import digest

    # Outside the project, which gains no other file. Each user has their own, as they cannot open another's.
    key = digest(os.getenv("HOME", ""), str(root.resolve()))
    try:
        held = FileLock(Path(gettempdir(), f"semantic-{key}.lock")).acquire(timeout=_LONGEST_EDIT_SECONDS)
    except OSError as error:
        reason = error.strerror or "another command is still editing them"
        raise EvaluationError(f"the project's files cannot be written: {reason}") from None
    with held:
        yield


def files_under(root: Path, folders: list[str], suffixes: tuple[str, ...]) -> list[str]:
    """Paths relative to the root, in a stable order. Hidden files and editors' leftovers are passed over."""
    found = set()
    for folder in folders:
        if not is_readable_from(root, folder):
            raise invalid("is outside the project, or links to a folder that is", Location(folder))
        for place, inner, names in os.walk(root / folder):
            inner[:] = [name for name in inner if not name.startswith(_PASSED_OVER)]
            prefix = "" if Path(place) == root else f"{Path(place).relative_to(root).as_posix()}/"
            found |= {
                prefix + name
                for name in names
                if name.lower().endswith(suffixes) and not name.startswith(_PASSED_OVER)
            }
    return sorted(found)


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
    """A link in its place is replaced, not followed."""
    with replacing(path, follows_links=False) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace", newline="\n")


@contextmanager
def replacing(path: Path, *, follows_links: bool = True) -> Iterator[Path]:
    """A draft to write, which then takes the file's place and mode. A reader sees the old or the new."""
    if (follows_links or not path.is_symlink()) and (path.is_char_device() or path.is_fifo()):
        yield path
        return
    target = path.resolve() if follows_links else path
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        if target.is_file() and not target.is_symlink():
            draft.chmod(target.stat().st_mode | stat.S_IWUSR)
        yield draft
        with draft.open("ab") as stream:
            os.fsync(stream.fileno())
        if target.is_file() and not target.is_symlink():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, os.fspath(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()
