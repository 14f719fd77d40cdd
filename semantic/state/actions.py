"""The log of mutes and subscriptions. Approvals and acceptances have tables of their own."""

import json
from datetime import datetime
from typing import Literal, NamedTuple

from semantic.project.settings import Subscription
from semantic.state.database import Scoped


class Action(NamedTuple):
    at: datetime
    by: str
    what: Literal["muted", "subscribed", "unsubscribed"]
    subject: str
    """A finding's id, or a selector."""
    owner: str
    """Whose messages it concerns. A mute for everyone has none."""
    text: str = ""
    metrics: tuple[str, ...] = ()
    """Those in whose history it belongs."""


class Actions(Scoped):
    def add(self, action: Action) -> None:
        self._insert(
            "actions",
            at=action.at.isoformat(),
            actor=action.by,
            action=action.what,
            subject=action.subject,
            owner=action.owner,
            text=action.text,
            metrics=json.dumps(action.metrics),
        )

    def all(self) -> list[Action]:
        """Oldest first."""
        rows = self._execute(
            """select at, actor, action, subject, owner, text, metrics from actions
            where scope = ? order by number"""
        )
        return [
            Action(datetime.fromisoformat(at), by, what, subject, owner, text, tuple(json.loads(metrics)))
            for at, by, what, subject, owner, text, metrics in rows
        ]

    def subscribed(self) -> list[Action]:
        """The subscriptions that were made in `semantic serve`, and still hold."""
        latest = {(each.owner, each.subject): each for each in self.all() if each.what != "muted"}
        return [each for each in latest.values() if each.what == "subscribed"]

    def subscriptions(self) -> list[Subscription]:
        return [Subscription(owner=each.owner, select=(each.subject,)) for each in self.subscribed()]
