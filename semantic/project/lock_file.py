"""`semantic.lock`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from semantic.io.files import editing, read_text, write_text
from semantic.io.validation import validate
from semantic.io.yaml_reader import parse_mapping
from semantic.io.yaml_writer import inline
from semantic_contracts.model.locks import LockEntry
from semantic_lineage.core.errors import InvalidError, Location, Problem
from semantic_metrics.spec.base import LocatedDict

LOCK_FILE = "semantic.lock"
_ATTRIBUTES = ".gitattributes"
_HEADER = "# Who approved each metric's lineage. Written by `semantic approve METRIC --by NAME --lock`."


def read_lock(root: Path, problems: list[Problem]) -> dict[str, LockEntry]:
    if not (root / LOCK_FILE).exists():
        return {}
    try:
        # A union of two branches' files repeats metrics, and then an approval counts over a bare name.
        text = re.sub(r"(?m)^\S.*: *$(?!\n +\S)", "", read_text(root, LOCK_FILE))
        written = parse_mapping(text, LOCK_FILE, problems, as_dbt=True)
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


def add_to_lock(root: Path, entries: Mapping[str, LockEntry], metrics: Iterable[str]) -> None:
    with editing(root):
        problems: list[Problem] = []
        earlier = read_lock(root, problems)
        if problems:
            raise InvalidError(problems)
        write_lock(root, {**earlier, **entries}, metrics)


def write_lock(root: Path, entries: Mapping[str, LockEntry], metrics: Iterable[str]) -> None:
    """Every metric has a line, set apart by blank ones, so that git merges different approvals."""
    today = set(metrics)
    kept = {name: entry for name, entry in entries.items() if entry.removed != (name in today)}
    lines = [
        f"{inline(name)}:{_flow(kept[name]) if name in kept else ''}" for name in sorted({*today, *kept})
    ]
    if not (root / LOCK_FILE).exists():
        _merge_by_union(root)
    write_text(root, LOCK_FILE, "\n\n".join([_HEADER, *lines]) + "\n")


def _merge_by_union(root: Path) -> None:
    """Two branches that each create the file have no common version for git to merge from."""
    written = read_text(root, _ATTRIBUTES) if (root / _ATTRIBUTES).exists() else ""
    if LOCK_FILE not in written:
        write_text(root, _ATTRIBUTES, "\n".join([*written.splitlines(), f"{LOCK_FILE} merge=union\n"]))


def _flow(entry: LockEntry) -> str:
    hashes = (
        f"{key}: {getattr(entry, key)}"
        for key in ("logic", "text", "inputs", "contract")
        if getattr(entry, key)
    )
    return f" {{by: {inline(entry.by)}, on: {entry.on}, {', '.join(hashes) or 'removed: true'}}}"
