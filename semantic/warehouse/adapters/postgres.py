"""PostgreSQL as a warehouse."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from sqlglot import exp

from semantic.warehouse.adapters.batches import paired_columns
from semantic.warehouse.adapters.catalogs import Tables
from semantic.warehouse.adapters.pool import (
    TAG,
    Connection,
    DroppedError,
    Result,
    about_a_value,
    raised_by_a_function,
    timed_out,
)
from semantic.warehouse.adapters.postgres_url import read_url
from semantic.warehouse.adapters.server import Server
from semantic.warehouse.base import Relation, Rows
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

_DEFAULTS = {"connect_timeout": "10", "application_name": TAG}

# For each transaction, not for the session, because a pooler may give the next one to another session.
_SETTINGS = """select set_config('timezone', $1, true), set_config('statement_timeout', $2, true),
    set_config('standard_conforming_strings', 'on', true), set_config('datestyle', 'iso, ymd', true)"""
_TYPE_NAMES = """select format_type(kind, nullif(size, -1))
    from unnest($1::oid[], $2::int[]) with ordinality as given(kind, size, place) order by place"""


class PostgresConnection(Connection):
    def __init__(self, settings: ConnectionSettings) -> None:
        given = dict(settings.login)
        from_url = read_url(given.pop("url", ""), of="warehouse")
        login: dict[str, Any] = _DEFAULTS | from_url | given | {"client_encoding": "utf8"}
        self._session_values = [settings.timezone, str(round(settings.timeout.total_seconds() * 1000))]
        try:
            self._driver = psycopg.connect(prepare_threshold=None, cursor_factory=psycopg.RawCursor, **login)
        except psycopg.Error as error:
            # Repeating a wrong password can lock an account.
            is_refused = any(word in str(error) for word in ("FATAL", "password"))
            raise (EvaluationError if is_refused else DroppedError)(_message(error)) from None
        self._driver.isolation_level = psycopg.IsolationLevel.READ_COMMITTED

    def rows(self, sql: str) -> Rows:
        with self.transaction() as connection:
            return connection.execute(sql).fetchall()

    def columns(self, sql: str) -> dict[str, str]:
        with self.transaction() as connection:
            result = connection.execute(sql).pgresult
            assert result
            places = range(result.nfields)
            given = [result.ftype(at) for at in places], [result.fmod(at) for at in places]
            kinds = connection.execute(_TYPE_NAMES, given).fetchall()
            return {(result.fname(at) or b"").decode(): kinds[at][0] for at in places}

    def cancel(self) -> None:
        with passed_over(psycopg.Error):
            self._driver.cancel_safe(timeout=5)

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[psycopg.Connection[Any]]:
        try:
            self._driver.read_only = not writes
            self._driver.execute(_SETTINGS, self._session_values)
            yield self._driver
            if writes:
                self._driver.commit()
        except psycopg.Error as error:
            raise (DroppedError(_message(error)) if self._driver.closed else _translated(error)) from None
        finally:
            with passed_over(psycopg.Error):
                self._driver.rollback()


class PostgresWarehouse(Server[PostgresConnection]):
    def __init__(self, settings: ConnectionSettings) -> None:
        super().__init__(settings)
        [(self.catalog, schema)] = self._fetch("select current_database(), current_schema()")
        self.schema = self.schema or schema or "public"

    def open(self) -> PostgresConnection:
        return PostgresConnection(self.settings)

    def list_columns(self, catalog: str | None, relations: Sequence[Relation]) -> Tables:
        if str(catalog).lower() != str(self.catalog).lower():
            raise EvaluationError(f"it is in the database {catalog}, and the connection is to {self.catalog}")
        return super().list_columns(catalog, relations)

    def table(self, relation: Relation) -> exp.Table:
        table = super().table(relation)
        table.set("catalog", None)
        return table

    def checksum(self, relation: Relation) -> str:
        return str(self._fetch(checksum_query(self.sql(self.table(relation))))[0])

    def replace_rows(self, target: Relation, batch: Relation, checksum: str) -> int:
        columns = self.describe([target, batch])
        own, landed = ((self.sql(self.table(each)), columns.get(each, {})) for each in (target, batch))
        return self._writing(lambda connection: replace_rows(connection, own, landed, checksum))

    def apply(self, statements: Sequence[exp.Expr]) -> None:
        texts = list(map(self.sql, statements))
        self._writing(lambda connection: list(map(connection.execute, texts)))

    def _writing(self, write: Callable[[psycopg.Connection[Any]], Result]) -> Result:
        def in_a_transaction(connection: PostgresConnection) -> Result:
            with connection.transaction(writes=self.settings.is_writable) as transaction:
                return write(transaction)

        return self._pool.once(in_a_transaction)


def _message(error: psycopg.Error) -> str:
    return " ".join((error.diag.message_primary or str(error)).split())


def _translated(error: psycopg.Error) -> EvaluationError:
    if (error.sqlstate or "").startswith("P0"):
        return raised_by_a_function(_message(error))
    if isinstance(error, psycopg.DataError):
        return about_a_value(_message(error))
    if isinstance(error, psycopg.errors.QueryCanceled) and "timeout" in _message(error):
        return timed_out()
    return EvaluationError(_message(error))


Table = tuple[str, Mapping[str, str]]
"""Its name in SQL, and its columns."""
_COPY = "pg_temp.batch_being_promoted"


def checksum_query(table: str) -> str:
    return f"select count(*), sum(hashtextextended(row(each_row.*)::text, 0)) from {table} as each_row"


def replace_rows(connection: psycopg.Connection[Any], target: Table, batch: Table, judged: str) -> int:
    columns = paired_columns(target[1], batch[1])
    # The batch may be a view of the target, and may change while it is read.
    connection.execute(f"create temporary table {_COPY} on commit drop as select * from {batch[0]}")
    if str(connection.execute(checksum_query(_COPY)).fetchone()) != judged:
        raise EvaluationError("the batch changed after it was checked")
    values = []
    for name, (own_type, batch_type), stored in zip(columns, columns.values(), batch[1], strict=True):
        column = _quoted(stored)
        values.append(f"cast({column} as {own_type})")
        is_altered = f"cast({values[-1]} as {batch_type}) is distinct from {column}"
        if (
            own_type != batch_type
            and connection.execute(f"select from {_COPY} where {is_altered} limit 1").rowcount
        ):
            raise EvaluationError(
                f"`{name}` does not fit the table's {own_type}; give the batch's column that type"
            )
    # Not TRUNCATE, which shows an empty table to a reader with an older snapshot.
    connection.execute(f"lock table {target[0]} in exclusive mode")
    connection.execute(f"delete from {target[0]}")
    names = ", ".join(map(_quoted, columns))
    return connection.execute(
        f"insert into {target[0]} ({names}) select {', '.join(values)} from {_COPY}"
    ).rowcount


def _quoted(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql("postgres")
