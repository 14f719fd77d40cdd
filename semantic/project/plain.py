"""A project without dbt."""

from pathlib import Path, PurePosixPath

from semantic.formats.dbt_properties import owners_in
from semantic.io.files import files_under, read_text
from semantic.io.yaml_reader import typed
from semantic.project.documents import Documents
from semantic.project.layout import YAML_FOLDERS, YAML_SUFFIXES, Layout, LoadOptions
from semantic.project.settings import Settings, warehouse_address
from semantic.project.tables import Table, Tables
from semantic.project.templates import Names, Rendering
from semantic.warehouse.base import Relation
from semantic_lineage.core.errors import EvaluationError, InvalidError, Location, Problem
from semantic_lineage.core.models import Model, Models


def read_plain_project(root: Path, settings: Settings, options: LoadOptions, documents: Documents) -> Layout:
    problems = documents.problems
    if options.target or options.profiles_dir or options.compile:
        problems.append(Problem("--target, --profiles-dir and --compile need a dbt project"))
    address = warehouse_address(settings, problems)
    connection = settings.connection(root, address)
    for file in files_under(root, YAML_FOLDERS, YAML_SUFFIXES):
        documents.read(root, file)
    tables = Tables()
    tables.add_sources(documents.sources, problems)

    files = _model_files(root, problems)
    names = Names(settings.dialect or connection.dialect, files, tables, typed(settings.vars))
    described = {model.name.lower(): model.all_config for model in documents.models}
    models, texts = [], {}
    for name, file in files.items():
        try:
            rendering = Rendering(names, name, file, read_text(root, file))
        except InvalidError as error:
            problems.extend(error.problems)
            continue
        models.append(_model(rendering))
        texts[name] = rendering.text
        documents.references += rendering.problems
        config = described.get(name, {}) | rendering.config
        tables.by_name[name] = Table(
            Relation(config.get("database"), config.get("schema"), config.get("alias", name)),
            storage="computed" if config.get("materialized") == "ephemeral" else "either",
            owners=owners_in(config.get("meta"), config.get("group")),
        )
    return Layout(
        documents=documents,
        tables=tables,
        models=Models(models, names.dialect),
        name=settings.name or root.name,
        model_texts=texts,
        connection=connection,
        is_virtual=settings.models != "built",
    )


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
