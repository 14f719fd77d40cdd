"""A report for the terminal: problems first, by metric, then one line of totals."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from semantic.report.comparisons import comparison_rows
from semantic.report.lines import BLANK, Line, Span, table, wrapped
from semantic.report.model import Notification, Report, findings_by_metric
from semantic_contracts.findings import Finding, Kind, Status, worst
from semantic_contracts.wording import counted, listed, number

STYLES = {
    Status.FAIL: "bold red",
    Status.ERROR: "bold magenta",
    Status.WARN: "bold yellow",
    Status.PASS: "bold green",
    Status.SKIPPED: "dim",
}


def report_lines(report: Report, width: int, *, verbose: bool = False) -> Iterator[Line]:
    yield from _problems(report, width)
    if rows := list(comparison_rows(report)):
        yield from [*table([["metric", "before", "after", "difference"], *rows], frozenset({1, 2})), BLANK]
    if verbose:
        yield from _every_check(report, width)
    for error in report.errors:
        yield from wrapped([Span("error: ", STYLES[Status.ERROR])], error, width)
    yield from notification_lines(report.notifications, width)
    if (
        not report.run.baseline
        and not report.errors
        and any(c.status == Status.SKIPPED for c in report.checks)
    ):
        yield from wrapped([], "No baseline yet: later runs report changes against this one.", width, "dim")
    yield from wrapped([_badge(report.status)], totals(report), width)


def notification_lines(notifications: Sequence[Notification], width: int) -> Iterator[Line]:
    told = dict.fromkeys(
        notification.owner for notification in notifications if notification.status == "sent"
    )
    if told:
        yield from wrapped([], f"Told {listed(told, most=8)}.", width)
    unsent = Counter(notification for notification in notifications if notification.status != "sent")
    for notification, count in unsent.items():
        messages = f"{counted(count, 'message')} to {notification.owner}'s {notification.channel}"
        texts = {
            "waiting": f"{messages} waiting: {notification.error or 'run `semantic notify`'}",
            "refused": f"{messages} refused: {notification.error}. Mend it, then `semantic notify --retry`.",
            "unreachable": f"{notification.owner} was not told, having no channel: {notification.error}",
        }
        yield from wrapped([], texts[notification.status], width, "yellow")


def _problems(report: Report, width: int) -> Iterator[Line]:
    """Metrics with the same findings share a heading, and a finding is spelt out once."""
    findings = without_consequences(report.findings)
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for metric, own in findings_by_metric(findings).items():
        if metric in report.metrics:
            groups[tuple(finding.id for finding in own)].append(metric)
    grouped = {id for ids in groups for id in ids}
    sections = [(metrics, [f for f in findings if f.id in ids]) for ids, metrics in groups.items()]
    sections += [([], [finding]) for finding in findings if finding.id not in grouped]

    shown: set[str] = set()
    for metrics, own in sorted(sections, key=lambda section: section[1][0].level.rank):
        yield from _heading(report, metrics, own, width)
        for finding in own:
            is_repeat = finding.id in shown
            lead = [Span("  "), Span(f"{finding.level}[{finding.kind}]", STYLES[finding.level]), Span(" ")]
            message = f"{finding.subject}, as above" if is_repeat else finding.message
            yield from _hanging(lead, message, width)
            details = finding_details(finding, metrics, report)
            for label, text in (detail for detail in details if not is_repeat or detail[0] == "path"):
                yield from wrapped([Span(f"      {label:<10}", "dim")], text, width)
            shown.add(finding.id)
        yield BLANK


def without_consequences(findings: Sequence[Finding]) -> list[Finding]:
    """Checks that could not run for want of a table or column are listed under that finding."""
    absent = {finding.subject for finding in findings if finding.kind == Kind.SCHEMA}

    def follows(finding: Finding) -> bool:
        if finding.kind == Kind.LINEAGE_CHANGE and finding.observed.get("aspect") == "presence":
            return finding.subject in absent
        return finding.level == Status.ERROR and bool(absent.intersection(finding.causes))

    return [finding for finding in findings if not follows(finding)]


def _heading(report: Report, metrics: list[str], findings: list[Finding], width: int) -> Iterator[Line]:
    results = [report.metrics[metric] for metric in metrics]
    owners = dict.fromkeys(owner for result in results for owner in result.owners) or findings[0].owners
    contacts = (f"{name} ({report.contacts[name]})" if name in report.contacts else name for name in owners)
    title = listed(metrics, most=6) or findings[0].subject
    badge = _badge(worst(finding.level for finding in findings))
    ownership = f"owner{'s' if len(owners) > 1 else ''}: {listed(contacts) or 'nobody'}"
    if len(badge.text + title + ownership) + 2 <= width:
        yield [badge, Span(title, "bold"), Span(f"  {ownership}")]
    else:
        yield from wrapped([badge], title, width, "bold")
        yield from wrapped([Span(" " * len(badge.text))], ownership, width)


def _hanging(lead: Line, text: str, width: int) -> Iterator[Line]:
    """Like `wrapped`, but later lines come back to a small indent."""
    label = "".join(span.text for span in lead).lstrip()
    first, *rest = wrapped([Span("    ")], label + text, width)
    yield [*lead, Span(first[-1].text[len(label) :])]
    yield from rest


def finding_details(finding: Finding, metrics: Sequence[str], report: Report) -> list[tuple[str, str]]:
    path = next((finding.paths[metric] for metric in metrics if metric in finding.paths), [])
    is_edit = finding.kind == Kind.LINEAGE_CHANGE and finding.level != Status.ERROR
    blocked = [
        f"{f.kind} of {f.subject}"
        for f in report.findings
        if f.level == Status.ERROR and finding.subject in f.causes
    ]
    details = [
        ("was" if is_edit else "expected", finding.expected),
        ("now" if is_edit else "seen", finding.seen),
        ("cause", listed(finding.causes, most=3)),
        ("path", " → ".join(path)),
        ("reaches", listed(finding.exposures)),
        ("unchecked", listed(blocked) if finding.kind == Kind.SCHEMA else ""),
        ("at", str(finding.location or "")),
        ("next", finding.hint),
    ]
    return [(label, text) for label, text in details if text]


def _every_check(report: Report, width: int) -> Iterator[Line]:
    for check in report.checks:
        result = report.metrics.get(check.subject)
        value = result.value if result and check.kind == Kind.VALUE_RANGE else None
        note = check.message or ("" if value is None else number(value))
        lead = [Span(f"{check.status:<8}", STYLES[check.status]), Span(f"{check.kind:<17}")]
        yield from wrapped(lead, check.subject + (f": {note}" if note else ""), width)
    yield BLANK


def _badge(status: Status) -> Span:
    return Span(f"{status.upper():<5} ", STYLES[status])


def totals(report: Report) -> str:
    words = {
        Status.FAIL: "failed",
        Status.ERROR: "not checked",
        Status.WARN: "warned",
        Status.PASS: "passed",
        Status.SKIPPED: "skipped",
    }
    checks = Counter(check.status for check in report.checks)
    outcomes = ", ".join(f"{checks[status]:,} {word}" for status, word in words.items() if checks[status])
    return f"{counted(len(report.metrics), 'metric')}, {counted(len(report.checks), 'check')}: {outcomes}"
