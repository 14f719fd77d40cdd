"""`promote` on PostgreSQL."""

from collections.abc import Mapping
from typing import Any

import psycopg
from sqlglot import exp

from semantic.warehouse.batches import paired_columns
from semantic_lineage.problems import EvaluationError

Table = tuple[str, Mapping[str, str]]
"""Its name in SQL, and its columns."""
_COPY = "pg_temp.batch_being_promoted"


def checksum_query(table: str) -> str:
    return f"select count(*), sum(hashtextextended(row(each_row.*)::text, 0)) from {table} as each_row"


def replace_rows(link: psycopg.Connection[Any], target: Table, batch: Table, judged: str) -> int:
    columns = paired_columns(target[1], batch[1])
    # The batch may be a view of the target, and may change while it is read.
    link.execute(f"create temporary table {_COPY} on commit drop as select * from {batch[0]}")
    if str(link.execute(checksum_query(_COPY)).fetchone()) != judged:
        raise EvaluationError("the batch changed after it was checked")
    values = []
    for name, (own_type, batch_type), stored in zip(columns, columns.values(), batch[1], strict=True):
        column = _quoted(stored)
        values.append(f"cast({column} as {own_type})")
        is_altered = f"cast({values[-1]} as {batch_type}) is distinct from {column}"
        if (
            own_type != batch_type
            and link.execute(f"select from {_COPY} where {is_altered} limit 1").rowcount
        ):
            raise EvaluationError(
                f"`{name}` does not fit the table's {own_type}; give the batch's column that type"
            )
    # Not TRUNCATE, which shows an empty table to a reader with an older snapshot.
    link.execute(f"lock table {target[0]} in exclusive mode")
    link.execute(f"delete from {target[0]}")
    names = ", ".join(map(_quoted, columns))
    return link.execute(f"insert into {target[0]} ({names}) select {', '.join(values)} from {_COPY}").rowcount


def _quoted(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql("postgres")
