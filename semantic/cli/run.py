"""The commands that guard a pipeline."""

import sys
from typing import Annotated

import typer

import semantic
from semantic.cli.options import NoNotify, Now, RequireBaseline, Select, Verbose, on_project
from semantic.cli.verdicts import FailOn, FailOnOption, ReportFormat, ReportFormatOption, conclude


@on_project
def run(
    project: "semantic.Project",
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="After `--`: the pipeline, such as `dbt build`.")
    ],
    select: Select = None,
    now: Now = None,
    fail_on: FailOnOption = FailOn.FAIL,
    no_notify: NoNotify = False,
    require_baseline: RequireBaseline = False,
    verbose: Verbose = False,
    output: ReportFormatOption = ReportFormat.TEXT,
) -> None:
    """Check the sources, run a command unless they fail, then check the metrics."""
    report = project.run(
        command,
        select or (),
        now=now,
        fail_on=fail_on,
        notify=not no_notify,
        require_baseline=require_baseline,
        output=None if output == ReportFormat.TEXT else sys.__stderr__,  # Standard output is the report's.
    )
    conclude(report, project, output, fail_on, verbose=verbose)


@on_project
def promote(
    project: "semantic.Project",
    table: Annotated[str, typer.Argument(metavar="TABLE")],
    source: Annotated[
        str, typer.Option("--from", metavar="OTHER", help="The landed batch: a table or a file.")
    ],
    now: Now = None,
    fail_on: FailOnOption = FailOn.FAIL,
    verbose: Verbose = False,
    output: ReportFormatOption = ReportFormat.TEXT,
) -> None:
    """Replace a table's rows with a batch's, only if nothing fails with the batch in its place."""
    conclude(
        project.promote(table, source, now=now, fail_on=fail_on),
        project,
        output,
        fail_on,
        verbose=verbose,
    )
