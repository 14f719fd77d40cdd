"""Cross-checks a project that has loaded. It opens no warehouse."""

import fnmatch
from dataclasses import dataclass

from semantic.jobs.selection import metrics_matching, selector_words
from semantic.jobs.survey import project_metrics
from semantic.project.contents import Contents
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
        warnings + _unheard(contents) + _idle_subscriptions(contents),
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
        Problem(
            f"the owner `{owner}` is not under `owners:`", contents.contracts[metric].location("owner"), hint
        )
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
        hint = "give each an owner, or set `default_owner`, and give that owner a channel under `owners:`"
        warnings.append(Problem(f"nobody would hear about {listed(unheard, most=20)}", hint=hint))
    return warnings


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
