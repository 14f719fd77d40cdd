"""A report as a pull-request comment."""

import re
from collections.abc import Iterator

from semantic.render.comparisons import comparison_rows
from semantic.render.text import approval, notes, totals
from semantic.results.details import finding_details
from semantic.results.incidents import incidents
from semantic.results.report import Report
from semantic_contracts.findings import Finding, Status
from semantic_contracts.wording import counted, listed

_LONGEST_COMMENT = 65_000  # GitHub takes 65,536 characters.
_MOST_ROWS = 100
_MOST_NOTES = 20
_ICONS = {Status.FAIL: "❌", Status.ERROR: "❓", Status.WARN: "⚠️", Status.PASS: "✅"}
_SHOWN_AS_CODE = ("was", "now", "path", "at", "edit", "rows")


def markdown(report: Report) -> str:
    head = "\n".join(_head(report))
    sections: list[str] = []
    length = len(head)
    findings = [finding for incident in incidents(report.findings) for finding in incident.findings]
    findings += report.approved
    for finding in findings:
        section = "\n".join(_section(finding, report))
        length += len(section) + 2
        if length > _LONGEST_COMMENT:
            sections.append(f"… and {counted(len(findings) - len(sections), 'more finding')}.")
            break
        sections.append(section)
    return "\n\n".join([head, *sections])


def _head(report: Report) -> Iterator[str]:
    yield f"### {_ICONS[report.status]} Metric contracts: {report.status}"
    yield ""
    yield _text(totals(report))
    if owners := dict.fromkeys(owner for finding in report.findings for owner in finding.owners):
        yield from ("", f"**Who must look:** {listed(map(_code, owners), most=30)}")
    yield from (line for error in report.errors for line in ("", f"**Error:** {_text(error)}"))
    for advice in notes(report)[:_MOST_NOTES]:
        yield from ("", f"**Note:** {_text(advice)}")
    if rows := list(comparison_rows(report)):
        yield from ("", "| Metric | Before | After | Difference |", "| --- | ---: | ---: | --- |")
        yield from (f"| {' | '.join(_text(cell[:200]) for cell in row)} |" for row in rows[:_MOST_ROWS])
        if len(rows) > _MOST_ROWS:
            yield f"| … and {len(rows) - _MOST_ROWS:,} more | | | |"


def _section(finding: Finding, report: Report) -> Iterator[str]:
    is_approved = "approved_by" in finding.observed
    yield f"#### {_ICONS[Status.PASS if is_approved else finding.level]} {_text(finding.message)}"
    yield ""
    if is_approved:
        yield f"- **approved by:** {_text(approval(finding))}"
    if finding.metrics:
        yield f"- **metrics:** {listed(map(_code, finding.metrics), most=20)}"
    if finding.owners:
        yield f"- **owners:** {listed(map(_code, finding.owners), most=20)}"
    for label, text in finding_details(finding, report.findings):
        if label == "next":
            yield "- **next:** " + "".join(
                _code(part) if n % 2 else _text(part) for n, part in enumerate(text.split("`"))
            )
        else:
            yield f"- **{label}:** {_code(text) if label in _SHOWN_AS_CODE else _text(text)}"


def _text(text: str) -> str:
    """Users' text stays text: no markup, no HTML, no link and no mention."""
    escaped = re.sub(
        r"[\\`*\[\]<>&|~#!$]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"&#{ord(found[0])};", text
    )
    return re.sub(
        r"@|://|www\.",
        lambda found: f"{found[0][:-1]}\u200b{found[0][-1]}" if len(found[0]) > 1 else "@\u200b",
        re.sub(r"\s+", " ", escaped),
    )


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall(r"`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"
