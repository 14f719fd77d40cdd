"""Delivers what is waiting, and says what became of it."""

from semantic.notify.delivery import deliver
from semantic.project.contents import Contents
from semantic.report.model import Notification, Report
from semantic.state.outbox import Message
from semantic.state.store import State
from semantic_lineage.names import did_you_mean


def notify(state: State, contents: Contents) -> list[Notification]:
    return [
        _summary(message) for message in deliver(state.outbox, contents.recipients, contents.settings.smtp)
    ]


def undelivered(state: State) -> list[Notification]:
    return [_summary(message) for message in state.outbox.undelivered()]


def waiting(state: State) -> list[Notification]:
    return [message for message in undelivered(state) if message.status == "waiting"]


def unreachable_owners(report: Report, contents: Contents) -> list[Notification]:
    """Owners of findings who have no channel, in a project that does tell others."""
    known = contents.settings.owners
    reachable = [name for name, owner in known.items() if owner.channels]
    owners = dict.fromkeys(owner for finding in report.findings if finding.alert for owner in finding.owners)
    return [
        Notification(owner, "", "unreachable", did_you_mean(owner, reachable) or "add one under `owners:`")
        for owner in owners
        if reachable and owner not in reachable
    ]


def _summary(message: Message) -> Notification:
    return Notification(message.owner, message.channel, message.status, message.error)
