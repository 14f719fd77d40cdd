"""A test's own view of the state, on either back end."""

import shutil
import sqlite3
import zlib
from contextlib import closing

from tests.support.postgres import run_sql


def _unpacked(state, tables):
    """Every cell. Those of bytes are compressed, which would hide what they hold."""
    cells = (cell for (table,) in tables for row in state.sql(f"select * from {table}") for cell in row)
    return b" ".join(
        zlib.decompress(cell) if isinstance(cell, bytes) else str(cell).encode() for cell in cells
    )


class SqliteState:
    def __init__(self, root):
        self.folder = root / ".semantic"

    def sql(self, sql):
        with closing(sqlite3.connect(self.folder / "state.db", isolation_level=None)) as connection:
            return connection.execute(sql).fetchall()

    def set_format(self, version):
        self.sql(f"pragma user_version = {version}")

    def stored_bytes(self):
        files = b"".join(path.read_bytes() for path in self.folder.iterdir())
        return files + _unpacked(self, self.sql("select name from sqlite_master where type = 'table'"))

    def restore(self, file):
        self.folder.mkdir()
        shutil.copy(file, self.folder / "state.db")

    def lose(self):
        shutil.rmtree(self.folder)


class PostgresState:
    def __init__(self, address):
        self.address = address

    def sql(self, sql):
        return run_sql(self.address, sql)

    def set_format(self, version):
        self.sql(f"update state_format set version = {version}")

    def stored_bytes(self):
        tables = self.sql("select tablename from pg_tables where schemaname = 'metric_contracts'")
        return _unpacked(self, tables)

    def restore(self, file):
        """The tables of a SQLite file of format 1, as that format had them in PostgreSQL."""
        self.sql("create schema metric_contracts")
        self.sql("create table state_format as select 1 as version")
        with closing(sqlite3.connect(f"file:{file}?immutable=1", uri=True)) as old:
            for kind, table, create in old.execute("select type, name, sql from sqlite_master").fetchall():
                if create:
                    counter = "bigint generated always as identity primary key"
                    self.sql(create.replace("integer primary key", counter).replace(" blob ", " bytea "))
                if kind == "table":
                    self._copy(table, old.execute(f"select * from {table}"))

    def _copy(self, table, rows):
        import psycopg

        names = [name for name, *_ in rows.description]
        with psycopg.connect(self.address) as connection:
            for row in (dict(zip(names, row, strict=True)) for row in rows):
                row.pop("number", None)
                row |= {"scope": "store"} if "scope" in row else {}
                connection.execute(
                    f"insert into metric_contracts.{table} ({', '.join(row)}) "
                    f"values ({', '.join(['%s'] * len(row))})",
                    list(row.values()),
                )

    def lose(self):
        self.sql("drop schema metric_contracts cascade")
