"""Bring the cells of CSV files into DuckDB as text, with no row lost or shifted."""

import csv
import glob
import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from semantic.warehouse.duckdb_connection import DuckDBConnection, identifier, literal
from semantic.warehouse.files.csv_file import MAX_LINE_BYTES
from semantic.warehouse.files.csv_layout import CsvLayout
from semantic_lineage.core.errors import EvaluationError

_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt(summe)?|totaal|totale", re.IGNORECASE)


def stage(session: DuckDBConnection, layouts: list[CsvLayout], staging: str) -> None:
    """Create `staging` with the rows of every file, matched by column name."""
    first = layouts[0]
    names = _column_names(first)
    session.execute(f"CREATE TABLE {staging} ({', '.join(f'{identifier(n)} VARCHAR' for n in names)})")
    for layout in layouts:
        if differing := {n.lower() for n in names} ^ {n.lower() for n in _column_names(layout)}:
            raise EvaluationError(
                f"{layout.file.name}:{layout.header.line}: its columns differ from those of "
                f"{first.file.name} in `{min(differing)}`; narrow `path` to files with the same columns"
            )
        _append(session, layout, staging)
    # Spreadsheets save empty columns to the right of a table.
    for name, written in zip(names, first.names, strict=True):
        if not written and session.execute(f"SELECT count({identifier(name)}) FROM {staging}") == [(0,)]:
            session.execute(f"ALTER TABLE {staging} DROP COLUMN {identifier(name)}")


def refuse_total_row(session: DuckDBConnection, layout: CsvLayout, target: str) -> None:
    """A spreadsheet's closing row of totals would double every sum."""
    columns = session.columns(target)
    last = session.execute(
        f"FROM {target} WHERE rowid = (SELECT max(rowid) FROM {target} HAVING count(*) > 2)"
    )
    cells = dict(zip(columns, last[0], strict=True)) if last else {}
    labels = [name for name, cell in cells.items() if _TOTAL.fullmatch(str(cell).strip(" :"))]
    for name, cell in cells.items():
        if labels and cell and columns[name].startswith(("BIGINT", "INTEGER", "DOUBLE", "DECIMAL")):
            [(total,)] = session.execute(f"SELECT sum({identifier(name)}) FROM {target}")
            if math.isclose(total, 2 * cell, rel_tol=1e-4):
                session.execute(f"DROP TABLE {target}")
                raise EvaluationError(
                    f"{layout.place_of(labels[0], cells[labels[0]]) or layout.file.name}: the last row "
                    f"is the total of `{name}`, and would be counted as data; delete it"
                )


def _column_names(layout: CsvLayout) -> list[str]:
    names = [name or f"column{at}" for at, name in enumerate(layout.names)]
    name, count = Counter(name.lower() for name in names).most_common(1)[0]
    if count > 1:
        raise EvaluationError(
            f"{layout.file.name}:{layout.header.line}: two columns are named `{name}`; "
            "rename one, or set `skip_rows` if this line is not the header"
        )
    return names


def _append(session: DuckDBConnection, layout: CsvLayout, staging: str) -> None:
    """DuckDB reads a regular file as it is. Any other is first written again, row by row."""
    if layout.file.encoding == "utf-8" and layout.header.line == 1 and not layout.padded:
        # The slow way either copes (mixed line ends, lines of spaces) or names the line at fault.
        with suppress(EvaluationError):
            session.execute(_insert(layout, layout.file.path, layout.delimiter, staging))
            return
    copy = session.scratch / "regular.csv"
    _write_regular(layout, copy)
    try:
        session.execute(_insert(layout, copy, ",", staging))
    except EvaluationError as error:
        raise EvaluationError(f"{layout.file.name}: {error}") from error
    finally:
        copy.unlink()


def _insert(layout: CsvLayout, path: Path, delimiter: str, staging: str) -> str:
    names = _column_names(layout)
    columns = [identifier(name) for name in names]
    keep = " OR ".join(rf"regexp_matches({column}, '\S')" for column in columns)
    if len(columns) > 1:
        # Files that were joined end to end repeat their header.
        repeated = (
            f"{identifier(name)} IS NOT DISTINCT FROM {literal(name)}" for name in layout.names if name
        )
        keep = f"({keep}) AND NOT ({' AND '.join(repeated)})"
    return f"""
        INSERT INTO {staging} BY NAME
        FROM read_csv(
            {literal(glob.escape(str(path)))},
            columns = {{{", ".join(f"{literal(name)}: 'VARCHAR'" for name in names)}}},
            delim = {literal(delimiter)}, quote = '"', escape = '"', header = true,
            auto_detect = false, strict_mode = true, hive_partitioning = false,
            max_line_size = {MAX_LINE_BYTES}, buffer_size = {2 * MAX_LINE_BYTES}
        )
        WHERE {keep}
    """


def _write_regular(layout: CsvLayout, copy: Path) -> None:
    width, padded = len(layout.names), layout.padded
    # Cells may be missing, or extra and empty, only to the right of the last named column.
    named = max(at for at, name in enumerate(layout.names, 1) if name)
    with copy.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(range(width))
        for row in layout.rows():
            cells = [cell.strip() for cell in row.cells] if padded else row.cells
            if len(cells) != width:
                if not "".join(cells).strip("\x1a \t"):  # DOS programs end a file with Ctrl-Z
                    continue
                if len(cells) < named or "".join(cells[width:]).strip():
                    raise EvaluationError(
                        f"{layout.file.name}:{row.line}: the header has {width} fields and this row has "
                        f"{len(cells)}; mend the row (a value that holds {layout.delimiter!r} needs quotes), "
                        "or set `delimiter` or `skip_rows` if the header was misread"
                    )
                cells = (cells + [""] * width)[:width]
            writer.writerow(cells)
