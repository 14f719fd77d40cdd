"""From a folder to a project's contents."""

import re
from pathlib import Path

from semantic.project.contents import Contents
from semantic.project.contracts import find_owners, gather_contracts, unanswerable_ranges, unknown_tables
from semantic.project.documents import Documents
from semantic.project.settings import SETTINGS_FILE, Settings, UnsetVariableError, expand
from semantic.project.sql_models import read_models
from semantic.project.tables import Tables
from semantic.project.text import files_under, read_text
from semantic.project.validation import validate
from semantic.project.yaml_reader import parse_yaml, typed
from semantic.warehouse.settings import Connection, parse_url
from semantic_contracts.definitions import tables_under
from semantic_lineage.models import Models
from semantic_lineage.names import did_you_mean
from semantic_lineage.problems import InvalidError, Location, Problem
from semantic_metrics.layer import SemanticLayer

_YAML_FOLDERS = ["models", "metrics", "contracts"]


def find_root(start: Path) -> Path:
    """The nearest folder, at or above `start`, that holds a project."""
    if not start.is_dir():
        raise InvalidError(Problem(f"{start} is not a folder"))
    for folder in (start.resolve(), *start.resolve().parents):
        if (folder / SETTINGS_FILE).is_file():
            return folder
    hint = "pass --project DIR, or run `semantic demo` to get an example"
    raise InvalidError(Problem(f"no {SETTINGS_FILE} in {start.resolve()} or above it", hint=hint))


def load_contents(root: Path, *, virtual: bool = False) -> Contents:
    problems: list[Problem] = []
    settings = _read_settings(root, problems)
    connection = _connection(root, settings, problems)
    dialect = settings.dialect or connection.dialect

    documents = Documents(problems)
    for file in files_under(root, _YAML_FOLDERS, (".yml", ".yaml")):
        documents.read(root, file)
    first_reference = len(problems)

    tables = Tables()
    tables.add_sources(documents.sources, problems)
    models = read_models(root, dialect, tables, typed(settings.vars), problems)
    layer = SemanticLayer(
        documents.semantic_models, documents.metrics, dialect=dialect, saved_queries=documents.saved_queries
    )
    contracts = gather_contracts(documents, layer, tables)
    layer_problems = layer.problems()
    problems += layer_problems or unanswerable_ranges(contracts, layer)
    problems += _unknown_models(layer, models)
    try:
        known = {*tables.by_name, *map(str.lower, settings.files), *tables_under(layer, models)}
        problems += unknown_tables(contracts, known)
    except InvalidError as cycle:
        problems += cycle.problems

    if problems:
        independent = [
            problem for problem in problems[first_reference:] if not _follows_from(documents, problem)
        ]
        raise InvalidError(
            sorted(problems[:first_reference] + independent, key=lambda p: p.location or ("", 0))
        )
    owners = {name: find_owners(contracts[name], name, layer) or settings.default_owner for name in contracts}
    is_virtual = virtual or settings.models != "built"
    return Contents(root, settings, connection, tables, models, layer, contracts, owners, is_virtual)


def _read_settings(root: Path, problems: list[Problem]) -> Settings:
    """After a mistake the defaults stand in, so that the other files' mistakes are found too."""
    try:
        documents = parse_yaml(read_text(root, SETTINGS_FILE), SETTINGS_FILE, problems)
    except InvalidError as error:
        problems.extend(error.problems)
        return Settings()
    if any(documents[1:]):
        problems.append(Problem("must hold one YAML document", Location(SETTINGS_FILE)))
    data = next(iter(documents), None) or {}
    return validate(Settings, data, Location(SETTINGS_FILE), problems, SETTINGS_FILE) or Settings()


def _connection(root: Path, settings: Settings, problems: list[Problem]) -> Connection:
    address = {}
    try:
        address = parse_url(expand(settings.warehouse)) if settings.warehouse else {}
    except (ValueError, UnsetVariableError) as error:
        problems.append(Problem(f"`warehouse`: {error}", settings.location("warehouse")))
    return Connection(root=root, timezone=settings.timezone, files=settings.files, **address)


def _unknown_models(layer: SemanticLayer, models: Models) -> list[Problem]:
    return [
        Problem(
            f"unknown model `{spec.model_name}`",
            spec.location("model"),
            did_you_mean(spec.model_name, models),
        )
        for spec in layer.semantic_models.values()
        if spec.model_name not in models
    ]


def _follows_from(documents: Documents, problem: Problem) -> bool:
    """Whether a name is unknown only because the entry that declares it has a mistake of its own."""
    names = {
        part
        for name in re.findall(r"`([^`]+)`", problem.message.lower())
        for part in re.split(r"\.|__", name)
    }
    return not documents.is_complete or bool(names & documents.unreadable)
