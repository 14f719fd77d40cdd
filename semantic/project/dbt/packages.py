"""`dbt_project.yml`, of the project and of each installed package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import cached_property
from io import StringIO
from pathlib import Path, PurePosixPath
from typing import Any

from semantic.io.files import files_under, read_text
from semantic.io.yaml_reader import read_mapping, typed
from semantic.project.jinja import CLOCK, Environment, clock_names, render, var_reader
from semantic.project.settings import DBT_PROJECT_FILE
from semantic_lineage.core.errors import EvaluationError, InvalidError, Location, invalid
from semantic_lineage.core.logs import passed_over
from semantic_metrics.spec.base import LocatedDict, as_list, without

_VARS_FILE = "vars.yml"
_DEFAULT_FOLDERS = {"analysis": ["analyses"], "osi": ["osi", "OSI"]}
HOOKS = ("pre_hook", "post_hook")
_RENDERED_LATER = (*HOOKS, "sql_header")
_SETTINGS_THAT_ARE_MAPPINGS = ("meta", "freshness", "column_types", "snapshot_meta_column_names")


@dataclass(frozen=True)
class Package:
    root: Path
    """Of the whole project."""
    folder: str
    """Where the package is, from the root. Empty for the project itself."""
    settings: Mapping[str, Any]
    environment: Environment

    @cached_property
    def name(self) -> str:
        return str(self.settings.get("name"))

    def path(self, relative: str) -> str:
        return PurePosixPath(self.folder, relative).as_posix()

    def setting(self, key: str, default: str) -> str:
        try:
            return render(str(self.settings.get(key) or default), {"env_var": self.environment.public})
        except EvaluationError as error:
            raise invalid(f"`{key}`: {error}", Location(self.path(DBT_PROJECT_FILE))) from None

    def files(self, kind: str, suffixes: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        """The files under `model-paths` or the like, each with the folders that its config is nested by."""
        written = self.settings.get(f"{kind}-paths") or _DEFAULT_FOLDERS.get(kind, f"{kind}s")
        folders = [self.path(str(folder)) for folder in (written if isinstance(written, list) else [written])]
        return {
            file: PurePosixPath(file).relative_to(folder).parts[:-1]
            for folder in folders
            for file in files_under(self.root, [folder], suffixes)
            if not self._is_ignored(file)
        }

    @cached_property
    def _ignored(self) -> list[str]:
        file = self.path(".dbtignore")
        lines = read_text(self.root, file).splitlines() if (self.root / file).is_file() else []
        return [line.strip() for line in lines if line.strip() and not line.startswith("#")]

    def _is_ignored(self, file: str) -> bool:
        """As git would: the last pattern that matches the file, or a folder above it, decides."""
        is_ignored, path = False, file.removeprefix(self.folder).strip("/")
        for line in self._ignored:
            pattern = line.removeprefix("!").rstrip("/")
            spellings = {pattern.lstrip("/"), pattern.lstrip("/").replace("**/", "")}
            spellings |= set() if "/" in pattern else {f"*/{pattern}"}
            if any(fnmatchcase(path, spelling + rest) for spelling in spellings for rest in ("", "/*")):
                is_ignored = not line.startswith("!")
        return is_ignored


class Packages:
    """The project comes first, and what it sets for a package overrides the package's own."""

    def __init__(
        self, root: Path, overrides: Mapping[str, Any], home: Path | None, now: datetime | None
    ) -> None:
        """A project without installed packages borrows those of `home`."""
        self.environment = environment = Environment(_read_dot_env(root, home))
        self.project = Package(root, "", read_mapping(root, DBT_PROJECT_FILE, [], as_dbt=True), environment)
        folder = self.project.setting("packages-install-path", "dbt_packages")
        holder = home if home and not (root / folder).is_dir() else root
        self.install_folder = holder / folder
        installed = []
        for path in sorted(self.install_folder.glob(f"*/{DBT_PROJECT_FILE}")):
            place = f"{folder}/{path.parent.name}"
            settings = read_mapping(holder, f"{place}/{DBT_PROJECT_FILE}", [], as_dbt=True)
            installed.append(Package(holder, place, settings, environment))
        self.all = [self.project, *installed]
        self.target: Mapping[str, Any] | None = None
        self.reads_clock = False
        self._overrides, self._now = overrides, now
        has_own_file = (root / _VARS_FILE).is_file()
        self._vars = (
            read_mapping(root, _VARS_FILE, [], as_dbt=True) if has_own_file else self.project.settings
        ).get("vars")
        self._variables: dict[str, dict[str, Any]] = {}
        self._rendered: dict[tuple[str, str], str] = {}

    @cached_property
    def pins(self) -> dict[str, str]:
        """The version of each package that the project asks for, whether or not it is installed."""
        pins = {}
        for file in ("dependencies.yml", "packages.yml", "package-lock.yml"):
            for entry in self._listed(file, "packages"):
                address = str(entry.get("package") or entry.get("git") or entry.get("local") or "")
                name = entry.get("name") or PurePosixPath(address).name.removesuffix(".git").replace("-", "_")
                pins[str(name)] = str(entry.get("version") or entry.get("revision") or "")
        return pins

    @cached_property
    def other_projects(self) -> set[str]:
        """dbt Mesh's."""
        return {str(entry.get("name")).lower() for entry in self._listed("dependencies.yml", "projects")}

    def _listed(self, file: str, key: str) -> list[dict[str, Any]]:
        with passed_over(InvalidError):
            entries = read_mapping(self.project.root, file, [], as_dbt=True).get(key)
            return [each for each in entries if isinstance(each, dict)] if isinstance(entries, list) else []
        return []

    def holding(self, location: Location | None) -> Package:
        inside = (each for each in self.all[1:] if location and location.file.startswith(f"{each.folder}/"))
        return next(inside, self.project)

    def names(self, package: Package) -> dict[str, Any]:
        """What Jinja in YAML may use."""
        names: dict[str, Any] = {"target": self.target} if self.target else {}
        names["env_var"] = self.environment.public
        names["var"] = var_reader(self.variables(package), names)
        return names

    def variables(self, package: Package) -> dict[str, Any]:
        if package.name not in self._variables:
            merged: dict[str, Any] = {}
            for written in (package.settings.get("vars"), self._vars, self._overrides):
                if isinstance(written, dict):
                    scoped = written.get(package.name)
                    merged |= written | (scoped if isinstance(scoped, dict) else {})
            self._variables[package.name] = typed(merged)
        return self._variables[package.name]

    def rendered(self, text: str, package: Package, *, is_timed: bool = False) -> str:
        """A YAML value as dbt renders it. One that needs more than we have stays as it is written."""
        if is_timed and CLOCK.search(text):
            self.reads_clock = True
            with passed_over(EvaluationError):
                return render(text, self.names(package) | clock_names(self._now or datetime.now(UTC)))
        if (package.name, text) not in self._rendered:
            self._rendered[package.name, text] = text
            with passed_over(EvaluationError):
                self._rendered[package.name, text] = render(text, self.names(package))
        return self._rendered[package.name, text]

    def config(self, section: str, package: Package, path: Sequence[str]) -> dict[str, Any]:
        """What `models:` or another section sets for a resource, from the outermost folder inward."""
        config: dict[str, Any] = {}
        for owner in (package, self.project) if package is not self.project else (package,):
            level = owner.settings.get(section)
            for step in (package.name, *path, None):
                if not isinstance(level, dict):
                    break
                config = merge_configs(config, self._settings_at(level, package))
                level = level.get(step)
        return config

    def _settings_at(self, level: Mapping[str, Any], package: Package) -> dict[str, Any]:
        return {
            key.lstrip("+"): (
                self.rendered(value, package)
                if isinstance(value, str) and not is_rendered_later(key)
                else value
            )
            for key, value in level.items()
            if key.startswith("+")
            or not isinstance(value, dict)
            or key in _SETTINGS_THAT_ARE_MAPPINGS
            or is_rendered_later(key)
        }


