"""The commands that compute metrics, and that find their names."""

import csv
import sys
from enum import StrEnum
from typing import Annotated, Any

import typer

import semantic
from semantic.cli.options import FORMAT, Format, FormatOption, Repeated, on_project
from semantic.cli.output import show, show_json
from semantic.render.lines import table
from semantic.render.rows import csv_rows, result_lines
from semantic_contracts.json_codec import to_json


class TableFormat(StrEnum):
    TEXT = "text"
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


@on_project
def query(
    project: "semantic.Project",
    metrics: Annotated[Repeated, typer.Argument(metavar="METRIC")] = None,
    group_by: Annotated[
        Repeated, typer.Option(metavar="NAME", help="Such as metric_time__month or order__country.")
    ] = None,
    where: Annotated[
        Repeated,
        typer.Option(metavar="FILTER", help="Such as \"{{ Dimension('order__channel') }} = 'web'\"."),
    ] = None,
    start_time: Annotated[str | None, typer.Option(metavar="TIME", help="Inclusive, in ISO 8601.")] = None,
    end_time: Annotated[str | None, typer.Option(metavar="TIME", help="Inclusive, in ISO 8601.")] = None,
    order: Annotated[Repeated, typer.Option(metavar="NAME", help="Sort by this; -NAME descends.")] = None,
    limit: Annotated[int | None, typer.Option(min=0, metavar="N", help="At most this many rows.")] = None,
    saved_query: Annotated[str | None, typer.Option(metavar="NAME", help="Start from a saved query.")] = None,
    sql: Annotated[bool, typer.Option("--sql", help="Print the SQL, and do not run it.")] = False,
    output: Annotated[TableFormat, FORMAT] = TableFormat.TEXT,
) -> None:
    """Compute metrics, in MetricFlow's vocabulary."""
    asked: dict[str, Any] = {
        "group_by": group_by or (),
        "where": where or (),
        "start_time": start_time,
        "end_time": end_time,
        "order": order or (),
        "limit": limit,
        "saved_query": saved_query,
    }
    if sql and output == TableFormat.JSON:
        show_json({"sql": project.query_sql(metrics or (), **asked)})
    elif sql:
        print(project.query_sql(metrics or (), **asked))
    elif output == TableFormat.JSON:
        show_json(project.query(metrics or (), **asked).to_json())
    elif output == TableFormat.CSV:
        csv.writer(sys.stdout, lineterminator="\n").writerows(csv_rows(project.query(metrics or (), **asked)))
    else:
        show(result_lines(project.query(metrics or (), **asked)))


@on_project
def list_metrics(project: "semantic.Project", output: FormatOption = Format.TEXT) -> None:
    """List the metrics, with their types and owners."""
    metrics = project.list_metrics()
    if output == Format.JSON:
        show_json(to_json({"metrics": metrics}))
    else:
        rows = (
            [metric.name, metric.type, ", ".join(metric.owners), metric.label or ""] for metric in metrics
        )
        show(table([["metric", "type", "owners", "label"], *rows]))


@on_project
def list_dimensions(
    project: "semantic.Project",
    metrics: Annotated[Repeated, typer.Argument(metavar="METRIC")] = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """List what all of these metrics can be grouped and filtered by, or what any metric can."""
    dimensions = project.list_dimensions(metrics or ())
    if output == Format.JSON:
        show_json({"dimensions": [{"name": name, "type": type} for name, type in dimensions.items()]})
    else:
        show(table([["dimension", "type"], *map(list, dimensions.items())]))
