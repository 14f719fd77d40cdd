"""A PostgreSQL URL as the driver's options."""

import re
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from semantic_lineage.core.errors import EvaluationError


def read_url(url: str, *, of: str) -> dict[str, Any]:
    """The driver's own complaints quote the address, and it reads a password's tail as a host or a port."""
    with suppress(psycopg.Error, UnicodeError):
        options = conninfo_to_dict(url)
        is_misread = "@" in f"{options.get('host')}{options.get('dbname')}"
        if not is_misread and re.fullmatch(r"[\d,]*", str(options.get("port", ""))):
            return options
    raise EvaluationError(
        f"the {of} cannot be used: its address must look like `postgresql://user:password@host/database`; "
        "percent-encode any @, / or % in the password, or put it in PGPASSWORD"
    )
