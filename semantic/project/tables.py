"""The tables that a project names, and where each is in the warehouse."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from semantic.project.properties import Source
from semantic.warehouse.base import Relation
from semantic_contracts.catalog import TableFacts
from semantic_lineage.problems import Problem


@dataclass(frozen=True)
class Table:
    relation: Relation
    facts: TableFacts = field(default_factory=TableFacts)
    columns: Mapping[str, str] = field(default_factory=dict)
    """As declared, with their types where those are given."""


@dataclass
class Tables:
    by_name: dict[str, Table] = field(default_factory=dict)
    sources: dict[tuple[str, str], str] = field(default_factory=dict)
    """The name of each `source(a, b)`, which differs from `a.b` where it sets a schema or an identifier."""

    def add_sources(self, sources: Iterable[Source], problems: list[Problem]) -> None:
        for source in sources:
            for table in source.tables if source.enabled else ():
                relation = Relation(
                    source.database, source.schema_name or source.name, table.identifier or table.name
                )
                name = f"{relation.schema}.{relation.name}".lower()
                key = (source.name.lower(), table.name.lower())
                if key in self.sources:
                    problems.append(
                        Problem(f"the source `{'.'.join(key)}` is declared twice", table.location())
                    )
                freshness = source.freshness if table.freshness is None else table.freshness
                facts = TableFacts(
                    table.loaded_at_field or source.loaded_at_field, freshness is False, table.location()
                )
                columns = {column.name: column.data_type or "" for column in table.columns}
                self.sources[key] = name
                self.by_name.setdefault(name, Table(relation, facts, columns))

    def relation(self, name: str) -> Relation:
        if name in self.by_name:
            return self.by_name[name].relation
        schema, _, table = name.rpartition(".")
        return Relation(None, schema or None, table)

    def name_of(self, typed: str) -> str:
        """The name of a table that a user gave as `schema.table`, `source.table` or `model`."""
        source, _, table = typed.lower().partition(".")
        return (
            typed.lower()
            if typed.lower() in self.by_name
            else self.sources.get((source, table), typed.lower())
        )
