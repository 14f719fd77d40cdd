"""The tables that a project names, and where each is in the warehouse."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from semantic.formats.dbt_properties import Freshness, Source, SourceTable, owners_in
from semantic.project.jinja import render
from semantic.warehouse.base import Relation
from semantic_contracts.findings import Status
from semantic_contracts.model.catalog import TableFacts
from semantic_lineage.core.errors import EvaluationError, Problem
from semantic_lineage.core.logs import passed_over

_PARTS = {"database": "catalog", "project": "catalog", "schema": "schema", "dataset": "schema"}
_PARTS |= dict.fromkeys(("identifier", "name", "table"), "name")


@dataclass(frozen=True)
class Table:
    relation: Relation
    facts: TableFacts = field(default_factory=TableFacts)
    columns: Mapping[str, str] = field(default_factory=dict)
    """As declared, with their types where those are given."""
    storage: Literal["either", "built", "computed"] = "either"
    """A snapshot can only be read from the warehouse, and an ephemeral model only computed."""
    owners: tuple[str, ...] = ()
    history: str = ""
    """What it is, such as `a snapshot`, if its SQL and today's sources do not tell its rows."""
    in_production: Relation | None = None
    """Where the artifacts that dbt deferred to, or that are compared against, have it."""


class RelationText(str):
    """What `ref`, `source` and `this` give: a table's name in SQL, with the attributes of dbt's relations."""

    _locate: Callable[[], Relation]

    @classmethod
    def of(cls, text: str, locate: Callable[[], Relation]) -> Self:
        relation = cls(text)
        relation._locate = locate
        return relation

    def __getattr__(self, attribute: str) -> str:
        part = _PARTS.get(attribute)
        if value := part and getattr(self._locate(), part):
            return str(value)
        raise AttributeError(attribute)

    def include(self, database: bool = True, schema: bool = True, identifier: bool = True) -> str:
        if schema and identifier:
            return self
        wanted = {"database": database, "schema": schema, "identifier": identifier}
        return ".".join(getattr(self, part) for part in wanted if wanted[part])

    def render(self, **_: bool) -> Self:
        return self

    quote = render


@dataclass
class Tables:
    by_name: dict[str, Table] = field(default_factory=dict)
    sources: dict[tuple[str, str], str] = field(default_factory=dict)
    """The name of each `source(a, b)`, which differs from `a.b` where it sets a schema or an identifier."""
    latest_versions: dict[str, str] = field(default_factory=dict)
    in_packages: dict[tuple[str, str], str] = field(default_factory=dict)
    """What `ref(package, model)` means where another has the model's name, or it is another project's."""

    def add_sources(
        self, sources: Iterable[Source], problems: list[Problem], names: Mapping[str, Any]
    ) -> None:
        """The first of a name counts. `names` are what the Jinja of a `loaded_at_query` may use."""
        for source in sources:
            for table in (table for table in source.tables if source.enabled and table.enabled):
                key = (source.name.lower(), table.name.lower())
                if key in self.sources:
                    problems.append(
                        Problem(f"the source `{'.'.join(key)}` is declared twice", table.location())
                    )
                    continue
                relation = Relation(
                    source.database, source.schema_name or source.name, table.identifier or table.name
                )
                name = re.sub('["`]', "", f"{relation.schema}.{relation.name}".lower())
                if name in self.by_name and self.by_name[name].relation.catalog != relation.catalog:
                    name = str(relation).lower()
                columns = {column.name: column.data_type or "" for column in table.columns}
                owners = owners_in(table.all_meta) or owners_in(source.all_meta)
                self.sources[key] = name
                facts = _with_own_query(_facts(source, table), relation, names)
                self.by_name.setdefault(name, Table(relation, facts, columns, owners=owners))

    @property
    def facts(self) -> dict[str, TableFacts]:
        return {name: table.facts for name, table in self.by_name.items()}

    def relation(self, name: str) -> Relation:
        if name in self.by_name:
            return self.by_name[name].relation
        schema, _, table = name.rpartition(".")
        return Relation(None, schema or None, table)

    def ref_name(self, typed: str, package: str = "") -> str:
        """A versioned model is named `model.v2`, and its bare name means its latest version."""
        name = self.latest_versions.get(typed.lower(), typed.lower())
        named = (self.in_packages.get((package.lower(), each)) for each in (typed.lower(), name))
        return next(filter(None, named), name)

    def name_of(self, typed: str) -> str:
        """The name of a table that a user gave as `schema.table`, `source.table` or `model`."""
        name = self.ref_name(typed)
        source, _, table = name.partition(".")
        return name if name in self.by_name else self.sources.get((source, table), name)


def in_full(relation: Relation, target: Mapping[str, Any] | None) -> Relation:
    defaults = target or {}
    return Relation(
        relation.catalog or defaults.get("database"), relation.schema or defaults.get("schema"), relation.name
    )


def _with_own_query(facts: TableFacts, relation: Relation, names: Mapping[str, Any]) -> TableFacts:
    """`{{ this }}` stays, since a run may put another table in its place."""
    if facts.loaded_at_query:
        this = RelationText.of("{{ this }}", lambda: in_full(relation, names.get("target")))
        with passed_over(EvaluationError):
            return replace(facts, loaded_at_query=render(facts.loaded_at_query, {**names, "this": this}))
    return facts


def _facts(source: Source, table: SourceTable) -> TableFacts:
    """What a table sets overrides what its source sets."""
    timed = table if table.loaded_at_field or table.loaded_at_query else source
    is_exempt = (source.freshness if table.freshness is None else table.freshness) is False
    freshness: dict[str, Any] = {}
    for own in (source.freshness, table.freshness):
        if isinstance(own, Freshness) and not is_exempt:
            freshness |= {key: value for key, value in own if value is not None}
    levels = {"warn_after": Status.WARN, "error_after": Status.FAIL}
    limits = {level: freshness[key].length for key, level in levels.items() if key in freshness}
    return TableFacts(
        loaded_at_field=timed.loaded_at_field,
        loaded_at_query=timed.loaded_at_query,
        freshness_filter=freshness.get("filter"),
        freshness_limits={level: limit for level, limit in limits.items() if limit},
        freshness_exempt=is_exempt,
        location=table.location(),
    )
