"""Reads dbt's JSON artifacts. Tools trim them, so what is absent or null gets its default here."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from semantic_lineage.core.logs import passed_over

Entry = Mapping[str, Any]


def read_manifest(folder: Path) -> Entry:
    manifest = _read(folder / "manifest.json")
    if not manifest:
        return {}
    for section in ("nodes", "sources", "macros"):
        entries = manifest[section] = _mapping(manifest.get(section))
        for id, entry in entries.items():
            entries[id] = _with_defaults(id, _mapping(entry))
    return {"metadata": {}, "disabled": {}, **manifest}


def read_run_results(folder: Path) -> Entry:
    document = {"metadata": {}, "args": {}, "results": [], **_read(folder / "run_results.json")}
    document["results"] = [{"status": "", "timing": [], **_mapping(result)} for result in document["results"]]
    return document


def read_catalog(folder: Path) -> dict[str, dict[str, str]]:
    """Each node's and source's columns with their types, by unique id."""
    document = _read(folder / "catalog.json")
    catalog = {}
    for id, entry in (_mapping(document.get("nodes")) | _mapping(document.get("sources"))).items():
        columns = [
            {"name": name, **_mapping(column)}
            for name, column in _mapping(_mapping(entry).get("columns")).items()
        ]
        catalog[id] = {c["name"]: c.get("type", "") for c in sorted(columns, key=lambda c: c.get("index", 0))}
    return catalog


def read_source_freshness(folder: Path) -> dict[str, tuple[datetime, datetime]]:
    """Each source's last load and when dbt looked, by unique id."""
    loads = {}
    for result in map(_mapping, _read(folder / "sources.json").get("results", ())):
        with passed_over(KeyError, TypeError, ValueError):  # One whose query failed has no times.
            loaded, seen = (
                datetime.fromisoformat(result[key]) for key in ("max_loaded_at", "snapshotted_at")
            )
            loads[result["unique_id"]] = (
                loaded.replace(tzinfo=loaded.tzinfo or UTC),
                seen.replace(tzinfo=seen.tzinfo or UTC),
            )
    return loads


def _with_defaults(id: str, entry: dict[str, Any]) -> dict[str, Any]:
    resource, package, first, *rest = [*id.split("."), "", ""]
    name = entry.get("name") or (rest[0] if resource == "source" else first)
    defaults = {
        "resource_type": resource,
        "package_name": package,
        "name": name,
        "alias": name,
        "source_name": first,
    }
    empty: dict[str, Any] = {
        "config": {},
        "database": None,
        "schema": None,
        "macro_sql": "",
        "original_file_path": "",
        "raw_code": "",
    }
    return (
        defaults
        | empty
        | entry
        | {"depends_on": {"macros": [], "nodes": [], **_mapping(entry.get("depends_on"))}}
    )


def _mapping(value: Any) -> dict[str, Any]:
    return {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else {}


def _read(path: Path) -> dict[str, Any]:
    """Empty where the file is absent, or cut short by a dbt that is still writing it."""
    with passed_over(OSError, ValueError):
        return _mapping(json.loads(path.read_bytes()))
    return {}
