"""One project's state."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from semantic.project.manifest import Manifest
from semantic.results.report import Report
from semantic.state.address import connect
from semantic.state.baselines import Normals
from semantic.state.database import Database
from semantic.state.digests import Digests
from semantic.state.mutes import Mutes
from semantic.state.outbox import Outbox
from semantic.state.reviews import Baselines
from semantic_contracts.incidents import OpenFinding


class State:
    def __init__(self, database: Database, scope: str) -> None:
        self._database = database
        self._scope = scope
        self.transaction = database.transaction
        self.baselines = Baselines(database, scope)
        self.digests = Digests(database, scope)
        self.mutes = Mutes(database, scope)
        self.normals = Normals(database, scope)
        self.outbox = Outbox(database, scope)

    def has_runs(self) -> bool:
        """A run that could check nothing, and so left nothing to compare with, does not count."""
        places = ("baselines where", "normals where", "runs where status <> 'error' and")
        return any(
            self._database.execute(f"select 1 from {place} scope = ? limit 1", [self._scope])
            for place in places
        )

    def last_run(self) -> Report | None:
        return next(iter(self.last_runs(1)), None)

    def last_runs(self, most: int) -> list[Report]:
        """Oldest first."""
        rows = self._database.execute(
            "select report from runs where scope = ? order by number desc limit ?", [self._scope, most]
        )
        return [Report.from_json(json.loads(report)) for (report,) in reversed(rows)]

    def add_run(self, report: Report) -> None:
        self._database.execute(
            "insert into runs (scope, id, at, status, report) values (?, ?, ?, ?, ?)",
            [
                self._scope,
                report.run.id,
                report.run.at.isoformat(),
                report.status.value,
                json.dumps(report.to_json()),
            ],
        )

    def forget_runs_before(self, moment: datetime) -> None:
        """The latest stays, however old. Approvals, normals and open findings do not rest on past runs."""
        self._database.execute(
            """delete from runs where scope = ? and at < ?
            and number < (select max(number) from runs where scope = ?)""",
            [self._scope, moment.astimezone(UTC).isoformat(), self._scope],
        )

    def open_findings(self) -> dict[str, OpenFinding]:
        rows = self._database.execute("select id, content from open_findings where scope = ?", [self._scope])
        return {id: OpenFinding.from_json(json.loads(content)) for id, content in rows}

    def set_open_findings(self, findings: Mapping[str, OpenFinding]) -> None:
        self._database.execute("delete from open_findings where scope = ?", [self._scope])
        for id, finding in findings.items():
            self._database.execute(
                "insert into open_findings values (?, ?, ?)", [self._scope, id, json.dumps(finding.to_json())]
            )


@contextmanager
def open_state(manifest: Manifest) -> Iterator[State]:
    with closing(connect(manifest)) as database:
        database.migrate()
        try:
            yield State(database, manifest.scope)
        except (json.JSONDecodeError, zlib.error) as error:
            raise database.unusable(f"it is damaged ({error}); restore it, or move it away") from error
