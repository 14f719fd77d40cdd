"""For each metric: the definitions that were approved, and those last reported as a change."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from semantic.state.database import Database


@dataclass(frozen=True)
class Approval:
    metric: str
    by: str
    at: datetime
    changes: Sequence[Mapping[str, Any]]
    """Each with its `subject`, and what was `old` and `new`."""


@dataclass(frozen=True)
class Baselines:
    _database: Database
    _scope: str

    def approved(self) -> dict[str, str]:
        """The id of each metric's approved definitions."""
        return dict(
            self._database.execute("select metric, approved from baselines where scope = ?", [self._scope])
        )

    def definitions(self, id: str) -> str:
        rows = self._database.execute("select content from definitions where id = ?", [id])
        return zlib.decompress(rows[0][0]).decode()

    def keep_definitions(self, id: str, text: str) -> None:
        if not self._database.execute("select 1 from definitions where id = ?", [id]):
            self._database.execute(
                "insert into definitions values (?, ?)", [id, zlib.compress(text.encode(), 1)]
            )

    def drop_unused_definitions(self) -> None:
        self._database.execute(
            """delete from definitions where id not in (
                select approved from baselines
                union select reported from baselines where reported is not null)"""
        )

    def start(self, metric: str, id: str) -> None:
        self._database.execute(
            "insert into baselines (scope, metric, approved) values (?, ?, ?) on conflict do nothing",
            [self._scope, metric, id],
        )

    def advance(self, metric: str, compared_with: str, id: str) -> None:
        """Adopt definitions that mean the same as the approved ones, unless those were replaced meanwhile."""
        self._database.execute(
            """update baselines set approved = ?, reported = null, changes = null
            where scope = ? and metric = ? and approved = ? and (approved <> ? or reported is not null)""",
            [id, self._scope, metric, compared_with, id],
        )

    def report(self, metric: str, id: str, changes: Sequence[Mapping[str, Any]]) -> None:
        self._database.execute(
            "update baselines set reported = ?, changes = ? where scope = ? and metric = ? and approved <> ?",
            [id, json.dumps(changes), self._scope, metric, id],
        )

    def approve(self, metric: str, by: str, at: datetime) -> Approval | None:
        """Approve what was last reported, not what is on disk: nobody has seen a later edit."""
        key = [self._scope, metric]
        pending = self._database.execute(
            "select changes from baselines where scope = ? and metric = ? and reported is not null", key
        )
        if not pending:
            return None
        self._database.execute(
            """update baselines set approved = reported, reported = null, changes = null
            where scope = ? and metric = ?""",
            key,
        )
        self._database.execute(
            "insert into approvals (scope, metric, approver, at, changes) values (?, ?, ?, ?, ?)",
            [*key, by, at.isoformat(), pending[0][0]],
        )
        return Approval(metric, by, at, json.loads(pending[0][0]))

    def awaiting_review(self) -> set[str]:
        rows = self._database.execute(
            "select metric from baselines where scope = ? and reported is not null", [self._scope]
        )
        return {metric for (metric,) in rows}
