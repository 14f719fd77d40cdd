"""Text files, as people's editors save them."""

import codecs
import os
from pathlib import Path

from semantic_lineage.problems import EvaluationError, InvalidError, Location, Problem

_PASSED_OVER = (".", "~", "#")


def read_text(root: Path, file: str) -> str:
    try:
        data = (root / file).read_bytes()
    except OSError as error:
        raise InvalidError(Problem(f"cannot be read: {error.strerror}", Location(file))) from None
    return _decode(data).replace("\r\n", "\n").replace("\r", "\n")


def write_text(root: Path, file: str, text: str) -> None:
    """Whole or not at all."""
    unfinished = (root / file).with_name(f".{Path(file).name}.new")
    try:
        unfinished.parent.mkdir(exist_ok=True)
        unfinished.write_text(text, encoding="utf-8", newline="\n")
        unfinished.replace(root / file)
    except OSError as error:
        raise EvaluationError(f"{file} cannot be written: {error.strerror}") from None


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def files_under(root: Path, folders: list[str], suffixes: tuple[str, ...]) -> list[str]:
    """Paths relative to the root, in a stable order. Hidden files and editors' leftovers are passed over."""
    found = set()
    for folder in folders:
        for place, inner, names in os.walk(root / folder):
            inner[:] = [name for name in inner if not name.startswith(_PASSED_OVER)]
            prefix = "" if Path(place) == root else f"{Path(place).relative_to(root).as_posix()}/"
            found |= {
                prefix + name
                for name in names
                if name.lower().endswith(suffixes) and not name.startswith(_PASSED_OVER)
            }
    return sorted(found)
