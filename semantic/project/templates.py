"""Renders a model's SQL, as far as that needs no dbt."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from semantic.project.jinja import JINJA, Environment, render, value_of, var_reader
from semantic.project.tables import RelationText, Tables, in_full
from semantic.warehouse.base import Relation
from semantic_lineage.core.errors import EvaluationError, Location, Problem
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.models import Model, Synonyms
from semantic_lineage.core.names import REF_SCHEMA, did_you_mean
from semantic_lineage.core.walks import inputs_first

_PLAIN_CALL = re.compile(
    r"""\{\{\s*(?:ref\(\s*['"](\w+)['"]\s*\)|source\(\s*['"](\w+)['"]\s*,\s*['"](\w+)['"]\s*\))\s*\}\}"""
)
_GLUED_BEFORE = re.compile(r"(?<=\w)(?:(\s*)\{\{-|\{\{)(?=\s*(?:ref|source)\()")
_GLUED_AFTER = re.compile(r"(\b(?:ref|source)\([^{}]*\)\s*)(?:-\}\}(\s*)|\}\})(?=[A-Za-z])")
_RESERVED = ("CASE", "FROM", "GROUP", "JOIN", "ORDER", "SELECT", "UNION", "VALUES", "WHERE", "WITH")
_PATH = re.compile(r"[\w-]+(?:\.[\w-]+)+")
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_CONFIG_CALL = re.compile(r"\{#.*?#\}|\{\{-?\s*(config)\s*\(\s*\{?", re.DOTALL)
_PUNCTUATION = re.compile(rf"{_STRING}|[][(){{}},]", re.DOTALL)
_ARGUMENT = re.compile(r"""\s*['"]?([\w-]+)['"]?\s*[=:](.*)""", re.DOTALL)


@dataclass(frozen=True)
class Names:
    """What a template may refer to."""

    dialect: str
    refs: Collection[str]
    tables: Tables
    variables: Mapping[str, Any]
    environment: Environment
    locate: Callable[[str], Relation]
    """Where a model is built."""
    target: Mapping[str, Any] | None = None
    own_models: Mapping[str, str] = field(default_factory=dict)
    """What a bare name means within this package, where that differs."""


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
        # dbt's names are quoted, so they need no space around them.
        text = _GLUED_AFTER.sub(r"\1}} \2", _GLUED_BEFORE.sub(r"\1 {{", self.text))
        # Most models hold only `ref` and `source`, and those are spared the cost of Jinja.
        if not JINJA.search(_PLAIN_CALL.sub("", text)):
            return _PLAIN_CALL.sub(
                lambda call: self._ref(call[1]) if call[1] else self._source(call[2], call[3]), text
            )
        return render(text, self._jinja_names())

    def written_config(self) -> dict[str, Any]:
        """What its `config()` sets, as far as that is known without rendering the rest."""
        config, names = {}, self._jinja_names()
        for key, expression in split_config(self.text)[1].items():
            with passed_over(EvaluationError):
                config[key] = value_of(expression, names)
        return config

    def _jinja_names(self) -> dict[str, Any]:
        names: dict[str, Any] = {
            "ref": self._ref,
            "source": self._source,
            "config": self._config,
            "env_var": self.names.environment.noted,
            "is_incremental": lambda: False,
            "this": self._relation(self.model, is_source=False),
            **({"target": self.names.target} if self.names.target else {}),
        }
        names["var"] = var_reader(self.names.variables, names)
        return names

    def _ref(self, *package_and_name: str, v: object = None, version: object = None) -> str:
        *package, written = package_and_name
        wanted, tables = version if v is None else v, self.names.tables
        name = tables.ref_name(written if wanted is None else f"{written}.v{wanted}", *package[:1])
        name = name if package else self.names.own_models.get(name, name)
        is_source = name not in self.names.refs and name in tables.by_name
        if name not in self.names.refs and not is_source:
            self._unknown("model", name, written, self.names.refs)
        self.inputs.append(name)
        return self._relation(name, is_source=is_source)

    def _source(self, source: str, table: str) -> str:
        sources = self.names.tables.sources
        name = sources.get((source.lower(), table.lower()))
        if name is None:
            name = f"{source}.{table}"
            self._unknown("source", name, table, [".".join(key) for key in sources])
        self.inputs.append(name)
        return self._relation(name, is_source=True)

    def _relation(self, name: str, *, is_source: bool) -> RelationText:
        locate = self.names.tables.relation if is_source else self.names.locate
        text = table_sql(name, self.names.dialect, is_source=is_source)
        return RelationText.of(text, lambda: in_full(locate(name), self.names.target))

    def _config(self, *mappings: Mapping[str, Any], **settings: Any) -> str:
        for mapping in (*mappings, settings):
            self.config.update(mapping)
        return ""

    def _unknown(self, noun: str, name: str, written: str, known: Collection[str]) -> None:
        call = re.search(f"['\"]{re.escape(written)}['\"]", self.text)
        line = self.text.count("\n", 0, call.start() if call else 0) + 1
        location, hint = Location(self.file, line), did_you_mean(name, known)
        self.problems.append(Problem(f"unknown {noun} `{name}`", location, hint, unknown_name=name))


def split_config(template: str) -> tuple[str, dict[str, str]]:
    """The template without its `config()` calls, and the Jinja of each of their arguments."""
    kept, arguments, position = [], [], 0
    for call in _CONFIG_CALL.finditer(template):
        if not call[1] or call.start() < position:
            continue
        kept.append(template[position : call.start()])
        depth, position = 0, call.end()
        for mark in _PUNCTUATION.finditer(template, position):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            if depth < 0 or (depth == 0 and mark[0] == ","):
                arguments.append(template[position : mark.start()])
                position = mark.end()
            if depth < 0:
                break
        position = template.find("}}", position) + 2 if "}}" in template[position:] else len(template)
    named = filter(None, map(_ARGUMENT.fullmatch, arguments))
    return "".join(kept) + template[position:], {each[1]: each[2].strip() for each in named}


def find_synonyms(relations: Iterable[tuple[str, Relation]], models: Mapping[str, Model]) -> Synonyms:
    """`relations` has every place where a table may be built. Only names that some SQL uses are kept."""
    texts = {name: re.sub(r'["`\[\]]', "", (model.sql or "").lower()) for name, model in models.items()}
    users = defaultdict(set)
    for name, text in texts.items():
        for path in _PATH.findall(text):
            users[path].add(name)
    qualifiers = {path.rpartition(".")[0] for path in users}
    aliases: dict[str, str] = {}
    built: dict[str, str] = {}
    for name, relation in relations:
        if relation.name.lower() != name and relation.name.lower() in qualifiers:
            aliases.setdefault(name, relation.name)
        for path in (str(relation).lower(), str(relation._replace(catalog=None)).lower()):
            if name in models and path in users:
                built.setdefault(path, name)

    def above(model: str) -> list[str]:
        named = (name for path, name in built.items() if model in users[path])
        return [*models[model].inputs, *named] if model in models else []

    # A model that reads the table of one below it reads an earlier build, and makes no cycle.
    for path, name in list(built.items()):
        if not users[path].isdisjoint(inputs_first([name], above)):
            del built[path]
    return Synonyms(aliases, built)


def table_sql(name: str, dialect: str, *, is_source: bool = False) -> str:
    """How SQL names a table here: the same for every target."""
    parts = name.split(".") if is_source and name.count(".") == 1 else (REF_SCHEMA, name)
    return ".".join(
        part
        if part.isidentifier() and part.upper() not in _RESERVED
        else exp.to_identifier(part, quoted=True).sql(dialect)
        for part in parts
    )
