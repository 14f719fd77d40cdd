"""`semantic.lock`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from semantic.io.files import write_text
from semantic.io.validation import validate
from semantic.io.yaml_reader import read_mapping
from semantic.io.yaml_writer import inline
from semantic_contracts.model.locks import LockEntry
from semantic_lineage.core.errors import InvalidError, Location, Problem
from semantic_metrics.spec.base import LocatedDict

LOCK_FILE = "semantic.lock"
_HEADER = "# Who approved each metric's lineage. Written by `semantic approve METRIC --by NAME --lock`."


def read_lock(root: Path, problems: list[Problem]) -> dict[str, LockEntry]:
    if not (root / LOCK_FILE).exists():
        return {}
    try:
        written = read_mapping(root, LOCK_FILE, problems)
    except InvalidError as error:
        hint = "after a merge conflict keep either side, then approve those metrics again"
        problems += [Problem(problem.message, problem.location, hint) for problem in error.problems]
        return {}
    entries = {}
    for metric, data in written.items():
        where = written.origin.of(metric) if isinstance(written, LocatedDict) else Location(LOCK_FILE)
        if data is not None and (entry := validate(LockEntry, data, where, problems, metric)):
            entries[metric] = entry
    return entries


def write_lock(root: Path, entries: Mapping[str, LockEntry], metrics: Iterable[str]) -> None:
    """Every metric has a line, set apart by blank ones, so that git merges different approvals."""
    lines = [
        f"{inline(metric)}:{_flow(entries[metric]) if metric in entries else ''}"
        for metric in sorted(metrics)
    ]
    write_text(root, LOCK_FILE, "\n\n".join([_HEADER, *lines]) + "\n")


def _flow(entry: LockEntry) -> str:
    return f" {{by: {inline(entry.by)}, on: {entry.on}, logic: {entry.logic}, text: {entry.text}}}"
