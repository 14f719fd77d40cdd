"""Checks a draft as `check` would, from its own text, and drops what fails now or would have cried wolf."""

from collections import Counter
from dataclasses import replace

from semantic.commands.init.draft import REPLAYED_DAYS, Clause, Draft
from semantic.commands.init.side_files import render
from semantic.engine.session import Session
from semantic.io.yaml_reader import parse_yaml
from semantic_contracts.evaluate import Evaluation, evaluate_rules, plan_rules
from semantic_contracts.findings import Kind, RuleKey, Status
from semantic_contracts.model.context import Context
from semantic_contracts.replay import replay
from semantic_contracts.rules import rule_classes
from semantic_contracts.spec.metric import MetricContract, SideContract
from semantic_contracts.wording import counted

KINDS = {
    "expected_values": Kind.VALUE_SET,
    "required": Kind.REQUIRED,
    "unique": Kind.UNIQUE,
    "references": Kind.REFERENCE,
    "value_range": Kind.VALUE_RANGE,
    "anomaly": Kind.ANOMALY,
}


def keep_what_passes(session: Session, context: Context, draft: Draft) -> None:
    if not draft.clauses:
        return
    trial = _with_draft(session, context, draft)
    rules = plan_rules(trial, rule_classes(), {*KINDS.values(), Kind.FRESHNESS})
    evaluation = evaluate_rules(trial, rules, session.planner(context.view))
    outcomes = {(key.kind, key.subject.lower()): key for key in evaluation.outcomes}
    for clause in [clause for clause in draft.clauses if clause.key in KINDS]:
        subject = clause.column or clause.metric
        key = outcomes.get((KINDS[clause.key], str(subject).lower()))
        if key and evaluation.outcomes[key] != Status.PASS and not _is_a_day_off(clause, key, evaluation):
            draft.clauses.remove(clause)
            # Too little history for `anomaly` is no news about the data.
            if evaluation.outcomes[key] != Status.SKIPPED:
                draft.note(subject, _why_dropped(clause, key, evaluation))
    for key, status in evaluation.outcomes.items():
        if (
            key.kind == Kind.FRESHNESS
            and not key.built.variant
            and status not in (Status.PASS, Status.SKIPPED)
        ):
            _exempt(key.metric, key.subject, draft)
    if draft.clauses:
        _drop_false_alarms(session, _with_draft(session, context, draft), draft)


def _is_a_day_off(clause: Clause, key: RuleKey, evaluation: Evaluation) -> bool:
    """A shop that is shut today still gets its daily rule."""
    return clause.key == "anomaly" and clause.is_daily and evaluation.outcomes[key] == Status.SKIPPED


def _drop_false_alarms(session: Session, trial: Context, draft: Draft) -> None:
    """An alert is false where no fault is seen behind it. One is forgiven, as a day that was really odd."""
    played = replay(trial, session.planner, REPLAYED_DAYS, kinds=(Kind.VALUE_RANGE, Kind.ANOMALY))
    false = Counter(
        (finding.kind, finding.subject)
        for day in played
        for finding in day.opened
        if finding.observed.get("value") is not None and not any(each.is_fault for each in finding.evidence)
    )
    for clause in [
        clause
        for clause in draft.clauses
        if clause.key in KINDS and false[KINDS[clause.key], clause.metric] > 1
    ]:
        draft.clauses.remove(clause)
        alerts = f"{false[KINDS[clause.key], clause.metric]} times in the last {REPLAYED_DAYS} days"
        draft.note(
            clause.metric, f"the proposed {clause.key} would have alerted {alerts}, so it was left out"
        )


def _with_draft(session: Session, context: Context, draft: Draft) -> Context:
    written = parse_yaml(render(draft.clauses), "the proposal", [])[0]["metric_contracts"]
    sides = {side.metric: side for side in map(SideContract.model_validate, written)}
    # The team's own contracts stay out of it, so that their breaches are not held against the draft.
    contracts = {metric: sides.get(metric, MetricContract()) for metric in session.manifest.contracts}
    catalog = session.of(replace(session.manifest, contracts=contracts)).context(context.view).catalog
    return replace(
        context, metrics=replace(context.metrics, contracts=contracts), selected=tuple(sides), catalog=catalog
    )


def _why_dropped(clause: Clause, key: RuleKey, evaluation: Evaluation) -> str:
    """Only counts are passed on: a column's values, or an engine's error, may be personal."""
    what = f"dbt's {clause.dbt_test} test" if clause.dbt_test else f"the proposed {clause.key}"
    finding = next(
        (each for each in evaluation.findings if key in evaluation.raised_by.get(each.id, ())), None
    )
    if finding is None or finding.level == Status.ERROR:
        return f"{what} could not be checked, so it was left out"
    if clause.column:
        return f"{what} fails today in {counted(finding.observed['rows'], 'row')}, so it was left out"
    return f"{what} fails today, so it was left out: {finding.message}"


def _exempt(metric: str, table: str, draft: Draft) -> None:
    own = [clause for clause in draft.clauses if clause.metric == metric]
    exceptions = [clause for clause in own if clause.table == table]
    if exceptions or any(clause.key == "freshness_sla_hours" for clause in own):
        reason = "it is older than the limit today"
        draft.clauses = [clause for clause in draft.clauses if clause not in exceptions]
        draft.clauses.append(Clause(metric, "freshness_exceptions", None, reason, table=table))
        draft.note(table, f"no freshness limit: {reason}")
