"""`semantic.lock`."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from semantic.project.validation import validate
from semantic.project.yaml_reader import read_mapping
from semantic_contracts.locks import LockEntry
from semantic_lineage.problems import EvaluationError, InvalidError, Location, Problem
from semantic_metrics.spec import LocatedDict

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
        f"{_scalar(metric)}:{_flow(entries[metric]) if metric in entries else ''}"
        for metric in sorted(metrics)
    ]
    unfinished = root / f".{LOCK_FILE}.new"
    try:
        unfinished.write_text("\n\n".join([_HEADER, *lines]) + "\n", encoding="utf-8", newline="\n")
        unfinished.replace(root / LOCK_FILE)
    except OSError as error:
        raise EvaluationError(f"{LOCK_FILE} cannot be written: {error.strerror}") from None


def _flow(entry: LockEntry) -> str:
    return f" {{by: {_scalar(entry.by)}, on: {entry.on}, logic: {entry.logic}, text: {entry.text}}}"


def _scalar(text: str) -> str:
    return (
        text
        if re.fullmatch(r"\w[\w.-]*", text) and text.lower() != "null"
        else json.dumps(text, ensure_ascii=False)
    )
