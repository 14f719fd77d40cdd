"""The commands that look into the data's past, and record nothing."""

from typing import Annotated

import typer

import semantic
from semantic.cli.options import Format, FormatOption, Now, Select, on_project
from semantic.cli.output import progress_bar, show, show_json, width


@on_project
def why(
    project: "semantic.Project",
    metric: Annotated[str, typer.Argument(metavar="METRIC")],
    period: Annotated[
        str | None,
        typer.Option(metavar="DAY_OR_MONTH", show_default="the last complete day", help="Such as 2026-03."),
    ] = None,
    now: Now = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Explain a metric's value on a day or in a month."""
    from semantic.render.explanations import why_lines

    found = project.why(metric, period=period, now=now)
    if output == Format.JSON:
        show_json(found.to_json())
    else:
        show(why_lines(found, width()))


@on_project
def replay(
    project: "semantic.Project",
    days: Annotated[int, typer.Option(metavar="N", help="How many days to play.")] = 60,
    select: Select = None,
    now: Now = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show what the last days' runs would have said. Records and sends nothing."""
    from semantic.render.explanations import replay_lines

    with progress_bar() as progress:
        played = project.replay(select or (), days=days, now=now, progress=progress)
    if output == Format.JSON:
        show_json(played.to_json())
    else:
        show(replay_lines(played, width()))
