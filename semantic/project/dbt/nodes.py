"""The models, seeds and snapshots in a dbt project's files."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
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
    is_shadowed: bool = False
    """Another package's node has the same name, and comes first."""

    @property
    def name(self) -> str:
        name = f"{self.dbt_name}.v{self.version}" if self.version else self.dbt_name
        return (f"{self.package.name}.{name}" if self.is_shadowed else name).lower()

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
    written = {(packages.holding(each.location()).name, each.name.lower()): each for each in properties}
    described = {name: entry for (_, name), entry in reversed(written.items())}
    files = {package.name: package.files("model", (".sql", ".py")) for package in packages.all}
    holders = Counter(PurePosixPath(file).stem.lower() for own in files.values() for file in own)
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
        key = name.lower()
        entry = written.get((package.name, key)) or (described.get(key) if holders[key] < 2 else None)
        return merge_configs(
            packages.config(section, package, (*path, name)), entry.all_config if entry else {}
        )

    for package in packages.all:
        for file, folders in files[package.name].items():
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
            package = packages.holding(location)
            code = f"select * from {{{{ {entry.relation} }}}}"
            yield DbtNode(
                "snapshot",
                package,
                entry.name,
                location.file,
                code,
                config("snapshots", package, (), entry.name),
            )


def named_apart(nodes: Iterable[DbtNode], is_on: Callable[[DbtNode], bool]) -> Iterator[DbtNode]:
    """The first that is enabled keeps a shared name, as when a project replaces a package's model."""
    alike = defaultdict(list)
    for node in nodes:
        alike[node.name].append(node)
    for same in alike.values():
        first, *others = [node for node in same if len(same) == 1 or is_on(node)] or same[:1]
        yield first
        yield from (replace(node, is_shadowed=True) for node in others if node.package is not first.package)


def latest_version(entry: ModelProperties) -> str:
    def order(version: str) -> tuple[float, str]:
        return (float(version), "") if re.fullmatch(r"[0-9]+(\.[0-9]+)?", version) else (0, version)

    return entry.latest_version or max((version.v for version in entry.versions), key=order)
