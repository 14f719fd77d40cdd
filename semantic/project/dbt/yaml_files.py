"""dbt's YAML files as dbt reads them: Jinja rendered, and dbt_project.yml's config applied."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from semantic.formats.dbt_properties import LOAD_SETTINGS
from semantic.io.files import files_under
from semantic.project.dbt.packages import Package, Packages, is_rendered_later, merge_configs
from semantic.project.documents import Documents
from semantic.project.layout import YAML_FOLDERS, YAML_SUFFIXES
from semantic_metrics.spec.base import LocatedDict, without

# Their Jinja is for docs, for tests, for the metric compiler, or none of dbt's business.
_NOT_RENDERED = frozenset(
    {
        "contracts",
        "data_tests",
        "description",
        "filter",
        "loaded_at_query",
        "metric_contracts",
        "tests",
        "where",
    }
)
_SECTIONS = {
    "metrics": "metrics",
    "semantic_models": "semantic-models",
    "saved_queries": "saved-queries",
    "exposures": "exposures",
    "sources": "sources",
}
_TIMED = ("count", "period")
"""A freshness limit may depend on the day. Anything else that did would be a change each day."""
_INHERITED = ("enabled", "group", "meta", "tags")


def read_yaml_files(packages: Packages, documents: Documents) -> None:
    root, dbts = packages.project.root, set()
    for package in packages.all:
        for kind in ("model", "seed", "snapshot", "macro", "analysis", "function"):
            for file, folders in package.files(kind, YAML_SUFFIXES).items():
                if file not in dbts:
                    dbts.add(file)
                    documents.read(package.root, file, partial(_prepare, packages, package, folders))
    for file in files_under(root, YAML_FOLDERS[1:], YAML_SUFFIXES):
        if file not in dbts:
            documents.read(root, file)


def _prepare(packages: Packages, package: Package, folders: tuple[str, ...], document: LocatedDict) -> None:
    _render(document, packages, package, set())
    for key, section in _SECTIONS.items():
        for entry in _entries(document, key):
            path = (*folders, str(entry.get("name")))
            config = packages.config(section, package, path)
            _inherit(entry, config, _INHERITED + LOAD_SETTINGS if key == "sources" else _INHERITED)
            for table in _entries(entry, "tables"):
                own = packages.config(section, package, (*path, str(table.get("name"))))
                _inherit(
                    table,
                    {k: v for k, v in own.items() if config.get(k, ...) != v},
                    _INHERITED + LOAD_SETTINGS,
                )
    for model in _entries(document, "models"):
        for metric in _entries(model, "metrics"):
            _inherit(
                metric, packages.config("metrics", package, (*folders, str(metric.get("name")))), _INHERITED
            )


def _entries(holder: LocatedDict, key: str) -> Iterator[LocatedDict]:
    entries = holder.get(key)
    return (
        entry for entry in (entries if isinstance(entries, list) else ()) if isinstance(entry, LocatedDict)
    )


def _render(holder: Any, packages: Packages, package: Package, done: set[int]) -> None:
    if id(holder) in done:  # An alias is the same object as its anchor.
        return
    done.add(id(holder))
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if key in _NOT_RENDERED or is_rendered_later(str(key)):
            continue
        if isinstance(value, dict | list):
            _render(value, packages, package, done)
        elif isinstance(value, str) and "{" in value:
            holder[key] = packages.rendered(value, package, is_timed=key in _TIMED)


def _inherit(entry: LocatedDict, config: dict[str, Any], keys: tuple[str, ...]) -> None:
    inherited = {
        key: config[key] for key in keys if key in config and (key in _INHERITED or key not in entry)
    }
    if isinstance(inherited.get("meta"), dict) and isinstance(entry.get("meta"), dict):
        inherited["meta"] = without(inherited["meta"], *entry["meta"])
    own = entry.get("config") or {}
    if inherited and isinstance(own, dict):
        entry["config"] = merged = LocatedDict(merge_configs(inherited, own))
        merged.origin = own.origin if isinstance(own, LocatedDict) else entry.origin
