"""Puts a dbt project's parts together."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from semantic.project.dbt.artifacts import Artifacts
from semantic.project.dbt.builds import last_builds
from semantic.project.dbt.compile import OUR_TARGET_FOLDER, run_dbt_compile
from semantic.project.dbt.models import Reading, SqlFinder
from semantic.project.dbt.nodes import Node, find_nodes, latest_version
from semantic.project.dbt.packages import Packages
from semantic.project.dbt.profiles import Target, find_target
from semantic.project.dbt.relations import Relations
from semantic.project.dbt.yaml_files import read_yaml_files
from semantic.project.documents import Documents
from semantic.project.layout import Layout, LoadOptions
from semantic.project.properties import owners_in
from semantic.project.settings import Settings, warehouse_address
from semantic.project.tables import Table, Tables
from semantic.warehouse.settings import Connection, FileTable
from semantic_contracts.catalog import TableFacts
from semantic_lineage.models import Models
from semantic_lineage.problems import Location

_EXTERNAL_FILE = re.compile(r"(?:read_\w+\(\s*)?'?([^'()]+\.(?:csv|parquet|json|jsonl|tsv)(?:\.gz)?)'?\s*\)?")


def read_dbt_project(root: Path, settings: Settings, options: LoadOptions, documents: Documents) -> Layout:
    packages = Packages(root, settings.vars)
    found = find_target(packages.project, options)
    target = found if isinstance(found, Target) else None
    packages.target = target.for_templates if target else None
    if options.compile:
        run_dbt_compile(root, target)
    dbts = Artifacts(
        root / (os.environ.get("DBT_TARGET_PATH") or packages.project.setting("target-path", "target")),
        packages,
    )
    newest_first = sorted(
        (dbts, Artifacts(root / OUR_TARGET_FOLDER, packages)), key=lambda a: a.generated_at, reverse=True
    )
    artifacts = [each for each in newest_first if each.manifest]

    connection = _connection(root, settings, found, artifacts, documents)
    dialect = settings.dialect or connection.dialect
    read_yaml_files(packages, documents)
    relations = Relations(packages, artifacts, target, is_overridden=bool(settings.warehouse))
    tables = Tables()
    tables.add_sources(map(relations.of_source, documents.sources), documents.problems)
    for entry in (entry for entry in documents.models if entry.versions):
        tables.latest_versions[entry.name.lower()] = f"{entry.name}.v{latest_version(entry)}".lower()

    nodes = list(find_nodes(packages, documents.models))
    finder = SqlFinder(packages, artifacts, tables, {node.name for node in nodes}, dialect)
    readings: dict[str, tuple[Node, Reading]] = {}
    for node in nodes:  # The first that is enabled wins, as when a project replaces a package's model.
        if node.name not in readings and (reading := finder.read(node)):
            readings[node.name] = node, reading

    builds = last_builds(dbts) if target is None or dbts.is_for(target) else {}
    for name, (node, reading) in readings.items():
        build = builds.get(node.unique_id)
        if build and reading.config.get("materialized", "view") == "view" and node.resource == "model":
            build = replace(build, at=None)  # A view is as fresh as what it reads.
        tables.by_name[name] = Table(
            relations.of_node(node, reading.config),
            TableFacts(build=build, is_seed=node.resource == "seed", location=Location(node.file)),
            _catalog_columns(artifacts, "nodes", node.unique_id),
            _storage(node, reading.config),
            owners_in(reading.config.get("meta"), reading.config.get("group")),
        )
    _add_catalog_columns_of_sources(tables, artifacts)

    is_virtual = options.virtual or settings.models == "virtual"
    seeds = [node for node, _ in readings.values() if node.resource == "seed" and is_virtual]
    files = {**_external_files(documents, tables), **connection.files}
    return Layout(
        documents=documents,
        tables=tables,
        models=Models((reading.model for _, reading in readings.values() if reading.model), dialect),
        connection=replace(connection, files=files, stand_ins=_seed_files(seeds, tables)),
        is_virtual=is_virtual,
        scope=f"{packages.project.name}:{target.name}" if target else packages.project.name,
        exact_sql={name: reading.exact_sql for name, (_, reading) in readings.items() if reading.exact_sql},
    )


def _connection(
    root: Path, settings: Settings, target: Target | str, artifacts: Sequence[Artifacts], documents: Documents
) -> Connection:
    address: dict[str, Any] = {}
    if settings.warehouse:
        address = warehouse_address(settings, documents.problems)
    elif isinstance(target, Target):
        address = target.address()
    elif not settings.files:
        adapters = (each.manifest.get("metadata", {}).get("adapter_type") for each in artifacts)
        address = {"engine": next(filter(None, adapters), "duckdb"), "problem": target}
    return Connection(root=root, timezone=settings.timezone, files=settings.files, **address)


def _storage(node: Node, config: Mapping[str, Any]) -> Literal["either", "built", "computed"]:
    if node.resource != "model" or node.is_python:
        return "built"
    return "computed" if config.get("materialized") == "ephemeral" else "either"


def _catalog_columns(artifacts: Sequence[Artifacts], section: str, unique_id: str) -> dict[str, str]:
    for each in artifacts:
        if entry := each.catalog.get(section, {}).get(unique_id):
            columns = sorted(entry["columns"].values(), key=lambda column: column["index"])
            return {column["name"]: column["type"] for column in columns}
    return {}


def _add_catalog_columns_of_sources(tables: Tables, artifacts: Sequence[Artifacts]) -> None:
    for each in artifacts:
        for unique_id in each.catalog.get("sources", {}):
            source, table = unique_id.lower().split(".")[-2:]
            if name := tables.sources.get((source, table)):
                columns = _catalog_columns(artifacts, "sources", unique_id)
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


def _seed_files(seeds: Sequence[Node], tables: Tables) -> dict[str, FileTable]:
    """So that `--virtual` needs no `dbt seed`."""
    relations = {node.file: tables.relation(node.name) for node in seeds}
    return {
        str(relation._replace(catalog=None)): FileTable(path=file) for file, relation in relations.items()
    }
