"""The state's tables, and what every back end does alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar

from semantic_lineage.core.errors import EvaluationError

WAIT_SECONDS = 30

# Each entry takes the format one version further. A released entry is never edited.
# The back ends spell two types differently: those are in braces.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """create table runs (
            number {counter}, scope text not null, id text not null, at text not null,
            status text not null, report text not null)""",
        "create index runs_by_scope on runs (scope, number)",
        "create index runs_by_time on runs (scope, at)",
        "create table definitions (id text primary key, content {bytes} not null)",
        """create table baselines (
            scope text not null, metric text not null, approved text, reported text, passed text,
            changes text, lock text,
            primary key (scope, metric))""",
        """create table approvals (
            number {counter}, scope text not null, metric text not null, approver text not null,
            at text not null, changes text not null)""",
        """create table normals (
            scope text not null, name text not null, content text, finding text, if_accepted text,
            primary key (scope, name))""",
        """create table acceptances (
            number {counter}, scope text not null, finding text not null, subject text not null,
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
            number {counter}, scope text not null, id text not null, owner text not null,
            channel text not null, body text not null, status text not null default 'waiting',
            attempts integer not null default 0, error text not null default '',
            not_before double precision not null default 0, claimant text not null default '')""",
        "create index outbox_by_status on outbox (scope, status, number)",
    ),
)
FORMAT_VERSION = len(MIGRATIONS)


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
                for statement in migration:
                    self.execute(statement.format_map(self.types))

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
