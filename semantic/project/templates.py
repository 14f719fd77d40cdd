"""Renders the Jinja in a model's SQL, as far as that needs no dbt."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from semantic.project.tables import Tables
from semantic_lineage.names import REF_SCHEMA, did_you_mean
from semantic_lineage.problems import EvaluationError, Location, Problem

if TYPE_CHECKING:
    from jinja2.sandbox import SandboxedEnvironment

_PLAIN_CALL = re.compile(
    r"""\{\{\s*(?:ref\(\s*['"](\w+)['"]\s*\)|source\(\s*['"](\w+)['"]\s*,\s*['"](\w+)['"]\s*\))\s*\}\}"""
)
_JINJA = re.compile(r"\{[{%#]")
_UNSET: Any = object()


@dataclass(frozen=True)
class Names:
    """What a template may refer to."""

    dialect: str
    models: Collection[str]
    tables: Tables
    variables: Mapping[str, Any]


@dataclass
class Rendering:
    """One model's template. It collects what the template reads and configures."""

    names: Names
    file: str
    text: str
    inputs: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def sql(self) -> str:
        """Raises EvaluationError where the template needs more than we can give it."""
        # Most models hold only `ref` and `source`, and those are spared the cost of Jinja.
        if not _JINJA.search(_PLAIN_CALL.sub("", self.text)):
            return _PLAIN_CALL.sub(
                lambda call: self._ref(call[1]) if call[1] else self._source(call[2], call[3]), self.text
            )
        calls = {
            "ref": self._ref,
            "source": self._source,
            "config": self._config,
            "var": self._var,
            "env_var": env_var,
        }
        try:
            return _environment().from_string(self.text).render(calls)
        except Exception as error:  # A template can raise anything that Python can.
            line = f":{error.lineno}" if hasattr(error, "lineno") else ""
            raise EvaluationError(f"{self.file}{line} cannot be rendered: {error}") from None

    def _ref(self, name: str) -> str:
        if name.lower() not in self.names.models:
            self._unknown("model", name, name, self.names.models)
        return self._reads(name.lower(), REF_SCHEMA, name.lower())

    def _source(self, source: str, table: str) -> str:
        sources = self.names.tables.sources
        name = sources.get((source.lower(), table.lower()))
        if name is None:
            name = f"{source}.{table}"
            self._unknown("source", name, table, [".".join(key) for key in sources])
        return self._reads(name, *name.split(".", 1))

    def _reads(self, name: str, *parts: str) -> str:
        self.inputs.append(name)
        return ".".join(
            part if part.isidentifier() else exp.to_identifier(part, quoted=True).sql(self.names.dialect)
            for part in parts
        )

    def _config(self, *mappings: Mapping[str, Any], **settings: Any) -> str:
        for mapping in (*mappings, settings):
            self.config.update(mapping)
        return ""

    def _var(self, name: str, default: Any = _UNSET) -> Any:
        value = self.names.variables.get(name, default)
        if value is _UNSET:
            raise LookupError(f"the variable `{name}` has no value; set it under `vars:`")
        return value

    def _unknown(self, noun: str, name: str, written: str, known: Collection[str]) -> None:
        call = re.search(f"['\"]{re.escape(written)}['\"]", self.text)
        line = self.text.count("\n", 0, call.start() if call else 0) + 1
        self.problems.append(
            Problem(f"unknown {noun} `{name}`", Location(self.file, line), did_you_mean(name, known))
        )


def env_var(name: str, default: Any = _UNSET) -> Any:
    value = os.environ.get(name, default)
    if value is _UNSET:
        raise LookupError(f"the environment variable {name} is not set")
    return value


@cache
def _environment() -> "SandboxedEnvironment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    return SandboxedEnvironment(
        undefined=StrictUndefined, extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"]
    )
