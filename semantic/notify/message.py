"""What a message tells people, in any channel, shortened until it fits. All of its text is inert."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from semantic.results.details import details_in
from semantic.results.incidents import Incident, incidents
from semantic_contracts.findings import Finding, Kind, Status, worst
from semantic_contracts.wording import clip, counted, listed

Rendered = TypeVar("Rendered")
BREAK = "\u200b"
"""Invisible, but no client sees a link or a mention across it."""
HEADINGS = {
    Status.FAIL: "Failed",
    Status.ERROR: "Not checked",
    Status.WARN: "Warning",
    Status.PASS: "Resolved",
}
_LINK_OR_MENTION = re.compile(r":(?=//)|\bwww(?=\.)|\bmailto(?=:)|@", re.IGNORECASE)
_LONGEST_ADVICE = 2000


class Entry(NamedTuple):
    label: str
    message: str
    details: Sequence[tuple[str, str]] = ()


class Section(NamedTuple):
    level: Status
    title: str
    entries: Sequence[Entry]


@dataclass(frozen=True)
class Message:
    title: str
    level: Status
    sections: Sequence[Section]
    left_out: str
    footer: str


class SizeLimits(NamedTuple):
    characters: int
    """Of one sentence."""
    names: int
    """Of one list of metrics or paths."""


AMPLE, _TIGHT, _LEAST = SizeLimits(1500, 50), SizeLimits(400, 10), SizeLimits(100, 3)


def fitted(
    body: Mapping[str, Any],
    render: Callable[[Message], Rendered],
    fits: Callable[[Rendered], bool],
    most_findings: int,
) -> Rendered:
    """The fullest rendering that fits. Long texts give way first, then the least severe findings."""
    news = _News(body)
    most = min(news.count, most_findings)
    if fits(whole := render(news.message(most, AMPLE))):
        return whole

    def overflows(count: int) -> bool:
        return not fits(render(news.message(count, _TIGHT)))

    if count := bisect_left(range(1, most + 1), True, key=overflows):
        return render(news.message(count, _TIGHT))
    return one if fits(one := render(news.message(1, _LEAST))) else render(news.message(0, _LEAST))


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
    return Entry(
        _spoken(finding.kind),
        inert(finding.message, limits.characters),
        # Half a command is of no use, so advice has a higher limit.
        [
            (_spoken(label), inert(text, _LONGEST_ADVICE if label == "next" else limits.characters))
            for label, text in details
        ],
    )


def _ending(finding: Finding) -> str:
    return finding.message if finding.outcome else f"No longer so: {finding.message}"


def _spoken(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _concerned(findings: Sequence[Finding], most: int) -> str:
    names = dict.fromkeys(name for finding in findings for name in finding.metrics or (finding.subject,))
    return listed((clip(name, 100) for name in names), most)


class _News:
    def __init__(self, body: Mapping[str, Any]) -> None:
        self._body = body
        self._opened = [Finding.from_json(finding) for finding in body["opened"]]
        self._resolved = [Finding.from_json(finding) for finding in body["resolved"]]
        self._incidents = incidents(self._opened)
        self._told = [finding for incident in self._incidents for finding in incident.findings]
        self.count = len(self._told) + len(self._resolved)

    def message(self, count: int, limits: SizeLimits) -> Message:
        level = worst(finding.level for finding in self._told)
        origin = f" from {self._body['source']}" if self._body.get("source") else ""
        return Message(
            title=inert(self._title(level), 500),
            level=level,
            sections=list(self._sections(count, limits)),
            left_out=self._left_out(count),
            footer=inert(f"For {self._body['owner']}{origin}, by metric-contracts", 300),
        )

    def _title(self, level: Status) -> str:
        prefix = f"[{self._body['source']}] " if self._body.get("source") else ""
        resolved = f"{len(self._resolved):,} resolved"
        if self._body.get("test"):
            return f"{prefix}Test message"
        if cadence := self._body.get("digest"):
            return f"{prefix}{_spoken(cadence)} digest: {len(self._told):,} opened, {resolved}"
        title = f"{prefix}{HEADINGS[level]}: {_concerned(self._told or self._resolved, 3)}"
        return f"{title}; {resolved}" if self._told and self._resolved else title

    def _sections(self, count: int, limits: SizeLimits) -> Iterator[Section]:
        for incident in self._incidents:
            if count <= 0:
                return
            yield self._section(incident, count, limits)
            count -= len(incident.findings)
        if shown := self._resolved[: max(count, 0)]:
            entries = [
                Entry(_spoken(finding.kind), inert(_ending(finding), limits.characters)) for finding in shown
            ]
            yield Section(Status.PASS, inert(_concerned(shown, limits.names), limits.characters), entries)

    def _section(self, incident: Incident, count: int, limits: SizeLimits) -> Section:
        entries = (
            [Entry("Cause", inert(incident.shared_cause, limits.characters))] if incident.shared_cause else []
        )
        for finding in incident.findings[:count]:
            entries.append(entry(finding, details_in(incident, finding, self._opened), limits))
        return Section(
            incident.level, inert(_concerned(incident.findings, limits.names), limits.characters), entries
        )

    def _left_out(self, shown: int) -> str:
        opened = max(len(self._told) - shown, 0)
        resolved = self.count - shown - opened
        if parts := [
            counted(n, noun) for n, noun in ((opened, "finding"), (resolved, "resolution")) if n > 0
        ]:
            return f"Left out for length: {' and '.join(parts)}. `semantic status` shows all that is open."
        return ""
