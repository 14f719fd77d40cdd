"""A project without dbt."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from semantic.formats.dbt_properties import owners_in
from semantic.io.files import files_under, read_text
from semantic.io.yaml_reader import typed
from semantic.project.documents import Documents
from semantic.project.jinja import Environment
from semantic.project.layout import YAML_FOLDERS, YAML_SUFFIXES, Layout, LoadOptions
from semantic.project.settings import Settings, warehouse_address
from semantic.project.tables import Table, Tables
from semantic.project.templates import Names, Rendering, find_synonyms
from semantic.warehouse.base import Relation
from semantic_contracts.model.build_inputs import BuildInputs
from semantic_lineage.core.errors import EvaluationError, InvalidError, Location, Problem
from semantic_lineage.core.models import Model, Models, Synonyms


def read_plain_project(root: Path, settings: Settings, options: LoadOptions, documents: Documents) -> Layout:
    problems = documents.problems
    if settings.warehouse == "dbt" and not options.compile:
        address = _from_profile(root, settings, options)
    else:
        if options.target or options.profiles_dir or options.compile:
            problems.append(Problem("--target, --profiles-dir and --compile need a dbt project"))
        address = warehouse_address(settings, problems)
    connection = settings.connection(root, address)
    for file in files_under(root, YAML_FOLDERS, YAML_SUFFIXES):
        documents.read(root, file)
    tables, environment = Tables(), Environment()
    tables.add_sources(documents.sources, problems, {})

    files = _model_files(root, problems)
    described = {model.name.lower(): model.all_config for model in documents.models}

    def locate(name: str) -> Relation:
        unplaced = replace(names, locate=lambda other: Relation(None, None, other))
        written = Rendering(unplaced, name, files[name], read_text(root, files[name])).written_config()
        return _relation(name, described.get(name, {}) | written)

    dialect = settings.dialect or connection.dialect
    names = Names(dialect, files, tables, typed(settings.vars), environment, locate)
    models, texts = {}, {}
    for name, file in files.items():
        try:
            rendering = Rendering(names, name, file, read_text(root, file))
        except InvalidError as error:
            problems.extend(error.problems)
            continue
        models[name] = _model(rendering)
        texts[name] = rendering.text
        documents.references += rendering.problems
        config = described.get(name, {}) | rendering.config
        tables.by_name[name] = Table(
            _relation(name, config),
            storage="computed" if config.get("materialized") == "ephemeral" else "either",
            owners=owners_in(config.get("meta"), config.get("group")),
        )
    # Only a model that is built has a table that another could name.
    places = ((name, tables.relation(name)) for name in models)
    synonyms = find_synonyms(places, models)
    return Layout(
        documents=documents,
        tables=tables,
        models=Models(
            models.values(), dialect, synonyms if settings.models == "built" else Synonyms(synonyms.aliases)
        ),
        inputs=BuildInputs(environment=environment.read),
        name=settings.name or root.name,
        model_texts=texts,
        connection=connection,
        is_virtual=settings.models != "built",
    )


def _from_profile(root: Path, settings: Settings, options: LoadOptions) -> dict[str, Any]:
    """The profile named `default`, or by DBT_PROFILE."""
    from semantic.project.dbt.packages import Package
    from semantic.project.dbt.profiles import Target, find_target
    from semantic.project.dbt.warehouses import warehouse_of

    target = find_target(Package(root, "", {}, Environment()), options, settings.vars)
    address = warehouse_of(target) if isinstance(target, Target) else {"problem": target}
    return address | {"variables": settings.vars}


def _relation(name: str, config: Mapping[str, Any]) -> Relation:
    return Relation(config.get("database"), config.get("schema"), config.get("alias", name))


def _model_files(root: Path, problems: list[Problem]) -> dict[str, str]:
    files: dict[str, str] = {}
    for file in files_under(root, ["models"], (".sql",)):
        name = PurePosixPath(file).stem.lower()
        if files.setdefault(name, file) != file:
            problems.append(Problem(f"the model `{name}` is also defined by {files[name]}", Location(file)))
    return files


def _model(rendering: Rendering) -> Model:
    try:
        sql, reason = rendering.sql(), ""
    except EvaluationError as error:
        sql, reason = None, f"{rendering.file} cannot be rendered: {error}"
    return Model(rendering.model, sql, rendering.file, tuple(dict.fromkeys(rendering.inputs)), reason)
