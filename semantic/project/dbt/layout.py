"""Puts a dbt project's parts together."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from sqlglot import Dialect

from semantic.formats.dbt_properties import owners_in
from semantic.project.dbt.artifacts import Artifacts
from semantic.project.dbt.compile import OUR_TARGET_FOLDER, run_dbt_compile
from semantic.project.dbt.incremental import increment_of
from semantic.project.dbt.manifest_project import manifest_nodes, read_manifest_documents
from semantic.project.dbt.models import NodeSql, SqlFinder
from semantic.project.dbt.nodes import DbtNode, find_nodes, latest_version
from semantic.project.dbt.packages import Packages
from semantic.project.dbt.profiles import Target, dbt_setting, find_target
from semantic.project.dbt.relations import Relations
from semantic.project.dbt.warehouses import warehouse_of
from semantic.project.dbt.yaml_files import read_yaml_files
from semantic.project.documents import Documents
from semantic.project.layout import Layout, LoadOptions
from semantic.project.settings import Settings, warehouse_address
from semantic.project.tables import Table, Tables
from semantic.warehouse.files.options import FileTable
from semantic.warehouse.settings import ConnectionSettings
from semantic_contracts.model.catalog import Build, TableFacts
from semantic_lineage.core.errors import Location, invalid
from semantic_lineage.core.models import Models
from semantic_lineage.core.names import did_you_mean

_EXTERNAL_FILE = re.compile(r"(?:read_\w+\(\s*)?'?([^'()]+\.(?:csv|parquet|json|jsonl|tsv)(?:\.gz)?)'?\s*\)?")


def read_dbt_project(root: Path, settings: Settings, options: LoadOptions, documents: Documents) -> Layout:
    packages = Packages(root, settings.vars, options.home)
    found = find_target(packages.project, options)
    target = found if isinstance(found, Target) else None
    packages.target = target.for_templates if target else None
    if options.compile:
        run_dbt_compile(packages, target, options.home or root)
    dbts, artifacts = _find_artifacts(root, packages, options)

    connection = _connection(root, settings, found, artifacts, documents)
    dialect = settings.dialect or connection.dialect
    if not Dialect.get(dialect):
        hint = did_you_mean(dialect, Dialect.classes) or "set `dialect:` in semantic.yml to the nearest one"
        raise invalid(f"the profile's type, `{dialect}`, is not a known dialect of SQL", hint=hint)
    if options.manifest_folder:
        read_manifest_documents(dbts, packages, documents)
    else:
        read_yaml_files(packages, documents)
    relations = Relations(
        packages, () if options.home else artifacts, target, is_overridden=bool(settings.warehouse)
    )
    tables = Tables()
    tables.add_sources(map(relations.of_source, documents.sources), [])  # Packages may repeat one.
    for entry in (entry for entry in documents.models if entry.versions):
        tables.latest_versions[entry.name.lower()] = f"{entry.name}.v{latest_version(entry)}".lower()

    nodes = list(
        manifest_nodes(dbts, packages) if options.manifest_folder else find_nodes(packages, documents.models)
    )
    finder = SqlFinder(packages, artifacts, tables, {node.name for node in nodes}, dialect)
    readings: dict[str, tuple[DbtNode, NodeSql]] = {}
    for node in nodes:  # The first that is enabled wins, as when a project replaces a package's model.
        if node.name not in readings and (reading := finder.read(node)):
            readings[node.name] = node, reading

    catalog = {id: columns for each in reversed(artifacts) for id, columns in each.catalog.items()}
    builds = _last_builds(dbts) if target is None or dbts.ran_on(target) else {}
    for name, (node, reading) in readings.items():
        build = builds.get(node.unique_id)
        if build and reading.config.get("materialized", "view") == "view" and node.resource == "model":
            build = replace(build, at=None)  # A view is as fresh as what it reads.
        tables.by_name[name] = Table(
            relations.of_node(node, reading.config),
            TableFacts(build=build, is_seed=node.resource == "seed", location=Location(node.file)),
            catalog.get(node.unique_id, {}),
            _storage(node, reading.config),
            owners_in(reading.config.get("meta"), reading.config.get("group")),
            _history(node, reading.config),
        )
    _add_columns_of_sources(tables, catalog)

    is_virtual = options.virtual or settings.models == "virtual"
    seeds = [node for node, _ in readings.values() if node.resource == "seed" and is_virtual]
    files = {**_external_files(documents, tables), **connection.files}
    return Layout(
        documents=documents,
        tables=tables,
        models=Models((reading.model for _, reading in readings.values() if reading.model), dialect),
        connection=replace(connection, files=files, seeds=_seed_files(seeds, tables)),
        is_virtual=settings.models == "virtual",
        name=settings.name or packages.project.name,
        target=target.name if target else None,
        model_texts={name: node.code for name, (node, _) in readings.items() if node.resource == "model"},
        recipes={name: reading.recipe for name, (_, reading) in readings.items() if reading.recipe},
        increments={
            name: increment_of(node.code, reading.config, packages.variables(node.package))
            for name, (node, reading) in readings.items()
            if reading.config.get("materialized") == "incremental"
        },
        exact_sql={name: reading.exact_sql for name, (_, reading) in readings.items() if reading.exact_sql},
    )


def _find_artifacts(
    root: Path, packages: Packages, options: LoadOptions
) -> tuple[Artifacts, list[Artifacts]]:
    """dbt's own, and all that have a manifest, newest first."""
    if options.manifest_folder:
        only = Artifacts(options.manifest_folder, packages, is_authority=True)
        return only, [only]
    folders = (
        dbt_setting("TARGET_PATH") or packages.project.setting("target-path", "target"),
        OUR_TARGET_FOLDER,
    )
    # A base borrows the working project's artifacts for the models that the change leaves alone.
    found = [
        Artifacts(home / folder, packages) for home in (root, options.home) if home for folder in folders
    ]
    return found[0], sorted(
        (each for each in found if each.manifest), key=lambda each: each.generated_at, reverse=True
    )


