"""A run: trace, plan, measure, judge, record, notify."""

import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from semantic.jobs.executor import Executor
from semantic.jobs.notify import notify, unreachable_owners, waiting
from semantic.jobs.record import Memory, recall, record
from semantic.jobs.selection import select_metrics
from semantic.jobs.survey import describe_tables, project_metrics
from semantic.project.contents import Contents
from semantic.report.model import Report, Run, metric_results
from semantic.state.store import open_state
from semantic.warehouse.base import Warehouse
from semantic.warehouse.connect import connect
from semantic_contracts.context import Context, Metrics
from semantic_contracts.evaluation import Evaluation, evaluate, plan_rules, unreachable
from semantic_contracts.findings import Kind
from semantic_contracts.planner import Progress
from semantic_contracts.rules import CHECK_RULES
from semantic_lineage.names import ColumnName
from semantic_lineage.problems import EvaluationError, InvalidError, Problem


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    now: datetime
    select: Sequence[str] = ()
    kinds: Collection[Kind] = ()
    notify: bool = True
    progress: Progress | None = None


def check(contents: Contents, options: CheckOptions) -> Report:
    errors = []
    try:
        memory = recall(contents)
    except EvaluationError as error:
        # The verdict on the data is still worth having.
        memory, errors = Memory(), [str(error)]

    try:
        with connect(contents.connection) as warehouse:
            metrics, selected, evaluation = _evaluate(contents, warehouse, memory, options)
            queries, is_whole = warehouse.queries, not options.select and not options.kinds
    except EvaluationError as error:
        metrics = project_metrics(contents, {})
        selected = select_metrics(options.select, contents, metrics)
        evaluation, queries, is_whole = unreachable(str(error), metrics, selected), 0, False

    report = Report(
        Run(uuid.uuid4().hex[:12], options.now, memory.has_runs, queries),
        metric_results(selected, evaluation, contents.owners),
        evaluation.findings,
        evaluation.checks,
        errors=errors,
        contacts=contents.contacts,
    )
    if errors:
        return report
    try:
        with open_state(contents) as state:
            record(state, contents, report, evaluation, memory, metrics, is_whole=is_whole)
            tried = notify(state, contents) if options.notify else waiting(state)
            return replace(report, notifications=[*tried, *unreachable_owners(report, contents)])
    except EvaluationError as error:
        return replace(report, errors=[str(error)])


def _evaluate(
    contents: Contents, warehouse: Warehouse, memory: Memory, options: CheckOptions
) -> tuple[Metrics, tuple[str, ...], Evaluation]:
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
        metrics, selected, catalog, options.now, contents.zone, memory.approved, memory.locks, memory.normals
    )
    rules = plan_rules(context, CHECK_RULES, options.kinds)
    if not rules:
        hint = "no contract is of that kind" if options.kinds else "the project has no metrics"
        raise InvalidError(Problem(f"nothing to check: {hint}"))

    execute = Executor(contents, warehouse, lambda: definitions.lineage)
    return metrics, selected, evaluate(rules, execute, options.progress, explain=True)
