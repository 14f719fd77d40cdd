"""`semantic contract publish`."""

from typing import TYPE_CHECKING, Annotated

import typer

from semantic.cli.options import Format, FormatOption, Repeated, Verbose, on_project
from semantic.cli.output import say
from semantic.cli.pipelines import NoNotify
from semantic.cli.verdicts import FailOn, Now, ReportFormat, conclude

if TYPE_CHECKING:
    from semantic.api import Project

RegistryUrl = Annotated[
    str | None, typer.Option("--registry", metavar="URL", help="A Confluent-compatible schema registry.")
]


@on_project
def publish(
    project: "Project",
    datasets: Annotated[
        Repeated, typer.Argument(metavar="DATASET", help="Tables with a contract. Default: all.")
    ] = None,
    registry: RegistryUrl = None,
    now: Now = None,
    no_notify: NoNotify = False,
    verbose: Verbose = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Record each contract's version, and tell its consumers what changed."""
    report = project.publish(datasets or (), registry=registry, notify=not no_notify, now=now)
    if output == Format.TEXT:
        for entry in report.outcome["published"]:
            name = f"{entry['dataset']} {entry['version']}"
            registered = "" if entry["schema_id"] is None else f" Its schema's id is {entry['schema_id']}."
            done = (
                f"Published {name}: commit {entry['file']}."
                if entry["new"]
                else f"{name} is already published."
            )
            say(done + registered)
        if not report.outcome["published"]:
            say("Nothing was published.")
    conclude(report, project.root, ReportFormat(output), FailOn.FAIL, verbose=verbose)
