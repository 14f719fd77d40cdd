"""Sends what is waiting. Channels go side by side, and each keeps its messages in order."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from semantic.notify.errors import DeliveryError
from semantic.project.owners import Owner, Smtp
from semantic.project.settings import UnsetVariableError
from semantic.state.outbox import Message, Outbox

_CLAIM_SECONDS = 120
_CHANNELS_AT_ONCE = 16


def deliver(outbox: Outbox, owners: Mapping[str, Owner], smtp: Smtp | None) -> list[Message]:
    """Each message that was tried, with what became of it."""
    queues = defaultdict(list)
    for message in outbox.claim(_CLAIM_SECONDS):
        queues[message.owner, message.channel].append(message)
    if not queues:
        return []

    from concurrent.futures import ThreadPoolExecutor

    tried = []
    with ThreadPoolExecutor(_CHANNELS_AT_ONCE) as pool:
        for results in pool.map(
            lambda queue: _send_in_order(queue, owners.get(queue[0].owner)), queues.values()
        ):
            for message in results:
                outbox.release(message)
            tried += results
    return tried


def _send_in_order(queue: list[Message], owner: Owner | None) -> list[Message]:
    results: list[Message] = []
    for message in queue:
        if results and results[-1].status == "waiting":
            results.append(replace(message, error=results[-1].error))
        else:
            results.append(_send(message, owner))
    return results


def _send(message: Message, owner: Owner | None) -> Message:
    from semantic.notify import webhook

    if owner is None or message.channel not in owner.channels:
        return replace(message, status="refused", error="the channel is no longer in semantic.yml")
    try:
        webhook.send(message, owner)
    except UnsetVariableError as error:
        return replace(message, error=str(error))
    except DeliveryError as error:
        status = "refused" if error.is_final else message.status
        return replace(message, status=status, attempts=message.attempts + 1, error=str(error))
    return replace(message, status="sent", attempts=message.attempts + 1, error="")
