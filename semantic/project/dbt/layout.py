"""Puts a dbt project's parts together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from sqlglot import Dialect

from semantic.formats.dbt_properties import owners_in
from semantic.project.dbt.artifacts import Artifacts
from semantic.project.dbt.build_inputs import InputReader
from semantic.project.dbt.compile import OUR_TARGET_FOLDER, run_dbt_compile
from semantic.project.dbt.macros import Macros
from semantic.project.dbt.manifest_project import add_unread_metrics, manifest_nodes, read_manifest_documents
from semantic.project.dbt.models import NodeSql, SqlFinder
from semantic.project.dbt.nodes import DbtNode, find_nodes, latest_version
from semantic.project.dbt.osi import read_osi_files
from semantic.project.dbt.packages import Packages
from semantic.project.dbt.profiles import Target, dbt_setting, find_target
from semantic.project.dbt.relations import Relations, by_default_rules
from semantic.project.dbt.seeds import read_seed, seed_file
from semantic.project.dbt.sources import (
    add_other_projects,
    add_what_dbt_found,
    external_files,
    with_overrides,
)
from semantic.project.dbt.target_folder import read_manifest, read_source_freshness
from semantic.project.dbt.warehouses import warehouse_of
from semantic.project.dbt.yaml_files import read_yaml_files
from semantic.project.documents import Documents
from semantic.project.layout import Layout, LoadOptions
from semantic.project.settings import Settings, warehouse_address
from semantic.project.tables import Table, Tables, in_full
from semantic.project.templates import find_synonyms
from semantic.warehouse.base import Relation
from semantic.warehouse.settings import ConnectionSettings
from semantic_contracts.model.catalog import Build, TableFacts
from semantic_contracts.wording import listed
from semantic_lineage.core.errors import Location, invalid
from semantic_lineage.core.models import Models
from semantic_lineage.core.names import did_you_mean, find_name

_NO_DIALECT = (
    "With no profile and no manifest, the SQL was read as DuckDB's. "
    "To name your warehouse's, set `dialect:` in semantic.yml, or SEMANTIC_DIALECT."
)


def read_dbt_project(root: Path, settings: Settings, options: LoadOptions, documents: Documents) -> Layout:
    packages = Packages(root, settings.vars, options.home, options.now)
    found = find_target(packages.project, options, settings.vars)
    target = found if isinstance(found, Target) else None
    packages.target = target.for_templates if target else None
    if options.compile:
        run_dbt_compile(packages, target, options.home or root)
    authority = read_manifest(options.manifest_folder) if options.manifest_folder else None
    macros = Macros(packages, target.type if target else settings.dialect, authority)
    dbts, artifacts, lenders = _find_artifacts(root, packages, macros, options)

    connection = _connection(root, settings, found, [*artifacts, *lenders], documents)
    dialect = _dialect(settings, connection, packages, documents)
    if authority is None:
        read_yaml_files(packages, documents)
        nodes = list(find_nodes(packages, documents.models))
    else:
        read_manifest_documents(dbts, packages, documents)
        nodes = list(manifest_nodes(dbts, packages))
    relations = Relations(
        macros, () if options.home else artifacts, target, is_overridden=bool(settings.warehouse)
    )
    documents.sources[:] = list(with_overrides(documents.sources, packages))
    tables = Tables()
    # Packages may repeat a source.
    tables.add_sources(map(relations.of_source, documents.sources), [], packages.names(packages.project))
    callers = [*(node.code for node in nodes), *(model.model for model in documents.semantic_models)]
    add_other_projects(tables, callers, packages, [*artifacts, *lenders], relations)
    for entry in (entry for entry in documents.models if entry.versions):
        tables.latest_versions[entry.name.lower()] = f"{entry.name}.v{latest_version(entry)}".lower()
    readings = SqlFinder(packages, macros, artifacts, lenders, tables, relations, dialect).read_all(nodes)

    catalog = {
        id: columns for each in reversed([*artifacts, *lenders]) for id, columns in each.catalog.items()
    }
    is_ours = target is None or dbts.ran_on(target)
    builds = _last_builds(dbts) if is_ours else {}
    deferred_to = lenders[:1] if is_ours and dbts.run_results["args"].get("defer") else []
    production = next(iter([dbts] if authority else deferred_to), None)
    seeds, seed_files = {}, {}
    for name, (node, reading) in readings.items():
        columns, relation = catalog.get(node.unique_id, {}), relations.of_node(node, reading.config)
        if node.resource == "seed":
            header, seeds[name] = read_seed(node, reading.config, dbts.entry(node) if authority else None)
            columns = {column: columns.get(find_name(column, columns) or "", "") for column in header}
            seed_files[str(relation._replace(catalog=None))] = seed_file(node, reading.config)
        build = builds.get(node.unique_id)
        if build and reading.config.get("materialized", "view") == "view" and node.resource == "model":
            build = replace(build, at=None)  # A view is as fresh as what it reads.
        in_production = production and production.entry(node)
        tables.by_name[name] = Table(
            relation,
            TableFacts(build=build, is_seed=node.resource == "seed", location=Location(node.file)),
            columns,
            _storage(node, reading.config),
            owners_in(reading.config.get("meta"), reading.config.get("group")),
            _history(node, reading.config),
            relations.of_entry(in_production) if in_production else None,
        )
    add_what_dbt_found(tables, catalog, read_source_freshness(dbts.folder))
    if authority is None:
        read_osi_files(packages, tables, dialect, documents)
        if artifacts and not options.home:
            add_unread_metrics(artifacts[0], packages, documents)

    models = {name: reading.model for name, (_, reading) in readings.items() if reading.model}
    synonyms = find_synonyms(_places(readings, tables, target, [*artifacts, *lenders]), models)
    is_virtual = options.virtual or settings.models == "virtual"
    files = {**external_files(documents.sources, tables), **connection.files}
    return Layout(
        documents=documents,
        tables=tables,
        models=Models(models.values(), dialect, synonyms),
        connection=replace(
            connection,
            files=files,
            seeds=seed_files if is_virtual else {},
            environment=packages.environment.from_file,
            variables=settings.vars,
        ),
        is_virtual=settings.models == "virtual",
        name=settings.name or packages.project.name,
        target=target.name if target else None,
        model_texts={name: node.code for name, (node, _) in readings.items() if node.resource == "model"},
        inputs=InputReader(packages, macros, authority).read(readings, seeds, documents.functions),
        reads_clock=packages.reads_clock,
        exact_sql={name: reading.exact_sql for name, (_, reading) in readings.items() if reading.exact_sql},
        lent={name for name, (_, reading) in readings.items() if reading.is_lent},
    )


def _find_artifacts(
    root: Path, packages: Packages, macros: Macros, options: LoadOptions
) -> tuple[Artifacts, list[Artifacts], list[Artifacts]]:
    """dbt's own; all of this project that have a manifest, newest first; and those of production."""
    if options.manifest_folder:
        only = Artifacts(options.manifest_folder, packages, macros, is_authority=True)
        return only, [only], []
    project, home = packages.project, options.home or root
    folders = (
        dbt_setting("TARGET_PATH", project) or project.setting("target-path", "target"),
        OUR_TARGET_FOLDER,
    )
    # A base borrows the working project's artifacts for the models that the change leaves alone.
    found = [
        Artifacts(each / folder, packages, macros)
        for each in dict.fromkeys((root, home))
        for folder in folders
    ]
    states = (found[-2].state_folder, dbt_setting("STATE", project), options.state_folder)
    lenders = [
        Artifacts(path, packages, macros) for path in dict.fromkeys(home / each for each in states if each)
    ]
    newest_first = sorted(
        (each for each in found if each.manifest), key=lambda each: each.generated_at, reverse=True
    )
    return found[0], newest_first, [each for each in lenders if each.manifest]


