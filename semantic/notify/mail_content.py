"""An e-mail's text and HTML. Mail clients keep only tables and inline styles, and it loads nothing."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any, NamedTuple

from semantic.notify.message import HEADINGS, Entry, Message, Section, fitted
from semantic_contracts.findings import Status

# Gmail hides what comes after 102 KB.
_MOST_BYTES = 90_000
_MOST_FINDINGS = 100
_COLOURS = {Status.FAIL: "#b42318", Status.ERROR: "#6941c6", Status.WARN: "#b54708", Status.PASS: "#067647"}
_FONT = "font:15px/1.5 -apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif;color:#1d2939"
_CODE = "font:13px/1.5 Menlo,Consolas,monospace"
_QUIET = "color:#667085;font-size:13px"
_TABLE = 'table role="presentation" width="100%" cellpadding="0" cellspacing="0"'
_SHOWN_AS_CODE = ("Was", "Now", "Path", "Edit", "At")
_LABEL = f"width:76px;padding:3px 8px 2px 0;vertical-align:top;white-space:nowrap;{_QUIET}"


class Content(NamedTuple):
    subject: str
    text: str
    html: str


def content(body: Mapping[str, Any]) -> Content:
    return fitted(
        body,
        lambda message: Content(message.title, "\n".join(_lines(message)), _page(message)),
        lambda made: len(made.html.encode()) <= _MOST_BYTES,
        _MOST_FINDINGS,
    )


def _lines(message: Message) -> Iterator[str]:
    for section in message.sections:
        yield from (f"{HEADINGS[section.level].upper()}: {section.title}", "")
        for entry in section.entries:
            yield f"  {entry.label}: {entry.message}"
            yield from (f"      {label + ':':<10} {text}" for label, text in entry.details)
            yield ""
    if message.left_out:
        yield from (message.left_out, "")
    yield from ("-- ", message.footer)


def _page(message: Message) -> str:
    left_out = f"<p>{_with_commands(message.left_out)}</p>" if message.left_out else ""
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta name="format-detection" content="telephone=no,date=no,address=no,email=no,url=no">
<title>{escape(message.title)}</title></head>
<body style="margin:0;padding:24px 12px;background:#f2f4f7">
<div style="max-width:680px;margin:0 auto;{_FONT};overflow-wrap:anywhere">
<h1 style="margin:0 0 16px;font-size:19px;line-height:1.3">{escape(message.title)}</h1>
{"".join(map(_card, message.sections))}{left_out}
<p style="{_QUIET}">{escape(message.footer)}</p>
</div></body></html>"""


def _card(section: Section) -> str:
    colour = _COLOURS[section.level]
    return f"""<{_TABLE} style="width:100%;margin-bottom:16px;background:#fff"><tr>
<td style="padding:16px 20px;border-left:4px solid {colour};{_FONT}">
<div style="color:{colour};font-size:12px;font-weight:bold">{HEADINGS[section.level].upper()}</div>
<h2 style="margin:0;font-size:16px">{escape(section.title)}</h2>
{"".join(map(_entry, section.entries))}</td></tr></table>
"""


def _entry(entry: Entry) -> str:
    rows = "".join(_row(label, text) for label, text in entry.details if label != "Next")
    advice = "".join(
        f'<p style="margin:8px 0 0;padding:8px 12px;background:#eff4ff;font-size:14px">'
        f"<b>What to do:</b> {_with_commands(text)}</p>\n"
        for label, text in entry.details
        if label == "Next"
    )
    return (
        f'<p style="margin:12px 0 4px;padding-top:12px;border-top:1px solid #eaecf0">'
        f"<b>{escape(entry.label)}:</b> {escape(entry.message)}</p>\n"
        + (f'<{_TABLE} style="width:100%">{rows}</table>\n' if rows else "")
        + advice
    )


def _row(label: str, text: str) -> str:
    style = _CODE if label in _SHOWN_AS_CODE else "font-size:14px"
    return (
        f'<tr><td style="{_LABEL}">{escape(label)}</td>'
        f'<td style="padding:2px 0;{style}">{escape(text)}</td></tr>\n'
    )


def _with_commands(advice: str) -> str:
    return "".join(
        f'<code style="{_CODE}">{escape(part)}</code>' if number % 2 else escape(part)
        for number, part in enumerate(advice.split("`"))
    )
