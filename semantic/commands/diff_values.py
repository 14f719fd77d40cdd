"""Each changed metric under the old and the new SQL, on the same data. Nothing is built."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from semantic.engine.session import Session
from semantic.project.manifest import Manifest
from semantic.results.report import ComparedMetric, Report
from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.model.context import Context
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.view import DataView
from semantic_contracts.rules.lineage.change import changes_to
from semantic_contracts.wording import json_value
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over


class Figures(NamedTuple):
    before: float | None = None
    after: float | None = None
    note: str = ""
    """Why a figure is missing."""


def with_values(report: Report, base: Manifest, current: Manifest, context: Context) -> Report:
    """Adds the figures of each metric that is new or changed."""
    try:
        with Session(current) as session:
            compared = _compare(session, base, context)
    except EvaluationError as error:
        return replace(report, errors=[f"the values could not be computed: {error}"])
    metrics = {
        name: ComparedMetric(**vars(report.metrics[name]), **compared[name]._asdict()) for name in compared
    }
    return replace(
        report, run=replace(report.run, queries=session.queries), metrics={**report.metrics, **metrics}
    )


def _compare(session: Session, base: Manifest, context: Context) -> dict[str, Figures]:
    edited = {
        name: tables for name in context.selected if (tables := _edited_tables(context, name)) is not None
    }
    obstacles = {name: _obstacle(session.manifest, context.metrics, name, edited[name]) for name in edited}
    computable = [metric for metric in edited if not obstacles[metric]]
    if not computable:
        return {metric: Figures(note=why) for metric, why in obstacles.items()}

    before = _values(
        session, base, [metric for metric in computable if metric in base.contracts], context.now
    )
    after = _values(session, session.manifest, computable, context.now)
    compared = {}
    for metric in edited:
        old, new = before.get(metric, "the metric is new"), after.get(metric)
        notes = [
            f"{side}: {value}" for side, value in (("before", old), ("after", new)) if isinstance(value, str)
        ]
        was, now = (None if isinstance(value, str) else value for value in (old, new))
        compared[metric] = Figures(was, now, obstacles[metric] or "; ".join(notes))
    return compared


def _edited_tables(context: Context, metric: str) -> set[str] | None:
    """None for a metric that did not change. One that the lock approves did."""
    if metric not in context.base.contracts:
        return set()
    group_by = context.metrics.contracts[metric].group_by
    with passed_over(EvaluationError):
        if found := changes_to(metric, group_by, context.base.definitions, context.metrics.definitions):
            return {change.table for change in found if change.table in context.models and change.table}
    return None


def _obstacle(manifest: Manifest, metrics: MetricGraph, metric: str, edited: Collection[str]) -> str:
    if manifest.layer.needs_time(metric):
        return "it has a value only by period, not over all data"
    for trace in metrics.traces([metric]):
        for model in sorted(trace.models):
            history = manifest.tables.by_name[model].history
            if history and any(table in edited for table in manifest.models.upstream([model])):
                return f"the change goes through {model}, {history}, which would have to be built"
    return ""


def _in_this_warehouse(side: Manifest, session: Session) -> Manifest:
    """Both sides read a table with history as it is built now, where it is."""
    ours = session.manifest.tables.by_name
    with_history = {
        name: table for name, table in ours.items() if table.history and name in side.tables.by_name
    }
    built = session.warehouse.describe(table.relation for table in with_history.values())
    tables = {
        name: replace(table, relation=ours.get(name, table).relation)
        for name, table in side.tables.by_name.items()
    }
    tables |= {
        name: replace(table, storage="built")
        for name, table in with_history.items()
        if table.relation in built
    }
    return replace(side, tables=replace(side.tables, by_name=tables))


def _values(
    session: Session, side: Manifest, names: list[str], now: datetime
) -> dict[str, float | str | None]:
    """Each metric's value, or why it has none."""
    planner = session.of(_in_this_warehouse(side, session)).planner(DataView(now).recomputing(side.models))
    needs = {name: MetricValues(name, side.layer) for name in names}
    results = planner.measure(needs.values())
    values: dict[str, float | str | None] = {}
    for name, need in needs.items():
        try:
            values[name] = next((json_value(point.value) for point in results[need]), None)
        except EvaluationError as error:
            values[name] = str(error)
    return values
