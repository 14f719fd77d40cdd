"""A report as GitHub Actions annotations. GitHub shows ten of each level, so the worst come first."""

from collections.abc import Iterator

from semantic.render.text import notes
from semantic.results.details import explained
from semantic.results.incidents import without_consequences
from semantic.results.report import Report
from semantic_contracts.findings import Status


def annotations(report: Report, folder: str) -> Iterator[str]:
    """`folder` is the project's path in its repository, where GitHub looks for the files."""
    for error in report.errors:
        yield f"::error::{_data(error)}"
    for note in notes(report):
        yield f"::notice::{_data(note)}"
    for finding in without_consequences(report.findings):
        properties = {"title": f"{finding.kind}: {finding.subject}"}
        if finding.location:
            properties = {
                "file": folder + finding.location.file,
                "line": str(finding.location.line),
                **properties,
            }
        message = explained(finding, report.findings, without="at")
        written = ",".join(
            f"{key}={_data(value).replace(':', '%3A').replace(',', '%2C')}"
            for key, value in properties.items()
        )
        yield f"::{'warning' if finding.level == Status.WARN else 'error'} {written}::{_data(message)}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
