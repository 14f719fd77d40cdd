"""For each metric: the definitions that were approved, last reported as a change, and last seen to pass."""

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
            self._database.execute(
                "select metric, approved from baselines where scope = ? and approved is not null",
                [self._scope],
            )
        )

    def passed(self) -> dict[str, str]:
        """The id of the definitions with which each metric's value last passed."""
        return dict(
            self._database.execute(
                "select metric, passed from baselines where scope = ? and passed is not null", [self._scope]
            )
        )

    def mark_passed(self, metric: str, id: str) -> None:
        self._database.execute(
            """insert into baselines (scope, metric, passed) values (?, ?, ?)
            on conflict (scope, metric) do update set passed = excluded.passed""",
            [self._scope, metric, id],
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
                select approved from baselines where approved is not null
                union select passed from baselines where passed is not null
                union select reported from baselines where reported is not null)"""
        )

    def locks_taken_up(self) -> dict[str, str]:
        return dict(
            self._database.execute("select metric, lock from baselines where scope = ?", [self._scope])
        )

    def adopt(self, metric: str, id: str, compared_with: str | None) -> None:
        """Take definitions that need no approval, unless someone approved others during the run."""
        self._database.execute(
            """insert into baselines (scope, metric, approved) values (?, ?, ?)
            on conflict (scope, metric) do update
            set approved = excluded.approved, reported = null, changes = null
            where coalesce(baselines.approved, '') = ?""",
            [self._scope, metric, id, compared_with or ""],
        )

    def report(self, metric: str, id: str, changes: Sequence[Mapping[str, Any]]) -> None:
        self._database.execute(
            """insert into baselines (scope, metric, reported, changes) values (?, ?, ?, ?)
            on conflict (scope, metric) do update set reported = excluded.reported, changes = excluded.changes
            where coalesce(baselines.approved, '') <> excluded.reported""",
            [self._scope, metric, id, json.dumps(changes)],
        )

    def take_up_lock(self, lock: str, approval: Approval) -> None:
        self._database.execute(
            "update baselines set lock = ? where scope = ? and metric = ?",
            [lock, self._scope, approval.metric],
        )
        self._log(approval)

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
        approval = Approval(metric, by, at, json.loads(pending[0][0]))
        self._log(approval)
        return approval

    def approvals(self) -> list[Approval]:
        rows = self._database.execute(
            "select metric, approver, at, changes from approvals where scope = ? order by number",
            [self._scope],
        )
        return [
            Approval(metric, by, datetime.fromisoformat(at), json.loads(edits))
            for metric, by, at, edits in rows
        ]

    def awaiting_review(self) -> set[str]:
        rows = self._database.execute(
            "select metric from baselines where scope = ? and reported is not null", [self._scope]
        )
        return {metric for (metric,) in rows}

    def _log(self, approval: Approval) -> None:
        self._database.execute(
            "insert into approvals (scope, metric, approver, at, changes) values (?, ?, ?, ?, ?)",
            [
                self._scope,
                approval.metric,
                approval.by,
                approval.at.isoformat(),
                json.dumps(approval.changes),
            ],
        )
