"""A Slack incoming webhook. Its texts are `plain_text` or `rich_text`, in which Slack reads no markup."""

import html
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from semantic.notify.message import Link, Message, Section, fitted
from semantic.notify.posting import encoded, post
from semantic.state.outbox import QueuedMessage
from semantic_contracts.findings import Status

_MOST_BLOCKS = 50
_HEADER_LENGTH = 150
_TEXT_LENGTH = 3000
# Slack also refuses blocks that are too long together, at a size that it does not publish.
_MOST_BYTES = 12_000
_MOST_INCIDENTS = 5
_MARKS = {Status.FAIL: "🔴", Status.ERROR: "🟣", Status.WARN: "🟡", Status.PASS: "🟢"}
_ERRORS = (
    "action_prohibited",
    "channel_is_archived",
    "channel_not_found",
    "invalid_blocks",
    "invalid_payload",
    "invalid_token",
    "no_service",
    "no_text",
    "rollup_error",
    "team_disabled",
)


def send(message: QueuedMessage, url: str, deadline: float) -> None:
    payload = fitted(message.body, _payload, _fits, _MOST_INCIDENTS)
    post(url, encoded(payload), deadline, known_errors=_ERRORS)


def _fits(payload: dict[str, Any]) -> bool:
    return len(payload["blocks"]) <= _MOST_BLOCKS and len(encoded(payload)) <= _MOST_BYTES


def _payload(message: Message) -> dict[str, Any]:
    return {
        "text": _escaped(message.title),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": list(_blocks(message)),
    }


def _blocks(message: Message) -> Iterator[dict[str, Any]]:
    yield from _paragraphs([message.title] * message.needs_title)
    for place, section in enumerate(message.sections):
        yield from [{"type": "divider"}] if place else ()
        yield from _section(section)
    if message.left_out:
        yield from _paragraphs([message.left_out])
    if message.link:
        yield _links("", [message.link])
    yield {"type": "context", "elements": [_text(_escaped(message.footer))]}


def _section(section: Section) -> Iterator[dict[str, Any]]:
    title = _escaped(f"{_MARKS[section.level]} {section.title}")
    lines = [f"{label}: {text}" if label else text for label, text in section.lines]
    if _length(title) <= _HEADER_LENGTH:
        yield {"type": "header", "text": _text(title)}
    else:
        lines.insert(0, f"{_MARKS[section.level]} {section.title}")
    yield from _paragraphs(lines)
    if section.dashboards:
        yield _links("Dashboards: ", section.dashboards)
    if section.link:
        yield _links("", [section.link])
    for entry in section.entries:
        details = (f"    • {label}: {text}" for label, text in entry.details)
        yield from _paragraphs([f"{entry.label}: {entry.message}", *details])


def _links(lead: str, links: Sequence[Link]) -> dict[str, Any]:
    parts: list[dict[str, str]] = []
    for place, (text, url) in enumerate(links):
        parts += [{"type": "text", "text": ", " if place else lead}] if place or lead else []
        parts.append({"type": "link", "text": text, "url": url} if url else {"type": "text", "text": text})
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": parts}]}


def _paragraphs(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    texts: list[str] = []
    for line in (_shortened(_escaped(line), _TEXT_LENGTH) for line in lines):
        if texts and _length(f"{texts[-1]}\n{line}") <= _TEXT_LENGTH:
            texts[-1] += f"\n{line}"
        else:
            texts.append(line)
    return ({"type": "section", "text": _text(text)} for text in texts)


def _text(escaped: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": escaped, "emoji": False}


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _length(text: str) -> int:
    """An emoji counts as two, which is safe however Slack counts it."""
    return len(text.encode("utf-16-le")) // 2


def _shortened(escaped: str, length: int) -> str:
    if _length(escaped) <= length:
        return escaped
    kept = escaped.encode("utf-16-le")[: 2 * (length - 1)].decode("utf-16-le", errors="ignore")
    before, entity, rest = kept.rpartition("&")
    return (before if entity and ";" not in rest else kept) + "…"
