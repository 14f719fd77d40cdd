"""What a message tells people, in any channel, shortened until it fits. All of its text is inert."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from semantic.notify.links import link_in
from semantic.results.details import details_in
from semantic.results.incidents import incidents
from semantic.results.labels import Labels
from semantic.results.summaries import Circumstances, Summary, ending_of, summarise
from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.json_codec import from_json, to_json
from semantic_contracts.wording import clip, counted, listed

Rendered = TypeVar("Rendered")
BREAK = "\u200b"
"""Invisible, but no client sees a link or a mention across it."""
HEADINGS = {
    Status.FAIL: "Do not rely on this",
    Status.ERROR: "Not checked",
    Status.WARN: "Warning",
    Status.PASS: "Resolved",
}
_LINK_OR_MENTION = re.compile(r":(?=//)|\bwww(?=\.)|\bmailto(?=:)|@", re.IGNORECASE)
_LONGEST_ADVICE = 2000
_MOST_FINDINGS = 3
_MOST_ENDINGS = 5


class Entry(NamedTuple):
    """A finding, for whoever mends it."""

    label: str
    message: str
    details: Sequence[tuple[str, str]] = ()


class Link(NamedTuple):
    text: str
    url: str
    """Empty for a dashboard that has none."""


@dataclass(frozen=True)
class Section:
    level: Status
    title: str
    lines: Sequence[tuple[str, str]] = ()
    """Each with its label, if any."""
    dashboards: Sequence[Link] = ()
    link: Link | None = None
    entries: Sequence[Entry] = ()


@dataclass(frozen=True)
class Message:
    title: str
    needs_title: bool
    """A digest and a test do. Any other title repeats the first section's."""
    sections: Sequence[Section]
    left_out: str
    link: Link | None
    """To the whole report, where no section links to its own page."""
    footer: str


class SizeLimits(NamedTuple):
    characters: int
    """Of one sentence."""
    names: int
    """Of one list of paths or details."""


AMPLE, _TIGHT, _LEAST = SizeLimits(1500, 10), SizeLimits(400, 5), SizeLimits(100, 1)


def fitted(
    body: Mapping[str, Any],
    render: Callable[[Message], Rendered],
    fits: Callable[[Rendered], bool],
    most_incidents: int,
) -> Rendered:
    """The fullest rendering that fits. Long texts give way first, then the least severe incidents."""
    news = _News(body)
    most = min(len(news.incidents), most_incidents)
    attempts = [(most, AMPLE), *((count, _TIGHT) for count in range(most, 0, -1)), (1, _LEAST), (0, _LEAST)]
    for count, limits in attempts:
        if fits(rendered := render(news.message(count, limits))):
            break
    return rendered


def inert(text: str, length: int) -> str:
    """One line that no client turns into a link or a mention."""
    if len(text) > length:
        text = f"{text[:length]}… ({counted(len(text) - length, 'more character')})"
    printable = "".join(character if character.isprintable() else " " for character in text)
    return _LINK_OR_MENTION.sub(lambda found: found[0] + BREAK, printable)


def entry(finding: Finding, details: Sequence[tuple[str, str]], limits: SizeLimits) -> Entry:
    if finding.kind == Kind.LINEAGE_CHANGE:
        # Whoever approves a change needs its way to each metric, where one example serves elsewhere.
        paths = [("path", " → ".join(path)) for path in list(finding.paths.values())[: limits.names]]
        if further := len(finding.paths) - len(paths):
            paths.append(("path", f"and to {counted(further, 'more metric')}"))
        closing = [detail for detail in details if detail[0] in ("at", "next")]
        details = [*(d for d in details if d[0] != "path" and d not in closing), *paths, *closing]
    if sql := finding.observed.get("sql"):
        details = [("rows", sql), *details]
    return Entry(
        f"{_spoken(finding.kind)} ({finding.id})",
        inert(finding.message, limits.characters),
        # Half a command is of no use, so advice has a higher limit.
        [
            (_spoken(label), inert(text, _LONGEST_ADVICE if label == "next" else limits.characters))
            for label, text in details
        ],
    )


