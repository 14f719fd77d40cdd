"""One project's part of the state."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import ValidationError

from semantic.project.manifest import Manifest
from semantic.results.report import Report
from semantic.state.actions import Actions
from semantic.state.address import connect, is_inside_project
from semantic.state.database import Database
from semantic.state.digests import Digests
from semantic.state.ledger import Ledger
from semantic.state.outbox import Outbox
from semantic.state.run_state import RunStateTables
from semantic.state.scans import ScanTables
from semantic_contracts.json_codec import from_json, to_json
from semantic_contracts.model.state import Approval, RunState, Transition
from semantic_contracts.renames import following_renames
from semantic_metrics.layer import SemanticLayer


class Acceptance(NamedTuple):
    finding: str
    subject: str
    by: str
    reason: str
    at: datetime


class Store(RunStateTables):
    def __init__(self, database: Database, scope: str, layer: SemanticLayer) -> None:
        super().__init__(database, scope)
        self.transaction = database.transaction
        self.digests, self.outbox = Digests(database, scope), Outbox(database, scope)
        self.ledger, self.actions = Ledger(database, scope), Actions(database, scope)
        self.scans = ScanTables(database, scope)
        self._layer = layer

    def load(self) -> RunState:
        """Under the names that the metrics have today."""
        return following_renames(super().load(), self._layer)

    def save(self, state: RunState) -> None:
        super().save(state)
        for old, new in state.renamed.items():
            self.ledger.rename(old, new)

    def last_run(self) -> Report | None:
        return next(iter(self.last_runs(1)), None)

    def last_run_id(self) -> str | None:
        rows = self._execute("select id from runs where scope = ? order by number desc limit 1")
        return rows[0][0] if rows else None

    def last_runs(self, most: int) -> list[Report]:
        """Oldest first."""
        rows = self._execute(
            "select report, packed_report from runs where scope = ? order by number desc limit ?", most
        )
        # Format 1 kept a report as plain text, which takes twenty times the room.
        texts = (zlib.decompress(packed) if packed else text for text, packed in reversed(rows))
        return [Report.from_json(json.loads(text)) for text in texts]

    def transitions(self) -> list[tuple[datetime, Transition]]:
        """Of every run that is kept, oldest first."""
        rows = self._execute(
            "select at, transitions from runs where scope = ? and transitions <> '[]' order by number"
        )
        return [
            (datetime.fromisoformat(at), transition)
            for at, text in rows
            for transition in from_json(list[Transition], json.loads(text))
        ]

    def add_run(self, report: Report, transitions: Sequence[Transition], *, is_ahead: bool = False) -> None:
        self._insert(
            "runs",
            id=report.run.id,
            at=report.run.at.isoformat(),
            status=report.status.value,
            is_ahead=int(is_ahead),
            report="",
            packed_report=zlib.compress(json.dumps(report.to_json()).encode()),
            transitions=json.dumps(to_json(list(transitions), list[Transition])),
        )

    def forget_runs_before(self, moment: datetime) -> None:
        """The latest stays, however old. Approvals, baselines and open findings do not rest on past runs."""
        self._execute(
            """delete from runs where scope = ? and at < ?
            and number < (select max(number) from runs where scope = ?)""",
            moment.astimezone(UTC).isoformat(),
            self._scope,
        )

    def approvals(self) -> list[Approval]:
        rows = self._execute(
            "select metric, approver, at, changes from approvals where scope = ? order by number"
        )
        return [
            Approval(name, by, datetime.fromisoformat(at), json.loads(edits)) for name, by, at, edits in rows
        ]

    def add_acceptance(self, acceptance: Acceptance) -> None:
        finding, subject, by, reason, at = acceptance
        self._insert(
            "acceptances", finding=finding, subject=subject, approver=by, reason=reason, at=at.isoformat()
        )

    def acceptances(self) -> list[Acceptance]:
        rows = self._execute(
            "select finding, subject, approver, reason, at from acceptances where scope = ? order by number"
        )
        return from_json(list[Acceptance], rows)


@contextmanager
def open_store(manifest: Manifest) -> Iterator[Store]:
    with closing(connect(manifest)) as database:
        try:
            database.migrate()
            yield Store(database, _scope(database, manifest), manifest.layer)
        except (json.JSONDecodeError, zlib.error, ValidationError) as error:
            reason = str(error).partition("\n")[0]
            raise database.unusable(f"it is damaged ({reason}); restore it, or move it away") from error


def _scope(database: Database, manifest: Manifest) -> str:
    """Keeps apart what shares a state. A file inside the project outlives a renaming of its folder."""
    named, own = manifest.scope_name, f":{manifest.target or ''}"
    if not is_inside_project(manifest):
        return named
    # Format 1 used the name where a variable gave the address. Whichever was used last goes on.
    latest = "select coalesce(max(number), 0) from runs where scope = ?"
    return max((own, named), key=lambda scope: database.execute(latest, [scope])[0][0])


def load_state(manifest: Manifest) -> RunState:
    with open_store(manifest) as store, store.transaction():
        return store.load()
