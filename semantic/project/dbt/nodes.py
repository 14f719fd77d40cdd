"""The models, seeds and snapshots in a dbt project's files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Literal

from semantic.formats.dbt_properties import ModelProperties
from semantic.io.files import read_text
from semantic.project.dbt.packages import Package, Packages, merge_configs

_SNAPSHOT_BLOCK = re.compile(r"\{%-?\s*snapshot\s+(\w+)\s*-?%\}(.*?)\{%-?\s*endsnapshot\s*-?%\}", re.DOTALL)


@dataclass(frozen=True)
class DbtNode:
    resource: Literal["model", "seed", "snapshot"]
    package: Package
    dbt_name: str
    file: str
    code: str
    config: Mapping[str, Any]
    """From dbt_project.yml and YAML. What its own `config()` sets comes on top."""
    version: str | None = None

    @property
    def name(self) -> str:
        return (f"{self.dbt_name}.v{self.version}" if self.version else self.dbt_name).lower()

    @property
    def unique_id(self) -> str:
        return f"{self.resource}.{self.package.name}.{self.dbt_name}" + (
            f".v{self.version}" if self.version else ""
        )

    @property
    def is_python(self) -> bool:
        return self.file.endswith(".py")

    @property
    def default_alias(self) -> str:
        return f"{self.dbt_name}_v{self.version.replace('.', '_')}" if self.version else self.dbt_name


def find_nodes(packages: Packages, properties: Iterable[ModelProperties]) -> Iterator[DbtNode]:
    """The project's own come first."""
    described = {entry.name.lower(): entry for entry in properties}
    versions = {
        stem.lower(): (entry, version)
        for entry in described.values()
        for version in entry.versions
        for stem in (
            version.defined_in or f"{entry.name}_v{version.v}",
            *([entry.name] if version.v == latest_version(entry) and not version.defined_in else []),
        )
    }

    def config(section: str, package: Package, path: tuple[str, ...], name: str) -> dict[str, Any]:
        entry = described.get(name.lower())
        return merge_configs(
            packages.config(section, package, (*path, name)), entry.all_config if entry else {}
        )

    for package in packages.all:
        for file, folders in package.files("model", (".sql", ".py")).items():
            stem, code = PurePosixPath(file).stem, read_text(package.root, file)
            if stem.lower() in versions:
                entry, version = versions[stem.lower()]
                merged = merge_configs(config("models", package, folders, entry.name), version.config)
                yield DbtNode("model", package, entry.name, file, code, merged, version.v)
            else:
                yield DbtNode("model", package, stem, file, code, config("models", package, folders, stem))
        for file, folders in package.files("seed", (".csv",)).items():
            stem = PurePosixPath(file).stem
            yield DbtNode("seed", package, stem, file, "", config("seeds", package, folders, stem))
        for file, folders in package.files("snapshot", (".sql",)).items():
            path = (*folders, PurePosixPath(file).stem)
            for name, code in _SNAPSHOT_BLOCK.findall(read_text(package.root, file)):
                yield DbtNode("snapshot", package, name, file, code, config("snapshots", package, path, name))

    for entry in described.values():
        if entry.relation and (location := entry.location()):
            package = next(
                (p for p in packages.all[1:] if location.file.startswith(f"{p.folder}/")), packages.project
            )
            code = f"select * from {{{{ {entry.relation} }}}}"
            yield DbtNode(
                "snapshot",
                package,
                entry.name,
                location.file,
                code,
                config("snapshots", package, (), entry.name),
            )


def latest_version(entry: ModelProperties) -> str:
    def order(version: str) -> tuple[float, str]:
        return (float(version), "") if re.fullmatch(r"[0-9]+(\.[0-9]+)?", version) else (0, version)

    return entry.latest_version or max((version.v for version in entry.versions), key=order)
