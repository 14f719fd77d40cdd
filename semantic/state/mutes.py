"""Known problems that nobody is to be told of for a while."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from semantic.state.database import Database


@dataclass(frozen=True)
class Mutes:
    _database: Database
    _scope: str

    def ends(self) -> dict[str, datetime]:
        rows = self._database.execute("select finding, until from mutes where scope = ?", [self._scope])
        return {finding: datetime.fromisoformat(until) for finding, until in rows}

    def set(self, finding: str, until: datetime, reason: str) -> None:
        self._database.execute(
            """insert into mutes values (?, ?, ?, ?)
            on conflict (scope, finding) do update set until = excluded.until, reason = excluded.reason""",
            [self._scope, finding, until.isoformat(), reason],
        )

    def keep_only(self, findings: Collection[str]) -> None:
        """A problem that was resolved and comes back is news again."""
        for finding in self.ends().keys() - findings:
            self._database.execute(
                "delete from mutes where scope = ? and finding = ?", [self._scope, finding]
            )
