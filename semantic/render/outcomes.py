"""A report as a list of test results, for tools that know tests and not findings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from semantic.results.report import Report
from semantic.results.stories import finding_details
from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.wording import listed

RUN = "run"
"""The kind of what went wrong with the run itself."""


class Outcome(NamedTuple):
    kind: str
    subject: str
    status: Status
    message: str
    findings: Sequence[Finding] = ()
    repeat: int = 1
    """Several rules may have one kind and subject."""

    @property
    def name(self) -> str:
        return self.subject if self.repeat == 1 else f"{self.subject} #{self.repeat}"

    def explanation(self, every: Sequence[Finding]) -> str:
        return "\n\n".join(_explained(finding, every) for finding in self.findings) or self.message


def outcomes(report: Report) -> Iterator[Outcome]:
    """Everything that bears on the exit status is among them."""
    seen: Counter[tuple[str, str]] = Counter()
    for outcome in (*_of_contracts(report), *_of_the_run(report)):
        seen[outcome.kind, outcome.subject] += 1
        yield outcome._replace(repeat=seen[outcome.kind, outcome.subject])


def _of_contracts(report: Report) -> Iterator[Outcome]:
    about: dict[tuple[Kind, str, Status], list[Finding]] = defaultdict(list)
    for finding in report.findings:
        # A lineage check is a metric's, and its findings name what changed upstream.
        readers = finding.metrics if finding.kind == Kind.LINEAGE_CHANGE else ()
        for subject in {finding.subject, *readers}:
            about[finding.kind, subject, finding.level].append(finding)
    shown = set()
    for check in report.checks:
        found = about[check.kind, check.subject, check.status]
        if check.kind != Kind.LINEAGE_CHANGE:
            found = [finding for finding in found if finding.message == check.message] or found
        shown |= {finding.id for finding in found}
        yield Outcome(check.kind, check.subject, check.status, check.message, found)
    for finding in report.findings:
        if finding.id not in shown:
            yield Outcome(finding.kind, finding.subject, finding.level, finding.message, [finding])


def _of_the_run(report: Report) -> Iterator[Outcome]:
    for error in report.errors:
        yield Outcome(RUN, "semantic", Status.ERROR, error)
    if status := report.outcome.get("command_status"):
        yield Outcome(RUN, "command", Status.FAIL, f"the command exited with status {status}")


def _explained(finding: Finding, every: Sequence[Finding]) -> str:
    details = [("metrics", listed(finding.metrics, most=20)), ("owners", listed(finding.owners, most=20))]
    details += finding_details(finding, every)
    return "\n".join([finding.message, *(f"{label}: {text}" for label, text in details if text)])
