"""News that waits for a subscriber's daily or weekly message."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime

from semantic.state.database import Scoped
from semantic_contracts.findings import Finding
from semantic_contracts.model.state import Step, Transition


class Digests(Scoped):
    def add(self, owner: str, cadence: str, news: Iterable[Transition], due: datetime) -> None:
        """The digest keeps each finding's latest state, and the earliest time at which it was due."""
        key = [self._scope, owner, cadence]
        rows = self._database.execute(
            "select content from digests where scope = ? and owner = ? and cadence = ?", key
        )
        entries = json.loads(rows[0][0]) if rows else {}
        for each in news:
            entries[each.finding.id] = [each.step, each.finding.to_json()]
        entries = {id: entry for id, entry in entries.items() if entry[0] != Step.RETIRED}
        self._database.execute(
            """insert into digests values (?, ?, ?, ?, ?)
            on conflict (scope, owner, cadence) do update set content = excluded.content,
            due = case when excluded.due < digests.due then excluded.due else digests.due end""",
            [*key, _text(due), json.dumps(entries)],
        )

    def take_due(self, now: datetime) -> dict[str, tuple[str, list[Transition]]]:
        """By owner: the cadence and the news."""
        where, key = "from digests where scope = ? and due <= ?", [self._scope, _text(now)]
        due: dict[str, tuple[str, list[Transition]]] = {}
        for owner, cadence, content in self._database.execute(f"select owner, cadence, content {where}", key):
            news = due.setdefault(owner, (cadence, []))[1]
            entries = json.loads(content).values()
            news += (Transition(Step(step), Finding.from_json(finding)) for step, finding in entries)
        self._database.execute(f"delete {where}", key)
        return due


def _text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds")
