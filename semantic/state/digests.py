"""News that waits for a subscriber's daily or weekly message."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

from semantic.state.database import Database
from semantic_contracts.findings import Finding
from semantic_contracts.incidents import News


@dataclass(frozen=True)
class Digests:
    _database: Database
    _scope: str

    def add(self, owner: str, cadence: str, news: News, due: datetime) -> None:
        """The digest keeps each finding's latest state."""
        key = [self._scope, owner, cadence]
        rows = self._database.execute(
            "select content from digests where scope = ? and owner = ? and cadence = ?", key
        )
        entries = json.loads(rows[0][0]) if rows else {}
        entries |= {finding.id: ["opened", finding.to_json()] for finding in news.opened}
        entries |= {finding.id: ["resolved", finding.to_json()] for finding in news.resolved}
        for finding in news.retired:
            entries.pop(finding.id, None)
        self._database.execute(
            """insert into digests values (?, ?, ?, ?, ?)
            on conflict (scope, owner, cadence) do update set content = excluded.content""",
            [*key, _text(due), json.dumps(entries)],
        )

    def take_due(self, now: datetime) -> dict[str, tuple[str, News]]:
        """By owner: the cadence and the news."""
        where, key = "from digests where scope = ? and due <= ?", [self._scope, _text(now)]
        due: dict[str, tuple[str, News]] = {}
        for owner, cadence, content in self._database.execute(f"select owner, cadence, content {where}", key):
            news = due.setdefault(owner, (cadence, News()))[1]
            for change, finding in json.loads(content).values():
                (news.opened if change == "opened" else news.resolved).append(Finding.from_json(finding))
        self._database.execute(f"delete {where}", key)
        return due


def _text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds")
