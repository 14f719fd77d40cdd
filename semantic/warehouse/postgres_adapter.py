"""PostgreSQL as a warehouse."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from sqlglot import exp

from semantic.warehouse import postgres_publishing
from semantic.warehouse.base import Relation, Rows
from semantic.warehouse.catalogs import from_catalog
from semantic.warehouse.links import TAG, DroppedError, Link, about_a_value, timed_out
from semantic.warehouse.postgres_url import read_url
from semantic.warehouse.server import Server, Tables
from semantic.warehouse.settings import Connection
from semantic_lineage.problems import EvaluationError

_DEFAULTS = {"connect_timeout": "10", "application_name": TAG}

# For each transaction, not for the session, because a pooler may give the next one to another session.
_SETTINGS = """select set_config('timezone', $1, true), set_config('statement_timeout', $2, true),
    set_config('standard_conforming_strings', 'on', true), set_config('datestyle', 'iso, ymd', true)"""
_TYPE_NAMES = """select format_type(kind, nullif(size, -1))
    from unnest($1::oid[], $2::int[]) with ordinality as given(kind, size, place) order by place"""


class PostgresLink(Link):
    def __init__(self, connection: Connection) -> None:
        given = dict(connection.login)
        from_url = read_url(given.pop("url", ""), of="warehouse")
        login: dict[str, Any] = _DEFAULTS | from_url | given | {"client_encoding": "utf8"}
        self._settings = [connection.timezone, str(round(connection.timeout.total_seconds() * 1000))]
        try:
            self._link = psycopg.connect(prepare_threshold=None, cursor_factory=psycopg.RawCursor, **login)
        except psycopg.Error as error:
            # Repeating a wrong password can lock an account.
            is_refused = any(word in str(error) for word in ("FATAL", "password"))
            raise (EvaluationError if is_refused else DroppedError)(_message(error)) from None
        self._link.isolation_level = psycopg.IsolationLevel.READ_COMMITTED

    def rows(self, sql: str) -> Rows:
        with self.transaction() as link:
            return link.execute(sql).fetchall()

    def columns(self, sql: str) -> dict[str, str]:
        with self.transaction() as link:
            result = link.execute(sql).pgresult
            assert result
            places = range(result.nfields)
            given = [result.ftype(at) for at in places], [result.fmod(at) for at in places]
            kinds = link.execute(_TYPE_NAMES, given).fetchall()
            return {(result.fname(at) or b"").decode(): kinds[at][0] for at in places}

    def cancel(self) -> None:
        with suppress(psycopg.Error):
            self._link.cancel_safe(timeout=5)

    def close(self) -> None:
        self._link.close()

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[psycopg.Connection[Any]]:
        try:
            self._link.read_only = not writes
            self._link.execute(_SETTINGS, self._settings)
            yield self._link
            if writes:
                self._link.commit()
        except psycopg.Error as error:
            raise (DroppedError(_message(error)) if self._link.closed else _translated(error)) from None
        finally:
            with suppress(psycopg.Error):
                self._link.rollback()


class PostgresWarehouse(Server[PostgresLink]):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        [(self.catalog, schema)] = self._fetch("select current_database(), current_schema()")
        self.schema = self.schema or schema or "public"

    def open(self) -> PostgresLink:
        return PostgresLink(self.connection)

    def list_columns(self, catalog: str | None, relations: Sequence[Relation]) -> Tables:
        if str(catalog).lower() != str(self.catalog).lower():
            raise EvaluationError(f"it is in the database {catalog}, and the connection is to {self.catalog}")
        return from_catalog(self._fetch, self.dialect, catalog, relations)

    def table(self, relation: Relation) -> exp.Table:
        table = super().table(relation)
        table.set("catalog", None)
        return table

    def checksum(self, relation: Relation) -> str:
        return str(self._fetch(postgres_publishing.checksum_query(self.sql(self.table(relation))))[0])

    def replace_rows(self, target: Relation, batch: Relation, checksum: str) -> int:
        columns = self.describe([target, batch])
        own, landed = ((self.sql(self.table(each)), columns.get(each, {})) for each in (target, batch))
        with self._writing() as link:
            return postgres_publishing.replace_rows(link, own, landed, checksum)

    def apply(self, statements: Sequence[exp.Expr]) -> None:
        with self._writing() as link:
            for statement in statements:
                link.execute(self.sql(statement))

    @contextmanager
    def _writing(self) -> Iterator[psycopg.Connection[Any]]:
        with self._links.one() as link, link.transaction(writes=self.connection.is_writable) as transaction:
            yield transaction


def _message(error: psycopg.Error) -> str:
    return " ".join((error.diag.message_primary or str(error)).split())


def _translated(error: psycopg.Error) -> EvaluationError:
    # Class P0 is raised by users' own functions, in their own words.
    if isinstance(error, psycopg.DataError) or (error.sqlstate or "").startswith("P0"):
        return about_a_value(_message(error), type(error).__name__)
    if isinstance(error, psycopg.errors.QueryCanceled) and "timeout" in _message(error):
        return timed_out()
    return EvaluationError(_message(error))
