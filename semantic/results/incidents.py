"""Findings that share a cause are one incident, which is what people read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from semantic_contracts.findings import Finding, Kind, Status, digest, worst


@dataclass(frozen=True)
class Incident:
    subject: str
    """The first cause."""
    findings: Sequence[Finding]
    """Causes first."""
    blocked: Sequence[Finding] = ()
    """The checks that a missing table or column kept from running."""

    @property
    def id(self) -> str:
        return digest("incident", self.subject.lower())

    @property
    def shared_cause(self) -> str:
        """The evidence for a cause that has no finding of its own."""
        effect = next(filter(has_a_cause, self.findings), None)
        if effect is None:
            return ""
        is_told = effect is not self.findings[0] and any(each.is_finding for each in effect.evidence[:1])
        # A finding that was stored in format 1 has no evidence, but has the same sentence among its details.
        return "" if is_told else dict(effect.details)["cause"]

    @property
    def title(self) -> str:
        first = self.findings[0]
        return self.shared_cause if has_a_cause(first) else first.message

    @property
    def level(self) -> Status:
        return worst(finding.level for finding in self.findings)

    @property
    def since(self) -> str | None:
        return min((finding.since for finding in self.findings if finding.since), default=None)

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(metric for finding in self.findings for metric in finding.metrics))

    @property
    def owners(self) -> list[str]:
        return list(dict.fromkeys(owner for finding in self.findings for owner in finding.owners))

    def to_json(self) -> dict[str, Any]:
        told = {key: getattr(self, key) for key in ("id", "title", "subject", "level", "since", "metrics")}
        return told | {"findings": [finding.id for finding in (*self.findings, *self.blocked)]}


def incidents(findings: Sequence[Finding]) -> list[Incident]:
    """Worst first. Of one level, those that broke a metric come first, and then those that reach the most."""
    told = without_consequences(findings)
    alike = _causes_alike(told)
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(told, key=has_a_cause):
        cause = finding.causes[0] if has_a_cause(finding) else finding.subject
        groups[alike.get(cause, cause)].append(finding)
    ids = {finding.id for finding in told}
    blocked: dict[str, list[Finding]] = defaultdict(list)
    for finding in (finding for finding in findings if finding.id not in ids):
        causes = (alike.get(name, name) for name in (*finding.causes, finding.subject))
        blocked[next(name for name in causes if name in groups)].append(finding)
    found = [
        Incident(
            name, sorted(group, key=lambda each: has_a_cause(each) or each.subject != name), blocked[name]
        )
        for name, group in groups.items()
    ]
    return sorted(
        found,
        key=lambda each: (each.level.rank, not any(map(has_a_cause, each.findings)), -len(each.metrics)),
    )


def has_a_cause(finding: Finding) -> bool:
    return bool(finding.causes) and finding.level != Status.ERROR and "cause" in dict(finding.details)


def without_consequences(findings: Sequence[Finding]) -> list[Finding]:
    """Checks that could not run for want of a table or column are listed under that finding."""
    absent = {each.subject for each in findings if each.kind == Kind.SCHEMA and not each.causes}

    def follows(finding: Finding) -> bool:
        if finding.is_edit and finding.observed.get("aspect") == "presence":
            return finding.subject in absent
        return finding.level == Status.ERROR and bool(absent.intersection(finding.causes))

    return [finding for finding in findings if not follows(finding)]


def causes_first(findings: Sequence[Finding]) -> list[Finding]:
    """All of them, in the order of their incidents."""
    told = {finding.id: finding for incident in incidents(findings) for finding in incident.findings}
    return list((told | {finding.id: finding for finding in findings}).values())


def _causes_alike(findings: Sequence[Finding]) -> Mapping[str, str]:
    """For subjects that are one cause, the one that stands for them: the most blamed, else the first.

    One loader fills the tables of a source, and breaks them alike. The models below them are late with them,
    and one edit to a model changes several of its columns.
    """
    blamed = [finding.causes[0] for finding in findings if has_a_cause(finding)]
    late = [each for each in findings if each.kind == Kind.FRESHNESS and each.level != Status.ERROR]
    groups: dict[object, list[str]] = defaultdict(list)
    for finding in sorted(late, key=lambda each: "." not in each.subject):
        above = (
            each.subject for each in late if any(finding.subject in path for path in each.paths.values())
        )
        source = next((name for name in (finding.subject, *above) if "." in name), None)
        groups[source.rpartition(".")[0] if source else finding.subject].append(finding.subject)
    for finding in findings:
        if finding.is_edit and finding.about and finding.about.table:
            groups[Kind.LINEAGE_CHANGE, finding.about.table].append(finding.subject)
    faults = [each for each in findings if each.kind == Kind.DATA_FAULT and each.evidence]
    leads: dict[str, str] = {}
    for fault in faults:
        first = next(each for each in faults if _broke_alike(each, fault))
        leads[fault.subject] = leads.get(first.subject, first.subject)
        if first is not fault:
            groups[Kind.DATA_FAULT, leads[fault.subject]] += [leads[fault.subject], fault.subject]
    return {subject: max(group, key=blamed.count) for group in groups.values() for subject in group}


def _broke_alike(one: Finding, other: Finding) -> bool:
    """On one day and in one way, in one table or in tables of one source that a metric reads together."""
    if (one.since, one.evidence[0].symptom) != (other.since, other.evidence[0].symptom):
        return False
    tables = {each.about.table if each.about else each.subject for each in (one, other)}
    sources = {table.rpartition(".")[0] for table in tables}
    return len(tables) == 1 or (len(sources) == 1 and not set(one.metrics).isdisjoint(other.metrics))
