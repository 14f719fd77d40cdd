"""What decides a table's rows besides the SQL that is traced."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from semantic_contracts.model.seeds import Seed

Parts = Mapping[str, str]
"""Texts by their labels, such as `post_hook` or `macro tidy`."""

RUN_TIME = "<run time"
"""Starts the mark that stands for the time of a run."""


@dataclass(frozen=True, kw_only=True)
class BuildInputs:
    recipes: Mapping[str, str] = field(default_factory=dict)
    """For models whose SQL dbt varies from build to build: a hash of all that it is made of."""
    increments: Mapping[str, str] = field(default_factory=dict)
    """For incremental models: how later builds choose and merge rows, which their SQL here leaves out."""
    templates: Mapping[str, Parts] = field(default_factory=dict)
    """For models that only dbt can compile: their text, without a label, their macros and variables."""
    settings: Mapping[str, Parts] = field(default_factory=dict)
    """By table: its hooks, its `sql_header` and the like."""
    functions: Mapping[str, str] = field(default_factory=dict)
    """Those that the project creates in the warehouse."""
    seeds: Mapping[str, Seed] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    """The variables that models read, so that their values can be kept out of what is shown."""
    outdated: Collection[str] = ()
    """The models that were edited after dbt compiled them. This is not stored."""
    is_partial: bool = False
    """They were stored in format 1, which had only recipes and increments. The rest is unknown, not empty."""

    def of_table(self, table: str) -> object:
        seed = self.seeds.get(table)
        parts = self.increments.get(table), self.templates.get(table), self.settings.get(table)
        return *parts, seed and (seed.digests, seed.types)

    def to_json(self, tables: Collection[str]) -> dict[str, Any]:
        def of_these(by_table: Mapping[str, Any]) -> dict[str, Any]:
            return {name: by_table[name] for name in tables if name in by_table}

        return {
            "recipes": of_these(self.recipes),
            "increments": of_these(self.increments),
            "templates": of_these(self.templates),
            "settings": of_these(self.settings),
            "functions": dict(self.functions),
            "seeds": {name: seed.to_json() for name, seed in of_these(self.seeds).items()},
            "environment": dict(self.environment),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        keys = ("recipes", "increments", "templates", "settings", "functions", "environment")
        return cls(
            **{key: data.get(key, {}) for key in keys},
            seeds={name: Seed.from_json(seed) for name, seed in data.get("seeds", {}).items()},
            is_partial="settings" not in data,
        )
