"""The pull-request gate: what a change does to each metric and dataset. It records and sends nothing."""

import uuid
from collections.abc import Sequence
from datetime import datetime

from semantic.jobs.diff_values import compare_values
from semantic.jobs.revisions import ask_registry, revisions_since
from semantic.jobs.selection import select_metrics, selected_datasets
from semantic.jobs.survey import declared_schemas, described_sources, project_metrics
from semantic.project.base import load_base
from semantic.project.contents import Contents
from semantic.report.model import ComparedMetric, MetricResult, Report, Run, metric_results
from semantic_contracts.catalog import Catalog
from semantic_contracts.evaluation import evaluate, plan_rules
from semantic_contracts.evolution.audience import RevisionContext
from semantic_contracts.planner import Rows
from semantic_contracts.rules.review import DIFF_RULES
from semantic_lineage.names import ColumnName
from semantic_lineage.problems import EvaluationError


def diff(
    contents: Contents,
    against: str,
    *,
    select: Sequence[str],
    values: bool,
    now: datetime,
    registry: str | None = None,
) -> Report:
    base = load_base(contents, against)
    described = described_sources(contents, base)
    old, new = (project_metrics(side, declared_schemas(side) | described) for side in (base, contents))
    if base.options.manifest_folder:  # A manifest's sources are the same tables, documented or not.
        old = project_metrics(base, new.definitions.schemas)
    new.definitions.formerly = {
        ColumnName(t, c.lower()) for t, columns in old.definitions.schemas.items() for c in columns
    }
    selected, named = select_metrics(select, contents, new), selected_datasets(select, contents)
    datasets = [
        name
        for name in {**base.datasets, **contents.datasets}
        if named is None or name in named or {*selected} & {*new.reading(name)}
    ]
    revisions = list(revisions_since(base, contents, against, datasets))

    leaves = {table for side in (old, new) for trace in side.traces(side.contracts) for table in trace.tables}
    catalog = Catalog(
        dialect=contents.models.dialect,
        schemas={table: new.definitions.schemas.get(table, {}) for table in leaves},
        facts={name: table.facts for name, table in contents.tables.by_name.items()},
        only_declared=frozenset(leaves - described.keys()),
    )
    context = RevisionContext(
        metrics=new,
        selected=selected,
        catalog=catalog,
        now=now,
        zone=contents.zone,
        approved=dict.fromkeys(old.contracts, old.definitions),
        locks={
            metric: entry
            for metric, entry in contents.lock.items()
            if base.lock.get(metric) is None or base.lock[metric].id != entry.id
        },
        compared_with=old,
        knows_base_contracts=not base.options.manifest_folder,
        revisions=revisions,
        registry_answers=ask_registry(registry, revisions),
    )
    evaluation = evaluate(plan_rules(context, DIFF_RULES), no_rows)

    results: dict[str, MetricResult] = metric_results(selected, evaluation, contents.owners)
    queries, errors = 0, []
    if values:
        try:
            compared, queries = compare_values(base, contents, context)
            results |= {
                name: ComparedMetric(**vars(results[name]), **figures._asdict())
                for name, figures in compared.items()
            }
        except EvaluationError as error:
            errors.append(f"the values could not be computed: {error}")
    run = Run(uuid.uuid4().hex[:12], now, baseline=True, queries=queries)
    return Report(
        run, results, evaluation.findings, evaluation.checks, errors=errors, contacts=contents.contacts
    )


def no_rows(_query: object) -> Rows:
    raise EvaluationError("a comparison of definitions reads no rows")
