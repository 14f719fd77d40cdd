"""A CSV file's bytes as text, and its text as rows that know their line."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, Self, cast

from semantic.io.text import NotTextError, find_encoding
from semantic_lineage.core.errors import EvaluationError

MAX_LINE_BYTES = 8_000_000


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
        name = shown_name(path, root)
        try:
            with open_bytes(path) as stream:
                return cls(path, name, find_encoding(stream, encoding))
        except NotTextError as error:
            raise EvaluationError(f"{name}:{error.line}: {error}; set `encoding`") from error
        except (EOFError, zlib.error) as error:
            raise EvaluationError(f"{name}: the compressed file is damaged ({error})") from error

    def rows(self, delimiter: str, *, skip: int = 0, padded: bool = False) -> Iterator[Row]:
        """Every row after the first `skip` lines. `padded` allows spaces before an opening quote."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with io.TextIOWrapper(open_bytes(self.path), encoding, newline="") as text:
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


def shown_name(path: Path, root: Path) -> str:
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def open_bytes(path: Path) -> IO[bytes]:
    return cast("IO[bytes]", gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")
