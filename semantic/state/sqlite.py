"""State in a SQLite file."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from semantic.io.files import make_ignored_folder
from semantic.state.database import WAIT_SECONDS, Database
from semantic.state.migrations import FORMAT_VERSION
from semantic_lineage.core.errors import EvaluationError


class SqliteDatabase(Database):
    types: ClassVar[Mapping[str, str]] = {"counter": "integer primary key", "bytes": "blob"}

    def __init__(self, path: Path) -> None:
        self.place = str(path)
        with self._translating_errors():
            make_ignored_folder(path.parent)
            self._connection = sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None)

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

    @contextmanager
    def _migration(self) -> Iterator[None]:
        self._use_write_ahead_log()
        with self.transaction():
            yield
            self.execute(f"pragma user_version = {FORMAT_VERSION}")

    def _stored_version(self) -> int | None:
        [(version, tables)] = self.execute(
            "select user_version, (select count(*) from sqlite_master) from pragma_user_version"
        )
        return None if tables and not version else int(version)

    def _use_write_ahead_log(self) -> None:
        # This one statement ignores the timeout when two first runs start together.
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                self.execute("pragma journal_mode = wal")
                return
            except EvaluationError as error:
                is_busy = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
                if not is_busy or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self.unusable(error) from error
