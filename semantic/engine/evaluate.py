"""The first stage of a run. It reads the warehouse, and writes nothing."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from semantic.engine.selection import Selection, select_broken, select_metrics, selected_datasets
from semantic.engine.session import Session, metric_graph
from semantic_contracts.evaluate import Evaluation, evaluate_rules, first_needs, plan_rules, unreachable
from semantic_contracts.measure.planner import Progress, in_batches
from semantic_contracts.model.context import Context
from semantic_contracts.model.state import RunState
from semantic_contracts.model.view import DataView
from semantic_contracts.renames import kept_ids
from semantic_contracts.rules import CHECK_RULES, SOURCE_RULES
from semantic_contracts.rules.base import Rule
from semantic_contracts.wording import printable
from semantic_lineage.core.errors import EvaluationError, InvalidError, Problem, SemanticError

_CLOCK_SLACK = timedelta(days=1)  # A time in the wrong zone is ahead by less, and is meant for today.


class NothingToCheckError(InvalidError):
    pass


def evaluate(
    session: Session, view: DataView, prior: RunState, selection: Selection, progress: Progress | None = None
) -> Evaluation:
    try:
        context, rules = _plan(session, view, prior, selection)
        evaluation = evaluate_rules(context, rules, session.planner(view), progress, with_causes=True)
        evaluation = replace(evaluation, is_whole=selection.is_whole, has_every_kind=selection.has_every_kind)
    except EvaluationError as error:
        if view.overrides:  # What the call names cannot be read, which is no finding about the project.
            raise
        metrics = metric_graph(session.manifest, {})
        selected = select_metrics(selection.selectors, session.manifest, metrics)
        evaluation = unreachable(str(error), metrics, selected, view.as_of)
    mutes = {id: mute.until for id, mute in prior.mutes.items() if mute.until > view.as_of}
    findings = [replace(finding, muted_until=mutes.get(finding.id)) for finding in evaluation.findings]
    return replace(evaluation, findings=findings)


def planned_sql(session: Session, view: DataView, prior: RunState, selection: Selection) -> list[str]:
    """What `evaluate` sends for healthy data. It reads schemas and no rows."""
    statements = []
    for batch in in_batches(first_needs(*_plan(session, view, prior, selection))):
        first = batch[0]
        try:
            bound = session.binder(first.view or view).bind(first.query(batch))
            statements.append(f"-- {printable(first.name)}\n{session.warehouse.sql(bound)};")
        except SemanticError as error:
            statements.append(f"-- {printable(first.name)} cannot be checked: {' '.join(str(error).split())}")
    return list(map(session.context(view).metrics.definitions.without_secrets, statements))


def _plan(
    session: Session, view: DataView, prior: RunState, selection: Selection
) -> tuple[Context, list[Rule]]:
    manifest, context = session.manifest, session.context(view)
    accounted_for = {*manifest.contracts, *manifest.broken}
    accounted_for |= {name for name, entry in manifest.lock.items() if entry.removed}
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
        is_ahead=view.as_of > datetime.now(UTC) + _CLOCK_SLACK,
        # Each entry approves once. Otherwise going back to what it once approved would be silent.
        locks={
            name: entry for name, entry in manifest.lock.items() if prior.review_of(name).lock != entry.id
        },
    )
    rules = plan_rules(context, SOURCE_RULES if selection.sources_only else CHECK_RULES, selection.kinds)
    if selection.sources_only:
        rules = [rule for rule in rules if rule.is_on_a_source]
    if selection.schema_only:
        rules = [rule for rule in rules if not rule.reads_rows]
    if not any(rule.is_listed for rule in rules):
        reason = "no contract is of that kind" if selection.kinds else "the project has no metric or contract"
        raise NothingToCheckError(Problem(f"nothing to check: {reason}"))
    return context, rules
