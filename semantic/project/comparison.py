"""Loads what a pull request is compared against: a git ref, a project's folder, or dbt's artifacts."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from semantic.io.git import write_project_at
from semantic.project.layout import LoadOptions
from semantic.project.loader import holds_project, load_manifest
from semantic.project.manifest import Manifest
from semantic_contracts.model.build_inputs import Parts
from semantic_lineage.core.errors import EvaluationError, InvalidError, Problem
from semantic_lineage.core.models import Models


def load_sides(current: Manifest, against: str) -> tuple[Manifest, Manifest]:
    """The base, and the project with the SQL that the base's artifacts have for its unchanged models."""
    options = replace(current.options, home=current.root)
    folder = Path(against)
    if folder.name == "manifest.json" and folder.is_file():
        folder = folder.parent
    if holds_project(folder):
        return _without_borrowed_sql(_load(folder.resolve(), options, against), current), current
    if (folder / "manifest.json").is_file():
        if any(model.sql is None for model in current.models.values()):
            lent = replace(current.options, state_folder=folder.resolve(), compile=False)
            current = load_manifest(current.root, lent)
        options = replace(options, manifest_folder=folder.resolve(), compile=False)
        return load_manifest(current.root, options), current
    with TemporaryDirectory(prefix="semantic-base-") as scratch:
        write_project_at(current.root, against, Path(scratch))
        # A ref from before the project existed loads as an empty one.
        base = _load(Path(scratch), options if holds_project(Path(scratch)) else LoadOptions(), against)
    return _without_borrowed_sql(base, current), current


def _load(root: Path, options: LoadOptions, against: str) -> Manifest:
    """As much of it as can be read."""
    try:
        return load_manifest(root, options)
    except InvalidError as error:
        with TemporaryDirectory(prefix="semantic-base-") as empty:
            base = load_manifest(Path(empty), LoadOptions())
        base.documents.mistakes += error.problems
    except EvaluationError as error:
        if not options.compile:
            raise
        base = _load(root, replace(options, compile=False), against)
        base.documents.mistakes.append(Problem(" ".join(str(error).split())))
    return base


def _without_borrowed_sql(base: Manifest, current: Manifest) -> Manifest:
    """The same SQL from other macros, variables or packages may only mean that both read one manifest."""
    was, now = base.inputs.templates, current.inputs.templates
    unknown = {
        name: replace(
            base.models[name], sql=None, inputs=base.models.inputs(name), reason="dbt has not compiled it"
        )
        for name in was.keys() & now.keys()
        if base.models[name].sql == current.models[name].sql and _differ_unseen(was[name], now[name], base)
    }
    models = Models({**base.models, **unknown}.values(), base.models.dialect, base.models.synonyms)
    return replace(base, models=models) if unknown else base


def _differ_unseen(was: Parts, now: Parts, base: Manifest) -> bool:
    """Artifacts are checked against texts and macros alone, and --compile uses the installed packages."""
    unseen = ("package ",) if base.options.compile else ("package ", "variable ", "environment ")
    return any(was.get(label) != now.get(label) for label in {*was, *now} if label.startswith(unseen))
