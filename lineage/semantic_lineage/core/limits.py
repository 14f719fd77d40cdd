"""Refuses SQL that would overflow the stack or take very long to parse."""

import re

from sqlglot import Dialect, TokenType
from sqlglot.errors import SqlglotError

LONGEST_SQL = 2_000_000
DEEPEST_SQL = 100
_SURELY_QUICK = 5000

_OPENS = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE}
_CLOSES = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END}
_PREFIXES = {TokenType.NOT, TokenType.DASH, TokenType.PLUS, TokenType.TILDE, TokenType.INTERVAL}
_MAY_NEST = re.compile(r"[(\[{+~!-]|case|not|interval")
_LONG_CHAIN = re.compile(
    rf"""(?:(?:\.|::)\s*+(?:\w++|"[^"]*+")\s*+|\[[^\[\]]*+\]\s*+){{{DEEPEST_SQL + 1}}}"""
)


class SqlLimitError(SqlglotError):
    pass


def refuse_excess(sql: str, dialect: str | None) -> None:
    if len(sql) > LONGEST_SQL:
        raise SqlLimitError(f"it is longer than the limit of {LONGEST_SQL:,} characters")
    if len(sql) > _SURELY_QUICK and _LONG_CHAIN.search(sql):
        raise SqlLimitError(
            f"it chains fields, subscripts or casts more than the limit of {DEEPEST_SQL} deep"
        )
    if len(_MAY_NEST.findall(sql.lower())) <= DEEPEST_SQL:
        return
    depth = prefixes = 0
    for token in Dialect.get_or_raise(dialect).tokenize(sql):
        kind = token.token_type
        depth = max(depth + (kind in _OPENS) - (kind in _CLOSES), 0)
        prefixes = prefixes + 1 if kind in _PREFIXES else 0
        if depth + prefixes > DEEPEST_SQL:
            raise SqlLimitError(
                f"it is nested more than the limit of {DEEPEST_SQL} deep, at line {token.line}"
            )
