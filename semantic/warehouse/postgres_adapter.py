"""PostgreSQL as a warehouse."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from sqlglot import exp

from semantic.warehouse.base import Relation, Warehouse
from semantic.warehouse.postgres_sql import for_postgres
from semantic.warehouse.postgres_url import read_url
from semantic.warehouse.settings import Connection
from semantic_lineage.problems import DataError, EvaluationError

_TAG = "metric-contracts"
_DEFAULTS = {"connect_timeout": "10", "application_name": _TAG}
_WAITS_BEFORE_RECONNECTING = (0.2, 2.0)

# For each transaction, not for the session, because a pooler may give the next one to another session.
_SETTINGS = """select set_config('timezone', $1, true), set_config('statement_timeout', $2, true),
    set_config('standard_conforming_strings', 'on', true), set_config('datestyle', 'iso, ymd', true)"""
_COLUMNS = """select n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod)
    from pg_class c
    join pg_namespace n on n.oid = c.relnamespace
    join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and lower(c.relname) = any($1)
    order by c.oid, a.attnum"""
_TYPE_NAMES = """select format_type(kind, nullif(size, -1))
    from unnest($1::oid[], $2::int[]) with ordinality as given(kind, size, place) order by place"""

Address = tuple[str, str]


class PostgresWarehouse(Warehouse):
    dialect = "postgres"

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        if connection.files:
            raise EvaluationError("`files` are read by DuckDB, and this project's warehouse is PostgreSQL")
        self._login = _login(connection)
        self._settings = [connection.timezone, str(round(connection.timeout.total_seconds() * 1000))]
        self._link = self._connect()
        self._database = self._link.info.dbname
        self._schema = connection.schema or self._rows("select current_schema()")[0][0] or "public"
        self._spellings: dict[Relation, Address] = {}

    def describe(self, relations: Iterable[Relation]) -> dict[Relation, dict[str, str]]:
        wanted = [relation for relation in relations if self._is_here(relation)]
        tables: dict[Address, dict[str, str]] = {}
        for schema, table, column, kind in self._rows(
            _COLUMNS, [relation.name.lower() for relation in wanted]
        ):
            tables.setdefault((schema, table), {})[column] = kind
        by_folded = {_folded(address): address for address in tables}
        for relation in wanted:
            written = (relation.schema or self._schema, relation.name)
            # As unquoted SQL would find it, else as it is written, else in any case.
            spellings = (_folded(written), written, by_folded.get(_folded(written)))
            if found := next((address for address in spellings if address in tables), None):
                self._spellings[relation] = found
        return {
            relation: tables[address]
            for relation in wanted
            if (address := self._spellings.get(relation)) and address in tables
        }

    def table(self, relation: Relation) -> exp.Table:
        if not self._is_here(relation):
            raise EvaluationError(self.unreadable[relation])
        if relation not in self._spellings:
            self.describe([relation])
        written = _folded((relation.schema or self._schema, relation.name))
        schema, name = self._spellings.get(relation, written)
        return exp.table_(name, schema, quoted=True)

    def close(self) -> None:
        self._link.close()

    def _is_here(self, relation: Relation) -> bool:
        if relation.catalog and relation.catalog.lower() != self._database.lower():
            self.unreadable[relation] = f"{relation} is not in the database {self._database}"
        return relation not in self.unreadable

    def _render(self, tree: exp.Expr, *, pretty: bool) -> str:
        return super()._render(for_postgres(tree), pretty=pretty)

    def _fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return self._rows(sql)

    def _result_columns(self, sql: str) -> dict[str, str]:
        result = self._execute(f"select * from ({sql}) as described limit 0").pgresult
        assert result
        places = range(result.nfields)
        kinds = self._rows(
            _TYPE_NAMES, [result.ftype(at) for at in places], [result.fmod(at) for at in places]
        )
        return {(result.fname(at) or b"").decode(): kinds[at][0] for at in places}

    def _rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        cursor = self._execute(sql, *parameters)
        with _translating_errors():
            return cursor.fetchall()

    def _execute(self, sql: str, *parameters: object) -> psycopg.Cursor[Any]:
        """A query only reads, so it is safe to send again. On Ctrl-C, psycopg cancels it on the server."""
        for wait in _WAITS_BEFORE_RECONNECTING:
            try:
                return self._attempt(sql, parameters)
            except EvaluationError:
                if not self._link.closed:
                    raise
            time.sleep(wait)
            with suppress(EvaluationError):
                self._link = self._connect()
        return self._attempt(sql, parameters)

    def _attempt(self, sql: str, parameters: tuple[object, ...]) -> psycopg.Cursor[Any]:
        with _translating_errors():
            try:
                self._link.execute(_SETTINGS, self._settings)
                return self._link.execute(f"/* {_TAG} */ {sql}", parameters or None)
            finally:
                with suppress(psycopg.Error):
                    self._link.rollback()

    def _connect(self) -> psycopg.Connection[Any]:
        with _translating_errors():
            link = psycopg.connect(prepare_threshold=None, cursor_factory=psycopg.RawCursor, **self._login)
        link.read_only = True
        link.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        return link


def _login(connection: Connection) -> dict[str, Any]:
    given = dict(connection.login)
    from_url = read_url(given.pop("url", ""), of="warehouse")
    return _DEFAULTS | from_url | given | {"client_encoding": "utf8"}


def _folded(address: Address) -> Address:
    return address[0].lower(), address[1].lower()


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        message = " ".join((error.diag.message_primary or str(error)).split())
        # Class P0 is raised by users' own functions, in their own words.
        if isinstance(error, psycopg.DataError) or (error.sqlstate or "").startswith("P0"):
            withheld = f"{type(error).__name__} on a value that is withheld, as it may be personal"
            raise DataError(message, withheld) from None
        if isinstance(error, psycopg.errors.QueryCanceled) and "timeout" in message:
            message += "; `query_timeout` in semantic.yml sets the limit"
        raise EvaluationError(message) from None
