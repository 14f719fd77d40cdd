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
    try:
        if holds_project(folder):
            return load_manifest(folder.resolve(), options)
        if (folder / "manifest.json").is_file():
            return load_manifest(
                current.root, replace(options, manifest_folder=folder.resolve(), compile=False)
            )
    except InvalidError as error:
        raise _in_base(error, against) from None

    with TemporaryDirectory(prefix="semantic-base-") as scratch:
        write_project_at(current.root, against, Path(scratch))
        try:
            # A ref from before the project existed loads as an empty one.
            return load_manifest(Path(scratch), options if holds_project(Path(scratch)) else LoadOptions())
        except InvalidError as error:
            raise _in_base(error, against) from None


def _in_base(error: InvalidError, against: str) -> InvalidError:
    return InvalidError(
        replace(problem, message=f"in {against}: {problem.message}") for problem in error.problems
    )
