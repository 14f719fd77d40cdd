"""Gathers what the gate on dataset contracts needs from files and from a schema registry."""

from collections.abc import Collection, Iterator, Sequence

from semantic.project.contents import Contents
from semantic.project.releases import base_releases, read_releases
from semantic_contracts.evolution.revision import Revision
from semantic_contracts.written import as_written
from semantic_lineage.problems import EvaluationError


def revisions_since(
    base: Contents, contents: Contents, against: str, names: Collection[str]
) -> Iterator[Revision]:
    if not names:
        return
    ours, theirs = read_releases(contents.root), base_releases(contents, base, against)
    former = {} if base.options.manifest_folder else base.datasets  # dbt's artifacts hold no contracts.
    for name in names:
        if name not in former and name not in contents.datasets:
            continue
        now, before = ours.get(name, {}), theirs.get(name, {})
        rewritten = [each for each in before if as_written(before[each]) != as_written(now.get(each))]
        yield Revision(name, former.get(name), contents.datasets.get(name), {**now, **before}, rewritten)


def ask_registry(
    url: str | None, revisions: Sequence[Revision]
) -> dict[str, Sequence[str] | EvaluationError]:
    if url is None:
        return {}
    from semantic.formats.registry import Registry

    answers: dict[str, Sequence[str] | EvaluationError] = {}
    for contract in filter(None, (revision.new for revision in revisions)):
        try:
            answers[contract.dataset] = Registry(url).incompatibilities(contract)
        except EvaluationError as error:
            answers[contract.dataset] = error
    return answers
