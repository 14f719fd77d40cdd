"""The commands that check a project, and that act on what a check found."""

from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from semantic.cli.options import SELECTORS, Format, FormatOption, Repeated, Verbose, on_project
from semantic.cli.output import problem_json, problem_lines, progress_line, say, show, show_json, width
from semantic.report.text import notification_lines, report_lines
from semantic_contracts.findings import Kind
from semantic_contracts.wording import counted, instant, listed

if TYPE_CHECKING:
    from semantic.api import Project


class FailOn(StrEnum):
    WARN = "warn"
    FAIL = "fail"


@on_project
def validate(project: "Project", output: FormatOption = Format.TEXT) -> None:
    """Load and cross-check the project. Reads no rows."""
    result = project.validate()
    if output == Format.JSON:
        warnings = list(map(problem_json, result.warnings))
        show_json({"schema_version": 1, "status": "pass", **asdict(result), "warnings": warnings})
        return
    show(problem_lines(result.warnings, "warning", "bold yellow"))
    models, metrics = counted(result.models, "model"), counted(result.metrics, "metric")
    say(f"The project is valid: {models}, {metrics}, {result.contracts:,} with contracts.")


@on_project
def check(
    project: "Project",
    selectors: Annotated[Repeated, typer.Argument(hidden=True, metavar="")] = None,
    select: Annotated[Repeated, typer.Option("--select", "-s", metavar="SELECTOR", help=SELECTORS)] = None,
    kind: Annotated[Repeated, typer.Option("--kind", metavar="KIND", help="Only rules of this kind.")] = None,
    now: Annotated[str | None, typer.Option(metavar="TIME", help="The run's clock, in ISO 8601.")] = None,
    fail_on: Annotated[FailOn, typer.Option(help="The lowest level that exits 1.")] = FailOn.FAIL,
    no_notify: Annotated[bool, typer.Option("--no-notify", help="Leave the messages queued.")] = False,
    verbose: Verbose = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Evaluate the contracts, record the run and tell the owners."""
    # `--select a b` is how dbt's users write it, so loose words count as selectors.
    chosen = [*(select or ()), *(selectors or ())]
    with progress_line() as progress:
        report = project.check(chosen, kinds=kind or (), now=now, notify=not no_notify, progress=progress)
    if output == Format.JSON:
        show_json(report.to_json())
    else:
        show(report_lines(report, width(), verbose=verbose))
    raise typer.Exit(report.exit_code(fail_on))


@on_project
def status(project: "Project", verbose: Verbose = False, output: FormatOption = Format.TEXT) -> None:
    """Show the last run, and the messages that are still undelivered."""
    report = project.status()
    if output == Format.JSON:
        show_json(report.to_json() if report else {"schema_version": 1, "status": None, "run": None})
    elif report is None:
        say("Nothing has been checked yet. Run `semantic check`.")
    else:
        say(f"Last run: {instant(report.run.at)}", "dim")
        show(report_lines(report, width(), verbose=verbose))
        edits = (found for found in report.findings if found.kind == Kind.LINEAGE_CHANGE and found.observed)
        changed = dict.fromkeys(metric for finding in edits for metric in finding.metrics)
        if approved := [metric for metric in changed if not report.metrics[metric].needs_review]:
            say(f"Approved since that run: {listed(approved)}.")


@on_project
def approve(
    project: "Project",
    select: Annotated[list[str], typer.Argument(metavar="METRIC...", help=SELECTORS)],
    by: Annotated[str, typer.Option(metavar="NAME", help="Who approves.")],
    output: FormatOption = Format.TEXT,
) -> None:
    """Approve the lineage changes that the last check reported."""
    approvals = project.approve(select, by=by)
    if output == Format.JSON:
        entries = [asdict(approval) | {"at": approval.at.isoformat()} for approval in approvals]
        show_json({"schema_version": 1, "approvals": entries})
        return
    for approval in approvals:
        subjects = listed(change["subject"] for change in approval.changes)
        say(f"Approved {approval.metric}: the change to {subjects}.")
    if not approvals:
        say("Nothing to approve: no check has reported a change that is still unapproved.")


@on_project
def notify(
    project: "Project",
    retry: Annotated[bool, typer.Option("--retry", help="Also try refused messages again.")] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Deliver the messages that are waiting."""
    notifications = project.notify(retry=retry)
    if output == Format.JSON:
        show_json({"schema_version": 1, "notifications": list(map(asdict, notifications))})
    elif notifications:
        show(notification_lines(notifications, width()))
    else:
        say("No message is waiting.")