def _connection(
    root: Path, settings: Settings, target: Target | str, artifacts: Sequence[Artifacts], documents: Documents
) -> ConnectionSettings:
    address: dict[str, Any] = {}
    if settings.warehouse == "dbt":
        address = (
            warehouse_of(target, through_dbt=True) if isinstance(target, Target) else {"problem": target}
        )
    elif settings.warehouse:
        address = warehouse_address(settings, documents.problems)
    elif isinstance(target, Target):
        address = warehouse_of(target)
    elif not settings.files:
        adapters = (each.manifest.get("metadata", {}).get("adapter_type") for each in artifacts)
        address = {"engine": next(filter(None, adapters), "duckdb"), "problem": target}
    return settings.connection(root, address)


def _storage(node: DbtNode, config: Mapping[str, Any]) -> Literal["either", "built", "computed"]:
    if node.resource != "model" or node.is_python:
        return "built"
    return "computed" if config.get("materialized") == "ephemeral" else "either"


def _history(node: DbtNode, config: Mapping[str, Any]) -> str:
    if node.resource == "snapshot" or node.is_python:
        return "a Python model" if node.is_python else "a snapshot"
    return "an incremental model" if config.get("materialized") == "incremental" else ""


def _add_columns_of_sources(tables: Tables, catalog: Mapping[str, Mapping[str, str]]) -> None:
    for unique_id, columns in catalog.items():
        source, _, table = unique_id.lower().split(".", 2)[-1].partition(".")
        if unique_id.startswith("source.") and (name := tables.sources.get((source, table))):
            tables.by_name[name] = replace(tables.by_name[name], columns=columns)


def _external_files(documents: Documents, tables: Tables) -> dict[str, FileTable]:
    """dbt-duckdb's `external_location`, where it is a local file."""
    files = {}
    for source in documents.sources:
        for table in source.tables:
            settings = source.all_meta | source.config | table.all_meta | table.config
            match = _EXTERNAL_FILE.fullmatch(str(settings.get("external_location", "")))
            name = tables.sources.get((source.name.lower(), table.name.lower()))
            if match and name and "://" not in match[1]:
                path = (
                    match[1]
                    .replace("{name}", table.name)
                    .replace("{identifier}", table.identifier or table.name)
                )
                files[name] = FileTable(path=path)
    return files


def _seed_files(seeds: Sequence[DbtNode], tables: Tables) -> dict[str, FileTable]:
    """So that `--virtual` needs no `dbt seed`."""
    relations = {node.file: tables.relation(node.name) for node in seeds}
    return {
        str(relation._replace(catalog=None)): FileTable(path=file) for file, relation in relations.items()
    }


_BUILDING_COMMANDS = ("build", "retry", "run", "seed", "snapshot")
_FAILURES = {
    "error": "failed",
    "fail": "failed",
    "partial success": "failed in part",
    "skipped": "was skipped",
}


def _last_builds(artifacts: Artifacts) -> dict[str, Build]:
    """By unique id. dbt keeps only its last command's results, so a later `dbt test` leaves none."""
    if artifacts.run_results["args"].get("which", "run") not in _BUILDING_COMMANDS:
        return {}
    builds = {}
    for result in artifacts.run_results["results"]:
        ends = [step["completed_at"] for step in result.get("timing", ()) if step.get("completed_at")]
        failure = _FAILURES.get(result["status"], "")
        builds[result.get("unique_id", "")] = Build(
            failure, datetime.fromisoformat(max(ends)) if ends and not failure else None
        )
    return builds
