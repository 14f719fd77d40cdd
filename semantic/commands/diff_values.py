"""Each changed metric under the old and the new SQL, on the same data. Nothing is built."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from semantic.engine.executor import Executor
from semantic.project.manifest import Manifest
from semantic.warehouse.base import Warehouse
from semantic.warehouse.connect import connect
from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.measure.planner import Measured
from semantic_contracts.model.context import Context
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.rules.lineage.change import changes_to
from semantic_contracts.wording import json_value
from semantic_lineage.core.errors import EvaluationError


class Figures(NamedTuple):
    before: float | None = None
    after: float | None = None
    note: str = ""
    """Why a figure is missing."""


def compare_values(base: Manifest, current: Manifest, context: Context) -> tuple[dict[str, Figures], int]:
    """The figures of each metric that is new or changed, and how many queries they took."""
    edited = {
        metric: tables
        for metric in context.selected
        if (tables := _edited_tables(context, metric)) is not None
    }
    obstacles = {metric: _obstacle(current, context.metrics, metric, edited[metric]) for metric in edited}
    computable = [metric for metric in edited if not obstacles[metric]]
    if not computable:
        return {metric: Figures(note=why) for metric, why in obstacles.items()}, 0

    with connect(current.connection) as warehouse:
        in_base = [metric for metric in computable if metric in base.contracts]
        before = _values(_virtual(base, current, warehouse), context.base, in_base, warehouse)
        after = _values(_virtual(current, current, warehouse), context.metrics, computable, warehouse)
        queries = warehouse.queries
    compared = {}
    for metric in edited:
        old, new = before.get(metric, "the metric is new"), after.get(metric)
        notes = [
            f"{side}: {value}" for side, value in (("before", old), ("after", new)) if isinstance(value, str)
        ]
        was, now = (None if isinstance(value, str) else value for value in (old, new))
        compared[metric] = Figures(was, now, obstacles[metric] or "; ".join(notes))
    return compared, queries


def _edited_tables(context: Context, metric: str) -> set[str] | None:
    """None for a metric that did not change. One that the lock approves did."""
    if metric not in context.base.contracts:
        return set()
    group_by = context.metrics.contracts[metric].group_by
    with suppress(EvaluationError):
        if found := changes_to(metric, group_by, context.base.definitions, context.metrics.definitions):
            return {
                change.table
                for change in found
                if change.table in context.metrics.definitions.models and change.table
            }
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


def _virtual(side: Manifest, current: Manifest, warehouse: Warehouse) -> Manifest:
    """Both sides read a table with history as it is built now, where it is."""
    ours = current.tables.by_name
    with_history = {
        name: table for name, table in ours.items() if table.history and name in side.tables.by_name
    }
    built = warehouse.describe(table.relation for table in with_history.values())
    tables = {
        name: replace(table, relation=ours.get(name, table).relation)
        for name, table in side.tables.by_name.items()
    }
    tables |= {
        name: replace(table, storage="built")
        for name, table in with_history.items()
        if table.relation in built
    }
    return replace(side, is_virtual=True, tables=replace(side.tables, by_name=tables))


def _values(
    side: Manifest, metrics: MetricGraph, names: list[str], warehouse: Warehouse
) -> dict[str, float | str | None]:
    """Each metric's value, or why it has none."""
    measured = Measured(Executor(side, warehouse, lambda: metrics.definitions.lineage))
    needs = {name: MetricValues(side.layer, name) for name in names}
    measured.take(needs.values())
    values: dict[str, float | str | None] = {}
    for name, need in needs.items():
        try:
            values[name] = next((json_value(point.value) for point in measured[need]), None)
        except EvaluationError as error:
            values[name] = str(error)
    return values
