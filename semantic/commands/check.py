"""A run: evaluate, advance, commit, deliver."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from semantic.engine.commit import commit, send_waiting, summaries, unreachable_owners
from semantic.engine.evaluate import Plan, evaluate, planned_sql
from semantic.engine.routing import Routing
from semantic.engine.selection import Selection, selected_models
from semantic.engine.session import Session
from semantic.engine.views import view_of
from semantic.project.loader import at_time
from semantic.project.manifest import Manifest
from semantic.results.report import Report, Run
from semantic.state.store import load_state, open_store
from semantic_contracts.advance import advance, checked_after
from semantic_contracts.measure.planner import Progress
from semantic_contracts.model.scans import Scans
from semantic_contracts.model.state import RunState
from semantic_contracts.model.view import DataView
from semantic_lineage.core.errors import EvaluationError


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    selection: Selection = field(default_factory=Selection)
    now: datetime | None = None
    """By default the real time."""
    overrides: Mapping[str, str] = field(default_factory=dict)
    """Rows that are not published, so nothing is recorded or sent."""
    notify: bool = True
    require_baseline: bool = False
    full_scan: bool = False
    progress: Progress | None = None
    outcome: Mapping[str, Any] = field(default_factory=dict)
    record_if: Callable[[Report], bool] = lambda _: True


def check(manifest: Manifest, options: CheckOptions) -> Report:
    manifest = at_time(manifest, options.now)
    prior, errors = _prior_state(manifest, options)
    view = _view(manifest, options)
    scans = None if errors else _scans(manifest, options, prior)
    with _session(manifest, options, prior) as session:
        evaluation = evaluate(session, view, prior, options.selection, options.progress, scans)

    looks_back, due = _looks_back(options, prior), evaluation.next_full_scan
    run = replace(
        Run.at_time(view.as_of, prior.has_runs, session.queries, looks_back=looks_back),
        full_scan=due is None,
        next_full_scan=due and due.astimezone(manifest.zone),
        has_every_kind=options.selection.has_every_kind,
        costs=session.costs,
    )
    report = Report.of(run, evaluation, manifest.owners, manifest.contacts, checked_after(prior, evaluation))
    report = replace(report, errors=errors, outcome=options.outcome, notes=manifest.documents.notes)
    if errors or looks_back or options.overrides or not options.record_if(report):
        return report

    try:
        with open_store(manifest) as store:
            recorded = replace(report, run=replace(run, recorded=True))
            with store.transaction():
                # The state is read again, since another run or an approval may have changed it meanwhile.
                state, transitions = advance(store.load(), evaluation, Routing.of(manifest, store))
                commit(store, manifest, recorded, state, transitions, evaluation.entries)
                store.scans.save(evaluation)
            report = recorded
            sent = send_waiting(store, manifest) if options.notify else summaries(store.outbox.waiting())
    except EvaluationError as error:
        return replace(report, errors=[str(error)])
    return replace(report, notifications=[*sent, *unreachable_owners(report.findings, manifest)])


def explain(manifest: Manifest, options: CheckOptions) -> Plan:
    prior = load_state(manifest)
    with _session(manifest, options, prior) as session:
        scans = _scans(manifest, options, prior)
        return planned_sql(session, _view(manifest, options), prior, options.selection, scans)


def _looks_back(options: CheckOptions, prior: RunState) -> bool:
    """What was so at an earlier time must not open or resolve anything today."""
    return bool(options.now and prior.latest_run and options.now < prior.latest_run)


def _scans(manifest: Manifest, options: CheckOptions, prior: RunState) -> Scans | None:
    if not manifest.settings.full_scan_every or _looks_back(options, prior):
        return None
    with open_store(manifest) as store:
        scans = store.scans.load()
    return replace(scans, tables={}) if options.full_scan else scans


def _prior_state(manifest: Manifest, options: CheckOptions) -> tuple[RunState, list[str]]:
    """Where the state cannot be used, the verdict on the data is still worth having."""
    try:
        prior, errors = load_state(manifest), []
    except EvaluationError as error:
        prior, errors = RunState(), [str(error)]
    if options.require_baseline and not prior.has_runs:
        lost = "there is no earlier state. Restore it, or check once without --require-baseline"
        raise EvaluationError(next(iter(errors), lost))
    return prior, errors


def _view(manifest: Manifest, options: CheckOptions) -> DataView:
    just_built = selected_models(options.selection.selectors, manifest)
    return view_of(manifest, options.now, options.overrides, just_built)


def _session(manifest: Manifest, options: CheckOptions, prior: RunState) -> Session:
    earlier = [each.schemas for each in dict.fromkeys(prior.approved.values())]
    return Session(manifest, earlier=earlier, others=list(options.overrides.values()))
