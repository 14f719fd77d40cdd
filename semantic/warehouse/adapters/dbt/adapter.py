"""Runs queries through dbt's own connection, in a process of dbt's own environment."""

import json
import math
import os
import re
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from sqlglot import exp

from semantic.warehouse.adapters.dbt.program import dbt_python, missing_adapter
from semantic.warehouse.adapters.pool import (
    TAG,
    Connection,
    DroppedError,
    about_a_value,
    raised_by_a_function,
    timed_out,
)
from semantic.warehouse.adapters.server import Server
from semantic.warehouse.base import Rows
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import EvaluationError, LimitError

SESSIONS = {
    "postgres": [
        "set time zone {zone}",
        "set statement_timeout = {milliseconds}",
        "set standard_conforming_strings = on",
        "commit",
    ],
    "redshift": ["set time zone {zone}", "set statement_timeout = {milliseconds}", "set query_group = {tag}"],
    "snowflake": [
        "alter session set timezone = {zone}, week_start = 1, query_tag = {tag}, "
        "statement_timeout_in_seconds = {seconds}"
    ],
    "databricks": ["set time zone {zone}"],
    "trino": ["set time zone {zone}", "set session query_max_run_time = '{seconds}s'"],
    "bigquery": [],
    "athena": [],
}
"""How each adapter's session is set up. Those with no statement have no session, and work in UTC."""

_TYPES: dict[str, Callable[[str], Any]] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "Decimal": Decimal,
    "str": str,
}
_GONE = re.compile(
    r"connection (already closed|reset|refused|aborted)|closed the connection|terminating conn", re.I
)
_TOO_SLOW = re.compile(r"statement (or warehouse )?timeout|job timed out|designated timeout", re.I)
_ABOUT_THE_QUERY = re.compile(
    r"^(Access Denied|Not found|Function not found|Unrecognized name|Syntax error|No matching signature"
    r"|Quota exceeded|Exceeded rate limits|Resources exceeded|Cannot query over table|No active warehouse)"
    r"|^\d+ \(\w+\): (SQL compilation error|No active warehouse)"
)
"""Errors that come before any row is read. They may quote names."""


class DbtConnection(Connection):
    def __init__(self, settings: ConnectionSettings) -> None:
        seconds = math.ceil(settings.timeout.total_seconds()) + 1
        self._engine = settings.engine
        self._opening = f"/* {TAG} */ rollback; begin read only; " if settings.engine == "postgres" else ""
        self._worker = subprocess.Popen(
            [dbt_python(settings.engine), str(Path(__file__).with_name("worker.py"))],
            cwd=settings.root,
            env={**os.environ, "DO_NOT_TRACK": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
        )
        try:
            names = {"environment": dict(settings.environment), "variables": dict(settings.variables)}
            self._ask(
                **settings.dbt_target, **names, credentials=credentials(settings, seconds), is_login=True
            )
            zone, tag = (exp.Literal.string(text).sql(settings.dialect) for text in (settings.timezone, TAG))
            for statement in SESSIONS[settings.engine]:
                sql = statement.format(zone=zone, tag=tag, seconds=seconds, milliseconds=seconds * 1000)
                self._ask(ask="rows", of=sql, is_login=True)
        except BaseException:
            self.close()
            raise

    def rows(self, sql: str) -> Rows:
        rows, self.bytes_read = self._ask(ask="rows", of=self._opening + sql)
        return [tuple(row) for row in rows]

    def estimate(self, sql: str) -> int:
        return int(self._ask(ask="estimate", of=sql) or 0)

    def columns(self, sql: str) -> dict[str, str]:
        return dict(self._ask(ask="columns", of=sql))

    def tables(self, names: list[str]) -> list[dict[str, Any]]:
        return list(self._ask(ask="tables", of=names, is_login=True))

    def cancel(self) -> None:
        self.close()

    def close(self) -> None:
        """At the end of its input, the worker cancels what it is running and exits."""
        assert self._worker.stdin
        with suppress(OSError):
            self._worker.stdin.close()
        threading.Thread(target=self._worker.wait, daemon=True).start()  # It ends itself within seconds.

    def _ask(self, *, is_login: bool = False, **request: Any) -> Any:
        assert self._worker.stdin and self._worker.stdout
        try:
            print(json.dumps(request), file=self._worker.stdin, flush=True)
            answer = json.loads(self._worker.stdout.readline(), object_hook=_untagged)
        except (OSError, ValueError):
            raise DroppedError("dbt's adapter ended without an answer") from None
        if "Could not find adapter type" in answer.get("error", ""):
            raise EvaluationError(missing_adapter(self._engine))
        if "error" in answer:
            raise _translated(" ".join(answer["error"].split()), answer["sqlstate"], is_login)
        return answer["result"]


class DbtWarehouse(Server[DbtConnection]):
    def __init__(self, settings: ConnectionSettings) -> None:
        super().__init__(replace(settings, threads=settings.threads or 1))  # Each is a process of dbt.

    def open(self) -> DbtConnection:
        return DbtConnection(self.settings)


def refuse_unusable(settings: ConnectionSettings) -> None:
    """As far as that is known without connecting."""
    if settings.engine == "spark":
        raise EvaluationError("Spark is reached through Spark Connect; set `warehouse: sc://host:port`")
    if settings.engine not in SESSIONS:
        raise EvaluationError(
            f"dbt's `{settings.engine}` adapter is not supported; these are: {', '.join(SESSIONS)}"
        )
    if not SESSIONS[settings.engine] and settings.timezone != "UTC":
        raise EvaluationError(f"{settings.engine} cuts days in UTC, so `timezone` must be UTC")
    dbt_python(settings.engine)


def credentials(settings: ConnectionSettings, seconds: int) -> dict[str, int]:
    """The limits that an adapter takes from its profile. Those that the profile sets itself hold too."""
    if settings.engine != "bigquery":
        return {}
    limits = {"job_execution_timeout_seconds": seconds, "maximum_bytes_billed": settings.max_bytes_scanned}
    own = {"job_execution_timeout_seconds": settings.login.get("timeout_seconds"), **settings.login}
    return {name: min(limit, int(own.get(name) or limit)) for name, limit in limits.items() if limit}


def _untagged(value: dict[str, Any]) -> Any:
    return _TYPES[value["$type"]](value["text"]) if "$type" in value else value


def _translated(message: str, sqlstate: str | None, is_login: bool) -> EvaluationError:
    if _GONE.search(message):
        return DroppedError(message)
    if _TOO_SLOW.search(message):
        return timed_out()
    if "bytes billed" in message:
        return LimitError(message)
    is_plain = (sqlstate or "").startswith(("42", "25", "28", "0A", "3")) or _ABOUT_THE_QUERY.search(message)
    message = message.partition(" LINE 1:")[0]
    if (sqlstate or "").startswith("P0"):
        return raised_by_a_function(message)
    return EvaluationError(message) if is_login or is_plain else about_a_value(message)
