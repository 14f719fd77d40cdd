"""`semantic demo`: a healthy run, an incident, and a project to play with."""

import shlex
import shutil
import sys
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

import semantic
from semantic.cli.output import reporting_errors, say, show, width
from semantic.render.lines import BLANK, Span
from semantic.render.text import brief_lines
from semantic_lineage.core.errors import invalid

_DEFAULT_FOLDER = "semantic-demo"


def demo(
    directory: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", show_default=_DEFAULT_FOLDER, help="A new or empty folder."),
    ] = None,
) -> None:
    """Write an example project, check it, break it, check it again, and write its report."""
    from semantic.example import lose_quantities, rename_status, write_project

    now = datetime.now(UTC)
    with reporting_errors():
        directory = directory or _unused_folder()
        _require_empty(directory)
        write_project(directory, now)
        project = semantic.Project.load(directory)

        healthy = project.check(now=now)
        _step(1, f"A small shop is now in {directory}. Its first check: {healthy.status.upper()}.")

        rename_status(directory, now)
        lose_quantities(directory, now)
        _step(2, "The backend renames a status, and the app stops sending quantities.")
        say("   No schema has changed, and `units_sold` has no contract. But:")
        show([BLANK, *brief_lines(project.check(now=now), width()), BLANK])

        _step(3, "Open the report that owners get, or see the whole check and try a repair:")
        show([[Span(f"    {project.report()}")]])
    command = "semantic" if shutil.which("semantic") else Path(sys.argv[0]).absolute()
    show([[Span(f"    cd {shlex.quote(str(directory))} && {command} check")]])


def _step(number: int, text: str) -> None:
    say(f"{number}. {text}", "bold cyan")


def _unused_folder() -> Path:
    """An earlier demo may hold the user's edits, so it is never written over."""
    names = (Path(_DEFAULT_FOLDER if n == 1 else f"{_DEFAULT_FOLDER}-{n}") for n in count(1))
    return next(name for name in names if not name.exists())


def _require_empty(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if any(directory.iterdir()):
            raise invalid(f"{directory} is not empty", hint="name a new or empty folder")
    except OSError as error:
        raise invalid(f"{directory} cannot be used: {error.strerror}") from None
