"""`promote` on DuckDB."""

import re

from semantic.warehouse.adapters.batches import paired_columns
from semantic.warehouse.duckdb_connection import DuckDBConnection, identifier
from semantic_lineage.core.errors import EvaluationError

_COPY = identifier("temp", "main", "batch being promoted")


def checksum(connection: DuckDBConnection, table: str) -> str:
    return str(
        connection.execute(f"SELECT count(*), sum(hash(each_row)::HUGEINT) FROM {table} AS each_row")[0]
    )


def replace_rows(connection: DuckDBConnection, target: str, batch: str, judged: str) -> int:
    columns = paired_columns(connection.columns(target), connection.columns(batch))
    with connection.transaction():
        # The batch may be a view of the target, and a file may change while it is read.
        connection.execute(f"CREATE TEMPORARY TABLE {_COPY} AS FROM {batch}")
        if checksum(connection, _COPY) != judged:
            raise EvaluationError("the batch changed after it was checked")
        for name, (own_type, batch_type) in columns.items():
            if own_type != batch_type:
                _refuse_loss(connection, name, own_type, batch_type)
        names = ", ".join(map(identifier, columns))
        connection.execute(f"DELETE FROM {target}")
        [(rows,)] = connection.execute(f"INSERT INTO {target} ({names}) SELECT {names} FROM {_COPY}")
        connection.execute(f"DROP TABLE {_COPY}")
    return int(rows)


def _refuse_loss(connection: DuckDBConnection, name: str, own_type: str, batch_type: str) -> None:
    """The rows that are published must be the rows that were judged."""
    column = identifier(name)
    stored = f"TRY_CAST({column} AS {own_type})"
    if batch_type != "VARCHAR":
        is_altered = f"TRY_CAST({stored} AS {batch_type}) IS DISTINCT FROM {column}"
    elif finer := _finer_type(own_type):
        is_altered = f"{stored} IS NULL OR TRY_CAST({stored} AS {finer}) <> TRY_CAST({column} AS {finer})"
    else:
        is_altered = f"{stored} IS NULL"
    [(rows, merged)] = connection.execute(f"""
        SELECT count(*) FILTER ({is_altered}), count(DISTINCT {column}) - count(DISTINCT {stored})
        FROM {_COPY} WHERE {column} IS NOT NULL
    """)
    if rows:
        raise EvaluationError(f"`{name}` does not fit the table's {own_type} in {rows:,} of the batch's rows")
    if merged:
        raise EvaluationError(
            f"`{name}` has values that differ in the batch and are equal as the table's {own_type}; "
            "give the batch's column that type first"
        )


def _finer_type(kind: str) -> str | None:
    """One that keeps what a cast from text to `kind` drops: a fraction, a time of day or an offset."""
    if kind in ("DATE", "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS"):
        return "TIMESTAMPTZ"
    return "DECIMAL(38,18)" if kind.endswith(("INT", "INTEGER")) else finer_decimal(kind)


def finer_decimal(kind: str) -> str | None:
    """The decimal with the most room for further places. None for any other type."""
    if not (digits := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", kind)):
        return None
    return f"DECIMAL(38,{max(38 - int(digits[1]) + int(digits[2]), 9)})"
