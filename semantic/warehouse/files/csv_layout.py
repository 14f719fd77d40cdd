"""Find a CSV file's delimiter and header.

DuckDB's sniffer is not used: it settles doubt by skipping rows, and says nothing.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from semantic.warehouse.files.csv_file import CsvFile, Row
from semantic.warehouse.files.options import FileTable
from semantic_lineage.core.errors import EvaluationError

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 200
_MAX_TITLE_LINES = 20
_NUMBER_OR_DATE = re.compile(r"\s*-?\d[\d.,/: -]*")


@dataclass(frozen=True)
class CsvLayout:
    file: CsvFile
    delimiter: str
    header: Row

    @property
    def names(self) -> list[str]:
        return [cell.strip() for cell in self.header.cells]

    @property
    def padded(self) -> bool:
        """Whether the header is typed `a, b` or `a ,b`: then spaces around a value are not part of it."""
        gaps = list(pairwise(self.header.cells))
        return bool(gaps) and all(left.endswith(" ") or right.startswith(" ") for left, right in gaps)

    def rows(self) -> Iterator[Row]:
        """The rows below the header."""
        rows = self.file.rows(self.delimiter, skip=self.header.line - 1, padded=self.padded)
        return islice(rows, 1, None)

    def place_of(self, column: str, value: str) -> str | None:
        """The first `file:line` at which `column` holds `value`."""
        positions = [at for at, name in enumerate(self.names) if name.lower() == column.lower()]
        for row in self.rows():
            if any(row.cells[at].strip() == value.strip() for at in positions if at < len(row.cells)):
                return f"{self.file.name}:{row.line}"
        return None


@dataclass(frozen=True)
class _Attempt:
    """The first rows of a file as one delimiter splits them."""

    delimiter: str
    titles: list[Row]
    header: Row
    body: list[Row]

    @property
    def header_holds_data(self) -> bool:
        return any(_NUMBER_OR_DATE.fullmatch(cell) for cell in self.header.cells)

    @property
    def merit(self) -> tuple[bool, bool, float, int]:
        width = len(self.header.cells)
        regular = (1 + sum(len(row.cells) == width for row in self.body)) / (1 + len(self.body))
        return width > 1, not self.header_holds_data, regular, -self.header.line


def find_layout(file: CsvFile, table: FileTable) -> CsvLayout:
    skip, delimiters = table.skip_rows or 0, table.delimiter or _DELIMITERS
    if named := _excel_delimiter(file):
        skip, delimiters = max(skip, 1), table.delimiter or named
    guess_header = table.skip_rows is None
    attempts = [found for each in delimiters if (found := _attempt(file, each, skip, guess_header))]
    if not attempts:
        list(islice(file.rows(delimiters[0], skip=skip), _SAMPLE_ROWS))  # a broken quote is the better reason
        raise EvaluationError(f"{file.name}:{skip + 1}: the file ends before a header row")
    best, *others = sorted(attempts, key=lambda attempt: attempt.merit, reverse=True)
    place = f"{file.name}:{best.header.line}"
    if others and others[0].merit == best.merit and len(best.header.cells) > 1:
        raise EvaluationError(
            f"{place}: both {best.delimiter!r} and {others[0].delimiter!r} split it evenly; set `delimiter`"
        )
    if guess_header and (doubt := _doubt(best)):
        raise EvaluationError(
            f"{place}: {doubt}; set `skip_rows` to the number of lines above the header (0 for none)"
            + ("" if table.delimiter else f", and `delimiter` if it is not {best.delimiter!r}")
        )
    return CsvLayout(file, best.delimiter, best.header)


def _excel_delimiter(file: CsvFile) -> str | None:
    """The delimiter that a first line such as `sep=;` names."""
    with suppress(EvaluationError, StopIteration):
        if named := re.fullmatch(r"sep=(.)\1*", "".join(next(file.rows("\x1f")).cells), re.IGNORECASE):
            return named[1]
    return None


def _attempt(file: CsvFile, delimiter: str, skip: int, guess_header: bool) -> _Attempt | None:
    sample: list[Row] = []
    # A broken quote is reported when the rows are read. Here it only ends the evidence.
    with suppress(EvaluationError):
        for row in islice(file.rows(delimiter, skip=skip), _SAMPLE_ROWS):
            sample.append(row)
    rows = [row for row in sample if row.filled]
    if not rows:
        return None
    header = _first_below_titles(sample, rows) if guess_header else rows[0]
    at = rows.index(header)
    return _Attempt(delimiter, rows[:at], header, rows[at + 1 :])


def _first_below_titles(sample: list[Row], rows: list[Row]) -> Row:
    """A title has one cell, or stands apart above an empty line and is narrower than the header."""
    for above, row in pairwise(sample[:_MAX_TITLE_LINES]):
        titles = [title.filled for title in rows if title.line < row.line]
        stands_apart = titles and not above.filled and max(titles) < row.filled
        if stands_apart and not any(_NUMBER_OR_DATE.fullmatch(cell) for cell in row.cells):
            return row
    titles_end = len(list(takewhile(lambda row: row.filled == 1 or row.cells[0].startswith("# "), rows)))
    return rows[titles_end] if titles_end < min(len(rows), _MAX_TITLE_LINES) else rows[0]


def _doubt(attempt: _Attempt) -> str | None:
    """Why the row that was taken for the header may be a title or data instead."""
    header, titles, body = attempt.header, attempt.titles, attempt.body
    if attempt.header_holds_data:
        return "the header holds a number or a date, so it may be a title or a row of data"
    if body and all(len(row.cells) != len(header.cells) for row in body) and body[0].filled > header.filled:
        return "the header is narrower than every row below it, so it may be a title"
    # Only the first column may go without a name, as the index does in a file from pandas or R.
    unnamed = [at for at, cell in enumerate(header.cells) if at and not cell.strip()]
    if any(at < len(row.cells) and row.cells[at].strip() for row in body for at in unnamed):
        return "the header leaves a column without a name, so it may be a title"
    if len(header.cells) == 1 and body and body[0].line > header.line + 1:
        return "the header stands above an empty line, so it may be a title"
    if titles and titles[-1].line + 1 == header.line and len(titles) > len(body) + 1:
        return "more rows come before the header than after it, so they may be data"
    return None
