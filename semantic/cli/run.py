"""The commands that guard a pipeline."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from semantic.cli.options import Verbose, on_project
from semantic.cli.verdicts import (
    FailOn,
    FailOnOption,
    Now,
    ReportFormat,
    ReportFormatOption,
    Select,
    conclude,
)

if TYPE_CHECKING:
    from semantic.api import Project

NoNotify = Annotated[bool, typer.Option("--no-notify", help="Leave the messages queued.")]
RequireBaseline = Annotated[
    bool, typer.Option("--require-baseline", help="Exit 3 if there is no earlier state.")
]


@on_project
def run(
    project: "Project",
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
    conclude(report, project.root, output, fail_on, verbose=verbose)


@on_project
def promote(
    project: "Project",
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
        project.root,
        output,
        fail_on,
        verbose=verbose,
    )
