"""The first stage of a run. It reads the warehouse, and writes nothing."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from semantic.engine.selection import Selection, select_broken, select_metrics, selected_datasets
from semantic.engine.session import Session, metric_graph
from semantic.project.manifest import Manifest
from semantic.warehouse.costs import Cost, Costs, bytes_named
from semantic_contracts.evaluate import Evaluation, evaluate_rules, first_needs, plan_rules, unreachable
from semantic_contracts.findings import Kind
from semantic_contracts.measure.planner import Progress, Statement, statements
from semantic_contracts.model.context import Context
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.model.scans import Scans
from semantic_contracts.model.state import RunState
from semantic_contracts.model.view import DataView
from semantic_contracts.renames import kept_ids
from semantic_contracts.rules import rule_classes
from semantic_contracts.rules.base import Rule
from semantic_contracts.wording import printable
from semantic_lineage.core.errors import EvaluationError, InvalidError, Problem, SemanticError

if TYPE_CHECKING:
    from semantic_contracts.incremental.planner import IncrementalPlanner

_CLOCK_SLACK = timedelta(days=1)  # A time in the wrong zone is ahead by less, and is meant for today.


class NothingToCheckError(InvalidError):
    pass


class Plan(list[str]):
    """The statements of a run."""

    costs: Sequence[Cost] = ()


def evaluate(
    session: Session,
    view: DataView,
    prior: RunState,
    selection: Selection,
    progress: Progress | None = None,
    scans: Scans | None = None,
) -> Evaluation:
    """With `scans`, it reads only what they lack, and adds to them."""
    try:
        context, rules = _plan(session, view, prior, selection, scans)
        daily = _incremental(session, context, rules, prior, scans)
        planner, waiting = (daily, daily.waiting) if daily else (session.planner(view), {})
        evaluation = evaluate_rules(context, rules, planner, progress, with_causes=True, waiting=waiting)
        evaluation = replace(evaluation, is_whole=selection.is_whole, has_every_kind=selection.has_every_kind)
        if daily:
            kept = daily.after(evaluation.outcomes, selection.is_whole)
            evaluation = replace(evaluation, scans=kept, next_full_scan=daily.next_full_scan)
    except EvaluationError as error:
        if view.overrides:  # What the call names cannot be read, which is no finding about the project.
            raise
        metrics = metric_graph(session.manifest, {})
        selected = select_metrics(selection.selectors, session.manifest, metrics)
        evaluation = unreachable(str(error), metrics, selected, view.as_of)
    mutes = {id: mute.until for id, mute in prior.mutes.items() if mute.until > view.as_of}
    findings = [replace(finding, muted_until=mutes.get(finding.id)) for finding in evaluation.findings]
    rejected = {
        each.finding.subject for each in prior.open_findings.values() if each.finding.kind == Kind.REJECTION
    }
    unknown = rejected.difference(session.manifest.table_names)
    return replace(
        evaluation,
        findings=findings,
        unknown_tables=unknown,
        removals=_approved_removals(session.manifest, prior),
    )


def planned_sql(
    session: Session, view: DataView, prior: RunState, selection: Selection, scans: Scans | None = None
) -> Plan:
    """What `evaluate` sends for healthy data. It reads schemas and no rows."""
    context, rules = _plan(session, view, prior, selection, scans)
    daily = _incremental(session, context, rules, prior, scans)
    needs = (
        daily.planned(first_needs(context, rules, daily.waiting)) if daily else first_needs(context, rules)
    )
    plan, pending, estimates = Plan(), statements(needs, session.scan_of(view)), Costs()
    while pending:
        statement = pending.pop(0)
        name = printable(statement.first.name)
        try:
            bound = session.binder(statement.first.view or view).bind(statement.query()[0])
            size = session.warehouse.estimate(bound, estimates)
            billed = "" if size is None else f", {bytes_named(size)}"
            plan.append(f"-- {name}{billed}\n{session.warehouse.sql(bound)};")
        except SemanticError as error:
            if statement.batches[1:]:
                pending[:0] = (Statement([batch]) for batch in statement.batches)
            else:
                plan.append(f"-- {name} cannot be checked: {' '.join(str(error).split())}")
    plan[:] = map(context.metrics.definitions.without_secrets, plan)
    plan.costs = estimates.by_table()
    return plan


def _unused_locks(manifest: Manifest, prior: RunState) -> dict[str, LockEntry]:
    """Each entry approves once. Otherwise going back to what it once approved would be silent."""
    return {name: entry for name, entry in manifest.lock.items() if prior.review_of(name).lock != entry.id}


def _approved_removals(manifest: Manifest, prior: RunState) -> dict[str, LockEntry]:
    gone = prior.checked.keys() - manifest.contracts.keys() - manifest.broken.keys()
    return {
        name: entry
        for name, entry in _unused_locks(manifest, prior).items()
        if entry.removed and name in gone
    }


def _incremental(
    session: Session, context: Context, rules: Sequence[Rule], prior: RunState, scans: Scans | None
) -> "IncrementalPlanner | None":
    if scans is None or not context.full_scan_every:
        return None
    from semantic_contracts.incremental.planner import IncrementalPlanner

    planner, findings = session.planner(context.view), list(prior.open_findings.values())
    return IncrementalPlanner(planner, context, rules, scans, findings)


def _plan(
    session: Session, view: DataView, prior: RunState, selection: Selection, scans: Scans | None
) -> tuple[Context, list[Rule]]:
    manifest, context = session.manifest, session.context(view)
    accounted_for = {*manifest.contracts, *manifest.broken, *_approved_removals(manifest, prior)}
    is_ahead = view.as_of > datetime.now(UTC) + _CLOCK_SLACK
    # What is kept is of the tables as they are stored.
    is_usual = not (is_ahead or view.overrides or context.catalog.recomputed)
    context = replace(
        context,
        selected=select_metrics(selection.selectors, manifest, context.metrics),
        tables=selected_datasets(selection.selectors, manifest),
        approved=prior.approved,
        passed=prior.passed,
        baselines=prior.baselines,
        watches=manifest.settings.watches,
        kept_ids=kept_ids(prior.open_findings.values()),
        removed={name: each.owners for name, each in prior.checked.items() if name not in accounted_for},
        broken=select_broken(selection.selectors, manifest),
        is_ahead=is_ahead,
        full_scan_every=manifest.settings.full_scan_every if is_usual and scans is not None else None,
        locks=_unused_locks(manifest, prior),
    )
    has_metrics = bool(manifest.contracts or manifest.broken or context.removed)
    classes = rule_classes(has_metrics=has_metrics, sources_only=selection.sources_only)
    rules = plan_rules(context, classes, selection.kinds)
    if selection.sources_only:
        rules = [rule for rule in rules if rule.is_on_a_source]
    if selection.schema_only:
        rules = [rule for rule in rules if not rule.reads_rows]
    if not any(rule.is_listed for rule in rules):
        reason = "no contract is of that kind" if selection.kinds else "the project has no metric or contract"
        raise NothingToCheckError(Problem(f"nothing to check: {reason}"))
    return context, rules
