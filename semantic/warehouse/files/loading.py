"""Find the files of a `files:` entry and make one table of them."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from semantic.warehouse.duckdb_connection import FILES_CATALOG, DuckDBConnection, file_list, identifier
from semantic.warehouse.files.column_types import Misread, declared_types, typed_columns
from semantic.warehouse.files.csv_file import CsvFile
from semantic.warehouse.files.csv_layout import find_layout
from semantic.warehouse.files.csv_staging import refuse_total_row, stage
from semantic.warehouse.files.json_staging import refuse_malformed, stage_json
from semantic.warehouse.files.options import FileTable
from semantic.warehouse.files.readings import number_readings, time_readings
from semantic_lineage.core.errors import EvaluationError

_FORMATS = {
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "csv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
}
_STAGING = identifier(FILES_CATALOG, "main", "file being read")


def find_files(table: FileTable, connection: DuckDBConnection) -> list[Path]:
    root = connection.root
    # A name such as `stock [1].csv` is a file before it is a pattern.
    pattern = glob.escape(table.path) if (root / table.path).is_file() else table.path
    # Unlike `Path.glob`, this takes an absolute pattern and passes over hidden files.
    matches = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
    paths = [root / match for match in sorted(matches) if (root / match).is_file()]
    if not paths:
        raise EvaluationError(f"{table.path}: no such file; `path` is relative to the project's root")
    if not all(
        path.resolve().is_relative_to(root) or path.resolve() in connection.permitted for path in paths
    ):
        raise EvaluationError(f"{table.path}: only files inside the project can be read")
    return paths


def load_table(connection: DuckDBConnection, table: FileTable, target: str) -> None:
    """Create `target`, or raise an `EvaluationError` that names the file and what would settle it."""
    try:
        paths = find_files(table, connection)
        suffix = Path(paths[0].name.lower().removesuffix(".gz")).suffix
        match table.format or _FORMATS.get(suffix):
            case "csv":
                _load_csv(connection, table, paths, target)
            case "json":
                _load_json(connection, table, paths, target)
            case "parquet":
                _load_parquet(connection, table, paths, target)
            case _:
                raise EvaluationError(
                    f"{table.path}: its name does not tell its format; set `format` to csv, parquet or json"
                )
    except OSError as error:
        raise EvaluationError(f"{table.path}: {error.strerror or error}") from error
    finally:
        connection.execute(f"DROP TABLE IF EXISTS {_STAGING}")


def _load_csv(connection: DuckDBConnection, table: FileTable, paths: list[Path], target: str) -> None:
    """Every cell is staged as text, so that a column's type is chosen with all of its values in view."""
    files = [CsvFile.open(path, connection.root, table.encoding) for path in paths]
    layouts = [find_layout(file, table) for file in files]
    stage(connection, layouts, _STAGING)
    readings = [*time_readings(table), *number_readings(table, {layout.delimiter for layout in layouts})]
    try:
        with _naming(table):
            selected = typed_columns(connection, _STAGING, table, readings)
            connection.execute(f"CREATE TABLE {target} AS SELECT {selected} FROM {_STAGING}")
    except Misread as misread:
        places = (layout.place_of(misread.column, misread.value) for layout in layouts)
        raise EvaluationError(f"{next(filter(None, places), table.path)}: {misread}") from misread
    if len(layouts) == 1:
        refuse_total_row(connection, layouts[0], target)


def _load_json(connection: DuckDBConnection, table: FileTable, paths: list[Path], target: str) -> None:
    try:
        with _naming(table):
            stage_json(connection, paths, _STAGING)
            selected = typed_columns(connection, _STAGING, table, time_readings(table))
            connection.execute(f"CREATE TABLE {target} AS SELECT {selected} FROM {_STAGING}")
    except Misread as misread:
        raise EvaluationError(f"{table.path}: {misread}") from misread
    except EvaluationError as error:
        for path in paths if "Malformed JSON" in str(error) else ():
            refuse_malformed(path, connection.root)
        raise


def _load_parquet(connection: DuckDBConnection, table: FileTable, paths: list[Path], target: str) -> None:
    """Parquet carries its types, so a view will do, and each query reads only the columns that it needs."""
    source = f"read_parquet({file_list(paths)}, union_by_name = true)"
    with _naming(table):
        casts = ", ".join(
            f"CAST({identifier(name)} AS {kind}) AS {identifier(name)}"
            for name, kind in declared_types(connection, table, connection.columns(source)).items()
        )
        connection.execute(f"CREATE VIEW {target} AS SELECT * {casts and f'REPLACE ({casts})'} FROM {source}")


@contextmanager
def _naming(table: FileTable) -> Iterator[None]:
    try:
        yield
    except EvaluationError as error:
        raise EvaluationError(f"{table.path}: {error}") from error
