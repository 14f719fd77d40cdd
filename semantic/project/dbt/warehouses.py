"""How to reach a dbt target: with the engine's own driver where that can, else through dbt's adapter."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from semantic.project.dbt.profiles import Target
from semantic.warehouse.urls import TRINO_OPTIONS

_LIBPQ_NAMES = {"pass": "password", "database": "dbname"}
_LIBPQ_OPTIONS = (
    "host",
    "port",
    "user",
    "password",
    "dbname",
    "sslmode",
    "sslcert",
    "sslkey",
    "sslrootcert",
    "connect_timeout",
)
_TRINO_ONLY_THROUGH_DBT = ("roles", "impersonation_user", "http_headers", "session_properties")


def warehouse_of(target: Target, *, through_dbt: bool = False) -> dict[str, Any]:
    """The fields of its `Connection`."""
    common: dict[str, Any] = {
        "engine": target.type or "duckdb",
        "schema": target.schema,
        "problem": target.problem,
    }
    if common["engine"] == "duckdb":  # Never through dbt, whose plugins would run the project's code.
        return common | _duckdb(target)
    if (threads := str(target.output.get("threads"))).isdigit():
        common["threads"] = int(threads) or None
    common["catalog"] = target.database
    native = {"postgres": _postgres, "trino": _trino, "spark": _spark}.get(target.type)
    if native and not through_dbt and (login := native(target)):
        return common | {"login": login}
    through = {"profiles_dir": str(target.folder), "profile": target.profile, "target": target.name}
    return common | {"dbt_target": through, "login": _texts(target, *target.output)}


def _duckdb(target: Target) -> dict[str, Any]:
    path = target.output.get("path")
    attached = (
        each for each in target.output.get("attach") or () if isinstance(each, dict) and "path" in each
    )
    return {
        "database": None if path in (None, ":memory:") else str(Path(path).expanduser()),
        "attach": {entry.get("alias") or Path(entry["path"]).stem: entry["path"] for entry in attached},
    }


def _postgres(target: Target) -> dict[str, str] | None:
    given = _texts(target, *_LIBPQ_NAMES, *_LIBPQ_OPTIONS)
    login = {_LIBPQ_NAMES.get(key, key): value for key, value in given.items()}
    if role := target.output.get("role"):
        login["options"] = "-c role=" + re.sub(r"([\\ ])", r"\\\1", str(role))
    return login if find_spec("psycopg") else None


def _trino(target: Target) -> dict[str, str] | None:
    output = target.output
    is_plain = output.get("method", "none") in ("none", "ldap", "jwt") and not isinstance(
        output.get("cert"), bool
    )
    if (
        is_plain
        and "host" in output
        and find_spec("trino")
        and not any(map(output.get, _TRINO_ONLY_THROUGH_DBT))
    ):
        return _texts(target, "host", "port", "user", "password", *TRINO_OPTIONS)
    return None


def _spark(target: Target) -> dict[str, str] | None:
    settings = target.output.get("server_side_parameters") or {}
    url = settings.get("spark.remote") or os.environ.get("SPARK_REMOTE", "")
    return {"url": url} if url.startswith("sc://") else None


def _texts(target: Target, *keys: str) -> dict[str, str]:
    return {key: str(target.output[key]) for key in keys if target.output.get(key) is not None}
