"""A run: trace, plan, measure, judge, record, notify."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from semantic.jobs.executor import Executor
from semantic.jobs.notify import send_waiting, unreachable_owners, waiting
from semantic.jobs.record import Memory, recall, record
from semantic.jobs.routing import Routing
from semantic.jobs.selection import select_metrics, selected_datasets, selected_models
from semantic.jobs.survey import describe_tables, project_metrics
from semantic.project.contents import Contents
from semantic.project.empty_columns import with_known_types
from semantic.project.settings import DBT_PROJECT_FILE
from semantic.project.stand_ins import with_models_below_computed
from semantic.report.lines import printable
from semantic.report.model import Report, Run, metric_results
from semantic.state.store import open_state
from semantic.warehouse.base import Warehouse
from semantic.warehouse.connect import connect
from semantic_contracts.context import Context
from semantic_contracts.evaluation import Evaluation, evaluate, plan_rules, planned_queries, unreachable
from semantic_contracts.findings import Kind
from semantic_contracts.metrics import Metrics
from semantic_contracts.news import judged_virtually
from semantic_contracts.planner import Progress
from semantic_contracts.rule import Rule
from semantic_contracts.rules import CHECK_RULES, SOURCE_RULES
from semantic_contracts.rules.constraint import MeetsCondition
from semantic_contracts.rules.reference import Cardinality, Reference
from semantic_lineage.names import ColumnName
from semantic_lineage.problems import EvaluationError, InvalidError, Problem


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


def check(contents: Contents, options: CheckOptions, outcome: Mapping[str, Any] | None = None) -> Report:
    judgement = judge(contents, options)
    return settle(replace(judgement, report=replace(judgement.report, outcome=outcome or {})))


def judge(contents: Contents, options: CheckOptions) -> Judgement:
    errors = []
    try:
        memory = recall(contents)
    except EvaluationError as error:
        # The verdict on the data is still worth having.
        memory, errors = Memory(), [str(error)]
    if options.require_baseline and not memory.has_runs:
        lost = "there is no earlier state. Restore it, or check once without --require-baseline"
        raise EvaluationError(next(iter(errors), lost))
    built = _usually_built(contents)
    contents = _as_checked(contents, memory, options)

    try:
        with connect(contents.connection) as warehouse:
            metrics, selected, evaluation = _evaluate(contents, warehouse, memory, options, built)
            queries, is_whole = (
                warehouse.queries,
                not (options.select or options.kinds or options.schema_only or options.sources_only),
            )
    except EvaluationError as error:
        metrics = project_metrics(contents, {})
        selected = select_metrics(options.select, contents, metrics)
        evaluation, queries, is_whole = unreachable(str(error), metrics, selected), 0, False

    mutes = {id: until for id, until in memory.mutes.items() if until > options.now}
    findings = [replace(finding, muted_until=mutes.get(finding.id)) for finding in evaluation.findings]
    evaluation = replace(evaluation, findings=findings)
    run = Run(uuid.uuid4().hex[:12], options.now, memory.has_runs, queries)
    results = metric_results(selected, evaluation, contents.owners)
    report = Report(run, results, findings, evaluation.checks, errors=errors, contacts=contents.contacts)
    return Judgement(report, Routing(contents, metrics, evaluation, is_whole), memory, options)


def settle(judgement: Judgement) -> Report:
    """Record the run and tell the owners."""
    report, contents = judgement.report, judgement.routing.contents
    if report.errors or judgement.options.is_trial:
        return report
    try:
        with open_state(contents) as state:
            record(state, report, judgement.routing, judgement.memory)
            tried = send_waiting(state, contents) if judgement.options.notify else waiting(state)
            return replace(report, notifications=[*tried, *unreachable_owners(report, contents)])
    except EvaluationError as error:
        return replace(report, errors=[str(error)])


def explain(contents: Contents, options: CheckOptions) -> list[str]:
    """The SQL that a check would send first. It reads schemas and no rows, and records nothing."""
    memory = recall(contents)
    contents = _as_checked(contents, memory, options)
    with connect(contents.connection) as warehouse:
        rules, execute = _plan(contents, warehouse, memory, options)
        statements = []
        for label, query in planned_queries(rules):
            heading = f"-- {printable(label)}"
            try:
                statements.append(f"{heading}\n{warehouse.sql(execute.bound(query))};")
            except EvaluationError as error:
                statements.append(f"{heading} cannot be checked: {' '.join(str(error).split())}")
        return statements


def _as_checked(contents: Contents, memory: Memory, options: CheckOptions) -> Contents:
    if models := selected_models(options.select, contents):
        contents = with_models_below_computed(contents, models)
    return with_known_types(contents, (each.schemas for each in dict.fromkeys(memory.approved.values())))


def _evaluate(
    contents: Contents, warehouse: Warehouse, memory: Memory, options: CheckOptions, built: set[str]
) -> tuple[Metrics, tuple[str, ...], Evaluation]:
    rules, execute = _plan(contents, warehouse, memory, options)
    evaluation = evaluate(rules, execute, options.progress, explain=True, each=execute.each)
    if virtual := _virtual_models(contents, built):
        evaluation = judged_virtually(evaluation, {rule.key for rule in rules if _reads(rule, virtual)})
    return rules[0].context.metrics, rules[0].context.selected, evaluation


def _plan(
    contents: Contents, warehouse: Warehouse, memory: Memory, options: CheckOptions
) -> tuple[list[Rule], Executor]:
    catalog = describe_tables(contents, warehouse)
    metrics = project_metrics(contents, catalog.schemas)
    definitions = metrics.definitions
    definitions.formerly = {
        ColumnName(table, column.lower())
        for earlier in set(memory.approved.values())
        for table, columns in earlier.schemas.items()
        for column in columns
    }
    selected = select_metrics(options.select, contents, metrics)
    context = Context(
        metrics,
        selected,
        catalog,
        options.now,
        contents.zone,
        memory.approved,
        memory.locks,
        memory.normals,
        selected_datasets(options.select, contents),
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
    return rules, Executor(contents, warehouse, lambda: definitions.lineage)


def _usually_built(contents: Contents) -> set[str]:
    """The models that are read from the warehouse when no option says otherwise."""
    if contents.options.virtual:
        default = "built" if (contents.root / DBT_PROJECT_FILE).is_file() else "virtual"
        contents = replace(contents, is_virtual=(contents.settings.models or default) == "virtual")
    return {model for model in contents.models if not contents.is_computed(model)}


def _virtual_models(contents: Contents, built: set[str]) -> set[str]:
    """Those of `built` that this run computes, and the models that it computes from them."""
    virtual = set(filter(contents.is_computed, built))
    for model in filter(contents.is_computed, contents.models.upstream(contents.models) if virtual else ()):
        if not virtual.isdisjoint(contents.models.inputs(model)):
            virtual.add(model)
    return virtual


def _reads(rule: Rule, models: set[str]) -> bool:
    """Whether its verdict may depend on what those models hold."""
    if rule.kind in (Kind.LINEAGE_CHANGE, Kind.LINEAGE_MISMATCH):
        return False
    if isinstance(rule, MeetsCondition) and rule.condition.query:
        return True  # It can name any table.
    if isinstance(rule, Reference) and rule.parent.table in models:
        return True
    if isinstance(rule, Cardinality):
        return rule.columns[0].table in models
    if rule.subject == rule.metric:
        return any(trace.models & models for trace in rule.context.metrics.traces([rule.metric]))
    return (rule.subject.table if isinstance(rule.subject, ColumnName) else rule.subject) in models
