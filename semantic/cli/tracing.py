"""The commands that follow lineage."""

from typing import TYPE_CHECKING

from semantic.cli.options import Format, FormatOption, on_project
from semantic.cli.output import say, show_json

if TYPE_CHECKING:
    from semantic.api import Project


@on_project
def lineage(project: "Project", output: FormatOption = Format.TEXT) -> None:
    """Show the source columns behind each metric."""
    document = project.lineage().to_json()
    if output == Format.JSON:
        show_json(document)
        return
    for name, metric in document["metrics"].items():
        say(f"{name}: {', '.join(metric['sources'])}")
    for entry in document["unresolved"]:
        say(f"unresolved: {entry['model']}: {entry['reason']}", "yellow")
