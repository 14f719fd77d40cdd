"""Spark as a warehouse, through Spark Connect."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pyspark.errors import AnalysisException, PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql.connect.client.retries import DefaultPolicy
from pyspark.sql.connect.session import SparkSession
from sqlglot import exp

from semantic.warehouse.adapters.catalogs import Tables
from semantic.warehouse.adapters.pool import TAG, Connection, DroppedError, about_a_value
from semantic.warehouse.adapters.server import Server
from semantic.warehouse.base import Relation, Rows
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import EvaluationError

_GONE = re.compile(r"UNAVAILABLE|RETRIES_EXCEEDED|INVALID_HANDLE\.SESSION")

# It would print each error whole on standard error, with the value that caused it.
PySparkLogger.getLogger("SQLQueryContextLogger").disabled = True
warnings.filterwarnings("ignore", r"\[RETRIES_EXCEEDED\]")


class SparkConnection(Connection):
    def __init__(self, settings: ConnectionSettings) -> None:
        # Not through the builder, which would make it the default session of a program that calls us.
        self._session = SparkSession(settings.login["url"])
        # Its own policy keeps trying for ten minutes.
        self._session.client.set_retry_policies([DefaultPolicy(max_retries=2)])
        self._session.conf.set("spark.sql.session.timeZone", settings.timezone)
        # Else Spark evaluates a failed cast to NULL, where the other engines say so.
        self._session.conf.set("spark.sql.ansi.enabled", "true")

    def rows(self, sql: str) -> Rows:
        with _translating_errors():
            self._session.addTag(TAG)
            # `collect` would give times in this machine's zone, without saying so.
            table = self._session.sql(sql).toArrow()
            return list(zip(*(column.to_pylist() for column in table.columns), strict=True))

    def columns(self, sql: str) -> dict[str, str]:
        with _translating_errors():
            return {field.name: field.dataType.simpleString() for field in self._session.sql(sql).schema}

    def columns_of_each(self, tables: Sequence[str]) -> list[dict[str, str]]:
        """Spark has no catalog to query, but it analyses one query over many tables in one call."""
        each = (f"(SELECT struct(*) FROM {table} LIMIT 1) AS table_{at}" for at, table in enumerate(tables))
        with _translating_errors():
            structs = self._session.sql(f"/* {TAG} */ SELECT {', '.join(each)}").schema
            return [{field.name: field.dataType.simpleString() for field in s.dataType} for s in structs]

    def cancel(self) -> None:
        with _translating_errors():
            self._session.interruptAll()

    def close(self) -> None:
        self._session.stop()


class SparkWarehouse(Server[SparkConnection]):
    def open(self) -> SparkConnection:
        with _translating_errors():
            return SparkConnection(self.settings)

    def list_columns(self, catalog: str | None, relations: Sequence[Relation]) -> Tables:
        names = [exp.table_(each.name, each.schema, catalog, quoted=True).sql("spark") for each in relations]
        try:
            return dict(
                zip(relations, self.ask(lambda connection: connection.columns_of_each(names)), strict=True)
            )
        except DroppedError:
            raise
        except EvaluationError as error:
            if middle := len(relations) // 2:
                halves = relations[:middle], relations[middle:]
                return self.list_columns(catalog, halves[0]) | self.list_columns(catalog, halves[1])
            if not re.match(r"\[(TABLE_OR_VIEW|SCHEMA)_NOT_FOUND", str(error)):
                self.unreadable[relations[0]] = str(error)
            return {}


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except PySparkException as error:
        # What follows is the query, its plan or a stack trace.
        message = " ".join(re.split(r" SQLSTATE:|\n(?:==|JVM stacktrace)", str(error))[0].split())
        if isinstance(error, AnalysisException) or "INVALID_CONNECT_URL" in message:
            raise EvaluationError(message) from None
        if _GONE.search(message):
            raise DroppedError(f"Spark cannot be reached: {message[:300]}") from None
        raise about_a_value(message) from None
