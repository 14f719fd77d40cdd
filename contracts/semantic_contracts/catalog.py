"""What is known about the warehouse's tables before any row is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlglot import exp

from semantic_contracts.definitions import Schemas
from semantic_contracts.findings import Status
from semantic_lineage.models import ref_table
from semantic_lineage.names import ColumnName, find_name
from semantic_lineage.problems import EvaluationError, Location
from semantic_lineage.types import family

AFRESH = "afresh"
STAND_INS = "stand_ins"
"""Keys of a query's `meta`. With queries standing in for tables, the models are computed afresh too."""


@dataclass(frozen=True)
class Build:
    """What became of a model in dbt's last run."""

    failure: str = ""
    at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class TableFacts:
    """What the project says about a table's loads."""

    loaded_at_field: str | None = None
    loaded_at_query: str | None = None
    freshness_filter: str | None = None
    freshness_limits: Mapping[Status, timedelta] = field(default_factory=dict)
    freshness_exempt: bool = False
    is_seed: bool = False
    build: Build | None = None
    location: Location | None = None


class AbsentError(EvaluationError):
    """A check cannot run because `subject` is missing, which is a finding of its own."""

    def __init__(self, subject: ColumnName | str) -> None:
        super().__init__(f"{subject} is missing")
        self.subject = str(subject)


@dataclass(frozen=True)
class Catalog:
    dialect: str
    schemas: Schemas
    """The columns of each table that exists: sources, and models as they are built or computed."""
    facts: Mapping[str, TableFacts] = field(default_factory=dict)
    built: frozenset[str] = frozenset()
    """The models that are read from the warehouse, not computed from their SQL."""
    file_times: Mapping[str, datetime] = field(default_factory=dict)
    unreadable: Mapping[str, str] = field(default_factory=dict)
    only_declared: frozenset[str] = frozenset()
    """Sources whose columns are known only from the project's files."""

    def facts_of(self, table: str) -> TableFacts:
        return self.facts.get(table) or TableFacts()

    def columns(self, table: str) -> Mapping[str, str]:
        if table in self.unreadable:
            raise EvaluationError(self.unreadable[table])
        if table not in self.schemas:
            raise AbsentError(table)
        return self.schemas[table]

    def has(self, name: ColumnName) -> bool:
        return find_name(name.column, self.schemas.get(name.table, ())) is not None

    def column(self, name: ColumnName) -> exp.Column:
        """A reference to the column as the warehouse spells it."""
        spelling = find_name(name.column, self.columns(name.table))
        if spelling is None:
            raise AbsentError(name)
        return exp.column(spelling, quoted=True)

    def family(self, name: ColumnName) -> str:
        return family(self.columns(name.table)[self.column(name).name], self.dialect)


def read(table: str, *, afresh: bool = False) -> exp.Select:
    """The start of a query over a source or a model. The application binds the name to the warehouse.

    With `afresh` it computes the models from their SQL, even where they are built.
    """
    query = exp.select().from_(ref_table(table), copy=False)
    query.meta[AFRESH] = afresh
    return query
