"""`semantic screen`'s files. An accepted record is written as it was read."""

import csv
import glob
import gzip
import io
import json
import shutil
import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
from pydantic_core import to_json

from semantic.commands.ingestion.screen import Screening
from semantic.io.files import replacing
from semantic.io.text import NotTextError, find_encoding
from semantic.warehouse.files.csv_file import CsvFile
from semantic.warehouse.files.csv_layout import find_layout
from semantic.warehouse.files.options import FileTable
from semantic_lineage.core.errors import EvaluationError, Location, invalid


class RecordFile(ABC):
    is_text = False
    records: list[Any]
    lines: Sequence[int] = ()

    @abstractmethod
    def write(self, places: Sequence[int], path: Path) -> None:
        """Those records, in its own format."""

    def save(self, screening: Screening, accepted: Path, rejected: Path) -> None:
        """Neither file is replaced until both are written."""
        refused = {each.index for each in screening.rejected}
        try:
            with replacing(accepted) as good, replacing(rejected) as bad, bad.open("wb") as stream:
                self.write([n for n in range(len(self.records)) if n not in refused], good)
                for each in screening.rejected:
                    line = {"line": self.lines[each.index]} if self.lines else {}
                    entry = {"record": each.record, "reasons": each.reasons, **line}
                    stream.write(json.dumps(entry, default=_plain).encode() + b"\n")
        except OSError as error:
            raise EvaluationError(f"{error.filename} cannot be written: {error.strerror}") from None


def _plain(value: Any) -> Any:
    return json.loads(to_json(value, bytes_mode="base64", serialize_unknown=True))


class _JsonLines(RecordFile):
    def __init__(self, text: str) -> None:
        numbered = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        self.lines, self._texts = [n for n, _ in numbered], [line for _, line in numbered]
        self.records = [_parsed(line) for line in self._texts]

    def write(self, places: Sequence[int], path: Path) -> None:
        path.write_bytes("".join(f"{self._texts[n]}\n" for n in places).encode())


def _parsed(line: str) -> Any:
    """A line that is no JSON stays text, and is rejected as that."""
    try:
        return json.loads(line.encode())
    except (ValueError, RecursionError):
        return line.rstrip("\r")


class _JsonArray(RecordFile):
    def __init__(self, text: str) -> None:
        self.records, self._texts, decoder = [], [], json.JSONDecoder()
        at = text.index("[") + 1
        for _ in json.loads(text):
            while text[at] in " \t\r\n,":
                at += 1
            record, end = decoder.raw_decode(text, at)
            self.records.append(record)
            self._texts.append(text[at:end])
            at = end

    def write(self, places: Sequence[int], path: Path) -> None:
        path.write_bytes(("[" + ",\n".join(self._texts[n] for n in places) + "]\n").encode())


class _Csv(RecordFile):
    is_text = True

    def __init__(self, file: CsvFile) -> None:
        self._layout = layout = find_layout(file, FileTable(path=file.name))
        names = [name.lower() for name in layout.names if name]
        if twice := [name for name in names if names.count(name) > 1]:
            raise invalid(f"two columns are named `{twice[0]}`", Location(file.name, layout.header.line))
        self._rows = [row for row in layout.rows() if row.filled]
        self.lines = [row.line for row in self._rows]
        self.records = [self._record(row.cells) for row in self._rows]

    def _record(self, cells: list[str]) -> Any:
        """A row with too few or too many cells stays a list, and is rejected as that."""
        names = self._layout.names
        if any(names[len(cells) :]) or any(cells[len(names) :]):
            return cells
        cells = [cell.strip() for cell in cells] if self._layout.padded else cells
        return {name: cell or None for name, cell in zip(names, cells, strict=False) if name}

    def write(self, places: Sequence[int], path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream, delimiter=self._layout.delimiter, lineterminator="\n")
            writer.writerows([self._layout.header.cells, *(self._rows[n].cells for n in places)])


class _Parquet(RecordFile):
    def __init__(self, path: Path) -> None:
        self._duckdb = duckdb.connect()
        self._duckdb.read_parquet(glob.escape(str(path)), hive_partitioning=False).create("records")
        table = self._duckdb.table("records")
        self.records = [dict(zip(table.columns, row, strict=True)) for row in table.fetchall()]

    def write(self, places: Sequence[int], path: Path) -> None:
        kept = "FROM records WHERE rowid IN (SELECT unnest(?::JSON::BIGINT[])) ORDER BY rowid"
        try:
            self._duckdb.sql(kept, params=[json.dumps(places)]).write_parquet(str(path))
        except duckdb.IOException as error:
            raise EvaluationError(f"the accepted records cannot be written: {error}") from None


def read_records(path: Path) -> RecordFile:
    """`-` is standard input. The content tells the format, so that a pipe needs no option."""
    name = "standard input" if str(path) == "-" else str(path)
    try:
        with ExitStack() as stack:
            if str(path) == "-" or (path.exists() and not path.is_file()):
                source = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
                path = Path(stack.enter_context(TemporaryDirectory(prefix="semantic-"))) / "records"
                with path.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            return _read(path, name)
    except NotTextError as error:
        raise invalid(str(error), Location(name, error.line), "save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise invalid(f"is not valid JSON: {error.msg}", Location(name, error.lineno)) from None
    except (OSError, EOFError, zlib.error, duckdb.Error) as error:
        raise invalid(
            f"cannot be read: {getattr(error, 'strerror', None) or error}", Location(name)
        ) from None


def _read(path: Path, name: str) -> RecordFile:
    data = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    if data.startswith(b"PAR1"):
        return _Parquet(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    # Bytes that are no UTF-8 spoil only their own line.
    is_json_lines = suffix in (".jsonl", ".ndjson") or data.startswith(b'{"')
    encoding = "utf-8" if is_json_lines and 0 not in data[:4] else find_encoding(io.BytesIO(data))
    text = data.decode(encoding, "surrogateescape").removeprefix("\ufeff")
    start = text.lstrip()[:1]
    if suffix in (".csv", ".tsv") and start:
        return _Csv(CsvFile(path, name, encoding))
    if start == "[" and not is_json_lines:
        return _JsonArray(text)
    return _JsonLines(text) if is_json_lines or start in "{" else _Csv(CsvFile(path, name, encoding))
