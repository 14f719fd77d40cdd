"""Delivers what is waiting, and says what became of it."""

from datetime import datetime

from semantic.jobs.routing import post
from semantic.notify.delivery import deliver, send_test
from semantic.project.contents import Contents
from semantic.report.model import Notification, Report
from semantic.state.outbox import Message
from semantic.state.store import State, open_state
from semantic_lineage.names import did_you_mean
from semantic_lineage.problems import InvalidError, Problem

_PATIENCE_SECONDS = 20  # Nothing waits on this command, as a pipeline does on `check`.


def notify(contents: Contents, now: datetime, *, retry: bool) -> list[Notification]:
    with open_state(contents) as state:
        with state.transaction():
            post(state, contents, {}, now)
            if retry:
                state.outbox.requeue_refused()
        return send_waiting(state, contents, seconds=_PATIENCE_SECONDS)


def try_channels(contents: Contents, owner: str) -> list[Notification]:
    if owner not in contents.recipients:
        hint = did_you_mean(owner, contents.recipients) or "give it one under `owners:`"
        raise InvalidError(Problem(f"`{owner}` has no channel", hint=hint))
    return list(
        map(
            _summary,
            send_test(owner, contents.recipients[owner], contents.settings.smtp, contents.scope_name),
        )
    )


def send_waiting(state: State, contents: Contents, **patience: float) -> list[Notification]:
    if not contents.sends_messages:
        return []
    return list(map(_summary, deliver(state.outbox, contents.recipients, contents.settings.smtp, **patience)))


def undelivered(state: State) -> list[Notification]:
    return list(map(_summary, state.outbox.undelivered()))


def waiting(state: State) -> list[Notification]:
    return [message for message in undelivered(state) if message.status == "waiting"]


def unreachable_owners(report: Report, contents: Contents) -> list[Notification]:
    """Owners of findings who have no channel, in a project that does tell others."""
    reachable = contents.recipients if contents.sends_messages else {}
    owners = dict.fromkeys(owner for finding in report.findings if finding.alert for owner in finding.owners)
    return [
        Notification(owner, "", "unreachable", did_you_mean(owner, reachable) or "add one under `owners:`")
        for owner in owners
        if reachable and owner not in reachable
    ]


def _summary(message: Message) -> Notification:
    return Notification(message.owner, message.channel, message.status, message.error)
