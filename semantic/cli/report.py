"""The commands that look back over the recorded runs."""

from pathlib import Path
from typing import Annotated

import typer

import semantic
from semantic.cli.options import SELECTORS, Format, FormatOption, Repeated, Select, on_project
from semantic.cli.output import say, show, show_document, show_json, width

Runs = Annotated[int, typer.Option(metavar="N", help="How many of the latest runs to read.")]


@on_project
def history(
    project: "semantic.Project",
    selectors: Annotated[Repeated, typer.Argument(metavar="METRIC", help=SELECTORS)] = None,
    select: Select = None,
    runs: Runs = 100,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show past runs and each metric's trend; for named metrics, also their findings and approvals."""
    from semantic.render.history import history_lines

    chosen = [*(selectors or ()), *(select or ())]
    past = project.history(chosen, runs=runs)
    if output == Format.JSON:
        show_json(past.to_json())
    elif past.runs:
        show(history_lines(past, width(), with_events=bool(chosen)))
    else:
        say("Nothing has been checked yet. Run `semantic check`.")


@on_project
def report(
    project: "semantic.Project",
    file: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", show_default=".semantic/report.html", help="Where to write it."
        ),
    ] = None,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Only what this owner owns.")] = None,
    runs: Runs = 100,
    output: FormatOption = Format.TEXT,
) -> None:
    """Write the report for owners: one HTML file that needs no server and no network."""
    path = project.report(file, owner=owner, runs=runs)
    if output == Format.JSON:
        show_document(path=path)
    else:
        say(f"Wrote {path}")
