"""Cross-checks a project that has loaded. It opens no warehouse."""

import fnmatch
from collections.abc import Iterator
from dataclasses import dataclass

from semantic.jobs.selection import metrics_matching, selector_words
from semantic.jobs.survey import project_metrics
from semantic.project.contents import Contents
from semantic_contracts.guarantees import age_limit, deadline, retention
from semantic_contracts.wording import listed
from semantic_lineage.names import did_you_mean
from semantic_lineage.problems import EvaluationError, InvalidError, Location, Problem


@dataclass(frozen=True)
class Validation:
    models: int
    metrics: int
    contracts: int
    datasets: int
    warnings: list[Problem]


def validate(contents: Contents) -> Validation:
    contents.models.upstream(contents.models)  # A cycle that no metric reads is still a mistake.
    metrics = project_metrics(contents, {})
    problems, warnings = [], []
    for name in contents.contracts:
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
        if _is_unreadable(contents, model):
            problem = Problem(reason, Location(contents.models[model].file))
            (problems if metrics.reading(model) else warnings).append(problem)
    if problems:
        raise InvalidError(problems)
    with_block = sum(bool(contract.location()) for contract in contents.contracts.values())
    return Validation(
        len(contents.models),
        len(contents.contracts),
        with_block,
        len(contents.datasets),
        warnings + _unheard(contents) + _idle_subscriptions(contents) + list(_likely_slips(contents)),
    )


def _is_unreadable(contents: Contents, model: str) -> bool:
    """A model that is unresolved only for want of its sources' columns is fine in a run, which has them."""
    try:
        contents.models.tree(model)
    except EvaluationError:
        return True
    return False


def _unheard(contents: Contents) -> list[Problem]:
    known = contents.settings.owners
    warnings = [
        Problem(f"the owner `{owner}` is not under `owners:`", _place_of_owner(contents, metric), hint)
        for metric, owners in contents.owners.items()
        for owner in owners
        if owner not in known and (hint := did_you_mean(owner, known))
    ]
    unheard = [
        metric
        for metric, owners in contents.owners.items()
        if not any(owner in contents.recipients for owner in owners)
    ]
    if unheard:
        owners = dict.fromkeys(owner for metric in unheard for owner in contents.owners[metric])
        hint = f"give {listed(owners) or 'an owner'} a channel under `owners:` in semantic.yml"
        if not all(map(contents.owners.get, unheard)):
            hint += ", and give each metric an owner or set `default_owner`"
        warnings.append(Problem(f"nobody would hear about {listed(unheard, most=20)}", hint=hint))
    return warnings


def _place_of_owner(contents: Contents, metric: str) -> Location | None:
    contract = contents.contracts[metric]
    return contract.location("owner") if contract.owner else contents.layer.metrics[metric].location()


def _likely_slips(contents: Contents) -> Iterator[Problem]:
    """Each is valid, and leaves something unchecked or untold."""
    if not contents.contracts and not contents.datasets:
        yield Problem("the project has no metric and no dataset contract")
    for folder in ("contract", "metric"):
        if any((contents.root / folder).glob("*.y*ml")):
            yield Problem("is not read", Location(folder), f"did you mean `{folder}s`?")
    wanted = contents.settings.notify_targets or ()
    if not contents.sends_messages and did_you_mean(contents.target or "", wanted):
        message = f"`notify_targets` has {listed(wanted)}, so runs on `{contents.target}` send nothing"
        yield Problem(message, contents.settings.location("notify_targets"))
    for dataset in contents.datasets.values():
        written = dataset.guarantees
        for key, readers in (("freshness", (age_limit, deadline)), ("retention", (retention,))):
            if (text := getattr(written, key)) and not any(read(text) for read in readers):
                yield Problem(f'"{text}" has no plain meaning, so it is not checked', written.location(key))


def _idle_subscriptions(contents: Contents) -> list[Problem]:
    return [
        Problem(
            f"the subscription's `{word}` selects nothing",
            each.location("select"),
            did_you_mean(word, contents.contracts),
        )
        for each in contents.settings.subscriptions
        for word in selector_words(each.select)
        if not metrics_matching(word, contents, None)
        and not fnmatch.filter(contents.tables.by_name, contents.tables.name_of(word.rpartition(":")[2]))
    ]