def _dialect(
    settings: Settings, connection: ConnectionSettings, packages: Packages, documents: Documents
) -> str:
    dialect = settings.dialect or connection.dialect
    if not Dialect.get(dialect):
        hint = did_you_mean(dialect, Dialect.classes) or "set `dialect:` in semantic.yml to the nearest one"
        raise invalid(f"the profile's type, `{dialect}`, is not a known dialect of SQL", hint=hint)
    if absent := sorted(packages.pins) if len(packages.all) == 1 else ():
        documents.notes.append(f"No package is installed, so {listed(absent)} went unread. Run `dbt deps`.")
    return dialect


def _places(
    readings: Mapping[str, tuple[DbtNode, NodeSql]],
    tables: Tables,
    target: Target | None,
    artifacts: Sequence[Artifacts],
) -> Iterator[tuple[str, Relation]]:
    """Where each table is built on any target, since SQL that names one outright does so on all."""
    targets = [target, *target.others] if target else []
    for name, (node, reading) in readings.items():
        own = tables.relation(name)
        yield name, in_full(own, target.for_templates if target else None)
        for each in targets:
            yield name, in_full(by_default_rules(node, reading.config, each.schema), each.for_templates)
        for entry in filter(None, (each.entry(node) for each in artifacts)):
            yield name, Relation(entry["database"], entry["schema"], entry["alias"])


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
        adapter = next(filter(None, adapters), None)
        address = {"engine": adapter or "duckdb", "problem": target}
        if not (adapter or settings.dialect):
            documents.notes.append(_NO_DIALECT)
    return settings.connection(root, address)


def _storage(node: DbtNode, config: Mapping[str, Any]) -> Literal["either", "built", "computed"]:
    if node.resource != "model" or node.is_python:
        return "built"
    return "computed" if config.get("materialized") == "ephemeral" else "either"


def _history(node: DbtNode, config: Mapping[str, Any]) -> str:
    if node.resource == "snapshot" or node.is_python:
        return "a Python model" if node.is_python else "a snapshot"
    return "an incremental model" if config.get("materialized") == "incremental" else ""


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
