"""The commands that check a project, and that act on what a check found."""

from typing import Annotated

import typer

import semantic
from semantic.cli.options import (
    SELECTORS,
    Format,
    FormatOption,
    NoNotify,
    Now,
    RegistryUrl,
    Repeated,
    RequireBaseline,
    Select,
    Verbose,
    on_project,
)
from semantic.cli.output import (
    problem_json,
    problem_lines,
    progress_line,
    say,
    show,
    show_document,
    show_json,
    width,
)
from semantic.cli.verdicts import FailOn, FailOnOption, ReportFormat, ReportFormatOption, conclude
from semantic.render.lines import Span
from semantic.render.text import report_lines, standing_lines
from semantic.results.report import document
from semantic_contracts.findings import Kind
from semantic_contracts.json_codec import to_json
from semantic_contracts.wording import counted, instant, listed
from semantic_lineage.core.errors import invalid


@on_project
def validate(project: "semantic.Project", output: FormatOption = Format.TEXT) -> None:
    """Load and cross-check the project. Reads no rows."""
    result = project.validate()
    if output == Format.JSON:
        warnings = list(map(problem_json, result.warnings))
        show_document(status="pass", **vars(result) | {"warnings": warnings})
        return
    show(problem_lines(result.warnings, "warning", "bold yellow"))
    models, metrics = counted(result.models, "model"), counted(result.metrics, "metric")
    datasets = f", {counted(result.datasets, 'dataset contract')}" if result.datasets else ""
    say(f"The project is valid: {models}, {metrics}, {result.contracts:,} with contracts{datasets}.")


