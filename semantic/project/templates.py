"""Renders a model's SQL, as far as that needs no dbt."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from semantic.project.jinja import JINJA, render, var_reader
from semantic.project.tables import Tables
from semantic_lineage.core.errors import Location, Problem
from semantic_lineage.core.names import REF_SCHEMA, did_you_mean

_PLAIN_CALL = re.compile(
    r"""\{\{\s*(?:ref\(\s*['"](\w+)['"]\s*\)|source\(\s*['"](\w+)['"]\s*,\s*['"](\w+)['"]\s*\))\s*\}\}"""
)


@dataclass(frozen=True)
class Names:
    """What a template may refer to."""

    dialect: str
    refs: Collection[str]
    tables: Tables
    variables: Mapping[str, Any]
    target: Mapping[str, Any] | None = None


@dataclass
class Rendering:
    """One model's template. It collects what the template reads and configures."""

    names: Names
    model: str
    file: str
    text: str
    inputs: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def sql(self) -> str:
        """As on a first build. Raises EvaluationError where the template needs more than we can give it."""
        # Most models hold only `ref` and `source`, and those are spared the cost of Jinja.
        if not JINJA.search(_PLAIN_CALL.sub("", self.text)):
            return _PLAIN_CALL.sub(
                lambda call: self._ref(call[1]) if call[1] else self._source(call[2], call[3]), self.text
            )
        names: dict[str, Any] = {
            "ref": self._ref,
            "source": self._source,
            "config": self._config,
            "is_incremental": lambda: False,
            "this": table_sql(self.model, self.names.dialect),
            **({"target": self.names.target} if self.names.target else {}),
        }
        names["var"] = var_reader(self.names.variables, names)
        return render(self.text, names)

    def _ref(self, *package_and_name: str, v: object = None, version: object = None) -> str:
        written, wanted = package_and_name[-1], version if v is None else v
        name = self.names.tables.ref_name(written if wanted is None else f"{written}.v{wanted}")
        if name not in self.names.refs:
            self._unknown("model", name, written, self.names.refs)
        self.inputs.append(name)
        return table_sql(name, self.names.dialect)

    def _source(self, source: str, table: str) -> str:
        sources = self.names.tables.sources
        name = sources.get((source.lower(), table.lower()))
        if name is None:
            name = f"{source}.{table}"
            self._unknown("source", name, table, [".".join(key) for key in sources])
        self.inputs.append(name)
        return table_sql(name, self.names.dialect, is_source=True)

    def _config(self, *mappings: Mapping[str, Any], **settings: Any) -> str:
        for mapping in (*mappings, settings):
            self.config.update(mapping)
        return ""

    def _unknown(self, noun: str, name: str, written: str, known: Collection[str]) -> None:
        call = re.search(f"['\"]{re.escape(written)}['\"]", self.text)
        line = self.text.count("\n", 0, call.start() if call else 0) + 1
        location, hint = Location(self.file, line), did_you_mean(name, known)
        self.problems.append(Problem(f"unknown {noun} `{name}`", location, hint, unknown_name=name))


def table_sql(name: str, dialect: str, *, is_source: bool = False) -> str:
    """How SQL names a table here: the same for every target."""
    parts = name.split(".") if is_source and name.count(".") == 1 else (REF_SCHEMA, name)
    return ".".join(
        part if part.isidentifier() else exp.to_identifier(part, quoted=True).sql(dialect) for part in parts
    )
