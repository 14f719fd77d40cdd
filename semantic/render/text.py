"""A report for the terminal: problems first, by incident and metric, then one line of totals."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from semantic.render.comparisons import comparison_rows
from semantic.render.lines import BLANK, Line, Span, table, wrapped
from semantic.results.details import details_in, finding_details
from semantic.results.incidents import Incident
from semantic.results.report import Notification, Report
from semantic_contracts.findings import Finding, Kind, Status, worst
from semantic_contracts.wording import counted, instant, listed

STYLES = {
    Status.FAIL: "bold red",
    Status.ERROR: "bold magenta",
    Status.WARN: "bold yellow",
    Status.PASS: "bold green",
    Status.SKIPPED: "dim",
}
_STANDINGS = {
    Status.FAIL: "must not be trusted",
    Status.ERROR: "cannot be vouched for",
    Status.WARN: "has warnings and may be off",
    Status.PASS: "may be trusted",
}
_MOST_INCIDENTS = 5
_MOST_FINDINGS = 5
_SEE_ALL = "Add `--verbose` to see all."


def report_lines(report: Report, width: int, *, verbose: bool = False) -> Iterator[Line]:
    yield from _problems(report, width, verbose=verbose)
    for finding in report.approved:
        yield from _hanging([Span("approved ", STYLES[Status.PASS])], finding.message, width)
        details = [("by", approval(finding)), ("metrics", listed(finding.metrics, most=6))]
        for label, text in details + finding_details(finding, ()):
            yield from wrapped([Span(f"      {label:<10}", "dim")], text, width) if text else ()
        yield BLANK
    if rows := list(comparison_rows(report)):
        yield from [*table([["metric", "before", "after", "difference"], *rows], frozenset({1, 2})), BLANK]
    if verbose:
        yield from _every_check(report, width)
    for note in report.notes if verbose else notes(report):
        yield from wrapped([Span("note: ", "bold")], note, width)
    for error in report.errors:
        yield from wrapped([Span("error: ", STYLES[Status.ERROR])], error, width)
    yield from notification_lines(report.notifications, width)
    if note := partial_scan(report):
        yield from wrapped([], note, width, "dim")
    if report.run.looks_back:
        note = "This is a look back, to a time before the latest recorded run. Nothing was recorded or sent."
        yield from wrapped([], note, width, "bold")
    first = [check.subject for check in report.checks if check.notice == "first_baseline"]
    if first and not (report.errors or report.run.looks_back):
        which = f" for {listed(first)}" if report.run.baseline else ""
        yield from wrapped(
            [], f"No baseline yet{which}: later runs report changes against this one.", width, "dim"
        )
    if outcome := _outcome(report):
        yield from wrapped([], outcome, width, "bold")
    yield from wrapped([_badge(report.status)], totals(report), width)


def brief_lines(report: Report, width: int) -> Iterator[Line]:
    """Each incident's cause with its main details, and a line for each rule that it fails."""
    for incident in report.incidents:
        first, *effects = incident.findings
        yield from _heading(incident, report.contacts, width)
        yield from _hanging(_lead(first), first.message, width)
        for label, text in finding_details(first, ()):
            if label in ("likely", "cost", "edit"):
                yield from wrapped([Span(f"      {label:<10}", "dim")], text, width)
        for finding in (each for each in effects if each.level == Status.FAIL):
            yield from _hanging(_lead(finding), finding.message, width)


def _lead(finding: Finding) -> Line:
    return [Span("  "), Span(f"{finding.level}[{finding.kind}]", STYLES[finding.level]), Span(" ")]


def standing_lines(report: Report, width: int, *, verbose: bool = False) -> Iterator[Line]:
    """What is open for some metrics, and then a line for each."""
    yield from _problems(report, width, verbose=verbose)
    for error in report.errors:
        yield from wrapped([Span("error: ", STYLES[Status.ERROR])], error, width)
    for name, result in report.metrics.items():
        checked = f", as checked at {instant(result.checked_at)}" if result.checked_at else ""
        yield from wrapped([_badge(result.status)], f"{name} {_STANDINGS[result.status]}{checked}", width)


