"""Cross-checks a project that has loaded. It opens no warehouse."""

import fnmatch
from collections.abc import Iterator
from dataclasses import dataclass

from semantic.engine.selection import metrics_matching, selector_words
from semantic.engine.session import metric_graph
from semantic.project.manifest import Manifest
from semantic.warehouse.connect import refuse_unusable
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.spec.guarantees import age_limit, deadline, retention
from semantic_contracts.wording import listed
from semantic_lineage.core.errors import EvaluationError, InvalidError, Location, Problem
from semantic_lineage.core.names import did_you_mean


@dataclass(frozen=True)
class Validation:
    models: int
    metrics: int
    contracts: int
    datasets: int
    warnings: list[Problem]


def validate(manifest: Manifest) -> Validation:
    manifest.models.upstream(manifest.models)  # A cycle that no metric reads is still a mistake.
    metrics = metric_graph(manifest, {})
    mistakes = sorted(dict.fromkeys(manifest.documents.mistakes), key=lambda each: each.location or ("", 0))
    # As in dbt, what no metric rests on may be unfinished.
    problems, warnings = (mistakes, []) if manifest.broken else ([], mistakes)
    warnings += [Problem(note) for note in manifest.documents.notes]
    for name in manifest.contracts:
        try:
            trace = metrics.trace(name)
        except EvaluationError as error:
            warnings.append(Problem(f"`{name}` cannot be checked: {error}", metrics.location(name)))
            continue
        for column in sorted(trace.missing):
            hint = did_you_mean(column.column, metrics.definitions.lineage.columns(column.table))
            problems.append(
                Problem(f"`{name}` reads `{column}`, which does not exist", metrics.location(name), hint)
            )
    for model, reason in metrics.definitions.lineage.unresolved().items():
        # One that is unresolved only for want of its sources' columns is fine in a run, which has them.
        if not manifest.models.parses(model):
            problem = Problem(
                metrics.definitions.without_secrets(reason), Location(manifest.models[model].file)
            )
            (problems if metrics.reading(model) else warnings).append(problem)
    if problems:
        raise InvalidError(problems)
    with_block = sum(bool(contract.location()) for contract in manifest.contracts.values())
    return Validation(
        len(manifest.models),
        len(manifest.contracts),
        with_block,
        len(manifest.datasets),
        warnings
        + _unusable_warehouse(manifest)
        + _unheard(manifest)
        + _unmended(manifest, metrics)
        + _idle_subscriptions(manifest)
        + list(_likely_slips(manifest)),
    )


def _unusable_warehouse(manifest: Manifest) -> list[Problem]:
    try:
        refuse_unusable(manifest.connection)
    except EvaluationError as error:
        return [Problem(f"the warehouse cannot be used: {error}")]
    return []


def _unheard(manifest: Manifest) -> list[Problem]:
    known = manifest.settings.owners
    warnings = [
        Problem(f"the owner `{owner}` is not under `owners:`", _place_of_owner(manifest, metric), hint)
        for metric, owners in manifest.owners.items()
        for owner in owners
        if owner not in known and (hint := did_you_mean(owner, known))
    ]
    unheard = [
        metric
        for metric, owners in manifest.owners.items()
        if not any(owner in manifest.recipients for owner in owners)
    ]
    if unheard:
        owners = dict.fromkeys(owner for metric in unheard for owner in manifest.owners[metric])
        hint = f"give {listed(owners) or 'an owner'} a channel under `owners:` in semantic.yml"
        if not all(map(manifest.owners.get, unheard)):
            hint += ", and give each metric an owner or set `default_owner`"
        warnings.append(Problem(f"nobody would hear about {listed(unheard, most=20)}", hint=hint))
    return warnings


def _unmended(manifest: Manifest, metrics: MetricGraph) -> list[Problem]:
    """Only where owners are told at all. They can seldom mend a load themselves."""
    if not manifest.recipients:
        return []
    named = dict.fromkeys(name for names in manifest.responders.values() for name in names)
    warnings = [
        Problem(f"`{name}` mends sources, but has no channel", hint=did_you_mean(name, manifest.recipients))
        for name in named
        if name not in manifest.recipients
    ]
    read = sorted({table for trace in metrics.traces(manifest.contracts) for table in trace.tables})
    left = [table for table in read if table not in manifest.responders and not metrics.producers_of(table)]
    if left and not manifest.settings.responder:
        hint = "set `responder` in semantic.yml, or a source's `meta.owner`, to whoever mends its loads"
        warnings.append(Problem(f"only metrics' owners would hear of a fault in {listed(left)}", hint=hint))
    return warnings


def _place_of_owner(manifest: Manifest, metric: str) -> Location | None:
    contract = manifest.contracts[metric]
    return contract.location("owner") if contract.owner else manifest.layer.metrics[metric].location()


def _likely_slips(manifest: Manifest) -> Iterator[Problem]:
    """Each is valid, and leaves something unchecked or untold."""
    if not manifest.contracts and not manifest.datasets:
        yield Problem("the project has no metric and no dataset contract")
    for folder in ("contract", "metric"):
        if any((manifest.root / folder).glob("*.y*ml")):
            yield Problem("is not read", Location(folder), f"did you mean `{folder}s`?")
    for name, metric in manifest.layer.metrics.items():
        top, bottom = metric.type_params.numerator, metric.type_params.denominator
        if (
            top
            and bottom
            and top.filter != bottom.filter
            and (top.alias or top.name) == (bottom.alias or bottom.name)
        ):
            message = f"`{name}` uses `{top.name}` twice under one name, which MetricFlow serves as 1"
            yield Problem(message, top.location(), "give the numerator an `alias`")
    wanted = manifest.settings.notify_targets or ()
    if not manifest.sends_messages and did_you_mean(manifest.target or "", wanted):
        message = f"`notify_targets` has {listed(wanted)}, so runs on `{manifest.target}` send nothing"
        yield Problem(message, manifest.settings.location("notify_targets"))
    for dataset in manifest.datasets.values():
        written = dataset.guarantees
        for key, readers in (("freshness", (age_limit, deadline)), ("retention", (retention,))):
            if (text := getattr(written, key)) and not any(read(text) for read in readers):
                yield Problem(f'"{text}" has no plain meaning, so it is not checked', written.location(key))


def _idle_subscriptions(manifest: Manifest) -> list[Problem]:
    return [
        Problem(
            f"the subscription's `{word}` selects nothing",
            each.location("select"),
            did_you_mean(word, manifest.contracts),
        )
        for each in manifest.settings.subscriptions
        for word in selector_words(each.select)
        if not metrics_matching(word, manifest, None)
        and not fnmatch.filter(manifest.tables.by_name, manifest.tables.name_of(word.rpartition(":")[2]))
    ]
