"""A run: trace, plan, measure, judge, record, notify."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from semantic.commands.notify import send_waiting, unreachable_owners, waiting
from semantic.engine.commit import Memory, recall, record
from semantic.engine.executor import Executor
from semantic.engine.routing import Routing
from semantic.engine.selection import select_metrics, selected_datasets, selected_models
from semantic.engine.session import describe_tables, metric_graph
from semantic.engine.views import with_models_below_computed
from semantic.project.empty_columns import with_known_types
from semantic.project.manifest import Manifest
from semantic.project.settings import DBT_PROJECT_FILE
from semantic.render.lines import printable
from semantic.results.report import Report, Run, metric_results
from semantic.state.store import open_state
from semantic.warehouse.base import Warehouse
from semantic.warehouse.connect import connect
from semantic_contracts.evaluate import Evaluation, evaluate, plan_rules, planned_queries, unreachable
from semantic_contracts.findings import Kind
from semantic_contracts.incidents import judged_virtually
from semantic_contracts.measure.planner import Progress
from semantic_contracts.model.context import Context
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.rules import CHECK_RULES, SOURCE_RULES
from semantic_contracts.rules.base import Rule
from semantic_contracts.rules.columns.constraint import ConditionRule
from semantic_contracts.rules.columns.reference import CardinalityRule, ReferenceRule
from semantic_lineage.core.errors import EvaluationError, InvalidError, Problem
from semantic_lineage.core.names import ColumnName


class NothingToCheckError(InvalidError):
    pass


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    now: datetime
    select: Sequence[str] = ()
    kinds: Collection[Kind] = ()
    notify: bool = True
    require_baseline: bool = False
    schema_only: bool = False
    sources_only: bool = False
    is_trial: bool = False
    """Of rows that are not published, so nothing is recorded or sent."""
    progress: Progress | None = None


@dataclass(frozen=True)
class Judgement:
    report: Report
    routing: Routing
    memory: Memory
    options: CheckOptions


def check(manifest: Manifest, options: CheckOptions, outcome: Mapping[str, Any] | None = None) -> Report:
    judgement = judge(manifest, options)
    return settle(replace(judgement, report=replace(judgement.report, outcome=outcome or {})))


def judge(manifest: Manifest, options: CheckOptions) -> Judgement:
    errors = []
    try:
        memory = recall(manifest)
    except EvaluationError as error:
        # The verdict on the data is still worth having.
        memory, errors = Memory(), [str(error)]
    if options.require_baseline and not memory.has_runs:
        lost = "there is no earlier state. Restore it, or check once without --require-baseline"
        raise EvaluationError(next(iter(errors), lost))
    built = _usually_built(manifest)
    manifest = _as_checked(manifest, memory, options)

    try:
        with connect(manifest.connection) as warehouse:
            metrics, selected, evaluation = _evaluate(manifest, warehouse, memory, options, built)
            queries, is_whole = (
                warehouse.queries,
                not (options.select or options.kinds or options.schema_only or options.sources_only),
            )
    except EvaluationError as error:
        metrics = metric_graph(manifest, {})
        selected = select_metrics(options.select, manifest, metrics)
        evaluation, queries, is_whole = unreachable(str(error), metrics, selected), 0, False

    mutes = {id: until for id, until in memory.mutes.items() if until > options.now}
    findings = [replace(finding, muted_until=mutes.get(finding.id)) for finding in evaluation.findings]
    evaluation = replace(evaluation, findings=findings)
    run = Run(uuid.uuid4().hex[:12], options.now, memory.has_runs, queries)
    results = metric_results(selected, evaluation, manifest.owners)
    report = Report(run, results, findings, evaluation.checks, errors=errors, contacts=manifest.contacts)
    return Judgement(report, Routing(manifest, metrics, evaluation, is_whole), memory, options)


def settle(judgement: Judgement) -> Report:
    """Record the run and tell the owners."""
    report, manifest = judgement.report, judgement.routing.manifest
    if report.errors or judgement.options.is_trial:
        return report
    try:
        with open_state(manifest) as state:
            record(state, report, judgement.routing, judgement.memory)
            tried = send_waiting(state, manifest) if judgement.options.notify else waiting(state)
            return replace(report, notifications=[*tried, *unreachable_owners(report, manifest)])
    except EvaluationError as error:
        return replace(report, errors=[str(error)])


def explain(manifest: Manifest, options: CheckOptions) -> list[str]:
    """The SQL that a check would send first. It reads schemas and no rows, and records nothing."""
    memory = recall(manifest)
    manifest = _as_checked(manifest, memory, options)
    with connect(manifest.connection) as warehouse:
        rules, execute = _plan(manifest, warehouse, memory, options)
        statements = []
        for label, query in planned_queries(rules):
            heading = f"-- {printable(label)}"
            try:
                statements.append(f"{heading}\n{warehouse.sql(execute.bound(query))};")
            except EvaluationError as error:
                statements.append(f"{heading} cannot be checked: {' '.join(str(error).split())}")
        return statements


def _as_checked(manifest: Manifest, memory: Memory, options: CheckOptions) -> Manifest:
    if models := selected_models(options.select, manifest):
        manifest = with_models_below_computed(manifest, models)
    return with_known_types(manifest, (each.schemas for each in dict.fromkeys(memory.approved.values())))


def _evaluate(
    manifest: Manifest, warehouse: Warehouse, memory: Memory, options: CheckOptions, built: set[str]
) -> tuple[MetricGraph, tuple[str, ...], Evaluation]:
    rules, execute = _plan(manifest, warehouse, memory, options)
    evaluation = evaluate(rules, execute, options.progress, explain=True, each=execute.each)
    if virtual := _virtual_models(manifest, built):
        evaluation = judged_virtually(evaluation, {rule.key for rule in rules if _reads(rule, virtual)})
    return rules[0].context.metrics, rules[0].context.selected, evaluation


def _plan(
    manifest: Manifest, warehouse: Warehouse, memory: Memory, options: CheckOptions
) -> tuple[list[Rule], Executor]:
    catalog = describe_tables(manifest, warehouse)
    metrics = metric_graph(manifest, catalog.schemas)
    definitions = metrics.definitions
    definitions.formerly = {
        ColumnName(table, column.lower())
        for earlier in set(memory.approved.values())
        for table, columns in earlier.schemas.items()
        for column in columns
    }
    selected = select_metrics(options.select, manifest, metrics)
    context = Context(
        metrics,
        selected,
        catalog,
        options.now,
        manifest.zone,
        memory.approved,
        memory.locks,
        memory.normals,
        selected_datasets(options.select, manifest),
        passed=memory.passed,
    )
    rules = plan_rules(context, SOURCE_RULES if options.sources_only else CHECK_RULES, options.kinds)
    if options.sources_only:
        rules = [rule for rule in rules if rule.is_on_a_source]
    if options.schema_only:
        rules = [rule for rule in rules if not rule.reads_rows]
    if not rules:
        reason = "no contract is of that kind" if options.kinds else "the project has no metric or contract"
        raise NothingToCheckError(Problem(f"nothing to check: {reason}"))
    return rules, Executor(manifest, warehouse, lambda: definitions.lineage)


def _usually_built(manifest: Manifest) -> set[str]:
    """The models that are read from the warehouse when no option says otherwise."""
    if manifest.options.virtual:
        default = "built" if (manifest.root / DBT_PROJECT_FILE).is_file() else "virtual"
        manifest = replace(manifest, is_virtual=(manifest.settings.models or default) == "virtual")
    return {model for model in manifest.models if not manifest.is_computed(model)}


def _virtual_models(manifest: Manifest, built: set[str]) -> set[str]:
    """Those of `built` that this run computes, and the models that it computes from them."""
    virtual = set(filter(manifest.is_computed, built))
    for model in filter(manifest.is_computed, manifest.models.upstream(manifest.models) if virtual else ()):
        if not virtual.isdisjoint(manifest.models.inputs(model)):
            virtual.add(model)
    return virtual


def _reads(rule: Rule, models: set[str]) -> bool:
    """Whether its verdict may depend on what those models hold."""
    if rule.kind in (Kind.LINEAGE_CHANGE, Kind.LINEAGE_MISMATCH):
        return False
    if isinstance(rule, ConditionRule) and rule.condition.query:
        return True  # It can name any table.
    if isinstance(rule, ReferenceRule) and rule.parent.table in models:
        return True
    if isinstance(rule, CardinalityRule):
        return rule.columns[0].table in models
    if rule.subject == rule.metric:
        return any(trace.models & models for trace in rule.context.metrics.traces([rule.metric]))
    return (rule.subject.table if isinstance(rule.subject, ColumnName) else rule.subject) in models
