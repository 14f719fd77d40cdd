"""Each changed metric before and after, in all and by month. Nothing is built."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

from semantic.engine.session import Session
from semantic.project.manifest import Manifest
from semantic.results.report import ComparedMetric, MovedMonth, Report
from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.model.context import Context
from semantic_contracts.model.differences import changes_to
from semantic_contracts.model.view import DataView
from semantic_contracts.time.periods import Period
from semantic_contracts.wording import json_value
from semantic_lineage.analysis.changes import Change
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_metrics.spec.grains import Grain

_MONTHS_READ = 240
_ONLY_WHEN_BUILT = ("increment", "setting", "function")
_HOW_TO_BUILD = "build it with `--defer`, and compare against production's artifacts"


class Values(NamedTuple):
    whole: Any = None
    months: Mapping[date, Any] = {}
    problem: str = ""


class Figures(NamedTuple):
    before: float | None = None
    after: float | None = None
    note: str = ""
    """Why a figure is missing, or what it rests on."""
    months: Sequence[MovedMonth] = ()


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
    current = session.manifest
    edits = {name: found for name in context.selected if (found := _changes(context, name)) is not None}
    figures: dict[str, Figures] = {}
    built, computed, notes, rebuilt = [], [], {}, set[str]()
    for metric, changes in edits.items():
        tables = {each.table for each in changes if each.table}
        on_path = {model for trace in context.metrics.traces([metric]) for model in trace.models}
        touched = on_path & {*tables, *current.models.below(tables)}
        with_history = sorted(model for model in touched if current.tables.by_name[model].history)
        obstacle = _obstacle(current, changes, with_history)
        if (obstacle or with_history) and _was_built_apart(base, current, touched | tables):
            built.append(metric)
            notes[metric] = "production against this build"
        elif obstacle:
            figures[metric] = Figures(note=f"{obstacle}: {_HOW_TO_BUILD}")
        else:
            computed.append(metric)
            rebuilt.update(with_history)
            notes[metric] = "as after a full refresh" if with_history else ""

    seeds = {each.table for name in computed for each in edits[name] if each.aspect == "seed" and each.table}
    before = _as_built(session, _in_production(base), built, context)
    after = _as_built(session, current, built, context)
    before |= _as_computed(session, base, computed, rebuilt, seeds, context)
    after |= _as_computed(session, current, computed, rebuilt, seeds, context)
    for metric, note in notes.items():
        figures[metric] = _figures(
            before.get(metric, Values(problem="the metric is new")), after[metric], note
        )
    return {metric: figures[metric] for metric in edits}


def _changes(context: Context, metric: str) -> list[Change] | None:
    """None for a metric that did not change. One that the lock approves did."""
    if metric not in context.base.contracts:
        return []
    group_by = context.metrics.contracts[metric].group_by
    with passed_over(EvaluationError):
        return changes_to(metric, group_by, context.base.definitions, context.metrics.definitions) or None
    return None


def _obstacle(manifest: Manifest, changes: Sequence[Change], with_history: Sequence[str]) -> str:
    """Why SQL alone cannot give the figures."""
    for model in with_history:
        if (table := manifest.tables.by_name[model]).storage == "built":
            return f"the change goes through {model}, {table.history}"
    unseen = (each.subject for each in changes if each.aspect in _ONLY_WHEN_BUILT)
    return next((f"the change to {subject} shows only once it is built" for subject in unseen), "")


def _was_built_apart(base: Manifest, current: Manifest, tables: Collection[str]) -> bool:
    """Whether dbt's last command built all of these, beside production's."""
    if not base.options.manifest_folder:
        return False
    for name in (name for name in tables if name in current.models or name in current.inputs.seeds):
        ours, theirs = current.tables.by_name[name], base.tables.by_name.get(name)
        is_built = ours.facts.build is not None and not ours.facts.build.failure
        if ours.storage != "computed" and (
            not is_built or (theirs and theirs.in_production == ours.relation)
        ):
            return False
    return True


def _in_production(base: Manifest) -> Manifest:
    tables = {
        name: replace(table, relation=table.in_production or table.relation, in_production=None)
        for name, table in base.tables.by_name.items()
    }
    return replace(base, tables=replace(base.tables, by_name=tables))


def _as_built(session: Session, side: Manifest, names: Sequence[str], context: Context) -> dict[str, Values]:
    return _values(session.of(side), DataView(context.now), names, context) if names else {}


def _as_computed(
    session: Session,
    side: Manifest,
    names: Sequence[str],
    rebuilt: Collection[str],
    seeds: Collection[str],
    context: Context,
) -> dict[str, Values]:
    """Both sides read the same tables, and one with history as it is built, unless the change reaches it."""
    if not names:
        return {}
    binder, ours = session.binder(DataView(context.now)), session.manifest.tables.by_name
    kept = {
        name: binder.relation(name) for name, table in ours.items() if table.history and name not in rebuilt
    }
    present = session.warehouse.describe(kept.values())
    tables = {
        name: replace(
            table,
            relation=binder.relation(name) if name in ours else table.relation,
            in_production=None,
            storage="built" if kept.get(name) in present else table.storage,
        )
        for name, table in side.tables.by_name.items()
    }
    view = DataView(context.now).recomputing(side.models)
    for name in (name for name in seeds if name in side.inputs.seeds):
        try:
            rows = side.inputs.seeds[name].query(context.catalog.schemas.get(name, {}), side.models.dialect)
        except EvaluationError as error:
            return dict.fromkeys(names, Values(problem=f"{error}: {_HOW_TO_BUILD}"))
        view = view.overriding(name, rows)
    return _values(
        session.of(replace(side, tables=replace(side.tables, by_name=tables))), view, names, context
    )


def _values(session: Session, view: DataView, names: Sequence[str], context: Context) -> dict[str, Values]:
    layer = session.manifest.layer
    periods = Period.holding(context.now, Grain.MONTH, context.zone).alone.with_history(_MONTHS_READ)
    known = [name for name in names if name in layer.metrics]
    wholes = {name: MetricValues(name, layer) for name in known if not layer.needs_time(name)}
    monthly = {name: MetricValues(name, layer, periods) for name in known}
    results = session.planner(view).measure([*wholes.values(), *monthly.values()])
    values = {}
    for name in known:
        months = {}
        with passed_over(EvaluationError):  # It may have no grain as fine as the month.
            months = {
                each.period.date(): json_value(each.value) for each in results[monthly[name]] if each.period
            }
        try:
            if name not in wholes:
                raise EvaluationError("it has a value only by period, not over all data")
            values[name] = Values(
                next((json_value(each.value) for each in results[wholes[name]]), None), months
            )
        except EvaluationError as error:
            values[name] = Values(None, months, context.metrics.definitions.without_secrets(str(error)))
    return values


def _figures(old: Values, new: Values, note: str) -> Figures:
    problems = [f"{side}: {each.problem}" for side, each in (("before", old), ("after", new)) if each.problem]
    if old.problem == new.problem:
        problems = [old.problem]
    moved = [
        MovedMonth(month, old.months.get(month), new.months.get(month))
        for month in sorted({*old.months, *new.months})
        if old.problem == new.problem and not _is_same(old.months.get(month), new.months.get(month))
    ]
    return Figures(old.whole, new.whole, "; ".join(filter(None, problems)) or note, moved)


def _is_same(one: object, other: object) -> bool:
    return one == other or (isinstance(one, float) and isinstance(other, float) and math.isclose(one, other))