def _read_dot_env(root: Path, home: Path | None) -> dict[str, str]:
    """The nearest one. A base that has none of its own borrows that of `home`."""
    for folder in (root, home or root, *(home or root).parents):
        if (folder / ".env").is_file():
            from dotenv import dotenv_values

            with passed_over(InvalidError):  # One that cannot be read is not this user's.
                values = dotenv_values(stream=StringIO(read_text(folder, ".env")))
                return {name: value for name, value in values.items() if value is not None}
    return {}


def is_rendered_later(key: str) -> bool:
    return key.lstrip("+").replace("-", "_") in _RENDERED_LATER


def merge_configs(*configs: Mapping[str, Any]) -> dict[str, Any]:
    """Later ones win, but `meta` is merged by key and tags and hooks add up."""
    merged: dict[str, Any] = {}
    for config in configs:
        for key, value in config.items():
            key = key.replace("-", "_") if is_rendered_later(key) else key
            earlier = merged.get(key)
            if key in HOOKS:
                value = [*(earlier or ()), *as_list(value or [])]
            elif key == "column_types" and isinstance(earlier, dict) and isinstance(value, dict):
                value = earlier | value
            elif key == "meta" and isinstance(earlier, dict) and isinstance(value, dict):
                value = without(value if isinstance(value, LocatedDict) else earlier)
                value.update(earlier | config[key])
            elif key == "tags" and earlier and value:
                value = [
                    tag for tags in (earlier, value) for tag in (tags if isinstance(tags, list) else [tags])
                ]
            merged[key] = value
    return merged
