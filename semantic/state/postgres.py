"""State in a PostgreSQL schema, which a team's machines share."""

import itertools
import re
import socket
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, ClassVar

import psycopg
from psycopg.pq import TransactionStatus

from semantic.io.network import TOO_SLOW, in_background
from semantic.state.database import WAIT_SECONDS, Database
from semantic.state.migrations import FORMAT_VERSION
from semantic.warehouse.adapters.postgres_url import read_url
from semantic_lineage.core.errors import EvaluationError

SCHEMA = "metric_contracts"
ANSWER_SECONDS = WAIT_SECONDS + 10
_DEFAULTS = {"connect_timeout": "10", "fallback_application_name": "metric-contracts"}
_QUOTED_OR_PLACEHOLDER = re.compile(r"""'[^']*'|"[^"]*"|\?""")

# Under a stricter isolation level, the snapshot would date from before the wait for the lock.
# Nothing is set for the session, because a pooler may give each transaction to another one.
# The idle timeout frees the lock from a worker that froze or was cut off, before others give up on it.
_BEGIN = f"""begin isolation level read committed;
    set local search_path = {SCHEMA};
    set local lock_timeout = '{WAIT_SECONDS}s';
    set local idle_in_transaction_session_timeout = '{WAIT_SECONDS - 5}s';"""
# An advisory lock needs no table, so it also orders the first runs, which make the tables.
_BEGIN_WRITING = f"{_BEGIN} select pg_advisory_xact_lock({zlib.crc32(SCHEMA.encode())})"


class PostgresDatabase(Database):
    types: ClassVar[Mapping[str, str]] = {
        "counter": "bigint generated always as identity primary key",
        "bytes": "bytea",
    }

    def __init__(self, address: str) -> None:
        options: dict[str, Any] = _DEFAULTS | read_url(address, of="state") | {"client_encoding": "utf8"}
        self.place = f"postgresql://{options.get('host', '')}/{options.get('dbname', '')} (schema {SCHEMA})"
        self._in_transaction = self._is_silent = False
        with self._translating_errors():
            self._connection = psycopg.connect(
                autocommit=True, prepare_threshold=None, cursor_factory=psycopg.RawCursor, **options
            )

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        # As in SQLite, a lone write waits its turn and a lone read does not.
        begin = _BEGIN if sql.lstrip().lower().startswith("select") else _BEGIN_WRITING
        # PostgreSQL's text cannot hold NUL.
        values = [value.replace("\0", "\ufffd") if isinstance(value, str) else value for value in parameters]
        with nullcontext() if self._in_transaction else self._transaction(begin):
            return self._send(_numbered(sql), values)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._transaction(_BEGIN_WRITING):
            yield

    def close(self) -> None:
        if not self._is_silent:  # Else a thread may still be inside the driver.
            self._connection.close()

    @contextmanager
    def _migration(self) -> Iterator[None]:
        with self.transaction():
            # `if not exists` needs the right to create schemas, even where this one exists.
            if not self.execute("select 1 from pg_namespace where nspname = ?", [SCHEMA]):
                self.execute(f"create schema {SCHEMA}")
            yield
            self.execute("create table if not exists state_format (version integer not null)")
            self.execute("delete from state_format")
            self.execute("insert into state_format values (?)", [FORMAT_VERSION])

    def _stored_version(self) -> int | None:
        tables = self.execute("select tablename from pg_tables where schemaname = ?", [SCHEMA])
        if ("state_format",) not in tables:
            return None if tables else 0
        # Named in full: the search path hides a schema that the role may not use, and so the real error.
        versions = self.execute(f"select version from {SCHEMA}.state_format")
        return int(versions[0][0]) if versions else None

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        self._in_transaction = True
        try:
            self._send(begin)
            yield
            self._send("commit")
        finally:
            self._in_transaction = False
            # A lost connection has been rolled back by the server.
            if not self._is_silent and self._connection.info.transaction_status != TransactionStatus.IDLE:
                with suppress(EvaluationError):
                    self._send("rollback")

    def _send(self, sql: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        def rows() -> list[tuple[Any, ...]]:
            with self._translating_errors():
                cursor = self._connection.execute(sql, values or None)
                return cursor.fetchall() if cursor.description else []

        if not self._is_silent:
            answer = in_background(rows)
            try:
                wait([answer], ANSWER_SECONDS)
            finally:
                if not answer.done():
                    self._hang_up()
        if self._is_silent:
            raise self.unusable(TOO_SLOW)
        return answer.result()

    def _hang_up(self) -> None:
        self._is_silent = True
        with (
            suppress(OSError, psycopg.Error),
            socket.socket(fileno=socket.dup(self._connection.fileno())) as line,
        ):
            line.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, UnicodeError) as error:
            reason = str(error).partition("\n")[0]
            # Not chained: the driver's frames and exceptions hold the password.
            raise self.unusable(reason) from None


def _numbered(sql: str) -> str:
    numbers = itertools.count(1)
    return _QUOTED_OR_PLACEHOLDER.sub(lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], sql)
