"""Messages are written with their run, and delivered afterwards: at least once, under a stable id."""

import json
import os
import socket
import time
import uuid
from collections import defaultdict
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from semantic.state.database import Scoped


def this_process() -> str:
    return f"{os.getpid()} {_process_table()}"


def has_died(claimant: str) -> bool:
    """Only where that is certain: process numbers mean nothing on another machine or in another container."""
    number, _, table = claimant.partition(" ")
    if os.name == "posix" and table == _process_table():
        try:
            os.kill(int(number), 0)  # Sends nothing.
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False


def _process_table() -> str:
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').stat().st_ino}"
    return socket.gethostname()


MessageStatus = Literal["waiting", "sent", "refused"]
_SENT_KEPT = 1000
_NEWS = ("opened", "resolved")
_ONE_WAITING = "scope = ? and status = 'waiting' and id = ? and channel = ?"


@dataclass(frozen=True)
class QueuedMessage:
    id: str
    owner: str
    channel: str
    body: Mapping[str, Any]
    status: MessageStatus = "waiting"
    attempts: int = 0
    error: str = ""
    not_before: float = 0
    """In Unix time: the end of a run's claim on it, or of a pause that its channel asked for."""

    @property
    def route(self) -> tuple[str, str]:
        return self.owner, self.channel


def new_body(owner: str, content: Mapping[str, Any]) -> dict[str, Any]:
    return {"id": f"msg_{uuid.uuid4().hex}", "owner": owner, **content}


class Outbox(Scoped):
    def add(self, owner: str, channels: tuple[str, ...], content: Mapping[str, Any]) -> None:
        body = new_body(owner, content)
        for channel in channels:
            self._insert("outbox", id=body["id"], owner=owner, channel=channel, body=json.dumps(body))

    def undelivered(self) -> list[QueuedMessage]:
        return self._select("status in ('waiting', 'refused')")

    def waiting(self) -> list[QueuedMessage]:
        return self._select("status = 'waiting'")

    def requeue_refused(self) -> None:
        """Without what later messages have overtaken: an alert after its resolution would never end."""
        told: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for message in reversed(self._select("status in ('sent', 'refused')")):
            later = told[message.route]
            if message.status == "sent":
                later.update(finding["id"] for news in _NEWS for finding in message.body.get(news, ()))
                continue
            left = {news: [f for f in message.body.get(news, ()) if f["id"] not in later] for news in _NEWS}
            is_overtaken = any(map(message.body.get, _NEWS)) and not any(left.values())
            self._database.execute(
                "update outbox set status = ?, body = ? where scope = ? and id = ? and channel = ?",
                [
                    "sent" if is_overtaken else "waiting",
                    json.dumps({**message.body, **left, "parts_sent": 0}),
                    *(self._scope, message.id, message.channel),
                ],
            )

    def claim(self, seconds: float, except_routes: Container[tuple[str, str]] = ()) -> list[QueuedMessage]:
        """The waiting messages, which no other run can claim for that long.

        A channel is claimed whole or not at all, so that a resolution never overtakes its alert.
        """
        with self._database.transaction():
            self._free_claims_of_the_dead()
            now, waiting, claimant = time.time(), self.waiting(), this_process()
            held = {message.route for message in waiting if message.not_before > now}
            claimed = [
                replace(message, not_before=now + seconds)
                for message in waiting
                if message.route not in held and message.route not in except_routes
            ]
            for message in claimed:
                self._database.execute(
                    f"update outbox set not_before = ?, claimant = ? where {_ONE_WAITING}",
                    [message.not_before, claimant, self._scope, message.id, message.channel],
                )
        return claimed

    def release(self, message: QueuedMessage, paused_until: float = 0) -> None:
        """Record what became of a claimed message, and what is left of it to send."""
        # A run that outlived its claim must not undo another's, but a delivery is a fact.
        claim, its_end = (
            ("", []) if message.status == "sent" else ("and not_before = ?", [message.not_before])
        )
        outcome = [message.status, message.attempts, message.error, json.dumps(message.body), paused_until]
        with self._database.transaction():
            self._database.execute(
                f"""update outbox set status = ?, attempts = ?, error = ?, body = ?, not_before = ?,
                claimant = '' where {_ONE_WAITING} {claim}""",
                [*outcome, self._scope, message.id, message.channel, *its_end],
            )

    def forget_sent(self) -> None:
        self._execute(
            """delete from outbox where scope = ? and status = 'sent'
            and number < (select max(number) from outbox) - ?""",
            _SENT_KEPT,
        )

    def _free_claims_of_the_dead(self) -> None:
        waiting = "scope = ? and status = 'waiting'"
        for (claimant,) in self._execute(f"select distinct claimant from outbox where {waiting}"):
            if has_died(claimant):
                self._execute(
                    f"update outbox set not_before = 0, claimant = '' where {waiting} and claimant = ?",
                    claimant,
                )

    def _select(self, condition: str) -> list[QueuedMessage]:
        columns = "id, owner, channel, body, status, attempts, error, not_before"
        rows = self._execute(f"select {columns} from outbox where scope = ? and {condition} order by number")
        return [
            QueuedMessage(id, owner, channel, json.loads(body), *rest)
            for id, owner, channel, body, *rest in rows
        ]
