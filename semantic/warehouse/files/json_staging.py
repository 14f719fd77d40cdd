"""Load JSON files into a staging table, with their dates still as text."""

import json
import re
from pathlib import Path

from semantic.warehouse.duckdb_connection import DuckDBConnection, file_list, literal
from semantic.warehouse.files.csv_file import open_bytes, shown_name
from semantic_lineage.core.errors import EvaluationError

_GUESSED_FROM_TEXT = ("DATE", "TIME", "UUID")
_NOT_SPACE = re.compile(r"\S")


def stage_json(connection: DuckDBConnection, paths: list[Path], staging: str) -> None:
    """JSON has numbers and flags of its own, but its dates are text, and as open to misreading as a CSV's."""
    files = file_list(paths)
    _refuse_two_spellings(connection, files)
    guessed = connection.columns(f"read_json({files}, sample_size = -1, union_by_name = true)")
    columns = ", ".join(
        f"{literal(name)}: {literal('VARCHAR' if kind.startswith(_GUESSED_FROM_TEXT) else kind)}"
        for name, kind in guessed.items()
    )
    connection.execute(f"CREATE TABLE {staging} AS FROM read_json({files}, columns = {{{columns}}})")
    if not connection.execute(f"SELECT 1 FROM {staging} LIMIT 1"):
        raise EvaluationError("it holds no records, so its columns are unknown")


def _refuse_two_spellings(connection: DuckDBConnection, files: str) -> None:
    """Columns ignore letter case and JSON's keys do not, so one spelling would be read as NULL."""
    keys = f"SELECT DISTINCT unnest(json_keys(json)) AS key FROM read_json_objects({files})"
    for (spellings,) in connection.execute(
        f"SELECT list(key ORDER BY key) FROM ({keys}) GROUP BY lower(key) HAVING count(*) > 1 ORDER BY 1"
    ):
        raise EvaluationError(
            f"the field `{spellings[-1]}` is also spelt `{spellings[0]}`; write it one way in every record"
        )


def refuse_malformed(path: Path, root: Path) -> None:
    """DuckDB's own count of lines is one too high, and leaves out blank ones."""
    with open_bytes(path) as stream:
        text = stream.read().decode("utf-8-sig", "replace")
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, end):
        try:
            _, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # A record that was cut short is only noticed on a later line.
            line = error.lineno if start[0] == "[" else text.count("\n", 0, start.start()) + 1
            raise EvaluationError(
                f"{shown_name(path, root)}:{line}: is not valid JSON: {error.msg}"
            ) from None
