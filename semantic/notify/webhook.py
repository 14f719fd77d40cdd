"""The news as JSON, for programs."""

from semantic.notify.http import post_json
from semantic.project.owners import Owner
from semantic.project.settings import expand
from semantic.state.outbox import Message


def send(message: Message, owner: Owner) -> None:
    post_json(expand(owner.webhook or ""), message.body, {"webhook-id": message.id})
