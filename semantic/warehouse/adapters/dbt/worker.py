"""Holds one connection of a dbt adapter. It runs in dbt's own Python, so it imports nothing of ours.

It reads one JSON request from each line of its input, and answers with one line. It loads the profile and
no project, so no macro or hook runs.
"""

import gc
import json
import os
import queue
import signal
import sys
import threading
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from multiprocessing import get_context
from typing import Any

_LOOKUPS_AT_ONCE = 8
_LONGEST_GOODBYE_SECONDS = 10


def enter_context() -> None:
    """Each thread needs one. dbt 1.7 has none."""
    with suppress(ImportError):
        from dbt_common.context import set_invocation_context

        set_invocation_context(os.environ)


def load_adapter(request: dict[str, Any]) -> Any:
    from dbt.adapters.factory import get_adapter, register_adapter
    from dbt.config.profile import Profile, read_profile
    from dbt.config.renderer import ProfileRenderer
    from dbt.flags import set_from_args

    os.environ.update(request["environment"] | dict(os.environ))
    enter_context()
    set_from_args(Namespace(profiles_dir=request["profiles_dir"], send_anonymous_usage_stats=False), {})
    profile = Profile.from_raw_profiles(
        read_profile(request["profiles_dir"]),
        request["profile"],
        ProfileRenderer(request["variables"]),
        request["target"],
    )
    for name, value in request["credentials"].items():
        setattr(profile.credentials, name, value)
    takes_context = register_adapter.__code__.co_argcount > 1  # From dbt 1.8 on.
    register_adapter(profile, *[get_context("spawn")] * takes_context)
    return get_adapter(profile)


def rows(adapter: Any, sql: str) -> tuple[list[list[Any]], int | None]:
    """As the driver gives them, with the bytes billed. dbt's own tables turn floats into decimals."""
    connections = adapter.connections
    if adapter.type() == "bigquery":
        with connections.exception_handler(sql):
            try:
                job, found = connections.raw_execute(sql)
                return [list(row) for row in found], job.total_bytes_billed
            finally:
                getattr(connections, "jobs_by_thread", {}).clear()  # Else each is cancelled at the end.
    cursor = connections.add_query(sql, auto_begin=False)[1]
    return [list(row) for row in cursor.fetchall()] if cursor.description else [], None


def estimate(adapter: Any, sql: str) -> int | None:
    """By BigQuery's dry run, which is free."""
    with adapter.connections.exception_handler(sql):
        size: int | None = adapter.connections.raw_execute(sql, dry_run=True)[0].total_bytes_processed
    return size


def tables(adapter: Any, names: list[str]) -> list[dict[str, Any]]:
    """BigQuery's own descriptions, which unlike its INFORMATION_SCHEMA are not billed."""
    client = adapter.connections.get_thread_connection().handle

    def described(name: str) -> dict[str, Any]:
        try:
            return dict(client.get_table(name).to_api_repr())
        except Exception as error:
            refusal: Any = error
            if getattr(refusal, "code", None) not in (400, 403, 404):
                raise
            return {"error": refusal.errors[0]["message"] if refusal.errors else refusal.message}

    with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as pool:
        return list(pool.map(described, names))


def columns(adapter: Any, sql: str) -> dict[str, str]:
    if adapter.type() == "bigquery":
        return {column.name: column.data_type for column in adapter.get_column_schema_from_query(sql)}
    described = {}
    for name, code, _, _, precision, scale, *_ in adapter.connections.add_select_query(sql)[1].description:
        kind = adapter.connections.data_type_code_to_name(code)
        has_digits = kind.upper() in ("DECIMAL", "FIXED", "NUMERIC") and 0 < (precision or 0) <= 1000
        described[name] = f"decimal({precision},{scale})" if has_digits else kind
    return described


def tagged(value: object) -> dict[str, str]:
    kind = next((kind for kind in (datetime, date, Decimal) if isinstance(value, kind)), str)
    return {"$type": kind.__name__, "text": str(value)}


def failure(error: BaseException) -> dict[str, Any]:
    driver = error.__cause__ or error.__context__ or error
    state = getattr(driver, "pgcode", None) or getattr(driver, "sqlstate", None)
    return {"error": str(getattr(error, "msg", error)), "sqlstate": state}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Its parent decides what Ctrl-C cancels.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # dbt and its drivers log to standard output.
    gc.set_threshold(200_000, 20, 1000)  # As in the command itself: the search for garbage is slow.

    def answer(**parts: Any) -> None:
        print(json.dumps(parts, default=tagged), file=answers, flush=True)

    try:
        adapter = load_adapter(json.loads(sys.stdin.readline()))
    except Exception as error:
        return answer(**failure(error))
    requests: queue.Queue[dict[str, Any]] = queue.Queue()
    is_busy = threading.Event()

    def serve() -> None:
        enter_context()
        with adapter.connection_named("metric-contracts"):
            while request := requests.get():
                try:
                    ask: Any = {"rows": rows, "columns": columns, "tables": tables, "estimate": estimate}[
                        request["ask"]
                    ]
                    outcome = {"result": ask(adapter, request["of"])}
                except Exception as error:
                    outcome = failure(error)
                is_busy.clear()
                answer(**outcome)

    server = threading.Thread(target=serve, daemon=True)
    server.start()
    answer(result=None)
    for line in sys.stdin:
        is_busy.set()
        requests.put(json.loads(line))
    # The input ends when the parent cancels, closes or dies.
    ending = threading.Timer(_LONGEST_GOODBYE_SECONDS, os._exit, [0])
    ending.start()
    try:
        if is_busy.is_set():  # Cancelling takes a login of its own.
            with adapter.connection_named("cancel"):
                adapter.cancel_open_connections()
        else:
            requests.put({})
            server.join()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
