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
        if _has_a_cause(finding):
            effects[finding.causes[0]].append(finding)
    told = []
    for subject, broken in effects.items():
        causes = [each for each in findings if each.subject == subject and not each.kind.traits.judges_value]
        # A finding that was stored in format 1 has no evidence, but has the same sentence among its details.
        is_told = causes and any(evidence.is_finding for evidence in broken[0].evidence[:1])
        told.append(Story([*causes, *broken], "" if is_told else dict(broken[0].details)["cause"]))

    placed = {finding.id for story in told for finding in story.findings}
    by_metrics: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for finding in (finding for finding in findings if finding.id not in placed):
        by_metrics[finding.metrics or (finding.subject,)].append(finding)
    return sorted([*told, *map(Story, by_metrics.values())], key=lambda story: story.level.rank)


def without_consequences(findings: Sequence[Finding]) -> list[Finding]:
    """Checks that could not run for want of a table or column are listed under that finding."""
    absent = {finding.subject for finding in findings if finding.kind == Kind.SCHEMA}

    def follows(finding: Finding) -> bool:
        if finding.is_edit and finding.observed.get("aspect") == "presence":
            return finding.subject in absent
        return finding.level == Status.ERROR and bool(absent.intersection(finding.causes))

    return [finding for finding in findings if not follows(finding)]


def finding_details(finding: Finding, every: Sequence[Finding]) -> list[tuple[str, str]]:
    """What there is to say about a finding beyond its message, each with a label."""
    blocked = [
        f"{other.kind} of {other.subject}"
        for other in every
        if other.level == Status.ERROR and finding.subject in other.causes
    ]
    details = [
        ("was" if finding.is_edit else "expected", finding.expected),
        ("now" if finding.is_edit else "seen", finding.seen),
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
    """Without what the story's cause has said already, or its own message, which gives a lone figure."""
    said = {"cause"} if finding is story.findings[0] else {"cause", "path", "next"}
    said = said if _has_a_cause(finding) else set()
    has_more = len(finding.observed.get("periods", ())) > 1 or "restated_by" in finding.observed
    has_one_value = "value" in finding.observed and not has_more
    said |= {"seen"} if has_one_value or finding.kind == Kind.FRESHNESS else set()
    return [(label, text) for label, text in finding_details(finding, every) if label not in said]


def _has_a_cause(finding: Finding) -> bool:
    return finding.kind.traits.judges_value and bool(finding.causes) and finding.level != Status.ERROR


def causes_first(findings: Sequence[Finding]) -> list[Finding]:
    """All of them, in the order of their stories."""
    told = {finding.id: finding for story in stories(findings) for finding in story.findings}
    return list((told | {finding.id: finding for finding in findings}).values())


def explained(finding: Finding, every: Sequence[Finding], without: str = "") -> str:
    """The message and its details as plain lines, except for the detail with the label `without`."""
    details = [("metrics", listed(finding.metrics, most=20)), ("owners", listed(finding.owners, most=20))]
    details += finding_details(finding, every)
    return "\n".join(
        [finding.message, *(f"{key}: {text}" for key, text in details if text and key != without)]
    )
