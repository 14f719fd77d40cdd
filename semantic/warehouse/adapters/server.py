"""What every warehouse on a server does alike. Its adapter connects, lists columns, runs and cancels."""

import re
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Generic
from zoneinfo import ZoneInfo

from sqlglot import exp

from semantic.warehouse.adapters.catalogs import Tables, from_catalog, is_hive, modification_times
from semantic.warehouse.adapters.pool import (
    TAG,
    AnyConnection,
    Connection,
    ConnectionPool,
    DroppedError,
    Result,
)
from semantic.warehouse.base import Relation, Rows, Warehouse, tables_in
from semantic.warehouse.costs import Cost
from semantic.warehouse.dialects.engine import Engine
from semantic.warehouse.dialects.names import exact_name
from semantic.warehouse.dialects.rewrites import rewrite_for
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.types import family

_DEFAULT_THREADS = 4
_IS_ABSENT = re.compile(r"(TABLE_OR_VIEW|SCHEMA)_NOT_FOUND|does not match any table|Not found: Table")
_RUN_CODE = {"reflect", "try_reflect", "java_method"}


class Server(Warehouse, Generic[AnyConnection]):
    catalog: str | None = None
    schema: str | None = None
    """Of tables that are named without one."""

    def __init__(self, settings: ConnectionSettings) -> None:
        super().__init__()
        self.dialect = settings.dialect
        if settings.files:
            raise EvaluationError(
                f"`files` are read by DuckDB, and this project's warehouse is {self.dialect}"
            )
        self.settings = settings
        self.catalog, self.schema = settings.catalog, settings.schema
        self.threads = settings.threads or _DEFAULT_THREADS
        self._pool = ConnectionPool(self.open, self.threads, settings.timeout)
        self._found: dict[Relation, Relation | None] = {}
        self._last = threading.local()
        self._columns: dict[str, Mapping[str, str]] = {}

    @abstractmethod
    def open(self) -> AnyConnection: ...

    def list_columns(self, catalog: str | None, relations: Sequence[Relation]) -> Tables:
        """Of at least these tables, under their stored names, in a few calls however many they are."""
        if is_hive(self.dialect, catalog):
            return self.columns_one_by_one(relations)
        return from_catalog(self._fetch, self.dialect, catalog, relations)

    def columns_one_by_one(self, relations: Sequence[Relation]) -> Tables:
        tables = {}
        for relation in relations:
            table = exp.table_(relation.name, relation.schema, relation.catalog, quoted=True)
            try:
                tables[relation] = self._result_columns(exp.select("*").from_(table).sql(self.dialect))
            except DroppedError:
                raise
            except EvaluationError as error:
                if not _IS_ABSENT.search(str(error)):
                    self.unreadable[relation] = str(error)
        return tables

    def altered_at(self, relations: Sequence[Relation]) -> dict[Relation, datetime]:
        stored = {relation: found for relation in relations if (found := self._found.get(relation))}
        times = self.last_modified(list(stored.values())) if stored else {}
        return {relation: times[found] for relation, found in stored.items() if found in times}

    def last_modified(self, relations: Sequence[Relation]) -> dict[Relation, datetime]:
        """Of tables under their stored names."""
        return modification_times(self._fetch, self.dialect, relations)

    def ask(self, question: Callable[[AnyConnection], Result]) -> Result:
        try:
            return self._pool.use(question)
        except EvaluationError as error:
            error.args = (self.settings.without_secrets(str(error)),)
            raise error from None

    def describe(self, relations: Iterable[Relation]) -> Tables:
        wanted = {relation: self._in_full(relation) for relation in relations}
        tables: Tables = {}
        for catalog in dict.fromkeys(full.catalog for full in wanted.values()):
            there = {relation: _bare(full) for relation, full in wanted.items() if full.catalog == catalog}
            try:
                tables |= self.list_columns(catalog, list(there.values()))
            except DroppedError:
                raise
            except EvaluationError as error:
                if catalog == self.catalog:
                    raise
                self.unreadable |= dict.fromkeys(there, str(error))
        by_folded = {_folded(stored): stored for stored in tables}
        for relation, full in zip(wanted, map(_bare, wanted.values()), strict=True):
            # As unquoted SQL would find it, else as it is written, else in any case.
            spellings = (self._unquoted(wanted[relation]), full, by_folded.get(_folded(full)))
            self._found[relation] = next((each for each in spellings if each in tables), None)
            if full in self.unreadable:
                self.unreadable[relation] = self.unreadable[full]
        self._columns |= {stored.name: columns for stored, columns in tables.items()}
        return {relation: tables[stored] for relation in wanted if (stored := self._found[relation])}

    def locate(self, relations: Iterable[Relation]) -> None:
        self.describe(relation for relation in relations if relation not in self._found)

    def table(self, relation: Relation) -> exp.Table:
        self.locate([relation])
        if relation in self.unreadable:
            raise EvaluationError(self.unreadable[relation])
        catalog, schema, name = self._found[relation] or self._unquoted(self._in_full(relation))
        return exp.table_(name, schema, catalog and exact_name(catalog, self.dialect), quoted=True)

    def close(self) -> None:
        self._pool.close()

    def _adapt(self, tree: exp.Expr) -> None:
        if tree.find(exp.QueryTransform) or any(
            f.name.lower() in _RUN_CODE for f in tree.find_all(exp.Anonymous)
        ):
            raise EvaluationError("SQL that runs a program or a Java method is refused")
        read = [
            self._columns.get(name, {})
            for name in dict.fromkeys(each.name for each in tree.find_all(exp.Table))
        ]
        is_zoned = any(map(self._has_zoned_times, read))
        columns = {name.lower(): kind for each in read for name, kind in each.items()}
        engine = Engine(self.dialect, self.settings.timezone, is_zoned, self._type_of, columns)
        rewrite_for(engine, tree)

    def _fetch(self, sql: str) -> Rows:
        zone = ZoneInfo(self.settings.timezone)
        rows, self._last.bytes = self.ask(lambda link: (link.rows(f"/* {TAG} */ {sql}"), link.bytes_read))
        return [
            tuple(
                cell.astimezone(zone) if isinstance(cell, datetime) and cell.tzinfo else cell for cell in row
            )
            for row in rows
        ]

    def _costs_of_last(self, tree: exp.Query) -> list[Cost]:
        return [Cost(tables_in(tree), 1, getattr(self._last, "bytes", None))]

    def _result_columns(self, sql: str) -> dict[str, str]:
        return self.ask(
            lambda connection: connection.columns(f"/* {TAG} */ SELECT * FROM ({sql}) AS described LIMIT 0")
        )

    def _type_of(self, query: exp.Query) -> str:
        return next(iter(self.describe_query(query).values()))

    def _in_full(self, relation: Relation) -> Relation:
        return Relation(relation.catalog or self.catalog, relation.schema or self.schema, relation.name)

    def _unquoted(self, relation: Relation) -> Relation:
        """A name that is written in quotes keeps its case."""
        if self.dialect == "bigquery":
            return _bare(relation)

        def fold(name: str) -> str:
            return name if name[0] in '"`' else name.upper() if self.dialect == "snowflake" else name.lower()

        return _bare(
            Relation(relation.catalog, relation.schema and fold(relation.schema), fold(relation.name))
        )

    def _has_zoned_times(self, columns: Mapping[str, str]) -> bool:
        return any(family(kind, self.dialect) == "timestamptz" for kind in columns.values())


class Unconnected(Server[Connection]):
    """Writes SQL for a warehouse that it does not reach, with each name as unquoted SQL would find it."""

    def open(self) -> Connection:
        raise EvaluationError("there is no connection to the warehouse")

    def list_columns(self, catalog: str | None, relations: Sequence[Relation]) -> Tables:
        return {}

    def _type_of(self, query: exp.Query) -> str:
        return ""

    def _adapt(self, tree: exp.Expr) -> None:
        if self.dialect != "duckdb":
            Server._adapt(self, tree)


def _bare(relation: Relation) -> Relation:
    """dbt passes a name on as it is written, so one that needs quotes is declared with them."""
    return Relation(
        relation.catalog, relation.schema and relation.schema.strip('"`'), relation.name.strip('"`')
    )


def _folded(relation: Relation) -> tuple[str, ...]:
    return tuple((part or "").lower() for part in relation)
