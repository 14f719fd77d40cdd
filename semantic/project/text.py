"""Text files, as people's editors save them."""

import codecs
import os
from pathlib import Path

from semantic.project.bounds import is_readable_from, writable_path
from semantic.project.output import write_whole
from semantic_lineage.problems import EvaluationError, InvalidError, Location, Problem

_LARGEST_FILE = 20_000_000
_PASSED_OVER = (".", "~", "#")


def read_text(root: Path, file: str) -> str:
    if not is_readable_from(root, file):
        raise InvalidError(Problem("is outside the project, or links to a file that is", Location(file)))
    return read_file(root / file, file)


def read_file(path: Path, shown: str) -> str:
    """Wherever it is, so only for a file that the caller named."""
    try:
        with path.open("rb") as stream:
            data = stream.read(min(path.stat().st_size or _LARGEST_FILE, _LARGEST_FILE) + 1)
    except OSError as error:
        raise InvalidError(Problem(f"cannot be read: {error.strerror}", Location(shown))) from None
    if len(data) > _LARGEST_FILE:
        raise InvalidError(Problem(f"passes the limit of {_LARGEST_FILE // 10**6} MB", Location(shown)))
    return _decode(data).replace("\r\n", "\n").replace("\r", "\n")


def write_text(root: Path, file: str, text: str) -> None:
    """Whole or not at all."""
    try:
        write_whole(writable_path(root, file), text)
    except OSError as error:
        raise EvaluationError(f"{file} cannot be written: {error.strerror}") from None


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    if len(data) > 1 and data[:2].count(0) == 1:  # UTF-16 without its mark, starting with a Latin letter
        return data.decode("utf-16-le" if data[0] else "utf-16-be", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def files_under(root: Path, folders: list[str], suffixes: tuple[str, ...]) -> list[str]:
    """Paths relative to the root, in a stable order. Hidden files and editors' leftovers are passed over."""
    found = set()
    for folder in folders:
        if not is_readable_from(root, folder):
            raise InvalidError(
                Problem("is outside the project, or links to a folder that is", Location(folder))
            )
        for place, inner, names in os.walk(root / folder):
            inner[:] = [name for name in inner if not name.startswith(_PASSED_OVER)]
            prefix = "" if Path(place) == root else f"{Path(place).relative_to(root).as_posix()}/"
            found |= {
                prefix + name
                for name in names
                if name.lower().endswith(suffixes) and not name.startswith(_PASSED_OVER)
            }
    return sorted(found)
