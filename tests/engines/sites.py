"""A database on each engine that mirrors a DuckDB file, so that tests can write DuckDB's SQL for all."""

import hashlib
import re
from pathlib import Path

import duckdb
import httpx
import sqlglot
from sqlglot import exp

from semantic_lineage.core.types import family
from tests.support.postgres import run_sql

_TABLES = """select table_schema, table_name, list([column_name, data_type] order by ordinal_position)
    from information_schema.columns group by all"""


class Site:
    dialect: str
    default_schema = "default"
    times = "TIMESTAMP"
    """On BigQuery: what DuckDB's TIMESTAMP is stored as."""

    def __init__(self, url, folder):
        self.url, self.folder = url, folder
        self.contents = {}
        """A checksum for each table that is loaded."""
        self._schemas, self._views = {self.default_schema}, set()

    def mirror(self, database):
        with duckdb.connect(database) as source:
            present = set()
            for schema, name, columns in source.execute(_TABLES).fetchall():
                table, original = (
                    (self.default_schema if schema == "main" else schema, name),
                    f'{schema}."{name}"',
                )
                rows = source.execute(f"select count(*), sum(hash(t)::hugeint) from {original} t").fetchall()
                checksum = hashlib.sha256(repr((columns, rows, self.times)).encode()).hexdigest()[:16]
                present.add(table)
                if self.contents.get(table) != checksum:
                    self._clear(table)
                    self._load(source, original, self.name(*table), columns, self.folder / checksum)
                    self.contents[table] = checksum
        for table in set(self.contents) - present:
            self._clear(table)

    def name(self, *parts):
        return ".".join(exp.to_identifier(part, quoted=True).sql(self.dialect) for part in parts)

    def select(self, duckdb_sql):
        return self.run(sqlglot.transpile(duckdb_sql, "duckdb", self.dialect)[0])

    def _clear(self, table):
        if table[0] not in self._schemas:
            self.run(f"create schema if not exists {self.name(table[0])}")
            self._schemas.add(table[0])
        if self.contents.pop(table, None):
            name = self.name(*table)
            kind = "view" if name in self._views else "table"
            self.run(f"drop {kind} {name}" + " cascade" * (self.dialect == "postgres"))
            self._views.discard(name)

    def _typed(self, columns):
        kinds = (exp.DataType.build(kind, "duckdb").sql(self.dialect) for _, kind in columns)
        return ", ".join(f"{self.name(name)} {kind}" for (name, _), kind in zip(columns, kinds, strict=True))

    def _parquet(self, source, original, folder: Path):
        if not folder.exists():
            folder.mkdir()
            source.execute(f"copy {original} to '{folder}/rows.parquet'")
        return f"file://{folder}"


class PostgresSite(Site):
    dialect, default_schema = "postgres", "public"
    slow_query = "select count(*) as n from pg_sleep(300)"

    def run(self, sql):
        return run_sql(self.url, sql)

    def running(self):
        mine = "datname = current_database() and state = 'active' and query ilike '/* metric-%sleep%'"
        return len(self.run(f"select 1 from pg_stat_activity where {mine}"))

    def _load(self, source, original, table, columns, file):
        import psycopg

        source.execute(f"copy {original} to '{file}' (format csv, header false)")
        with psycopg.connect(self.url) as target:
            target.execute(f"create table {table} ({self._typed(columns)})")
            with target.cursor().copy(f"copy {table} from stdin (format csv)") as copy:
                copy.write(file.read_bytes())
            target.execute(f"analyze {table}")


class TrinoSite(Site):
    dialect = "trino"
    slow_query = """select count(*) as n from unnest(sequence(1, 9999)) as a(x),
        unnest(sequence(1, 9999)) as b(y), unnest(sequence(1, 9999)) as slow(z) where random() < 0.5"""

    def __init__(self, port, folder):
        import trino

        super().__init__(f"trino://tester@127.0.0.1:{port}/lake", folder)
        self.port, self._schemas = port, set()
        self._link = trino.dbapi.connect("127.0.0.1", port, "tester", catalog="lake", schema="default")

    def run(self, sql):
        return [tuple(row) for row in self._link.cursor().execute(sql).fetchall()]

    def running(self):
        mine = "source = 'metric-contracts' and state = 'RUNNING' and query like '%slow%'"
        return len(self.run(f"select 1 from system.runtime.queries where {mine}"))

    def _load(self, source, original, table, columns, folder):
        place = f"external_location = '{self._parquet(source, original, folder)}', format = 'parquet'"
        typed = self._typed(columns).replace(" TIMESTAMP", " TIMESTAMP(6)")
        if " WITH TIME ZONE" not in typed:
            self.run(f"create table {table} ({typed}) with ({place})")
            return
        # Hive's tables have no zoned times, but its views can.
        stored = self.name("raw", f"in_utc_{folder.name}")
        self.run(
            f"create table if not exists {stored} ({typed.replace(' WITH TIME ZONE', '')}) with ({place})"
        )
        shown = (
            f"with_timezone({name}, 'UTC') as {name}" if "ZONE" in kind else name for name, kind in columns
        )
        self.run(f"create view {table} as select {', '.join(shown)} from {stored}")
        self._views.add(table)


