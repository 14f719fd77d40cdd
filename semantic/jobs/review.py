"""What people do with earlier runs: look at the last one, and approve the changes that it reported."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from semantic.jobs.notify import undelivered
from semantic.jobs.selection import select_metrics
from semantic.jobs.survey import project_metrics
from semantic.project.contents import Contents
from semantic.report.model import Report
from semantic.state.baselines import Approval
from semantic.state.store import open_state
from semantic_lineage.problems import InvalidError, Problem


def approve(contents: Contents, select: Sequence[str], by: str) -> list[Approval]:
    if not select or not by.strip():
        raise InvalidError(
            Problem("an approval needs the metrics that it covers, and the name of who gives it")
        )
    selected = select_metrics(select, contents, project_metrics(contents, {}))
    now = datetime.now(UTC)
    with open_state(contents) as state, state.transaction():
        return [approval for metric in selected if (approval := state.baselines.approve(metric, by, now))]


def last_run(contents: Contents) -> Report | None:
    """The last report, with the messages that are undelivered and the reviews that are outstanding now."""
    with open_state(contents) as state:
        report = state.last_run()
        if report is None:
            return None
        awaiting = state.baselines.awaiting_review()
        metrics = {
            name: replace(result, needs_review=name in awaiting) for name, result in report.metrics.items()
        }
        return replace(report, metrics=metrics, notifications=undelivered(state))
