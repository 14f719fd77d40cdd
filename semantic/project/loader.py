"""From a folder to a project's contents."""

import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from semantic.io.validation import validate
from semantic.io.yaml_reader import read_mapping
from semantic.project.cache import Cache
from semantic.project.contracts import (
    find_owners,
    gather_classes,
    gather_contracts,
    unanswerable_ranges,
    unknown_tables,
)
from semantic.project.datasets import dataset_problems, gather_datasets, sql_problems
from semantic.project.documents import Documents
from semantic.project.empty_columns import with_declared_types
from semantic.project.layer import build_layer, find_exposures, unknown_models, without_mistakes
from semantic.project.layout import Layout, LoadOptions
from semantic.project.lock_file import read_lock
from semantic.project.manifest import Manifest
from semantic.project.plain import read_plain_project
from semantic.project.settings import DBT_PROJECT_FILE, SETTINGS_FILE, Settings
from semantic_contracts.model.definitions import tables_under
from semantic_lineage.core.errors import InvalidError, Location, Problem, invalid
from semantic_lineage.core.names import did_you_mean


def holds_project(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).is_file() or (folder / DBT_PROJECT_FILE).is_file()


def find_root(start: Path) -> Path:
    """The nearest folder, at or above `start`, that holds a project."""
    if not start.is_dir():
        raise invalid(f"{start} is not a folder")
    for folder in (start.resolve(), *start.resolve().parents):
        if holds_project(folder):
            return folder
    hint = "pass --project DIR, or run `semantic demo` to get an example"
    raise invalid(f"no {SETTINGS_FILE} or {DBT_PROJECT_FILE} in {start.resolve()} or above it", hint=hint)


def load_manifest(root: Path, options: LoadOptions) -> Manifest:
    """A base is read as far as it can be, since its mistakes may be what the change repairs."""
    documents = Documents([], is_tolerant=bool(options.home) or (root / DBT_PROJECT_FILE).is_file())
    settings = _read_settings(root, documents.problems)
    if options.threads is not None and options.threads < 1:
        raise invalid("--threads must be 1 or more")
    settings = settings.model_copy(
        update={"threads": options.threads or settings.threads, "dialect": settings.named_dialect}
    )
    layout = _read_layout(root, settings, options, documents)
    lock = read_lock(root, documents.problems)
    layer, cache = build_layer(layout), Cache(root, layout, is_used=not options.home)
    has_mistakes = cache.of_layer("has mistakes", lambda: bool(layer.problems()))
    if documents.is_tolerant and (has_mistakes or documents.mistakes or unknown_models(layer, layout)):
        layer, has_mistakes = without_mistakes(layer, layout), False
    datasets = gather_datasets(documents, layout.tables)
    contracts = gather_contracts(documents, layer, layout.tables)

    references = documents.references
    if has_mistakes:
        references += layer.problems()
    elif cache.of_layer("has unanswerable ranges", lambda: bool(unanswerable_ranges(contracts, layer))):
        references += unanswerable_ranges(contracts, layer)
    references += _unknown_subscribers(settings)
    dialect = layout.models.dialect
    references += [problem for dataset in datasets.values() for problem in dataset_problems(dataset, dialect)]
    columns = (column for contract in contracts.values() for column in contract.source_columns)
    references += [problem for column in columns for problem in sql_problems(column, dialect)]
    references += unknown_models(layer, layout)
    try:
        known = {*layout.tables.by_name, *map(str.lower, settings.files), *tables_under(layer, layout.models)}
        references += unknown_tables(contracts, known)
        classes = gather_classes(documents, layout.tables, known)
    except InvalidError as cycle:
        if options.home:
            raise
        references += cycle.problems
    problems = documents.problems + [p for p in references if not _follows_from(documents, p)]
    if problems and not options.home:
        mistakes = (each for each in documents.mistakes if not _follows_from(documents, each))
        raise InvalidError(sorted([*problems, *mistakes], key=lambda problem: problem.location or ("", 0)))
    documents.mistakes += problems

    cache.save()
    owners = {name: find_owners(contracts[name], name, layer, layout.tables) for name in contracts}
    manifest = Manifest(
        **vars(layout),
        root=root,
        cache=cache,
        options=options,
        lock={} if options.manifest_folder else lock,
        settings=settings,
        layer=layer,
        contracts=contracts,
        datasets=datasets,
        classes=classes,
        owners={metric: names or settings.default_owner for metric, names in owners.items()},
        exposures=find_exposures(layout),
    )
    return with_declared_types(manifest)


def at_time(manifest: Manifest, now: datetime | None) -> Manifest:
    """The project as a run at that time sees it."""
    if not manifest.reads_clock:
        return manifest
    return load_manifest(manifest.root, replace(manifest.options, now=now, compile=False))


def _read_settings(root: Path, problems: list[Problem]) -> Settings:
    """After a mistake the defaults stand in, so that the other files' mistakes are found too."""
    if (root / "semantic.yaml").is_file() and not (root / SETTINGS_FILE).exists():
        problems.append(Problem("is not read", Location("semantic.yaml"), f"rename it {SETTINGS_FILE}"))
    try:
        data = read_mapping(root, SETTINGS_FILE, problems) if (root / SETTINGS_FILE).exists() else {}
    except InvalidError as error:
        problems.extend(error.problems)
        return Settings()
    return validate(Settings, data, Location(SETTINGS_FILE), problems, SETTINGS_FILE) or Settings()


def _read_layout(root: Path, settings: Settings, options: LoadOptions, documents: Documents) -> Layout:
    if not (root / DBT_PROJECT_FILE).is_file():
        if options.manifest_folder:
            raise invalid("dbt's artifacts can be compared only with a dbt project")
        return read_plain_project(root, settings, options, documents)

    from semantic.project.dbt.layout import read_dbt_project

    return read_dbt_project(root, settings, options, documents)


def _unknown_subscribers(settings: Settings) -> list[Problem]:
    return [
        Problem(
            f"the subscriber `{each.owner}` is not under `owners:`",
            each.location("owner"),
            did_you_mean(each.owner, settings.owners),
        )
        for each in settings.subscriptions
        if each.owner not in settings.owners and not settings.smtp
    ]


def _follows_from(documents: Documents, problem: Problem) -> bool:
    """Whether a name is unknown only because the entry that declares it has a mistake of its own."""
    parts = re.split(r"\.|__", problem.unknown_name.lower()) if problem.unknown_name else ()
    return not documents.is_complete or not documents.unreadable.isdisjoint(parts)