def notes(report: Report) -> list[str]:
    """With each contract that has yet to take the version that its change calls for."""
    versions = (
        f"{check.subject}: {check.message}" for check in report.checks if check.notice == "needs_version"
    )
    return [
        *report.notes,
        *versions,
        *(check.message for check in report.checks if check.notice == "not_compared"),
    ]


def partial_scan(report: Report) -> str:
    if not report.run.next_full_scan:
        return ""
    waiting = [
        f"{each.kind} of {each.subject}" for each in report.checks if each.notice == "waits_for_full_scan"
    ]
    also = f" So {'do' if waiting[1:] else 'does'} {listed(waiting, most=3)}." if waiting else ""
    return (
        "This run read only new, late and recent rows. Older rows that were changed in place wait for the "
        f"full scan that is due at {instant(report.run.next_full_scan)}.{also}"
    )


def approval(finding: Finding) -> str:
    return f"{finding.observed['approved_by']} on {finding.observed['approved_on']}"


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


def _problems(report: Report, width: int, *, verbose: bool) -> Iterator[Line]:
    """Unless `verbose`, the worst few incidents, each with its first few findings."""
    every = report.incidents
    shown = every if verbose or len(every) <= _MOST_INCIDENTS + 1 else every[:_MOST_INCIDENTS]
    for incident in shown:
        yield from _heading(incident, report.contacts, width)
        if incident.shared_cause:
            yield from _hanging([Span("  "), Span("cause", "bold"), Span(" ")], incident.shared_cause, width)
        told = incident.findings
        if not verbose and len(told) > _MOST_FINDINGS + 1:
            # Its cause is told, and then its worst effects.
            worst_first = sorted(told[1:], key=lambda finding: finding.level.rank)[: _MOST_FINDINGS - 1]
            told = [finding for finding in told if finding is told[0] or finding in worst_first]
        for finding in told:
            yield from _hanging(_lead(finding), f"{finding.message} ({finding.id})", width)
            for label, text in details_in(incident, finding, report.findings):
                yield from wrapped([Span(f"      {label:<10}", "dim")], text, width)
        if rest := len(incident.findings) - len(told):
            yield from wrapped(
                [Span("  ")], f"… and {rest:,} more findings with this cause. {_SEE_ALL}", width
            )
        if incident.findings[1:] and all(each.kind == Kind.RESTATEMENT for each in incident.findings):
            yield from wrapped([Span("  ")], "To accept them all at once, add `--incident`.", width)
        yield BLANK
    if others := every[len(shown) :]:
        about = listed((incident.subject for incident in others), most=8)
        lead = [_badge(worst(incident.level for incident in others))]
        yield from wrapped(lead, f"{len(others):,} more incidents, on {about}. {_SEE_ALL}", width)
        yield BLANK


def _heading(incident: Incident, contacts: Mapping[str, str], width: int) -> Iterator[Line]:
    owners = [f"{name} ({contacts[name]})" if name in contacts else name for name in incident.owners]
    title, badge = listed(incident.metrics, most=6) or incident.findings[0].subject, _badge(incident.level)
    ownership = f"owner{'s' if len(owners) > 1 else ''}: {listed(owners) or 'nobody'}"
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


def _outcome(report: Report) -> str:
    match report.outcome:
        case {"stage": "sources"}:
            return "Stopped at the sources stage: the command was not run."
        case {"stage": "command", "command_status": status}:
            ending = f"exited with {status}" if status > 0 else f"was ended by signal {-status}"
            return f"Failed at the command stage: it {ending}."
        case {"promoted": True, "rows": rows, "replaced": replaced}:
            return f"Promoted {counted(rows, 'row')}, in place of the table's {replaced:,}."
        case {"promoted": False}:
            return "Not promoted: the table is as it was."
    return ""


def _every_check(report: Report, width: int) -> Iterator[Line]:
    for check in report.checks:
        lead = [Span(f"{check.status:<8}", STYLES[check.status]), Span(f"{check.kind:<17}")]
        yield from wrapped(lead, check.subject + (f": {check.message}" if check.message else ""), width)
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
    metrics = f"{counted(len(report.metrics), 'metric')}, " if report.metrics else ""
    return f"{metrics}{counted(len(report.checks), 'check')}: {outcomes}"