class SparkSite(Site):
    dialect = "spark"
    slow_query = "select count(*) as n from range(0, 1000000000000, 1, 2) where rand() < 0.5"

    def __init__(self, port, folder):
        from pyspark.sql.connect.session import SparkSession

        super().__init__(f"sc://127.0.0.1:{port}", folder)
        self.session = SparkSession(self.url)
        self._log = folder / "log"

    def run(self, sql):
        return [tuple(row) for row in self.session.sql(sql).collect()]

    def running(self):
        log = self._log.read_text()
        ended = sum(
            log.count(f"Executor: {how}")
            for how in ("Finished task", "Executor killed", "Executor interrupted")
        )
        return log.count("Executor: Running task") - ended - log.count("Executor: Exception in task")

    def _load(self, source, original, table, columns, folder):
        place = self._parquet(source, original, folder)
        self.run(f"create table {table} ({self._typed(columns)}) using parquet location '{place}'")


class _StandIn(Site):
    default_schema = "main"

    def __init__(self, port, folder):
        super().__init__(f"http://127.0.0.1:{port}", folder)
        self.port = port

    def order(self, **body):
        # It is plain HTTP, and loading certificates takes longer than the request.
        answer = httpx.post(f"{self.url}/stand-in", json=body, timeout=300, trust_env=False, verify=False)
        return answer.raise_for_status().json()

    def _file(self, source, original, columns, folder):
        """Neither cloud has 32-bit floats, so a loader would write such a number as a double."""
        values = (
            f"{_quoted(name)}{'::text::double' * (kind == 'FLOAT')} as {_quoted(name)}"
            for name, kind in columns
        )
        self._parquet(source, f"(select {', '.join(values)} from {original})", folder)
        return f"{folder}/rows.parquet"


def _quoted(name):
    return exp.to_identifier(name, quoted=True).sql()


class SnowflakeSite(_StandIn):
    dialect = "snowflake"

    @property
    def output(self):
        login = {"account": "fakesnow", "user": "tester", "password": "s3cret", "protocol": "http"}
        quiet = {"insecure_mode": True, "platform_detection_timeout_seconds": 0.0}
        place = {
            "host": "127.0.0.1",
            "port": self.port,
            "database": "proj",
            "schema": "main",
            "warehouse": "wh",
        }
        return {"type": "snowflake", **login, **quiet, **place}

    def name(self, *parts):
        return ".".join(f'"{part.upper()}"' for part in ("proj", *parts))

    def run(self, sql):
        return self.order(sql=sql)["rows"]

    def _load(self, source, original, table, columns, folder):
        names = ", ".join(f"{_quoted(name)} as {_quoted(name.upper())}" for name, _ in columns)
        self.run(
            f"create table {table} as select {names} from '{self._file(source, original, columns, folder)}'"
        )


class BigQuerySite(_StandIn):
    dialect = "bigquery"

    @property
    def output(self):
        login = {"method": "oauth-secrets", "token": "s3cret", "api_endpoint": self.url}
        return {"type": "bigquery", **login, "project": "proj", "dataset": "main"}

    def name(self, *parts):
        return parts

    def _clear(self, table):
        self.contents.pop(table, None)
        self.order(table=table)

    def _load(self, source, original, table, columns, folder):
        kinds = {
            "integer": "INT64",
            "decimal": "NUMERIC",
            "float": "FLOAT64",
            "boolean": "BOOL",
            "date": "DATE",
        }
        kinds |= {"timestamp": self.times, "timestamptz": "TIMESTAMP"}
        typed = {name: kinds.get(family(kind, "duckdb"), "STRING") for name, kind in columns}
        declared = {name: re.findall(r"DECIMAL\((\d+),(\d+)\)", kind) for name, kind in columns}
        digits = {
            name: {"precision": each[0][0], "scale": each[0][1]} for name, each in declared.items() if each
        }
        self.order(
            table=table, columns=typed, digits=digits, file=self._file(source, original, columns, folder)
        )