def incidents_in(body: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A retry may have lost some findings, and an earlier release queued no incidents."""
    if "incidents" in body:
        ids = {finding["id"] for finding in body["opened"]}
        return [each for each in body["incidents"] if not ids.isdisjoint(each["findings"])]
    return [
        each.to_json()
        | {"summary": to_json(summarise(each, Labels(), Circumstances())), "is_technical": True}
        for each in incidents(list(map(Finding.from_json, body["opened"])))
    ]


def _spoken(name: str) -> str:
    return name.replace("_", " ").capitalize()


class _News:
    def __init__(self, body: Mapping[str, Any]) -> None:
        self._body = body
        self._opened = {finding["id"]: finding for finding in body["opened"]}
        self.incidents = incidents_in(body)
        # A message that an earlier release queued has no such sentences.
        endings = body.get("endings") or {
            each["id"]: ending_of(Finding.from_json(each), Labels()) for each in body["resolved"]
        }
        self._endings = list(dict.fromkeys(endings.values()))

    def message(self, count: int, limits: SizeLimits) -> Message:
        sections = [self._section(each, limits) for each in self.incidents[:count]]
        if endings := [inert(each, limits.characters) for each in self._endings[:_MOST_ENDINGS]]:
            sections.append(Section(Status.PASS, endings[0], [("", each) for each in endings[1:]]))
        rests = (self.incidents[count:], "more incident"), (self._endings[_MOST_ENDINGS:], "more resolution")
        left_out = " and ".join(counted(len(rest), noun) for rest, noun in rests if rest)
        url = link_in(self._body) if left_out or not self.incidents else ""
        where = "The report" if url else "`semantic status`"
        origin = f" from {self._body['source']}" if self._body.get("source") else ""
        return Message(
            title=inert(self._title(), 500),
            needs_title=bool(self._body.get("digest") or self._body.get("test")),
            sections=sections,
            left_out=left_out and f"Left out for length: {left_out}. {where} shows all that is open.",
            link=Link("Open the report", url) if url else None,
            footer=inert(f"For {self._body['owner']}{origin}, by metric-contracts", 300),
        )

    def _title(self) -> str:
        prefix = f"[{self._body['source']}] " if self._body.get("source") else ""
        resolved = f"{len(self._endings):,} resolved"
        if self._body.get("test"):
            return f"{prefix}Test message"
        if cadence := self._body.get("digest"):
            return f"{prefix}{_spoken(cadence)} digest: {len(self.incidents):,} opened, {resolved}"
        if not self.incidents:
            return f"{prefix}Resolved: {listed((clip(each, 150) for each in self._endings), most=1)}"
        first, *others = self.incidents
        title = prefix + clip(first["summary"]["headline"], 300)
        title += f" (and {counted(len(others), 'more incident')})" if others else ""
        return f"{title}; {resolved}" if self._endings else title

    def _section(self, incident: Mapping[str, Any], limits: SizeLimits) -> Section:
        summary = from_json(Summary, incident["summary"])
        ids = [id for id in incident["findings"] if id in self._opened]
        entries = list(self._entries(ids, limits)) if incident["is_technical"] else []
        lines = [
            *(("", impact) for impact in summary.impacts),
            ("Since", summary.since),
            ("Why", summary.why),
            ("Who", summary.who),
            ("Reference", "" if entries else listed(ids, most=3)),
        ]
        dashboards = [
            Link(inert(f"{each.name} ({each.owner})" if each.owner else each.name, 100), each.url)
            for each in summary.dashboards[: limits.names]
        ]
        more = summary.more_dashboards + len(summary.dashboards[limits.names :])
        url = link_in(self._body, f"incidents/{incident['id']}")
        return Section(
            summary.level,
            inert(summary.headline, limits.characters),
            [(label, inert(text, limits.characters)) for label, text in lines if text],
            dashboards + [Link(f"and {more:,} more", "")] * bool(more),
            Link("Open this incident", url) if url else None,
            entries,
        )

    def _entries(self, ids: Sequence[str], limits: SizeLimits) -> Iterator[Entry]:
        findings = [Finding.from_json(self._opened[id]) for id in ids]
        told = [(each, finding) for each in incidents(findings) for finding in each.findings]
        most = min(limits.names, _MOST_FINDINGS)
        for incident, finding in told[:most]:
            yield entry(finding, details_in(incident, finding, findings), limits)
        if rest := [finding.id for _, finding in told[most:]]:
            yield Entry(counted(len(rest), "more finding"), listed(rest, most=3))
