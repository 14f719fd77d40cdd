"""What there is to say about a finding beyond its message."""

from collections.abc import Sequence

from semantic.results.incidents import Incident, has_a_cause
from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.wording import instant, listed


def finding_details(finding: Finding, every: Sequence[Finding]) -> list[tuple[str, str]]:
    """Each with a label."""
    blocked = [
        f"{other.kind} of {other.subject}"
        for other in every
        if other.level == Status.ERROR and finding.subject in other.causes
    ]
    details = [
        ("was" if finding.is_edit else "expected", finding.expected),
        ("now" if finding.is_edit else "seen", finding.seen),
        ("since", finding.since if _starts_earlier(finding) else ""),
        *finding.details,
        ("path", " → ".join(next(iter(finding.paths.values()), ()))),
        ("reaches", listed(finding.exposures)),
        ("unchecked", listed(blocked) if finding.kind == Kind.SCHEMA else ""),
        ("at", str(finding.location or "")),
        ("next", finding.hint),
        ("muted", f"until {instant(finding.muted_until)}" if finding.muted_until else ""),
    ]
    return [(label, text) for label, text in details if text]


def _starts_earlier(finding: Finding) -> bool:
    """Than the period that its message names."""
    return bool(finding.periods) and finding.since != finding.periods[-1] and finding.kind != Kind.RESTATEMENT


def details_in(incident: Incident, finding: Finding, every: Sequence[Finding]) -> list[tuple[str, str]]:
    """Without what the incident's cause has said already, or its own message, which gives a lone figure."""
    said = {"cause"} if finding is incident.findings[0] else {"cause", "path", "next"}
    said = said if has_a_cause(finding) else set()
    said -= {"next"} if finding.periods else set()  # It is accepted by its own id.
    has_more = len(finding.observed.get("periods", ())) > 1 or "restated_by" in finding.observed
    has_one_value = "value" in finding.observed and not has_more
    said |= {"seen"} if has_one_value or finding.kind == Kind.FRESHNESS else set()
    return [(label, text) for label, text in finding_details(finding, every) if label not in said]


def explained(finding: Finding, every: Sequence[Finding], without: str = "") -> str:
    """The message and its details as plain lines, except for the detail with the label `without`."""
    details = [("metrics", listed(finding.metrics, most=20)), ("owners", listed(finding.owners, most=20))]
    details += finding_details(finding, every)
    return "\n".join(
        [finding.message, *(f"{key}: {text}" for key, text in details if text and key != without)]
    )