@on_project
def check(
    project: "semantic.Project",
    selectors: Annotated[Repeated, typer.Argument(hidden=True, metavar="SELECTOR")] = None,
    select: Select = None,
    kind: Annotated[Repeated, typer.Option("--kind", metavar="KIND", help="Only rules of this kind.")] = None,
    now: Now = None,
    fail_on: FailOnOption = FailOn.FAIL,
    no_notify: NoNotify = False,
    require_baseline: RequireBaseline = False,
    schema_only: Annotated[
        bool, typer.Option("--schema-only", help="Only the rules that read no rows.")
    ] = False,
    full_scan: Annotated[
        bool, typer.Option("--full-scan", help="Read whole tables now, whatever `full_scan_every` says.")
    ] = False,
    stand_ins: Annotated[
        Repeated,
        typer.Option("--with", metavar="TABLE=OTHER", help="Judge another table or a file in TABLE's place."),
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Print the SQL, and run none of it.")] = False,
    verbose: Verbose = False,
    output: ReportFormatOption = ReportFormat.TEXT,
) -> None:
    """Evaluate the contracts, record the run and tell the owners."""
    # `--select a b` is how dbt's users write it, so loose words count as selectors.
    chosen = [*(select or ()), *(selectors or ())]
    others = dict(map(_pair, stand_ins or ()))
    if explain:
        queries = project.explain(
            chosen, kinds=kind or (), now=now, schema_only=schema_only, full_scan=full_scan, stand_ins=others
        )
        if output == ReportFormat.JSON:
            show_document(queries=list(queries), costs=queries.costs)
        else:
            closing = "-- A breach leads to further queries, for its examples and its causes."
            closing += "".join(f"\n-- {cost}" for cost in queries.costs)
            show([Span(line)] for line in "\n\n".join([*queries, closing]).split("\n"))
        return
    with progress_line() as progress:
        report = project.check(
            chosen,
            kinds=kind or (),
            now=now,
            notify=not no_notify,
            require_baseline=require_baseline,
            schema_only=schema_only,
            full_scan=full_scan,
            stand_ins=others,
            progress=progress,
        )
    conclude(report, project, output, fail_on, verbose=verbose)


def _pair(written: str) -> tuple[str, str]:
    table, _, other = written.partition("=")
    if not (table and other):
        raise invalid(f"--with takes TABLE=OTHER, not `{written}`")
    return table, other


@on_project
def diff(
    project: "semantic.Project",
    against: Annotated[
        str,
        typer.Option(
            metavar="GIT_REF_OR_DIR", help="A git ref, a project's folder, or one of dbt artifacts."
        ),
    ],
    values: Annotated[
        bool, typer.Option("--values", help="Compute each changed metric before and after.")
    ] = False,
    registry: RegistryUrl = None,
    select: Select = None,
    now: Now = None,
    fail_on: FailOnOption = FailOn.FAIL,
    verbose: Verbose = False,
    output: ReportFormatOption = ReportFormat.TEXT,
) -> None:
    """Show what a change does to each metric and dataset, and who must look. Records and sends nothing."""
    report = project.diff(against, select or (), values=values, registry=registry, now=now)
    conclude(report, project, output, fail_on, verbose=verbose)


@on_project
def status(
    project: "semantic.Project",
    metrics: Annotated[Repeated, typer.Argument(metavar="METRIC", help=SELECTORS)] = None,
    max_age: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="Exit 3 if one was not checked this recently.")
    ] = None,
    now: Now = None,
    verbose: Verbose = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show the last run and undelivered messages or, for named metrics, whether they may be trusted."""
    report, is_asked = project.status(metrics or (), max_age=max_age, now=now), bool(metrics or max_age)
    if output == Format.JSON:
        show_json(report.to_json() if report else document(status=None, run=None))
    elif report is None:
        say("Nothing has been checked yet. Run `semantic check`.")
    elif is_asked:
        show(standing_lines(report, width(), verbose=verbose))
    else:
        say(f"Last run: {instant(report.run.at)}", "dim")
        show(report_lines(report, width(), verbose=verbose))
        edits = (found for found in report.findings if found.is_edit)
        changed = dict.fromkeys(metric for finding in edits for metric in finding.metrics)
        if approved := [metric for metric in changed if not report.metrics[metric].needs_review]:
            say(f"Approved since that run: {listed(approved)}.")
    if is_asked:
        raise typer.Exit(report.exit_code() if report else 3)


@on_project
def approve(
    project: "semantic.Project",
    select: Annotated[list[str], typer.Argument(metavar="METRIC", help=SELECTORS)],
    by: Annotated[str, typer.Option(metavar="NAME", help="Who approves.")],
    lock: Annotated[
        bool,
        typer.Option("--lock", help="Approve the files as they are, in semantic.lock, to commit with them."),
    ] = False,
    removed: Annotated[
        bool, typer.Option("--removed", help="With --lock: these are metrics that the change removes.")
    ] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Approve the lineage changes that the last check reported, or the removal of a metric."""
    approvals = project.approve(select, by=by, lock=lock, removed=removed)
    if output == Format.JSON:
        show_document(approvals=list(map(to_json, approvals)))
        return
    if lock:
        names = (f"the removal of {each.metric}" if each.changes else each.metric for each in approvals)
        say(f"Approved {listed(names, most=20)}. Commit semantic.lock.")
        return
    for approval in approvals:
        say(f"Approved {approval.metric}: {approval.what}.")
    if not approvals:
        last = project.status()
        waiting = [name for name, result in last.metrics.items() if result.needs_review] if last else []
        if waiting:
            say(f"Nothing to approve for {listed(select)}. These await review: {listed(waiting, most=20)}.")
        else:
            say("Nothing to approve: no check has reported a change that is still unapproved.")


@on_project
def accept(
    project: "semantic.Project",
    finding: Annotated[str, typer.Argument(metavar="FINDING_ID")],
    by: Annotated[str, typer.Option(metavar="NAME", help="Who accepts.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.")],
    incident: Annotated[
        bool, typer.Option("--incident", help="Also accept the other findings of its incident.")
    ] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Take what a finding reports as real: its periods, a restatement or drifted values."""
    if incident:
        every = project.accept_incident(finding, by=by, reason=reason)
    else:
        every = [project.accept(finding, by=by, reason=reason)]
    if output == Format.JSON:
        first, *others = (each.to_json() for each in every)
        show_document(accepted=first, also_accepted=others, by=by, reason=reason)
        return
    for accepted in every:
        # A restatement's periods are months, which are named by their first days.
        periods = [each[:7] if accepted.kind == Kind.RESTATEMENT else each for each in accepted.periods]
        if periods:
            say(f"Accepted: {accepted.subject} is real as the last check saw it, for {listed(periods)}.")
        else:
            say(f"Accepted: {accepted.subject} is normal as the last check saw it.")
        if accepted.kind == Kind.VALUE_SET:
            say(f"Its value set still applies. To allow the new values, add them at {accepted.location}.")
