"""Gathers what the gate on dataset contracts needs from files and from a schema registry."""

from collections.abc import Collection, Iterator, Sequence

from semantic.project.manifest import Manifest
from semantic.project.releases import base_releases, read_releases
from semantic_contracts.spec.serialize import as_written
from semantic_contracts.versions.revision import Revision
from semantic_lineage.core.errors import EvaluationError


def revisions_since(
    base: Manifest, manifest: Manifest, against: str, names: Collection[str]
) -> Iterator[Revision]:
    if not names:
        return
    ours, theirs = read_releases(manifest.root), base_releases(manifest, base, against)
    former = {} if base.options.manifest_folder else base.datasets  # dbt's artifacts hold no contracts.
    for name in names:
        if name not in former and name not in manifest.datasets:
            continue
        now, before = ours.get(name, {}), theirs.get(name, {})
        rewritten = [each for each in before if as_written(before[each]) != as_written(now.get(each))]
        yield Revision(name, former.get(name), manifest.datasets.get(name), {**now, **before}, rewritten)


def ask_registry(
    url: str | None, revisions: Sequence[Revision]
) -> dict[str, Sequence[str] | EvaluationError]:
    if url is None:
        return {}
    from semantic.formats.registry import open_registry

    answers: dict[str, Sequence[str] | EvaluationError] = {}
    for contract in filter(None, (revision.new for revision in revisions)):
        try:
            answers[contract.dataset] = open_registry(url).incompatibilities(contract)
        except EvaluationError as error:
            answers[contract.dataset] = error
    return answers
