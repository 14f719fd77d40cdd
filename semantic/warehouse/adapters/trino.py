"""Trino as a warehouse."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
import trino
from trino import exceptions

from semantic.warehouse.adapters.pool import TAG, Connection, DroppedError, about_a_value, timed_out
from semantic.warehouse.adapters.server import Server
from semantic.warehouse.base import Rows
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import EvaluationError, LimitError

_ABOUT_THE_QUERY = ("_NOT_FOUND", "PERMISSION_DENIED", "TYPE_MISMATCH", "SYNTAX_ERROR", "NOT_SUPPORTED")
"""How the names of the errors end that quote no value."""


class TrinoConnection(Connection):
    def __init__(self, settings: ConnectionSettings) -> None:
        login = settings.login
        limits = {"query_max_run_time": f"{math.ceil(settings.timeout.total_seconds()) + 1}s"}
        if settings.max_bytes_scanned:
            limits["query_max_scan_physical_bytes"] = f"{settings.max_bytes_scanned}B"
        auth: Any = None
        if "jwt_token" in login:
            auth = trino.auth.JWTAuthentication(login["jwt_token"])
        elif "password" in login:
            auth = trino.auth.BasicAuthentication(login.get("user", ""), login["password"])
        self._driver = trino.dbapi.Connection(
            login["host"],
            port=int(login["port"]) if "port" in login else None,
            user=login.get("user") or (None if auth else TAG),
            auth=auth,
            http_scheme=login.get("http_scheme") or ("https" if auth else None),
            verify=login.get("cert", True),
            catalog=settings.catalog,
            schema=settings.schema,
            source=TAG,
            timezone=settings.timezone,
            session_properties=limits,
        )
        self._cursor = self._driver.cursor()

    def rows(self, sql: str) -> Rows:
        with _translating_errors():
            self._cursor = self._driver.cursor()
            rows = [tuple(row) for row in self._cursor.execute(sql).fetchall()]
            self.bytes_read = self._cursor.stats.get("physicalInputBytes")
            return rows

    def columns(self, sql: str) -> dict[str, str]:
        self.rows(sql)
        return {column.name: str(column.type_code) for column in self._cursor.description}

    def cancel(self) -> None:
        with _translating_errors():
            self._cursor.cancel()

    def close(self) -> None:
        self._driver.close()


class TrinoWarehouse(Server[TrinoConnection]):
    def open(self) -> TrinoConnection:
        with _translating_errors():
            return TrinoConnection(self.settings)


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except exceptions.TrinoQueryError as error:
        name, message = error.error_name or "", " ".join(error.message.split())
        if name == "EXCEEDED_TIME_LIMIT":
            raise timed_out() from None
        if name == "EXCEEDED_SCAN_LIMIT":
            raise LimitError(f"{message}; `max_bytes_scanned` in semantic.yml sets it") from None
        if name.startswith("SERVER_"):
            raise DroppedError(message) from None
        is_plain = name.endswith(_ABOUT_THE_QUERY) or error.error_type == "INSUFFICIENT_RESOURCES"
        raise (EvaluationError(message) if is_plain else about_a_value(message)) from None
    except (exceptions.TrinoConnectionError, requests.RequestException) as error:
        raise DroppedError(f"Trino cannot be reached: {error}") from None
    except (exceptions.Error, exceptions.HttpError) as error:
        raise EvaluationError(f"Trino refused: {' '.join(str(error).split())[:300]}") from None
