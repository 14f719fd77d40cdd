"""An e-mail's text and HTML. Mail clients keep only tables and inline styles, and it loads nothing."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any, NamedTuple

from semantic.notify.message import HEADINGS, Entry, Link, Message, Section, fitted
from semantic_contracts.findings import Status

# Gmail hides what comes after 102 KB.
_MOST_BYTES = 90_000
_MOST_INCIDENTS = 20
_COLOURS = {Status.FAIL: "#b42318", Status.ERROR: "#6941c6", Status.WARN: "#b54708", Status.PASS: "#067647"}
_FONT = "font:15px/1.5 -apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif;color:#1d2939"
_CODE = "font:13px/1.5 Menlo,Consolas,monospace"
_QUIET = "color:#667085;font-size:13px"
_TABLE = 'table role="presentation" width="100%" cellpadding="0" cellspacing="0"'
_SHOWN_AS_CODE = ("Was", "Now", "Path", "Edit", "At", "Rows", "Reference")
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
        _MOST_INCIDENTS,
    )


def _lines(message: Message) -> Iterator[str]:
    for section in message.sections:
        yield f"{HEADINGS[section.level].upper()}: {section.title}"
        yield from (f"  {label}: {text}" if label else f"  {text}" for label, text in section.lines)
        yield from (f"  Dashboard: {text} {url}".rstrip() for text, url in section.dashboards)
        yield from [f"  {section.link.text}: {section.link.url}", ""] if section.link else [""]
        for entry in section.entries:
            yield f"  {entry.label}: {entry.message}"
            yield from (f"      {label + ':':<10} {text}" for label, text in entry.details)
            yield ""
    if message.left_out:
        yield from (message.left_out, "")
    if message.link:
        yield from (f"{message.link.text}: {message.link.url}", "")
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
{"".join(map(_card, message.sections))}{left_out}{_button(message.link)}
<p style="{_QUIET}">{escape(message.footer)}</p>
</div></body></html>"""


def _card(section: Section) -> str:
    colour = _COLOURS[section.level]
    impacts = "".join(
        f'<p style="margin:8px 0">{escape(text)}</p>' for label, text in section.lines if not label
    )
    rows = "".join(_row(label, escape(text)) for label, text in section.lines if label)
    rows += _row("Dashboards", ", ".join(map(_link, section.dashboards))) if section.dashboards else ""
    return f"""<{_TABLE} style="width:100%;margin-bottom:16px;background:#fff"><tr>
<td style="padding:16px 20px;border-left:4px solid {colour};{_FONT}">
<div style="color:{colour};font-size:12px;font-weight:bold">{HEADINGS[section.level].upper()}</div>
<h2 style="margin:0 0 8px;font-size:18px;line-height:1.3">{escape(section.title)}</h2>
{impacts}<{_TABLE} style="width:100%">{rows}</table>{_button(section.link)}
{"".join(map(_entry, section.entries))}</td></tr></table>
"""


def _entry(entry: Entry) -> str:
    rows = "".join(_row(label, escape(text)) for label, text in entry.details if label != "Next")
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


def _link(link: Link, style: str = "color:#2456c9") -> str:
    text = escape(link.text)
    return f'<a href="{escape(link.url)}" style="{style}">{text}</a>' if link.url else text


def _button(link: Link | None) -> str:
    style = "padding:8px 14px;border-radius:6px;background:#2456c9;color:#fff;text-decoration:none"
    return f'<p style="margin:16px 0 8px">{_link(link, style)}</p>' if link else ""


def _row(label: str, html: str) -> str:
    style = _CODE if label in _SHOWN_AS_CODE else "font-size:14px"
    return (
        f'<tr><td style="{_LABEL}">{escape(label)}</td><td style="padding:2px 0;{style}">{html}</td></tr>\n'
    )


def _with_commands(advice: str) -> str:
    return "".join(
        f'<code style="{_CODE}">{escape(part)}</code>' if number % 2 else escape(part)
        for number, part in enumerate(advice.split("`"))
    )
