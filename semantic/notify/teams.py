"""An Adaptive Card for a Microsoft Teams workflow. Unlike a `TextBlock`, a `TextRun` reads no Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from semantic.notify.message import BREAK, HEADINGS, Link, Message, fitted
from semantic.notify.posting import encoded, post
from semantic.state.outbox import QueuedMessage
from semantic_contracts.findings import Status

# The limit of 28 KB includes what the workflow wraps around the card.
_MOST_BYTES = 24_000
_MOST_INCIDENTS = 5
_COLOURS = {Status.FAIL: "Attention", Status.ERROR: "Accent", Status.WARN: "Warning", Status.PASS: "Good"}
# Tags such as <at>, and the card's own {{DATE()}} and ${template} expressions.
_EXPRESSION = re.compile(r"<(?=[A-Za-z/])|[{$](?=\{)")


def send(message: QueuedMessage, url: str, deadline: float) -> None:
    post(url, fitted(message.body, _card, lambda card: len(card) <= _MOST_BYTES, _MOST_INCIDENTS), deadline)


def _card(message: Message) -> bytes:
    card = {
        "type": "AdaptiveCard",
        "version": "1.4",
        "msteams": {"width": "Full"},
        "body": list(_elements(message)),
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return encoded({"type": "message", "attachments": [attachment]})


def _elements(message: Message) -> Iterator[dict[str, Any]]:
    if message.needs_title:
        yield _line(_run(message.title, size="Large", weight="Bolder"))
    for section in message.sections:
        badge = _run(HEADINGS[section.level], weight="Bolder", size="Small", color=_COLOURS[section.level])
        yield _line(badge, separator=True, spacing="Medium")
        yield _line(_run(section.title, size="Medium", weight="Bolder"), spacing="None")
        for label, text in section.lines:
            yield _line(*[_run(f"{label}: ", isSubtle=True)] * bool(label), _run(text), spacing="Small")
        if section.dashboards:
            links = [run for each in section.dashboards for run in (_run(", "), _link(each))][1:]
            yield _line(_run("Dashboards: ", isSubtle=True), *links, spacing="Small")
        if section.link:
            yield _line(_link(section.link))
        for entry in section.entries:
            yield _line(_run(f"{entry.label}: ", weight="Bolder"), _run(entry.message))
            for label, text in entry.details:
                yield _line(_run(f"{label}: ", isSubtle=True), _run(text), spacing="None")
    if message.left_out:
        yield _line(_run(message.left_out), separator=True)
    if message.link:
        yield _line(_link(message.link))
    yield _line(_run(message.footer, isSubtle=True, size="Small"))


def _link(link: Link) -> dict[str, Any]:
    action = {"type": "Action.OpenUrl", "url": link.url}
    return _run(link.text, selectAction=action, color="Accent") if link.url else _run(link.text)


def _line(*runs: dict[str, Any], **style: object) -> dict[str, Any]:
    return {"type": "RichTextBlock", "inlines": runs, **style}


def _run(text: str, **style: object) -> dict[str, Any]:
    return {"type": "TextRun", "text": _EXPRESSION.sub(lambda found: found[0] + BREAK, text), **style}
