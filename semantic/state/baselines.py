"""What the data looked like when it was last healthy, and what an owner may take as normal instead."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from semantic.state.database import Database


@dataclass(frozen=True)
class Normals:
    _database: Database
    _scope: str

    def all(self) -> dict[str, Any]:
        rows = self._database.execute(
            "select name, content from normals where scope = ? and content is not null", [self._scope]
        )
        return {name: json.loads(content) for name, content in rows}

    def keep(self, normals: Mapping[str, Any]) -> None:
        for name, content in normals.items():
            self._database.execute(
                """insert into normals (scope, name, content) values (?, ?, ?) on conflict (scope, name)
                do update set content = excluded.content, finding = null, if_accepted = null""",
                [self._scope, name, json.dumps(content)],
            )

    def offer(self, finding: str, normals: Mapping[str, Any]) -> None:
        for name, content in normals.items():
            self._database.execute(
                """insert into normals (scope, name, finding, if_accepted) values (?, ?, ?, ?)
                on conflict (scope, name)
                do update set finding = excluded.finding, if_accepted = excluded.if_accepted""",
                [self._scope, name, finding, json.dumps(content)],
            )

    def accept(self, finding: str, subject: str, by: str, reason: str, at: datetime) -> bool:
        """Take the data as the last run reported it. False if that finding offers nothing to accept."""
        offered = self._database.execute(
            "select name, if_accepted from normals where scope = ? and finding = ?", [self._scope, finding]
        )
        self.keep({name: json.loads(content) for name, content in offered})
        if offered:
            self._database.execute(
                """insert into acceptances (scope, finding, subject, approver, reason, at)
                values (?, ?, ?, ?, ?, ?)""",
                [self._scope, finding, subject, by, reason, at.isoformat()],
            )
        return bool(offered)

    def acceptances(self) -> list[tuple[str, str, str, str, datetime]]:
        """Each with its finding, its subject, who gave it, why and when."""
        rows = self._database.execute(
            "select finding, subject, approver, reason, at from acceptances where scope = ? order by number",
            [self._scope],
        )
        return [(id, subject, by, why, datetime.fromisoformat(at)) for id, subject, by, why, at in rows]
