"""`warehouse:` URLs. An error never quotes one, since it may hold a password."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

_DUCKDB_FORMS = "duckdb:///relative.duckdb, duckdb:////absolute.duckdb or duckdb:///:memory:"
_TRINO_FORM = "trino://user:password@host:port/catalog/schema"
_FORMS = f"postgresql://user:password@host/database, {_TRINO_FORM}, sc://host:port, {_DUCKDB_FORMS}"
TRINO_OPTIONS = ("http_scheme", "jwt_token", "cert")


def parse_url(url: str) -> dict[str, Any]:
    """The `ConnectionSettings` fields that it sets."""
    parts = re.fullmatch(r"([a-z][a-z0-9+]*)://(.*)", url.strip(), re.IGNORECASE)
    if not parts:
        raise ValueError(f"the warehouse must be a URL: {_FORMS}")
    engine, rest = parts[1].lower(), parts[2]
    match engine:
        case "duckdb":
            return _duckdb(rest)
        case "postgres" | "postgresql":
            return {"engine": "postgres", "login": {"url": f"postgresql://{rest}"}}
        case "trino":
            return _trino(url.strip())
        case "sc" | "spark":
            return {"engine": "spark", "login": {"url": f"sc://{rest}"}}
    raise ValueError(f"the engine `{engine}` has no URL; write `dbt` to use a dbt profile, or write {_FORMS}")


def _duckdb(rest: str) -> dict[str, Any]:
    if not rest.startswith("/") or rest == "/":
        raise ValueError(f"a DuckDB URL has three slashes and then a path: {_DUCKDB_FORMS}")
    if "?" in rest:
        raise ValueError("a DuckDB URL takes no options after `?`")
    path = unquote(rest[1:])
    return {"engine": "duckdb", "database": None if path == ":memory:" else path}


def _trino(url: str) -> dict[str, Any]:
    with suppress(ValueError):
        parts = urlsplit(url)
        names, options = unquote(parts.path).strip("/").split("/"), dict(parse_qsl(parts.query))
        is_whole = parts.hostname and names[0] and len(names) < 3 and "@" not in parts.path
        if is_whole and not parts.fragment and set(options) <= set(TRINO_OPTIONS):
            given = {
                "host": parts.hostname,
                "port": parts.port,
                "user": parts.username,
                "password": parts.password,
            }
            login = {name: unquote(str(value)) for name, value in given.items() if value} | options
            return {"engine": "trino", "login": login, "catalog": names[0], "schema": [*names, "default"][1]}
    raise ValueError(
        f"a Trino URL is {_TRINO_FORM}, with the options {', '.join(TRINO_OPTIONS)}; "
        "percent-encode any @, / or # in the password"
    )
