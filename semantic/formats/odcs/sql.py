"""SQL for the rules that ODCS states as options. It is plain, since the dialect is unknown here."""

import re
from collections.abc import Iterable
from decimal import Decimal

from sqlglot.dialects.duckdb import DuckDB

THIS = "{{ this }}"
COUNT_OF_BREACHES = "SELECT COUNT(*) FROM {object} WHERE NOT (%s)"
SHARE_OF_BREACHES = "SELECT COALESCE(AVG(CASE WHEN NOT (%s) THEN 100.0 ELSE 0 END), 0) FROM {object}"
"""The two queries in which a row condition is exported, and from which it is read back."""
STARTS_WITH_OPERATOR = re.compile(r"\s*([<>=!]|(not\s+)?(between|in|like|ilike|is)\b)", re.IGNORECASE)
_RESERVED = {"ORDER", "GROUP", "USER", "TO", "CHECK", "COLUMN", "DEFAULT", "END", "TABLE"}
_RESERVED |= set(DuckDB.Generator.RESERVED_KEYWORDS)


def identifier(*parts: str) -> str:
    return ".".join(
        part
        if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", part) and not {part.upper(), part.lower()} & _RESERVED
        else '"' + part.replace('"', '""') + '"'
        for part in parts
    )


def string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def number(written: object) -> Decimal | None:
    is_number = re.fullmatch(r"[-+]?([0-9]{1,60}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?", str(written))
    return Decimal(str(written)) if is_number else None


def among(column: str, values: Iterable[str | None], *, is_numeric: bool) -> str:
    """NULL for a NULL. Numbers are compared as numbers only in a column of numbers."""
    listed = [str(value) for value in values if value is not None]
    if is_numeric:
        subject, literals = column, [value for value in listed if number(value) is not None]
    else:
        subject, literals = f"CAST({column} AS TEXT)", [string(value) for value in listed]
    return f"{subject} IN ({', '.join(literals)})" if literals else f"{column} <> {column}"


def condition_in(query: str, template: str) -> str | None:
    """The row condition, if `query` is `template` around one."""
    before, after = template.split("%s")
    if not (query.startswith(before) and query.endswith(after)):
        return None
    condition = query[len(before) : -len(after)]
    depth = 0
    # `NOT (a) AND (b)` has the same two ends.
    for bracket in re.findall(r"[()]", re.sub(r"'[^']*'", "", condition)):
        depth += 1 if bracket == "(" else -1
        if depth < 0:
            return None
    return condition
