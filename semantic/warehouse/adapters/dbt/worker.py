"""Holds one connection of a dbt adapter. It runs in dbt's own Python, so it imports nothing of ours.

It reads one JSON request from each line of its input, and answers with one line. It loads the profile and
no project, so no macro or hook runs.
"""

import json
import os
import queue
import signal
import sys
import threading
from argparse import Namespace
from datetime import date, datetime
from decimal import Decimal
from multiprocessing import get_context
from typing import Any


def load_adapter(request: dict[str, Any]) -> Any:
    from dbt.adapters.factory import get_adapter, register_adapter
    from dbt.config.profile import Profile, read_profile
    from dbt.config.renderer import ProfileRenderer
    from dbt.flags import set_from_args
    from dbt_common.context import set_invocation_context

    os.environ.update(request["environment"] | dict(os.environ))
    set_invocation_context(os.environ)
    set_from_args(Namespace(profiles_dir=request["profiles_dir"], send_anonymous_usage_stats=False), {})
    profile = Profile.from_raw_profiles(
        read_profile(request["profiles_dir"]), request["profile"], ProfileRenderer({}), request["target"]
    )
    for name, value in request["credentials"].items():
        setattr(profile.credentials, name, value)
    register_adapter(profile, get_context("spawn"))
    return get_adapter(profile)


def rows(adapter: Any, sql: str) -> list[list[Any]]:
    return [list(row) for row in adapter.execute(sql, auto_begin=False, fetch=True)[1].rows]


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
    return {"error": str(getattr(error, "msg", error)), "kind": type(driver).__name__, "sqlstate": state}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Its parent decides what Ctrl-C cancels.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # dbt and its drivers log to standard output.

    def answer(**parts: Any) -> None:
        print(json.dumps(parts, default=tagged), file=answers, flush=True)

    try:
        adapter = load_adapter(json.loads(sys.stdin.readline()))
    except Exception as error:
        return answer(**failure(error))
    requests: queue.Queue[dict[str, str]] = queue.Queue()

    def serve() -> None:
        from dbt_common.context import set_invocation_context

        set_invocation_context(os.environ)
        with adapter.connection_named("metric-contracts"):
            while request := requests.get():
                try:
                    answer(result={"rows": rows, "columns": columns}[request["ask"]](adapter, request["sql"]))
                except Exception as error:
                    answer(**failure(error))

    threading.Thread(target=serve, daemon=True).start()
    answer(result=None)
    for line in sys.stdin:
        requests.put(json.loads(line))
    # The input ends when the parent cancels, closes or dies.
    try:
        with adapter.connection_named("cancel"):
            adapter.cancel_open_connections()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
