"""Messages are written with their run, and delivered afterwards: at least once, under a stable id."""

import json
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from semantic.state.database import Database

MessageStatus = Literal["waiting", "sent", "refused"]


@dataclass(frozen=True)
class Message:
    id: str
    owner: str
    channel: str
    body: Mapping[str, Any]
    status: MessageStatus = "waiting"
    attempts: int = 0
    error: str = ""


@dataclass(frozen=True)
class Outbox:
    _database: Database
    _scope: str

    def add(self, owner: str, channels: tuple[str, ...], content: Mapping[str, Any]) -> None:
        id = f"msg_{uuid.uuid4().hex}"
        body = json.dumps({"id": id, "owner": owner, **content})
        for channel in channels:
            self._database.execute(
                "insert into outbox (scope, id, owner, channel, body) values (?, ?, ?, ?, ?)",
                [self._scope, id, owner, channel, body],
            )

    def undelivered(self) -> list[Message]:
        return self._select("status in ('waiting', 'refused')")

    def requeue_refused(self) -> None:
        self._database.execute(
            "update outbox set status = 'waiting' where scope = ? and status = 'refused'", [self._scope]
        )

    def claim(self, seconds: float) -> list[Message]:
        """The waiting messages, which no other run can claim for that long.

        A channel is claimed whole or not at all, so that a resolution never overtakes its alert.
        """
        now = time.time()
        due = """status = 'waiting' and not exists (
            select 1 from outbox as held
            where held.scope = outbox.scope and held.status = 'waiting' and held.not_before > ?
            and held.owner = outbox.owner and held.channel = outbox.channel)"""
        with self._database.transaction():
            messages = self._select(due, now)
            for message in messages:
                self._update(message, "not_before = ?", now + seconds)
        return messages

    def release(self, message: Message) -> None:
        """Record what became of a claimed message."""
        columns = "status = ?, attempts = ?, error = ?, not_before = 0"
        self._update(message, columns, message.status, message.attempts, message.error)

    def _select(self, condition: str, *parameters: Any) -> list[Message]:
        rows = self._database.execute(
            f"""select id, owner, channel, body, status, attempts, error from outbox
            where scope = ? and {condition} order by number""",
            [self._scope, *parameters],
        )
        return [
            Message(id, owner, channel, json.loads(body), *rest) for id, owner, channel, body, *rest in rows
        ]

    def _update(self, message: Message, assignments: str, *values: Any) -> None:
        self._database.execute(
            f"""update outbox set {assignments}
            where scope = ? and status = 'waiting' and id = ? and channel = ?""",
            [*values, self._scope, message.id, message.channel],
        )
