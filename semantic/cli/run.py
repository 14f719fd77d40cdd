"""The commands that guard a pipeline."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import semantic
from semantic.cli.options import (
    Format,
    FormatOption,
    NoNotify,
    Now,
    RequireBaseline,
    Select,
    Verbose,
    on_project,
)
from semantic.cli.output import show, show_document, width
from semantic.cli.verdicts import FailOn, FailOnOption, ReportFormat, ReportFormatOption, conclude
from semantic_contracts.json_codec import to_json
from semantic_lineage.core.errors import invalid

TellNobody = Annotated[bool, typer.Option("--no-notify", help="Record no incident, and tell nobody.")]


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
    no_notify: TellNobody = False,
    verbose: Verbose = False,
    output: ReportFormatOption = ReportFormat.TEXT,
) -> None:
    """Replace a table's rows with a batch's, only if nothing fails with the batch in its place."""
    conclude(
        project.promote(table, source, now=now, fail_on=fail_on, notify=not no_notify),
        project,
        output,
        fail_on,
        verbose=verbose,
    )


@on_project
def screen(
    project: "semantic.Project",
    dataset: Annotated[str, typer.Argument(metavar="DATASET")],
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="JSON Lines, JSON, CSV or Parquet; `-` is standard input.")
    ],
    accepted: Annotated[Path, typer.Option(metavar="FILE", help="For the good records, in the same format.")],
    rejected: Annotated[
        Path, typer.Option(metavar="FILE", help="For the rest and their reasons, as JSON Lines.")
    ],
    now: Now = None,
    no_notify: TellNobody = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Divide a file's records into those that keep their dataset's contract and the rest."""
    from semantic.commands.ingestion.record_files import read_records
    from semantic.render.screening import screening_lines

    named = [path.resolve() for path in (file, accepted, rejected) if not path.is_char_device()]
    if len(set(named)) < len(named):
        raise invalid("FILE, --accepted and --rejected must be three different files")
    source = read_records(file)
    result = project.screen(dataset, source.records, not no_notify, now=now, _is_text=source.is_text)
    source.save(result, accepted, rejected)
    if output == Format.JSON:
        show_document(
            accepted=len(result.accepted),
            rejected=len(result.rejected),
            reasons=result.reasons,
            not_checked=[to_json(each) for each in result.not_checked],
            notifications=[to_json(each) for each in result.notifications],
            errors=result.errors,
        )
    else:
        show(screening_lines(result, width()))
    raise typer.Exit(3 if result.errors else 1 if result.rejected else 0)
