"""The pull-request gate: what a change does to each metric and dataset. It records and sends nothing."""

from collections.abc import Sequence
from datetime import datetime

from semantic.commands.diff_values import with_values
from semantic.commands.revisions import ask_registry, revisions_since
from semantic.engine.selection import select_metrics, selected_datasets
from semantic.engine.session import declared_schemas, described_sources, metric_graph
from semantic.project.comparison import load_base
from semantic.project.manifest import Manifest
from semantic.results.report import Report, Run
from semantic_contracts.evaluate import evaluate_rules, plan_rules
from semantic_contracts.model.catalog import Catalog
from semantic_contracts.model.view import DataView
from semantic_contracts.rules.compatibility import DIFF_RULES
from semantic_contracts.versions.audience import RevisionContext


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
    # A manifest's sources are the same tables, documented or not.
    old = metric_graph(base, declared_schemas(manifest if base.options.manifest_folder else base) | described)
    new = metric_graph(manifest, declared_schemas(manifest) | described, [old.definitions.schemas])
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
        facts=manifest.tables.facts,
        only_declared=frozenset(leaves - described.keys()),
    )
    context = RevisionContext(
        metrics=new,
        selected=selected,
        catalog=catalog,
        view=DataView(now),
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
    evaluation = evaluate_rules(context, plan_rules(context, DIFF_RULES))
    report = Report.of(Run.at_time(now, baseline=True), evaluation, manifest.owners, manifest.contacts)
    return with_values(report, base, manifest, context) if values else report
