"""A CSV file's bytes as text, and its text as rows that know their line."""

import codecs
import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, Self, cast

from semantic_lineage.core.errors import EvaluationError

MAX_LINE_BYTES = 8_000_000

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


@dataclass(frozen=True)
class CsvFile:
    path: Path
    name: str
    """As messages give it: relative to the project."""
    encoding: str

    @classmethod
    def open(cls, path: Path, root: Path, encoding: str | None) -> Self:
        name = path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
        try:
            return cls(path, name, _find_encoding(path, name, encoding))
        except (EOFError, zlib.error) as error:
            raise EvaluationError(f"{name}: the compressed file is damaged ({error})") from error

    def rows(self, delimiter: str, *, skip: int = 0, padded: bool = False) -> Iterator[Row]:
        """Every row after the first `skip` lines. `padded` allows spaces before an opening quote."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with io.TextIOWrapper(_open_bytes(self.path), encoding, newline="") as text:
            for _ in zip(range(skip), text, strict=False):
                pass
            reader = csv.reader(text, delimiter=delimiter, skipinitialspace=padded, strict=True)
            line = skip + 1
            try:
                for cells in reader:
                    yield Row(line, cells)
                    line = skip + reader.line_num + 1
            except csv.Error as error:
                raise EvaluationError(
                    f"{self.name}:{line}: a quoted value does not end at a delimiter; "
                    'close it, write a quote inside it as "", or set `delimiter`'
                ) from error


def _open_bytes(path: Path) -> IO[bytes]:
    return cast("IO[bytes]", gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def _find_encoding(path: Path, name: str, declared: str | None) -> str:
    with _open_bytes(path) as file:
        start = file.read(4096)
    encoding = codecs.lookup(declared).name if declared else _evident_encoding(start)
    line, seen_accents = _scan(path, encoding or "utf-8")
    if line is None:
        return encoding or "utf-8"
    # A file that is partly UTF-8 is damaged, and reading it as Windows text would garble the good part.
    if encoding is None and not seen_accents and _scan(path, "cp1252")[0] is None:
        return "cp1252"
    raise EvaluationError(f"{name}:{line}: this is not {encoding or 'utf-8'} text; set `encoding`")


def _evident_encoding(start: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    if start.count(0) > len(start) / 4:
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    return None


def _scan(path: Path, encoding: str) -> tuple[int | None, bool]:
    """The first line that is not in `encoding`, and whether anything beyond ASCII came before it."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line, seen_accents = 1, False
    with _open_bytes(path) as file:
        try:
            while chunk := file.read(1 << 20):
                text = decoder.decode(chunk)
                line += text.count("\n")
                seen_accents |= not text.isascii()
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            good = error.object[: error.start]
            return line + good.count(b"\n"), seen_accents or not good.isascii()
        except UnicodeError:
            return line, seen_accents
    return None, seen_accents
