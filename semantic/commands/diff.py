"""The pull-request gate: what a change does to each metric and dataset. It records and sends nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from semantic.commands.datasets.revisions import ask_registry, revisions_since
from semantic.commands.diff_values import with_values
from semantic.engine.selection import select_broken, select_metrics, selected_datasets
from semantic.engine.session import described_sources, known_schemas, metric_graph
from semantic.project.comparison import load_sides
from semantic.project.manifest import Manifest
from semantic.results.report import Report, Run
from semantic_contracts.evaluate import evaluate_rules, plan_rules
from semantic_contracts.model.catalog import Catalog
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.view import DataView
from semantic_contracts.rules.compatibility import DIFF_RULES
from semantic_contracts.versions.audience import RevisionContext
from semantic_contracts.wording import counted, listed


def diff(
    manifest: Manifest,
    against: str,
    *,
    select: Sequence[str],
    values: bool,
    now: datetime,
    registry: str | None = None,
) -> Report:
    base, manifest = load_sides(manifest, against)
    described = described_sources(manifest, base)
    ours = known_schemas(manifest, described)
    theirs = known_schemas(base, described)
    if base.options.manifest_folder:  # Its sources are the same tables, documented or not.
        theirs |= {name: columns for name, columns in ours.items() if name not in base.inputs.seeds}
    old = metric_graph(base, theirs)
    new = metric_graph(manifest, ours, [old.definitions.schemas])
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
        only_declared=frozenset(leaves - described.keys() - manifest.inputs.seeds.keys()),
    )
    context = RevisionContext(
        metrics=new,
        selected=selected,
        catalog=catalog,
        view=DataView(now),
        zone=manifest.zone,
        approved=_definitions_before(base, old, new),
        broken=select_broken(select, manifest),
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
    report = replace(
        report, notes=[*manifest.documents.notes, *_not_compared(base, manifest, context, against)]
    )
    return with_values(report, base, manifest, context) if values else report


def _definitions_before(base: Manifest, old: MetricGraph, new: MetricGraph) -> dict[str, Definitions]:
    """A metric that a mistake in the base spoils is compared as it is defined now, over the base's models."""
    before = dict.fromkeys(old.contracts, old.definitions)
    was = old.definitions
    repaired = Definitions(was.models, new.definitions.layer, was.schemas, was.inputs)
    is_partial = base.documents.unreadable or not base.documents.is_complete
    for metric in new.contracts.keys() - old.contracts.keys():
        if (is_partial or metric in old.broken) and repaired.models_read_by(metric, ()) <= was.models.keys():
            before[metric] = repaired
    return before


def _not_compared(
    base: Manifest, manifest: Manifest, context: RevisionContext, against: str
) -> Iterator[str]:
    ours = {each.message for each in manifest.documents.mistakes}
    if mistakes := [each for each in base.documents.mistakes if each.message not in ours]:
        first = context.base.definitions.without_secrets(str(replace(mistakes[0], hint=None)))
        count = counted(len(mistakes), "mistake")
        yield f"{against} has {count}, and what that spoils was not compared: {first}"
    if base.options.manifest_folder:
        yield "Contracts were not compared, since dbt's artifacts lack them. For that, use a git ref."
        on_paths = {model for trace in context.metrics.traces(context.selected) for model in trace.models}
        unseen = [
            model
            for model in sorted(on_paths & manifest.inputs.templates.keys() & base.models.keys())
            if (model in manifest.lent or not (base.models[model].sql and manifest.models[model].sql))
            and any(label.startswith("variable ") for label in manifest.inputs.templates[model])
        ]
        if unseen:
            yield f"The variables of {listed(unseen)} were not compared, as dbt did not compile both sides."
