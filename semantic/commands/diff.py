"""The pull-request gate: what a change does to each metric and dataset. It records and sends nothing."""

import uuid
from collections.abc import Sequence
from datetime import datetime

from semantic.commands.diff_values import compare_values
from semantic.commands.revisions import ask_registry, revisions_since
from semantic.engine.selection import select_metrics, selected_datasets
from semantic.engine.session import declared_schemas, described_sources, metric_graph
from semantic.project.comparison import load_base
from semantic.project.manifest import Manifest
from semantic.results.report import ComparedMetric, MetricResult, Report, Run, metric_results
from semantic_contracts.evaluate import evaluate, plan_rules
from semantic_contracts.measure.planner import Rows
from semantic_contracts.model.catalog import Catalog
from semantic_contracts.rules.compatibility.metrics import DIFF_RULES
from semantic_contracts.versions.audience import RevisionContext
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import ColumnName


def diff(
    manifest: Manifest,
    against: str,
    *,
    select: Sequence[str],
    values: bool,
    now: datetime,
    registry: str | None = None,
) -> Report:
    base = load_base(manifest, against)
    described = described_sources(manifest, base)
    old, new = (metric_graph(side, declared_schemas(side) | described) for side in (base, manifest))
    if base.options.manifest_folder:  # A manifest's sources are the same tables, documented or not.
        old = metric_graph(base, new.definitions.schemas)
    new.definitions.formerly = {
        ColumnName(t, c.lower()) for t, columns in old.definitions.schemas.items() for c in columns
    }
    selected, named = select_metrics(select, manifest, new), selected_datasets(select, manifest)
    datasets = [
        name
        for name in {**base.datasets, **manifest.datasets}
        if named is None or name in named or {*selected} & {*new.reading(name)}
    ]
    revisions = list(revisions_since(base, manifest, against, datasets))

    leaves = {table for side in (old, new) for trace in side.traces(side.contracts) for table in trace.tables}
    catalog = Catalog(
        dialect=manifest.models.dialect,
        schemas={table: new.definitions.schemas.get(table, {}) for table in leaves},
        facts={name: table.facts for name, table in manifest.tables.by_name.items()},
        only_declared=frozenset(leaves - described.keys()),
    )
    context = RevisionContext(
        metrics=new,
        selected=selected,
        catalog=catalog,
        now=now,
        zone=manifest.zone,
        approved=dict.fromkeys(old.contracts, old.definitions),
        locks={
            metric: entry
            for metric, entry in manifest.lock.items()
            if base.lock.get(metric) is None or base.lock[metric].id != entry.id
        },
        compared_with=old,
        knows_base_contracts=not base.options.manifest_folder,
        revisions=revisions,
        registry_answers=ask_registry(registry, revisions),
    )
    evaluation = evaluate(plan_rules(context, DIFF_RULES), no_rows)

    results: dict[str, MetricResult] = metric_results(selected, evaluation, manifest.owners)
    queries, errors = 0, []
    if values:
        try:
            compared, queries = compare_values(base, manifest, context)
            results |= {
                name: ComparedMetric(**vars(results[name]), **figures._asdict())
                for name, figures in compared.items()
            }
        except EvaluationError as error:
            errors.append(f"the values could not be computed: {error}")
    run = Run(uuid.uuid4().hex[:12], now, baseline=True, queries=queries)
    return Report(
        run, results, evaluation.findings, evaluation.checks, errors=errors, contacts=manifest.contacts
    )


def no_rows(_query: object) -> Rows:
    raise EvaluationError("a comparison of definitions reads no rows")
