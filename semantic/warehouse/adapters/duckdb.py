"""DuckDB as a warehouse: a database file or none, with the project's files as further tables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlglot import exp

from semantic.warehouse.adapters import duckdb_publishing
from semantic.warehouse.adapters.duckdb_paths import Address, ProjectPaths, folded
from semantic.warehouse.base import Relation, Warehouse
from semantic.warehouse.costs import Cost
from semantic.warehouse.duckdb_connection import FILES_CATALOG, DuckDBConnection, identifier, literal
from semantic.warehouse.files.options import FileTable
from semantic.warehouse.settings import ConnectionSettings
from semantic_contracts.measure.aggregates import COUNTS_WHERE
from semantic_lineage.core.errors import EvaluationError


class DuckDBWarehouse(Warehouse):
    dialect = "duckdb"

    def __init__(self, settings: ConnectionSettings) -> None:
        super().__init__()
        self._connection = DuckDBConnection(settings)
        self._paths = ProjectPaths(self._connection)
        self._schema = settings.schema or "main"
        self._catalogs = {name.lower() for name in (self._connection.catalog, *settings.attach)}
        self._files = {_file_address(key, self._schema): file for key, file in settings.files.items()}
        seeds = {_file_address(key, self._schema): file for key, file in settings.seeds.items()}
        built = self._catalog_entries({name for _, _, name in seeds})[0] if seeds else {}
        for address, file in seeds.items():
            if folded((self._connection.catalog, *address[1:])) not in built:
                self._files.setdefault(address, file)
        # For each file table that was asked for: None once it is loaded, else why it is not.
        self._outcomes: dict[Address, str | None] = {}
        self._columns: dict[str, dict[str, str]] = {}
        self._schemas = {
            (catalog.lower(), schema.lower())
            for catalog, schema in self._connection.execute(
                "SELECT database_name, schema_name FROM duckdb_schemas()"
            )
        }

    def describe(self, relations: Iterable[Relation]) -> dict[Relation, dict[str, str]]:
        addresses = {relation: self._address(relation) for relation in relations}
        for relation, address in addresses.items():
            if reason := self._load(address):
                self.unreadable[relation] = reason
        tables, views = self._catalog_entries({name for _, _, name in addresses.values()})
        described = {}
        for relation, address in addresses.items():
            if folded(address) in views:
                # The catalog keeps a view's columns as they were when it was created.
                try:
                    described[relation] = self._connection.columns(self._source(relation))
                except EvaluationError as error:
                    self.unreadable[relation] = f"the view {relation} cannot be read: {error}"
            elif folded(address) in tables:
                described[relation] = tables[folded(address)]
                self.with_statistics.add(relation)
                self._columns[".".join(address[1:])] = described[relation]
        return described

    def table(self, relation: Relation) -> exp.Table:
        """Always with its schema, so that no CTE can shadow it. Raises for a file that cannot be read."""
        catalog, schema, name = address = self._address(relation)
        if reason := self._load(address):
            self.unreadable[relation] = reason
            raise EvaluationError(reason)
        # `a.b` is ambiguous to DuckDB where `a` is both a schema and a catalog.
        implied = catalog.lower() == self._connection.catalog.lower() and schema.lower() not in self._catalogs
        return exp.Table(
            this=_quoted(name), db=_quoted(schema), catalog=None if implied else _quoted(catalog)
        )

    def add_file(self, name: str, file: FileTable) -> Relation:
        relation = Relation(None, "landed_file", name.replace(".", "_"))
        address = _file_address(str(relation), self._schema)
        self._files[address] = file
        self.unreadable.pop(relation, None)
        if self._outcomes.pop(address, "not loaded") is None:
            # An earlier file of this name was loaded: Parquet as a view, any other as a table.
            kind = "VIEW" if address in self._catalog_entries(set())[1] else "TABLE"
            self._connection.execute(f"DROP {kind} {identifier(*address)}")
        return relation

    def file_time(self, relation: Relation) -> datetime | None:
        file = self._files.get(folded(self._address(relation)))
        if file is None:
            return None
        from semantic.warehouse.files.loading import find_files

        try:
            newest = max(path.stat().st_mtime for path in find_files(file, self._connection))
        except (EvaluationError, OSError):
            return None
        return datetime.fromtimestamp(newest, UTC)

    def checksum(self, relation: Relation) -> str:
        return duckdb_publishing.checksum(self._connection, self._source(relation))

    def replace_rows(self, target: Relation, batch: Relation, checksum: str) -> int:
        if self._address(target)[0] == FILES_CATALOG:
            raise EvaluationError("it is read from a file, and only a database's table can be promoted to")
        own = self.table(target).sql(self.dialect)
        return duckdb_publishing.replace_rows(self._connection, own, self._source(batch), checksum)

    def apply(self, statements: Sequence[exp.Expr]) -> None:
        with self._connection.transaction():
            for statement in statements:
                self._connection.execute(self.sql(statement))

    def close(self) -> None:
        self._connection.close()

    def _select(self, tree: exp.Query) -> str:
        return super()._select(self._paths.anchored(tree))

    def _adapt(self, tree: exp.Expr) -> None:
        """`count_if` tests a column's dictionary, where a CASE tests each row."""
        for count in list(tree.find_all(exp.Count)):
            if condition := _counted_condition(count):
                counted = exp.Anonymous(this="count_if", expressions=[condition])
                count.replace(exp.Coalesce(this=counted, expressions=[exp.Literal.number(0)]))

    def _source(self, relation: Relation) -> str:
        return self._paths.anchored(self.table(relation)).sql(self.dialect)

    def _result_columns(self, sql: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self._connection.select(f"DESCRIBE {sql}")}

    def _fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.select(sql)

    def _costs_of_last(self, tree: exp.Query) -> list[Cost]:
        """DuckDB tells rows and columns. A value counts as eight bytes, as a number does on BigQuery."""
        costs: list[Cost] = []
        for scan in self._connection.last_scans():
            table = scan["Table"].partition(".")[2]
            named = set(re.findall(r"\w+", f"{scan.get('Projections')} {scan.get('Filters')}"))
            size = 8 * scan["rows"] * len(named.intersection(self._columns.get(table, ())))
            costs.append(Cost(table, int(all(each.table != table for each in costs)), size, scan["rows"]))
        return costs or super()._costs_of_last(tree)

    def _address(self, relation: Relation) -> Address:
        default = self._connection.catalog
        catalog, schema = relation.catalog or default, relation.schema or self._schema
        as_file = (FILES_CATALOG, schema, relation.name)
        if catalog.lower() == default.lower() and folded(as_file) in self._files:
            return as_file
        names_a_catalog = relation.catalog is None and schema.lower() in self._catalogs
        if names_a_catalog and (default.lower(), schema.lower()) not in self._schemas:
            return schema, "main", relation.name
        return catalog, schema, relation.name

    def _load(self, address: Address) -> str | None:
        """Read a file table the first time that it is asked for. Returns why it cannot be read, if so."""
        key = folded(address)
        if key in self._files and key not in self._outcomes:
            from semantic.warehouse.files.loading import load_table

            try:
                self._connection.execute(f"CREATE SCHEMA IF NOT EXISTS {identifier(*address[:2])}")
                load_table(self._connection, self._files[key], identifier(*address))
                self._outcomes[key] = None
            except EvaluationError as error:
                self._outcomes[key] = str(error)
        return self._outcomes.get(key)

    def _catalog_entries(self, names: set[str]) -> tuple[dict[Address, dict[str, str]], set[Address]]:
        """The columns of the tables with these names, in any schema, and the addresses of all views."""
        tables: dict[Address, dict[str, str]] = defaultdict(dict)
        for catalog, schema, name, column, kind in self._connection.execute(f"""
            SELECT database_name, schema_name, table_name, column_name, data_type
            FROM duckdb_columns()
            WHERE list_contains({literal([name.lower() for name in names])}, lower(table_name))
            ORDER BY column_index
        """):
            tables[folded((catalog, schema, name))][column] = kind
        views = self._connection.execute("SELECT database_name, schema_name, view_name FROM duckdb_views()")
        return tables, {folded(view) for view in views}


def _counted_condition(count: exp.Count) -> exp.Expr | None:
    """Of a count that a rule made. Users' own SQL stays as it is."""
    return count.this.args["ifs"][0].this if count.meta_get(COUNTS_WHERE) else None


def _file_address(key: str, default_schema: str) -> Address:
    schema, _, name = key.rpartition(".")
    return folded((FILES_CATALOG, schema or default_schema, name))


def _quoted(name: str) -> exp.Identifier:
    # DuckDB ignores letter case even in quotes, so quoting everything changes no meaning.
    return exp.Identifier(this=name, quoted=True)
