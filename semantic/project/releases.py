"""The published versions of dataset contracts: one file each, where the loader does not look."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from semantic.io.files import files_under, write_text
from semantic.io.git import write_project_at
from semantic.io.validation import validate
from semantic.io.yaml_reader import read_mapping
from semantic.io.yaml_writer import contract_yaml
from semantic.project.manifest import Manifest
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.versions.revision import Releases
from semantic_contracts.versions.semver import Version
from semantic_lineage.core.errors import InvalidError, Location, Problem

RELEASES_FOLDER = "contracts/.published"


def read_releases(root: Path) -> dict[str, Releases]:
    releases: dict[str, dict[Version, DatasetContract]] = defaultdict(dict)
    problems: list[Problem] = []
    for file in files_under(root, [RELEASES_FOLDER], (".yml",)):
        if contract := validate(
            DatasetContract, read_mapping(root, file, problems), Location(file), problems
        ):
            releases[contract.dataset][Version.parse(contract.version)] = contract
    if problems:
        raise InvalidError(problems)
    return dict(releases)


def base_releases(current: Manifest, base: Manifest, against: str) -> dict[str, Releases]:
    if base.options.manifest_folder or not base.datasets:
        return {}
    if base.root.is_dir():
        return read_releases(base.root)
    with TemporaryDirectory(prefix="semantic-base-") as scratch:  # A git ref's folder is gone once loaded.
        write_project_at(current.root, against, Path(scratch))
        return read_releases(Path(scratch))


def release_file(contract: DatasetContract) -> str:
    folder = quote(contract.dataset, safe="")
    visible = f"%2E{folder[1:]}" if folder.startswith(".") else folder
    return f"{RELEASES_FOLDER}/{visible}/{Version.parse(contract.version)}.yml"


def write_release(root: Path, contract: DatasetContract, now: datetime) -> None:
    header = f"# Published on {now:%Y-%m-%d} by `semantic contract publish`. Do not edit.\n"
    write_text(root, release_file(contract), header + contract_yaml(contract))
