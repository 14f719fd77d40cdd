"""Sends to all channels side by side, each in order, and stops at a deadline."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import NamedTuple

from semantic.io.network import TOO_SLOW
from semantic.notify import mail, pagerduty, slack, teams, webhook
from semantic.notify.errors import BusyError, DeliveryError, RefusedError
from semantic.project.owners import Owner, Smtp
from semantic.project.settings import UnsetVariableError
from semantic.state.outbox import QueuedMessage

BACKOFF_SECONDS = (0.2, 0.6)
_SECONDS_TO_WIND_UP = 0.5


class Attempt(NamedTuple):
    message: QueuedMessage
    paused_until: float = 0


def send_all(
    messages: Sequence[QueuedMessage], owners: Mapping[str, Owner], smtp: Smtp | None, deadline: float
) -> Iterator[Attempt]:
    """One outcome for each message, as soon as it is known. The deadline is on the monotonic clock."""
    outcomes: SimpleQueue[Attempt] = SimpleQueue()
    # A request that is cut off may still arrive, and then arrives twice, so each gets half the time at least.
    last_start = (time.monotonic() + deadline) / 2

    def send_in_order(queue: Sequence[QueuedMessage]) -> None:
        obstacle = ""
        for message in queue:
            if obstacle:
                outcomes.put(Attempt(replace(message, error=obstacle)))
                continue
            outcome = _send_with_retries(message, owners.get(message.owner), smtp, last_start, deadline)
            outcomes.put(outcome)
            if outcome.message.status == "waiting":
                obstacle = outcome.message.error
            elif time.monotonic() > last_start:
                obstacle = "this run had no time left for it"

    queues = defaultdict(list)
    for message in messages:
        queues[message.route].append(message)
    for queue in queues.values():
        # Nothing can interrupt a DNS look-up, so the process must be free to exit without its thread.
        threading.Thread(target=send_in_order, args=(queue,), daemon=True).start()

    pending = {(message.id, message.channel): message for message in messages}
    while pending:
        try:
            outcome = outcomes.get(timeout=max(deadline + _SECONDS_TO_WIND_UP - time.monotonic(), 0))
        except Empty:
            break
        del pending[outcome.message.id, outcome.message.channel]
        yield outcome
    yield from (Attempt(replace(message, error=TOO_SLOW)) for message in pending.values())


def _send_with_retries(
    message: QueuedMessage, owner: Owner | None, smtp: Smtp | None, last_start: float, deadline: float
) -> Attempt:
    backoffs = iter(BACKOFF_SECONDS)
    while True:
        tried = replace(message, attempts=message.attempts + 1)
        try:
            _send(message, owner or Owner(), smtp, deadline)
        except UnsetVariableError as error:
            return Attempt(replace(message, error=str(error)))
        except DeliveryError as error:
            message = replace(tried, error=str(error), body=error.unsent or message.body)
            if isinstance(error, RefusedError):
                return Attempt(replace(message, status="refused"))
            if not isinstance(error, BusyError):
                return Attempt(message)
            backoff = next(backoffs, None)
            if backoff is None or time.monotonic() + max(backoff, error.retry_after) > last_start:
                return _paused(message, error.retry_after)
            time.sleep(max(backoff, error.retry_after))
        except Exception as error:
            # No fault in a channel may fail the run, and its text might hold a secret.
            return Attempt(replace(tried, error=f"sending it failed with {type(error).__name__}"))
        else:
            return Attempt(replace(tried, status="sent", error=""))


def _paused(message: QueuedMessage, seconds: float) -> Attempt:
    if not seconds:
        return Attempt(message)
    until = time.time() + seconds
    moment = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(until))
    return Attempt(replace(message, error=f"{message.error} and asked for a pause until {moment}"), until)


def _send(message: QueuedMessage, owner: Owner, smtp: Smtp | None, deadline: float) -> None:
    match message.channel:
        case "slack" if owner.slack:
            slack.send(message, owner.slack, deadline)
        case "email" if owner.email:
            mail.send(message, owner.email, smtp, deadline)
        case "teams" if owner.teams:
            teams.send(message, owner.teams, deadline)
        case "pagerduty" if owner.pagerduty:
            pagerduty.send(message, owner.pagerduty, deadline)
        case "webhook" if owner.webhook:
            webhook.send(message, owner.webhook, deadline)
        case _:
            raise RefusedError("the channel is no longer in semantic.yml")
