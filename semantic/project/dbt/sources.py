"""A dbt project's sources: those that it declares, and the models of other projects that it reads."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from semantic.formats.dbt_properties import Source, SourceTable
from semantic.project.dbt.artifacts import Artifacts
from semantic.project.dbt.packages import Packages, merge_configs
from semantic.project.dbt.relations import Relations
from semantic.project.dbt.target_folder import Entry
from semantic.project.tables import Table, Tables
from semantic.warehouse.base import Relation
from semantic.warehouse.files.options import FileTable

S = TypeVar("S", Source, SourceTable)
_EXTERNAL_FILE = re.compile(r"(?:read_\w+\(\s*)?'?([^'()]+\.(?:csv|parquet|json|jsonl|tsv)(?:\.gz)?)'?\s*\)?")
_REF_TO_PACKAGE = re.compile(
    r"""\bref\(\s*['"](\w+)['"]\s*,\s*['"](\w+)['"](?:\s*,\s*v(?:ersion)?\s*=\s*['"]?([\w.]+))?"""
)


def with_overrides(sources: Sequence[Source], packages: Packages) -> Iterator[Source]:
    """A source with `overrides:` is merged into the package's source of its name."""
    keyed = {
        (packages.holding(each.location()).name, each.name): each for each in sources if not each.overrides
    }
    patches = {(each.overrides, each.name): each for each in sources if each.overrides}
    for source in sources:
        if patch := patches.get((packages.holding(source.location()).name, source.name)):
            own = {table.name: table for table in patch.tables}
            tables = (_patched(each, own[each.name]) if each.name in own else each for each in source.tables)
            yield _patched(source, patch).model_copy(update={"tables": tuple(tables)})
        elif (source.overrides, source.name) not in keyed:
            yield source


def _patched(spec: S, patch: S) -> S:
    update = {key: getattr(patch, key) for key in patch.model_fields_set}
    return spec.model_copy(update=update | {"config": merge_configs(spec.config, patch.config)})


def is_of_another_project(entry: Entry) -> bool:
    """dbt adds such a model to the manifest with a relation, and without a file."""
    return (
        entry["resource_type"] == "model"
        and entry.get("original_file_path") in ("", None)
        and not entry["raw_code"]
    )


def add_other_projects(
    tables: Tables,
    texts: Iterable[str],
    packages: Packages,
    artifacts: Sequence[Artifacts],
    relations: Relations,
) -> None:
    """Each is named `project.model`. Without a manifest, that is also the best guess at its table."""
    places: dict[tuple[str, str, str], Relation | None] = {}
    for entry in (entry for each in artifacts for entry in each.manifest["nodes"].values()):
        if is_of_another_project(entry):
            own, latest = (str(entry.get(key) or "") for key in ("version", "latest_version"))
            for version in {own, ""} if own == latest else {own}:
                key = entry["package_name"].lower(), entry["name"].lower(), version
                places.setdefault(key, relations.of_entry(entry))
    installed = {package.name.lower() for package in packages.all}
    projects = (packages.other_projects | {project for project, _, _ in places}) - installed
    called = (call for text in (texts if projects else ()) for call in _REF_TO_PACKAGE.findall(text.lower()))
    for project, model, version in (call for call in called if call[0] in projects):
        table = f"{model}_v{version.replace('.', '_')}" if version else model
        name = tables.sources[project, table] = f"{project}.{table}"
        tables.in_packages[project, f"{model}.v{version}" if version else model] = name
        tables.by_name[name] = Table(places.get((project, model, version)) or Relation(None, project, table))


def add_what_dbt_found(
    tables: Tables, catalog: Mapping[str, Mapping[str, str]], loads: Mapping[str, tuple[datetime, datetime]]
) -> None:
    for unique_id in {*catalog, *loads}:
        source, _, table = unique_id.lower().split(".", 2)[-1].partition(".")
        if unique_id.startswith("source.") and (name := tables.sources.get((source, table))):
            known = tables.by_name[name]
            facts = replace(known.facts, reported_load=loads.get(unique_id))
            tables.by_name[name] = replace(known, columns=catalog.get(unique_id, known.columns), facts=facts)


def external_files(sources: Iterable[Source], tables: Tables) -> dict[str, FileTable]:
    """dbt-duckdb's `external_location`, where it is a local file."""
    files = {}
    for source in sources:
        for table in source.tables:
            settings = source.all_meta | source.config | table.all_meta | table.config
            match = _EXTERNAL_FILE.fullmatch(str(settings.get("external_location", "")))
            name = tables.sources.get((source.name.lower(), table.name.lower()))
            if match and name and "://" not in match[1]:
                path = match[1].replace("{name}", table.name)
                files[name] = FileTable(path=path.replace("{identifier}", table.identifier or table.name))
    return files
