"""SQL for the rules that ODCS states as options. It is plain, since the dialect is unknown here.

Its text goes into the ids of findings, so a new spelling would reopen them.
"""

import re
from collections.abc import Iterable
from decimal import Decimal

from sqlglot import exp

THIS = "{{ this }}"
COUNT_OF_BREACHES = "SELECT COUNT(*) FROM {object} WHERE NOT (%s)"
SHARE_OF_BREACHES = "SELECT COALESCE(AVG(CASE WHEN NOT (%s) THEN 100.0 ELSE 0 END), 0) FROM {object}"
"""The two queries in which a row condition is exported, and from which it is read back."""


def identifier(*parts: str) -> str:
    """DuckDB's writer also quotes reserved words."""
    names = (exp.to_identifier(part, quoted=not (part.isascii() and part.isidentifier())) for part in parts)
    return ".".join(name.sql("duckdb") for name in names)


def string(text: str) -> str:
    return exp.Literal.string(text).sql()


def number(written: object) -> Decimal | None:
    is_number = re.fullmatch(r"[-+]?([0-9]{1,60}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?", str(written))
    return Decimal(str(written)) if is_number else None


def among(column: str, values: Iterable[str | None], *, is_numeric: bool) -> str:
    """NULL for a NULL. Numbers are compared as numbers only in a column of numbers."""
    listed = [str(value) for value in values if value is not None]
    subject: exp.Expr = exp.var(column)
    if is_numeric:
        # Not `Literal.number`, which respells a negative one.
        literals = [exp.Literal(this=each, is_string=False) for each in listed if number(each) is not None]
    else:
        subject, literals = exp.cast(subject, "text"), [exp.Literal.string(each) for each in listed]
    return (subject.isin(*literals) if literals else exp.var(column).neq(exp.var(column))).sql()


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
