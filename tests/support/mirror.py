"""A project whose warehouse is PostgreSQL. Tests still write DuckDB's SQL, and its tables are copied over."""

import duckdb
import psycopg
from sqlglot import exp

from tests.support.workspace import Workspace


def _quoted(*names):
    return ".".join(exp.to_identifier(name, quoted=True).sql() for name in names)


def mirror(database, address):
    file = database.with_suffix(".csv")
    with duckdb.connect(database) as source, psycopg.connect(address) as target:
        tables = source.execute("""select table_schema, table_name,
            list([column_name, data_type] order by ordinal_position)
            from information_schema.columns group by all""").fetchall()
        for schema in {"public", "raw", *(schema for schema, *_ in tables)} - {"main"}:
            target.execute(f"drop schema if exists {schema} cascade; create schema {schema}")
        for schema, name, columns in tables:
            table = _quoted("public" if schema == "main" else schema, name)
            typed = [
                f"{_quoted(c)} {exp.DataType.build(kind, 'duckdb').sql('postgres')}" for c, kind in columns
            ]
            target.execute(f"create table {table} ({', '.join(typed)})")
            source.execute(f"copy {_quoted(schema, name)} to '{file}' (header false)")
            with target.cursor().copy(f"copy {table} from stdin (format csv)") as copy:
                copy.write(file.read_bytes())
            target.execute(f"analyze {table}")
            file.unlink()


class OnPostgres(Workspace):
    def __init__(self, root, address):
        super().__init__(root)
        self.address = address
        self.edit("semantic.yml", "duckdb:///warehouse.duckdb", f"{address}\ndialect: duckdb")
        mirror(root / "warehouse.duckdb", address)

    def sql(self, statements):
        rows = super().sql(statements)
        mirror(self.root / "warehouse.duckdb", self.address)
        return rows
