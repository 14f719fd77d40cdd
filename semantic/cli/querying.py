"""The commands that compute metrics."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer

import semantic
from semantic.cli.options import Format, FormatOption, ProjectDir, Virtual
from semantic.cli.output import reporting_errors, show, show_json
from semantic.report.lines import table
from semantic_contracts.wording import json_value

Repeated = list[str] | None


def query(
    metrics: Annotated[list[str], typer.Argument(metavar="METRIC...")],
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
    limit: Annotated[int | None, typer.Option(min=0, help="At most this many rows.")] = None,
    sql: Annotated[bool, typer.Option("--sql", help="Print the SQL, and do not run it.")] = False,
    virtual: Virtual = False,
    project: ProjectDir = Path(),
    output: FormatOption = Format.TEXT,
) -> None:
    """Compute metrics, in MetricFlow's vocabulary."""
    asked: dict[str, Any] = {
        "group_by": group_by or (),
        "where": where or (),
        "start_time": start_time,
        "end_time": end_time,
        "order": order or (),
        "limit": limit,
    }
    with reporting_errors(output):
        loaded = semantic.Project.load(project, virtual=virtual)
        if sql:
            text = loaded.query_sql(metrics, **asked)
            show_json({"sql": text}) if output == Format.JSON else print(text)
            return
        result = loaded.query(metrics, **asked)
    if output == Format.JSON:
        show_json(result.to_json())
    else:
        numeric = frozenset(n for row in result.rows for n, cell in enumerate(row) if _is_number(cell))
        show(table([list(result.columns), *([_cell(cell) for cell in row] for row in result.rows)], numeric))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _cell(value: object) -> str:
    shown = json_value(value)
    if shown is None:
        return "NULL"
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1000 else f"{value:.2f}"
    return str(value if isinstance(value, Decimal) else shown)
