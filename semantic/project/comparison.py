"""Loads what a pull request is compared against: a git ref, a project's folder, or dbt's artifacts."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from semantic.io.git import write_project_at
from semantic.project.layout import LoadOptions
from semantic.project.loader import holds_project, load_manifest
from semantic.project.manifest import Manifest
from semantic_lineage.core.errors import InvalidError


def load_base(current: Manifest, against: str) -> Manifest:
    options = replace(current.options, home=current.root)
    folder = Path(against)
    if folder.name == "manifest.json" and folder.is_file():
        folder = folder.parent
    if holds_project(folder):
        return _load(folder.resolve(), options, against)
    if (folder / "manifest.json").is_file():
        return _load(current.root, replace(options, manifest_folder=folder.resolve(), compile=False), against)
    with TemporaryDirectory(prefix="semantic-base-") as scratch:
        write_project_at(current.root, against, Path(scratch))
        # A ref from before the project existed loads as an empty one.
        return _load(Path(scratch), options if holds_project(Path(scratch)) else LoadOptions(), against)


def _load(root: Path, options: LoadOptions, against: str) -> Manifest:
    try:
        return load_manifest(root, options)
    except InvalidError as error:
        problems = (replace(each, message=f"in {against}: {each.message}") for each in error.problems)
        raise InvalidError(problems) from None
