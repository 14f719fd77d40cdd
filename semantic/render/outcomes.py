"""A report as a list of test results, for tools that know tests and not findings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from semantic.results.details import explained
from semantic.results.report import Report
from semantic_contracts.findings import Check, Finding, Status, Subject

RUN = "run"
"""The kind of what went wrong with the run itself."""


class Outcome(NamedTuple):
    kind: str
    subject: str
    status: Status
    message: str
    findings: Sequence[Finding] = ()
    about: Subject = Subject()
    repeat: int = 1
    """Several rules may have one kind and subject."""

    @property
    def name(self) -> str:
        return self.subject if self.repeat == 1 else f"{self.subject} #{self.repeat}"

    def explanation(self, every: Sequence[Finding]) -> str:
        return "\n\n".join(explained(finding, every) for finding in self.findings) or self.message


def outcomes(report: Report) -> Iterator[Outcome]:
    """Everything that bears on the exit status is among them."""
    seen: Counter[tuple[str, str]] = Counter()
    for outcome in (*_of_contracts(report), *_of_the_run(report)):
        seen[outcome.kind, outcome.subject] += 1
        yield outcome._replace(repeat=seen[outcome.kind, outcome.subject])


def _of_contracts(report: Report) -> Iterator[Outcome]:
    by_id = {finding.id: finding for finding in report.findings}
    # A finding on one column of a check's subject is a result of its own. An edit is its metric's.
    raised = {(id, check.subject) for check in report.checks for id in check.findings}
    others = (each for each in report.findings if (each.id, each.subject) not in raised and not each.is_edit)
    for check in (*report.checks, *map(Check.of, others)):
        found = [by_id[id] for id in check.findings if id in by_id]
        yield Outcome(check.kind, check.subject, check.status, check.message, found, check.about)


def _of_the_run(report: Report) -> Iterator[Outcome]:
    for error in report.errors:
        yield Outcome(RUN, "semantic", Status.ERROR, error)
    if status := report.outcome.get("command_status"):
        yield Outcome(RUN, "command", Status.FAIL, f"the command exited with status {status}")
