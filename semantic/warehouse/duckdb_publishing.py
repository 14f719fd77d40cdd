"""`promote` on DuckDB."""

from collections.abc import Mapping

from semantic.warehouse.duckdb_session import Session, identifier
from semantic_lineage.names import find_name
from semantic_lineage.problems import EvaluationError


def checksum(session: Session, table: str) -> str:
    return str(session.execute(f"SELECT count(*), sum(hash(each_row)::HUGEINT) FROM {table} AS each_row")[0])


def replace_rows(session: Session, target: str, batch: str, judged: str) -> int:
    columns = _paired(session.columns(target), session.columns(batch))
    with session.transaction():
        if checksum(session, batch) != judged:
            raise EvaluationError("the batch changed after it was checked")
        for name, (own_type, batch_type) in columns.items():
            if own_type != batch_type:
                _refuse_loss(session, batch, name, own_type, batch_type)
        names = ", ".join(map(identifier, columns))
        session.execute(f"DELETE FROM {target}")
        [(rows,)] = session.execute(f"INSERT INTO {target} ({names}) SELECT {names} FROM {batch}")
    return int(rows)


def _paired(own: Mapping[str, str], batch: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    pairs = {}
    for name, batch_type in batch.items():
        if (found := find_name(name, own)) is None:
            raise EvaluationError(
                f"the batch has a column `{name}`, which would be lost; add it to the table first"
            )
        pairs[found] = own[found], batch_type
    return pairs


def _refuse_loss(session: Session, batch: str, name: str, own_type: str, batch_type: str) -> None:
    """The rows that are published must be the rows that were judged."""
    column = identifier(name)
    stored = f"TRY_CAST({column} AS {own_type})"
    is_altered = (
        f"{stored} IS NULL"
        if batch_type == "VARCHAR"
        else f"TRY_CAST({stored} AS {batch_type}) IS DISTINCT FROM {column}"
    )
    [(rows,)] = session.execute(f"SELECT count(*) FROM {batch} WHERE {column} IS NOT NULL AND {is_altered}")
    if rows:
        raise EvaluationError(f"`{name}` does not fit the table's {own_type} in {rows:,} of the batch's rows")
