"""The state's tables, and what every back end does alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar

from semantic.state.migrations import FORMAT_VERSION, MIGRATIONS
from semantic_lineage.core.errors import EvaluationError

WAIT_SECONDS = 30


class Database(ABC):
    """Every failure is an EvaluationError."""

    types: ClassVar[Mapping[str, str]]
    place: str
    """Where the state is, for messages."""

    @abstractmethod
    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        """`sql` has `?` placeholders, and must mean the same to SQLite and PostgreSQL."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Waits for every other writer, and keeps them out until it ends."""

    @abstractmethod
    def close(self) -> None: ...

    def migrate(self) -> None:
        if self._version() == FORMAT_VERSION:
            return
        with self._migration():
            # Asked again, because another first run may have got here before this one.
            for migration in MIGRATIONS[self._version() :]:
                for step in migration:
                    if isinstance(step, str):
                        self.execute(step.format_map(self.types))
                    else:
                        step(self.execute)

    @abstractmethod
    def _migration(self) -> AbstractContextManager[None]:
        """A transaction in which tables can be made, and which ends by storing FORMAT_VERSION."""

    @abstractmethod
    def _stored_version(self) -> int | None:
        """0 where there is nothing yet, and None where the tables are not ours."""

    def _version(self) -> int:
        version = self._stored_version()
        if version is None:
            raise EvaluationError(
                f"{self.place} holds another program's tables; point `state:` at a database of its own"
            )
        if version > FORMAT_VERSION:
            raise EvaluationError(
                f"the state in {self.place} has format {version}, from a newer metric-contracts; "
                "upgrade to read it"
            )
        return version

    def unusable(self, reason: object) -> EvaluationError:
        return EvaluationError(f"the state in {self.place} cannot be used: {reason}")


class Scoped:
    """One project's rows in a database that several may share."""

    def __init__(self, database: Database, scope: str) -> None:
        self._database, self._scope = database, scope

    def _execute(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        """The first placeholder is the scope."""
        return self._database.execute(sql, [self._scope, *parameters])

    def _insert(self, table: str, **row: Any) -> None:
        sql = f"insert into {table} (scope, {', '.join(row)}) values (?{', ?' * len(row)})"
        self._execute(sql, *row.values())
