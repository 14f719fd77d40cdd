"""The SQL models of a plain project."""

from pathlib import Path, PurePosixPath
from typing import Any

from semantic.project.tables import Table, Tables
from semantic.project.templates import Names, Rendering
from semantic.project.text import files_under, read_text
from semantic.warehouse.base import Relation
from semantic_lineage.models import Model, Models
from semantic_lineage.problems import EvaluationError, InvalidError, Location, Problem


def read_models(
    root: Path, dialect: str, tables: Tables, variables: dict[str, Any], problems: list[Problem]
) -> Models:
    """Also tells `tables` where each model is when it is built."""
    files: dict[str, str] = {}
    for file in files_under(root, ["models"], (".sql",)):
        name = PurePosixPath(file).stem.lower()
        if files.setdefault(name, file) != file:
            problems.append(Problem(f"the model `{name}` is also defined by {files[name]}", Location(file)))

    names = Names(dialect, files, tables, variables)
    models = []
    for name, file in files.items():
        try:
            rendering = Rendering(names, file, read_text(root, file))
        except InvalidError as error:
            problems.extend(error.problems)
            continue
        try:
            models.append(Model(name, rendering.sql(), file, tuple(dict.fromkeys(rendering.inputs))))
        except EvaluationError as error:
            models.append(Model(name, None, file, tuple(dict.fromkeys(rendering.inputs)), str(error)))
        problems.extend(rendering.problems)
        config = rendering.config
        tables.by_name[name] = Table(
            Relation(config.get("database"), config.get("schema"), config.get("alias", name))
        )
    return Models(models, dialect)
