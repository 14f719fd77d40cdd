"""What is known about the warehouse's tables before any row is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlglot import exp

from semantic_contracts.findings import Status
from semantic_contracts.model.definitions import Schemas
from semantic_contracts.spec.column_types import is_json, keeps_type, member_type
from semantic_lineage.core.errors import EvaluationError, Location
from semantic_lineage.core.models import ref_table
from semantic_lineage.core.names import REF_SCHEMA, ColumnName, find_name
from semantic_lineage.core.types import family

_USUAL_LOAD_COLUMNS = ("_loaded_at", "_fivetran_synced", "_airbyte_extracted_at", "last_updated")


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
    reported_load: tuple[datetime, datetime] | None = None
    """The last load as `dbt source freshness` found it, and when it looked."""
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
    recomputed: frozenset[str] = frozenset()
    """The models that are usually built and are computed in this view, and those computed from them."""
    file_times: Mapping[str, datetime] = field(default_factory=dict)
    altered: Mapping[str, datetime] = field(default_factory=dict)
    """For sources that have no load time in their rows: when the engine says that they last changed."""
    unreadable: Mapping[str, str] = field(default_factory=dict)
    addresses: Mapping[str, str] = field(default_factory=dict)
    """Where each table is, such as `analytics.orders`."""
    with_statistics: frozenset[str] = frozenset()
    """DuckDB's stored tables. It knows each block's extremes, so a narrow query on one costs little."""
    only_declared: frozenset[str] = frozenset()
    """Sources whose columns are known only from the project's files."""

    @property
    def bills_by_scan(self) -> bool:
        """Whether the engine bills by the bytes read, or starts a distributed job for each query."""
        return self.dialect not in ("duckdb", "postgres")

    def facts_of(self, table: str) -> TableFacts:
        return self.facts.get(table) or TableFacts()

    def load_column(self, table: str) -> str | None:
        usual = (name for name in _USUAL_LOAD_COLUMNS if self.has(ColumnName(table, name)))
        return self.facts_of(table).loaded_at_field or next(usual, None)

    def columns(self, table: str) -> Mapping[str, str]:
        if table in self.unreadable:
            raise EvaluationError(self.unreadable[table])
        if table not in self.schemas:
            raise AbsentError(table)
        return self.schemas[table]

    def has(self, name: ColumnName) -> bool:
        return self._find(name) is not None

    def column(self, name: ColumnName) -> exp.Expr:
        """A reference to the column, or to a member such as `address.city`, as the warehouse spells it."""
        return self._require(name)[0]

    def type_of(self, name: ColumnName) -> str:
        """Empty for a member of JSON, which has none."""
        return self._require(name)[1]

    def is_single_precision(self, column: ColumnName) -> bool:
        return self.type_of(column).lower() in ("real", "float4", "float")

    def family(self, name: ColumnName) -> str:
        return family(self.type_of(name) or "text", self.dialect)

    def holder(self, name: ColumnName) -> ColumnName | None:
        """The struct or JSON that it is a member of."""
        parent = name.column.rpartition(".")[0]
        is_column = find_name(name.column, self.schemas.get(name.table, ()))
        return ColumnName(name.table, parent) if parent and not is_column else None

    def is_in_a_list(self, name: ColumnName) -> bool:
        holder = self.holder(name)
        if holder is None or not self.has(holder):
            return holder is not None and self.is_in_a_list(holder)
        return keeps_type("array", self.type_of(holder), self.dialect)

    def sql(self, query: exp.Query) -> str:
        """For a person to run, with each table under its name in the warehouse."""
        query = query.copy()
        for table in [table for table in query.find_all(exp.Table) if table.db == REF_SCHEMA]:
            catalog, schema, name = [None, None, *self.addresses.get(table.name, table.name).split(".")][-3:]
            table.replace(exp.table_(name or "", schema, catalog))
        return query.sql(self.dialect)

    def _require(self, name: ColumnName) -> tuple[exp.Expr, str]:
        self.columns(name.table)
        if found := self._find(name):
            return found
        if self.is_in_a_list(name):
            raise EvaluationError("rules on the members of a list's items are not supported")
        raise AbsentError(name)

    def _find(self, name: ColumnName) -> tuple[exp.Expr, str] | None:
        columns = self.schemas.get(name.table, {})
        if spelling := find_name(name.column, columns):
            return exp.column(spelling, quoted=True), columns[spelling]
        holder, member = self.holder(name), name.column.rpartition(".")[2]
        outer, kind = (holder and self._find(holder)) or (None, "")
        if outer is None:
            return None
        if isinstance(outer, exp.JSONExtractScalar) or is_json(kind):
            steps = (
                outer.expression.expressions
                if isinstance(outer, exp.JSONExtractScalar)
                else [exp.JSONPathRoot()]
            )
            path = exp.JSONPath(expressions=[*steps, exp.JSONPathKey(this=member)])
            return exp.JSONExtractScalar(this=outer.this if len(steps) > 1 else outer, expression=path), ""
        found = member_type(kind, member, self.dialect)
        return (
            (exp.Dot(this=outer, expression=exp.to_identifier(found[0], quoted=True)), found[1])
            if found
            else None
        )


def read(table: str) -> exp.Select:
    """The start of a query over a source or a model. The application binds the name to the warehouse."""
    return exp.select().from_(ref_table(table), copy=False)
