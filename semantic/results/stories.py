"""One incident reads as one story: its cause, then the metrics that it broke."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from semantic_contracts.findings import Finding, Kind, Status, worst
from semantic_contracts.wording import instant, listed


class Story(NamedTuple):
    findings: list[Finding]
    """Causes first."""
    shared_cause: str = ""
    """The evidence for a cause that has no finding of its own."""

    @property
    def level(self) -> Status:
        return worst(finding.level for finding in self.findings)

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(metric for finding in self.findings for metric in finding.metrics))

    @property
    def owners(self) -> list[str]:
        return list(dict.fromkeys(owner for finding in self.findings for owner in finding.owners))


def stories(findings: Sequence[Finding]) -> list[Story]:
    """Worst first. Findings with no cause in common are told together if they concern the same metrics."""
    findings = without_consequences(findings)
    effects: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.kind in Kind.of_values() and finding.causes and finding.level != Status.ERROR:
            effects[finding.causes[0]].append(finding)
    told = []
    for subject, broken in effects.items():
        causes = [
            finding
            for finding in findings
            if finding.subject == subject and finding.kind not in Kind.of_values()
        ]
        evidence = next(detail.text for detail in broken[0].details if detail.label == "cause")
        told.append(
            Story([*causes, *broken], "" if any(cause.message == evidence for cause in causes) else evidence)
        )

    placed = {finding.id for story in told for finding in story.findings}
    by_metrics: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for finding in (finding for finding in findings if finding.id not in placed):
        by_metrics[finding.metrics or (finding.subject,)].append(finding)
    return sorted([*told, *map(Story, by_metrics.values())], key=lambda story: story.level.rank)


def without_consequences(findings: Sequence[Finding]) -> list[Finding]:
    """Checks that could not run for want of a table or column are listed under that finding."""
    absent = {finding.subject for finding in findings if finding.kind == Kind.SCHEMA}

    def follows(finding: Finding) -> bool:
        if finding.kind == Kind.LINEAGE_CHANGE and finding.observed.get("aspect") == "presence":
            return finding.subject in absent
        return finding.level == Status.ERROR and bool(absent.intersection(finding.causes))

    return [finding for finding in findings if not follows(finding)]


def finding_details(finding: Finding, every: Sequence[Finding]) -> list[tuple[str, str]]:
    """What there is to say about a finding beyond its message, each with a label."""
    is_edit = finding.kind == Kind.LINEAGE_CHANGE and finding.level != Status.ERROR
    blocked = [
        f"{other.kind} of {other.subject}"
        for other in every
        if other.level == Status.ERROR and finding.subject in other.causes
    ]
    details = [
        ("was" if is_edit else "expected", finding.expected),
        ("now" if is_edit else "seen", finding.seen),
        *finding.details,
        ("path", " → ".join(next(iter(finding.paths.values()), ()))),
        ("reaches", listed(finding.exposures)),
        ("unchecked", listed(blocked) if finding.kind == Kind.SCHEMA else ""),
        ("at", str(finding.location or "")),
        ("next", finding.hint),
        ("muted", f"until {instant(finding.muted_until)}" if finding.muted_until else ""),
    ]
    return [(label, text) for label, text in details if text]


def details_in(story: Story, finding: Finding, every: Sequence[Finding]) -> list[tuple[str, str]]:
    """Without what the story's cause has said already."""
    details = finding_details(finding, every)
    if not (finding.kind in Kind.of_values() and finding.causes and finding.level != Status.ERROR):
        return details
    is_first = finding is story.findings[0]
    said = (
        {"cause"}
        | (set() if is_first else {"path", "next"})
        | ({"seen"} if finding.seen in finding.message else set())
    )
    return [(label, text) for label, text in details if label not in said]


def causes_first(findings: Sequence[Finding]) -> list[Finding]:
    """All of them, in the order of their stories."""
    told = {finding.id: finding for story in stories(findings) for finding in story.findings}
    return list((told | {finding.id: finding for finding in findings}).values())
