"""The commands that follow lineage."""

import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

import typer

import semantic
from semantic.cli.options import FORMAT, Format, FormatOption, on_project
from semantic.cli.output import show, show_json, show_json_by_entry, width
from semantic.render import diagrams
from semantic.render.lineage import impact_lines, lineage_lines


class LineageFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MERMAID = "mermaid"
    DOT = "dot"
    OPENLINEAGE = "openlineage"


@on_project
def lineage(
    project: "semantic.Project",
    node: Annotated[str | None, typer.Argument(metavar="NODE", help="A metric, a model or a column.")] = None,
    namespace: Annotated[
        str,
        typer.Option(
            metavar="NAME", envvar="OPENLINEAGE_NAMESPACE", help="Of OpenLineage's jobs and datasets."
        ),
    ] = "semantic",
    output: Annotated[LineageFormat, FORMAT] = LineageFormat.TEXT,
) -> None:
    """Show what a metric, a model or a column depends on."""
    result = project.lineage(node)
    match output:
        case LineageFormat.TEXT:
            show(lineage_lines(result, width()))
        case LineageFormat.JSON:
            show_json_by_entry(result.parts())
        case LineageFormat.MERMAID:
            print(*diagrams.mermaid(result.graph()), sep="\n")
        case LineageFormat.DOT:
            print(*diagrams.dot(result.graph()), sep="\n")
        case LineageFormat.OPENLINEAGE:
            from semantic.render.openlineage import lineage_events, with_warehouse_names

            for event in lineage_events(result, namespace, datetime.now(UTC)):
                print(json.dumps(with_warehouse_names(event, project._manifest)))


@on_project
def impact(
    project: "semantic.Project",
    subject: Annotated[str, typer.Argument(metavar="COLUMN_OR_TABLE")],
    output: FormatOption = Format.TEXT,
) -> None:
    """Show the metrics, owners and exposures that depend on a column or a table."""
    found = project.impact(subject)
    if output == Format.JSON:
        show_json(found.to_json())
    else:
        show(impact_lines(found, width()))
