"""What the orchestrators' hooks share."""

from os import PathLike
from typing import Any, Literal

from semantic.api import Project
from semantic.render.text import report_lines, totals
from semantic.results.report import Report
from semantic.state.address import is_local
from semantic_contracts.wording import printable
from semantic_lineage.core.errors import invalid

Folder = str | PathLike[str]
FailOn = Literal["warn", "fail"]
_LOG_WIDTH = 120


def known_level(fail_on: FailOn) -> FailOn:
    if fail_on not in ("warn", "fail"):
        raise ValueError(f"fail_on must be 'warn' or 'fail', not {fail_on!r}")
    return fail_on


def load_on_worker(
    folder: Folder, *, target: str | None, profiles_dir: Folder | None, allow_local_state: bool
) -> Project:
    """With its state lost, every run is a first run: no change is noticed, and every alert repeats."""
    project = Project.load(folder, target=target, profiles_dir=profiles_dir)
    if not allow_local_state and is_local(project._manifest):
        hint = "set `state: postgresql://...` in semantic.yml or, if its disk lasts, allow_local_state=True"
        raise invalid("the state is a SQLite file, which a worker may lose", hint=hint)
    return project


def as_text(report: Report) -> str:
    lines = report_lines(report, _LOG_WIDTH)
    return "\n".join(printable("".join(span.text for span in line)) for line in lines)


def headline(report: Report) -> str:
    reasons = [*report.errors, *(finding.message for finding in report.findings[:1])]
    return printable(". ".join([totals(report), *reasons]))


def summary(report: Report) -> dict[str, Any]:
    """Small enough for an orchestrator's own database. The whole report is in the state."""
    return {
        "run_id": report.run.id,
        "status": report.status.value,
        "metrics": {name: result.status.value for name, result in report.metrics.items()},
    }
