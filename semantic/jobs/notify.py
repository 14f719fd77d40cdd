"""Delivers what is waiting, and says what became of it."""

from semantic.notify.delivery import deliver
from semantic.project.contents import Contents
from semantic.report.model import Notification
from semantic.state.outbox import Message
from semantic.state.store import State


def notify(state: State, contents: Contents) -> list[Notification]:
    return [_summary(message) for message in deliver(state.outbox, contents.settings.owners)]


def undelivered(state: State) -> list[Notification]:
    return [_summary(message) for message in state.outbox.undelivered()]


def _summary(message: Message) -> Notification:
    return Notification(message.owner, message.channel, message.status, message.error)
