"""Fills in the pages. Every value is escaped, and a page may load nothing and run only our script."""

import base64
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher
from functools import cache
from importlib.resources import files
from re import findall
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from semantic.commands.report.dashboard import Dashboard
from semantic.commands.report.health import Health
from semantic.commands.report.panels import MetricPanel
from semantic.commands.review import finding_version
from semantic.commands.why import Explanation
from semantic.results.details import details_in
from semantic.results.impacts import impacts, moved_by
from semantic.results.labels import day_named, joined, period_named
from semantic_contracts.measure.aggregates import figure
from semantic_contracts.wording import counted, listed, span

_HEALTH_WORDS = {
    Health.BROKEN: "Unreliable",
    Health.UNCHECKED: "Not checked",
    Health.STALE: "Late",
    Health.REVIEW: "Needs approval",
    Health.WARNING: "Warning",
    Health.OVERDUE: "Not checked lately",
    Health.HEALTHY: "Healthy",
}
_DONE = {
    "approved": "Your approval is recorded. The next check will honour it.",
    "accepted": "It is recorded as real. The next check will close it.",
    "muted": "It is muted. You will be reminded when that ends, and told when it is resolved.",
    "subscribed": "You are subscribed.",
    "unsubscribed": "The subscription has ended.",
}


def _text_of(*names: str) -> Markup:
    static = files(__package__) / "static"
    return Markup("\n".join((static / name).read_text(encoding="utf-8") for name in names))


_SCRIPT = _text_of("dom.js", "chart.js", "layout.js", "graph.js", "lineage.js", "page.js")
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'self'; "
    f"script-src 'sha256-{_SCRIPT_HASH}'"
)


@dataclass(frozen=True)
class Live:
    """What a served page has, and the file lacks."""

    viewer: str
    form_token: str
    root: str
    """The relative address of the first page."""
    done: str = ""
    explanation: Explanation | None = None


def is_page(page: str) -> bool:
    kind, _, name = page.partition("/")
    return (
        kind in ("metrics", "incidents", "lineage")
        if name
        else page in ("", "lineage", "contracts", "subscriptions")
    )


def whole_report(board: Dashboard) -> str:
    incidents = (f"incidents/{story.incident.id}" for story in board.stories)
    pages = [
        "",
        *incidents,
        "incidents/",
        *(f"metrics/{name}" for name in board.metrics),
        "lineage",
        "contracts",
    ]
    return _render(board, pages, None)


def one_page(board: Dashboard, page: str, live: Live) -> str:
    return _render(board, [page], live)


def notice_page(status: int, text: str, root: str) -> str:
    return _templates().get_template("notice.html").render(status=status, text=text, root=root)


def _render(board: Dashboard, pages: list[str], live: Live | None) -> str:
    def href(kind: str = "", name: str = "") -> str:
        return (live.root if live else "#/") + kind + (name and f"/{quote(name, safe='')}")

    return (
        _templates()
        .get_template("page.html")
        .render(
            board=board,
            labels=board.labels,
            stories={story.incident.id: story for story in board.stories},
            pages=pages,
            live=live,
            done=live and _DONE.get(live.done),
            href=href,
        )
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": vars}
    templates.filters |= {"counted": counted, "joined": joined, "listed": listed, "moment": _moment}
    templates.filters |= {"flattened": _flattened, "sentence": _sentence, "version": finding_version}
    templates.globals |= {
        "Health": Health,
        "compared": _compared,
        "details_in": details_in,
        "impacts": impacts,
        "moved_by": moved_by,
        "period_named": period_named,
        "policy": POLICY,
        "script": _SCRIPT,
        "style": _text_of("theme.css", "page.css", "figures.css"),
        "terms": _terms,
        "words": _HEALTH_WORDS,
    }
    return templates


def _moment(at: datetime) -> str:
    return f"{day_named(at)}, {at:%H:%M %Z}"


def _sentence(text: str) -> str:
    is_a_word = text.partition(" ")[0].isalpha()
    return (text[:1].upper() + text[1:] if is_a_word else text).rstrip(".") + "."


def _flattened(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Nested `meta` as rows of a key's path and its text."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(item, f"{path} › {key}" if path else str(key))  # noqa: RUF001
    elif isinstance(value, list | tuple) and any(isinstance(item, dict | list | tuple) for item in value):
        yield from _flattened(dict(enumerate(value, 1)), path)
    elif isinstance(value, list | tuple):
        yield path, ", ".join(map(str, value))
    elif value is not None:
        yield path, json.dumps(value) if isinstance(value, bool) else str(value)


def _compared(old: str, new: str) -> tuple[Markup, Markup]:
    """Both texts, with the words that differ marked."""
    before, after = (findall(r"\w+|\s+|.", text) for text in (old, new))
    sides = Markup(), Markup()
    for change, *bounds in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        gone, come = "".join(before[bounds[0] : bounds[1]]), "".join(after[bounds[2] : bounds[3]])
        if change == "equal":
            sides = sides[0] + escape(gone), sides[1] + escape(come)
        else:
            sides = (
                sides[0] + (gone and Markup("<del>{}</del>").format(gone)),
                sides[1] + (come and Markup("<ins>{}</ins>").format(come)),
            )
    return sides


def _terms(metric: MetricPanel) -> Iterator[str]:
    contract = metric.contract
    for each in contract.value_range:
        limits = metric.labels.limits(metric.name, figure(each.min), figure(each.max))
        scope = f"each {each.grain}" if each.grain else "over all data"
        groups = "".join(f", for each {name.rpartition('__')[2]}" for name in each.group_by)
        yield f"It must be {limits} {scope}{groups}"
    yield from (
        f"It may move at most {each.percent:g}% from one {each.grain} to the next"
        for each in contract.max_change
    )
    yield from (f"Each {each.grain} must be in line with its history" for each in contract.anomaly)
    if terms := contract.restatement:
        most = "than usual" if terms.percent is None else f"than {terms.percent:g}%"
        yield f"A day is closed after {span(terms.after)}, and its month may then move no more {most}"
    if contract.freshness_sla_hours:
        yield f"Its data may be at most {contract.freshness_sla_hours:g} hours old"
    for column in contract.source_columns:
        if column.expected_values is not None:
            known = counted(len(column.expected_values), "known value")
            yield f"{column.table}.{column.column} may hold only its {known}"
    if metric.manifest.settings.watches:
        yield "Its data must show no sign of a broken pipeline, and its closed months must stay as they were"
    yield "Its definition may change only with approval"
