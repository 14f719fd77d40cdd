"""How to reach a warehouse. Every command loads this, so it imports no driver and no SQL parser."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from semantic.warehouse.files.options import FileTable

_DIALECTS = {"sqlserver": "tsql", "synapse": "tsql", "glue": "spark"}
"""dbt's adapters that sqlglot knows by another name."""
_SECRET = re.compile("pass|token|secret|key", re.IGNORECASE)
DEFAULT_TIMEOUT = timedelta(minutes=10)


@dataclass(frozen=True, kw_only=True)
class ConnectionSettings:
    engine: str = "duckdb"
    database: str | None = None
    """A file, relative to `root`. None is a database in memory."""
    login: Mapping[str, str] = field(default_factory=dict, repr=False)
    """For a server: its `url`, or the driver's own options."""
    dbt_target: Mapping[str, str] = field(default_factory=dict)
    """To connect through dbt's adapter: the `profiles_dir`, `profile` and `target`."""
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The variables of a `.env` file, which that profile may read."""
    variables: Mapping[str, object] = field(default_factory=dict, repr=False)
    """What its `var()` may read."""
    timeout: timedelta = DEFAULT_TIMEOUT
    max_bytes_scanned: int | None = None
    threads: int | None = None
    root: Path
    timezone: str = "UTC"
    files: Mapping[str, FileTable] = field(default_factory=dict)
    """By `schema.table` or `table`."""
    seeds: Mapping[str, FileTable] = field(default_factory=dict)
    """Like `files`, but read only where the database has no such table."""
    attach: Mapping[str, str] = field(default_factory=dict)
    """Other DuckDB files, by the catalog name that queries give them."""
    catalog: str | None = None
    schema: str | None = None
    """Of tables that are named without one."""
    permitted: tuple[Path, ...] = ()
    """Files outside the project that the user named in the call."""
    is_writable: bool = False
    problem: str = ""
    """Why it cannot be opened, where that is known beforehand."""

    @property
    def dialect(self) -> str:
        return _DIALECTS.get(self.engine, self.engine)

    def without_secrets(self, message: str) -> str:
        in_url = re.findall(r"(?:token|password)=([^;&]+)", self.login.get("url", ""))
        for secret in (*in_url, *(value for name, value in self.login.items() if _SECRET.search(name))):
            message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message) if secret else message
        return message
