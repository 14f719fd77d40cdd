"""`profiles.yml`: which warehouse a dbt target means."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from semantic.io.files import read_file
from semantic.io.yaml_reader import parse_mapping
from semantic.project.dbt.packages import Package
from semantic.project.jinja import render, var_reader
from semantic.project.layout import LoadOptions
from semantic_lineage.core.errors import EvaluationError, Location, invalid
from semantic_lineage.core.names import one_of

_PROFILES_FILE = "profiles.yml"


@dataclass(frozen=True)
class Target:
    profile: str
    name: str
    output: Mapping[str, Any]
    """Its settings, rendered. They may hold secrets."""
    folder: Path
    is_default: bool
    problem: str = ""
    """Why it cannot be connected to. Commands that need no warehouse still work."""
    others: Sequence["Target"] = ()
    """The profile's other targets."""

    @property
    def type(self) -> str:
        return str(self.output.get("type", ""))

    @property
    def schema(self) -> str:
        return str(self.output.get("schema") or self.output.get("dataset") or "main")

    @property
    def database(self) -> str | None:
        named = next(filter(None, map(self.output.get, ("database", "dbname", "project", "catalog"))), None)
        if named or self.type != "duckdb":
            return named
        path = str(self.output.get("path") or ":memory:")
        return "memory" if path == ":memory:" else Path(path).stem

    @property
    def for_templates(self) -> dict[str, Any]:
        return {"name": self.name, "type": self.type, "schema": self.schema, "database": self.database}


def dbt_setting(name: str, project: Package) -> str | None:
    return project.environment.get(f"DBT_ENGINE_{name}") or project.environment.get(f"DBT_{name}")


def find_target(project: Package, options: LoadOptions, variables: Mapping[str, Any]) -> Target | str:
    """The target, or why there is none. One that was asked for by name must exist.

    `variables` stand for dbt's `--vars`, the only ones that a profile sees.
    """
    chosen = options.profiles_dir or dbt_setting("PROFILES_DIR", project)
    asked = options.target or dbt_setting("TARGET", project)
    folders = [Path(chosen).absolute()] if chosen else [options.home or project.root, Path.home() / ".dbt"]
    folder = next((folder for folder in folders if (folder / _PROFILES_FILE).is_file()), None)
    name = dbt_setting("PROFILE", project) or project.setting("profile", "default")
    if folder is None:
        absence = f"there is no {_PROFILES_FILE} in {' or '.join(map(str, folders))}"
    else:
        file = _PROFILES_FILE if folder == project.root else str(folder / _PROFILES_FILE)
        profile = parse_mapping(read_file(folder / _PROFILES_FILE, file), file, [], as_dbt=True).get(name)
        if isinstance(profile, dict):
            names: dict[str, Any] = {"env_var": project.environment.secret, "var": var_reader(variables, {})}
            names |= {"fromjson": json.loads, "tojson": json.dumps, "fromyaml": yaml.safe_load}
            return _target(name, profile, asked, folder, Location(file), names)
        absence = f"{file} has no profile `{name}`"
    if options.profiles_dir or options.target:
        raise invalid(absence)
    return f"{absence}; write one for your warehouse, as for dbt Core, or pass --profiles-dir"


def _target(
    profile_name: str,
    profile: Mapping[str, Any],
    asked: str | None,
    folder: Path,
    file: Location,
    names: Mapping[str, Any],
) -> Target:
    unset: list[str] = []

    def rendered(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: rendered(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(rendered, value))
        try:
            return render(value, names) if isinstance(value, str) else value
        except EvaluationError as error:
            unset.append(f"{file.file}: {error}")
            return None

    default = str(rendered(profile.get("target")) or "default")
    name = asked or default
    outputs = profile["outputs"] if isinstance(profile.get("outputs"), dict) else {}
    if not isinstance(outputs.get(name), dict):
        hint = one_of(name, outputs)
        raise invalid(next(iter(unset), f"the profile has no target `{name}`"), file, hint)
    output = rendered(outputs[name])
    problem = next(iter(unset), "")
    others = [
        Target(profile_name, other, rendered(settings), folder, other == default)
        for other, settings in outputs.items()
        if other != name and isinstance(settings, dict)
    ]
    return Target(profile_name, name, output, folder, name == default, problem, others)
