"""How the commands that give a verdict print it and exit."""

import json
import os
from enum import StrEnum
from typing import Annotated, NoReturn

import typer

import semantic
from semantic.cli.options import FORMAT
from semantic.cli.output import show, show_json, width
from semantic.io.git import path_in_repository
from semantic.render.github import annotations
from semantic.render.markdown import markdown
from semantic.render.text import report_lines
from semantic.results.report import Report


class FailOn(StrEnum):
    WARN = "warn"
    FAIL = "fail"


class ReportFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    GITHUB = "github"
    JUNIT = "junit"
    OPENLINEAGE = "openlineage"


FailOnOption = Annotated[FailOn, typer.Option(help="The lowest level that exits 1.")]
ReportFormatOption = Annotated[ReportFormat, FORMAT]


def conclude(
    report: Report,
    project: "semantic.Project",
    output: ReportFormat,
    fail_on: FailOn,
    *,
    verbose: bool = False,
) -> NoReturn:
    match output:
        case ReportFormat.TEXT:
            show(report_lines(report, width(), verbose=verbose))
        case ReportFormat.JSON:
            show_json(report.to_json())
        case ReportFormat.MARKDOWN:
            print(markdown(report))
        case ReportFormat.GITHUB:
            print(*annotations(report, path_in_repository(project.root)), sep="\n")
        case ReportFormat.JUNIT:
            from semantic.render.junit import junit

            print(junit(report, fail_on))
        case ReportFormat.OPENLINEAGE:
            from semantic.render.assertions import assertion_event
            from semantic.render.openlineage import with_warehouse_names

            namespace = os.environ.get("OPENLINEAGE_NAMESPACE") or "semantic"
            event = assertion_event(report, f"{project.root.name}.contracts", namespace)
            print(json.dumps(with_warehouse_names(event, project._manifest)))
    raise typer.Exit(report.exit_code(fail_on))
