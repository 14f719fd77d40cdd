"""Sends what is waiting. Most runs have nothing to send, so the channels are imported only when needed."""

import time
from collections.abc import Mapping
from dataclasses import replace

from semantic.project.owners import Owner, Smtp
from semantic.state.outbox import Outbox, QueuedMessage, new_body
from semantic_contracts.findings import Finding, Kind, Status

DELIVERY_SECONDS = 20.0
"""Standard Webhooks advises 15 to 30."""
# Long enough to record the outcomes while other runs keep the state busy.
_CLAIM_MARGIN_SECONDS = 60
_SAMPLE = Finding(
    id="test",
    kind=Kind.DEPRECATION,  # A notice, which asks nobody to act.
    level=Status.WARN,
    subject="example_metric",
    metrics=("example_metric",),
    message="This is a test of the channel. Nothing is wrong with your metrics.",
    hint="Nothing. It was sent by `semantic notify --test`.",
)


def deliver(
    outbox: Outbox, owners: Mapping[str, Owner], smtp: Smtp | None, seconds: float = DELIVERY_SECONDS
) -> list[QueuedMessage]:
    """What became of each message that was tried, or that waits for a pause to end."""
    if not (waiting := outbox.waiting()):
        return []

    from semantic.notify.sending import send_all

    deadline = time.monotonic() + seconds
    tried: dict[tuple[str, str], QueuedMessage] = {}
    stalled: set[tuple[str, str]] = set()
    # Claiming again picks up what other runs queued meanwhile, and left because this one held the channel.
    while claimed := outbox.claim(seconds + _CLAIM_MARGIN_SECONDS, stalled):
        tried |= {(message.id, message.channel): message for message in claimed}
        for message, paused_until in send_all(claimed, owners, smtp, deadline):
            outbox.release(message, paused_until)
            tried[message.id, message.channel] = message
            if message.status == "waiting":
                stalled.add(message.route)
        if deadline - time.monotonic() < seconds / 2:
            break

    held = [message for message in waiting if (message.id, message.channel) not in tried]
    reasons = {message.route: message.error for message in reversed(held) if message.error}
    return [*tried.values(), *(replace(m, error=reasons[m.route]) for m in held if m.route in reasons)]


def send_test(name: str, owner: Owner, smtp: Smtp | None, source: str) -> list[QueuedMessage]:
    """Try each of an owner's channels with a sample. Nothing is kept, even if it is `waiting`."""
    from semantic.notify.sending import send_all

    def send(channels: tuple[str, ...], news: str) -> dict[str, QueuedMessage]:
        sample = replace(_SAMPLE, owners=(name,)).to_json()
        body = new_body(name, {"source": source, "test": True, "opened": [], "resolved": [], news: [sample]})
        messages = [QueuedMessage(body["id"], name, channel, body) for channel in channels]
        outcomes = send_all(messages, {name: owner}, smtp, time.monotonic() + DELIVERY_SECONDS)
        return {outcome.message.channel: outcome.message for outcome in outcomes}

    results = send(owner.channels, "opened")
    # Also after a failure: a trigger that got no answer may have arrived.
    for channel, closing in send(owner.incident_channels, "resolved").items():
        if results[channel].status == "sent" and closing.status != "sent":
            results[channel] = replace(closing, error=f"resolve the test incident yourself: {closing.error}")
    return [results[channel] for channel in owner.channels]
