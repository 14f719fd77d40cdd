"""The SQLite file that holds the state, and its format."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from semantic_lineage.problems import EvaluationError

_WAIT_SECONDS = 30

# Each entry takes the format one version further. A released entry is never edited.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """create table runs (
            number integer primary key, scope text not null, id text not null, at text not null,
            status text not null, report text not null)""",
        "create index runs_by_scope on runs (scope, number)",
        "create table definitions (id text primary key, content blob not null)",
        """create table baselines (
            scope text not null, metric text not null, approved text, reported text, changes text, lock text,
            primary key (scope, metric))""",
        """create table approvals (
            number integer primary key, scope text not null, metric text not null, approver text not null,
            at text not null, changes text not null)""",
        """create table normals (
            scope text not null, name text not null, content text, finding text, if_accepted text,
            primary key (scope, name))""",
        """create table acceptances (
            number integer primary key, scope text not null, finding text not null, subject text not null,
            approver text not null, reason text not null, at text not null)""",
        """create table open_findings (
            scope text not null, id text not null, content text not null, primary key (scope, id))""",
        """create table mutes (
            scope text not null, finding text not null, until text not null, reason text not null,
            primary key (scope, finding))""",
        """create table digests (
            scope text not null, owner text not null, cadence text not null, due text not null,
            content text not null, primary key (scope, owner, cadence))""",
        """create table outbox (
            number integer primary key, scope text not null, id text not null, owner text not null,
            channel text not null, body text not null, status text not null default 'waiting',
            attempts integer not null default 0, error text not null default '',
            not_before double precision not null default 0)""",
        "create index outbox_by_status on outbox (scope, status, number)",
    ),
)
FORMAT_VERSION = len(MIGRATIONS)


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._translating_errors():
            if not path.parent.is_dir():
                path.parent.mkdir(parents=True, exist_ok=True)
                (path.parent / ".gitignore").write_text("*\n")
            self._connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
        try:
            self._prepare()
        except EvaluationError:
            self.close()
            raise

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with self._translating_errors():
            return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        # A plain BEGIN fails at once, whatever the timeout, when two readers both try to write.
        self.execute("begin immediate")
        try:
            yield
            self.execute("commit")
        finally:
            self._connection.rollback()

    def close(self) -> None:
        self._connection.close()

    def _prepare(self) -> None:
        if self._version() == FORMAT_VERSION:
            return
        self._use_write_ahead_log()
        with self.transaction():
            for migration in MIGRATIONS[self._version() :]:
                for statement in migration:
                    self.execute(statement)
            self.execute(f"pragma user_version = {FORMAT_VERSION}")

    def _version(self) -> int:
        version, tables = self.execute(
            "select user_version, (select count(*) from sqlite_master) from pragma_user_version"
        )[0]
        if version > FORMAT_VERSION:
            raise EvaluationError(
                f"the state in {self._path} has format {version}, from a newer metric-contracts; "
                "upgrade to read it"
            )
        if tables and not version:
            raise EvaluationError(
                f"{self._path} is another program's database; point `state:` at a file of its own"
            )
        return int(version)

    def _use_write_ahead_log(self) -> None:
        # This one statement ignores the timeout when two first runs start together.
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                self.execute("pragma journal_mode = wal")
                return
            except EvaluationError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise EvaluationError(f"the state in {self._path} cannot be used: {error}") from error
