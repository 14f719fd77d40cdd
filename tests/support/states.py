"""A test's own view of the state, on either back end."""

import shutil
import sqlite3
from contextlib import closing

from tests.support.postgres import run_sql


class SqliteState:
    def __init__(self, root):
        self.folder = root / ".semantic"

    def sql(self, sql):
        with closing(sqlite3.connect(self.folder / "state.db", isolation_level=None)) as connection:
            return connection.execute(sql).fetchall()

    def set_format(self, version):
        self.sql(f"pragma user_version = {version}")

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.folder.iterdir())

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
        return repr([self.sql(f"select * from {table}") for (table,) in tables]).encode()

    def lose(self):
        self.sql("drop schema metric_contracts cascade")
