"""Regular expressions. A contract's `pattern` is written for RE2, which DuckDB and BigQuery use."""

import re

from sqlglot import exp

from semantic.warehouse.dialects.engine import Engine, call
from semantic_contracts.rules.columns.pattern import IS_RE2
from semantic_lineage.core.errors import EvaluationError

_TOKEN = re.compile(r"\\.|\[:\w+:\]|\[\^?\]?|\(\?P<\w+>|\(\?:|.", re.DOTALL)
_SETS = {
    r"\d": "0-9",
    r"\w": "0-9A-Za-z_",
    r"\s": "\t\n\f\r ",
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:space:]": "\t\n\v\f\r ",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9A-Fa-f",
}
"""RE2 keeps these to ASCII. Other engines follow a locale, or lack them."""
_JAVA = {"$": r"\z", ".": "[^\n]"}  # Its `$` also matches before a final line break.
_POSIX = {r"\b": r"\y", r"\B": r"\Y", r"\z": r"\Z", ".": "[^\n]"}
_PLAIN_POSIX = ("snowflake", "redshift")
"""Their patterns have no flags, and no groups that capture nothing."""
_SPELLINGS = {"trino": _JAVA, "spark": _JAVA, "postgres": _POSIX}


def same_matches(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    if not (isinstance(node, exp.RegexpLike) and node.meta_get(IS_RE2)) or engine.family == "bigquery":
        return None
    pattern = exp.Literal.string(_translated(node.expression.name, engine))
    if engine.family in _PLAIN_POSIX:  # Snowflake's REGEXP_LIKE must match the whole text.
        text = pattern.name.removeprefix("(?i)")
        if "(?" in re.sub(r"\\.|\[[^]]*]", "", text):
            raise EvaluationError(f"on {engine.dialect}, (?i) can only start a pattern")
        flags = (1, 1, 0, "i") if text != pattern.name else ()
        return exp.paren(call("REGEXP_INSTR", node.this, text, *flags) > 0)
    return exp.RegexpLike(this=node.this.copy(), expression=pattern)


def _translated(pattern: str, engine: Engine) -> str:
    spellings = _SPELLINGS.get(engine.family, {})
    if set("".join(re.findall(r"\(\?([a-zU]+)[:)]", pattern))) - {"i"}:
        raise EvaluationError(f"of a pattern's flags, only (?i) means the same on {engine.dialect}")
    parts, in_set = [], False
    for token in _TOKEN.findall(pattern):
        if token in _SETS:
            token = _SETS[token] if in_set else f"[{_SETS[token]}]"
        elif token.startswith("[:") and in_set and engine.family != "postgres":
            raise EvaluationError(f"{engine.dialect} has no {token} in patterns; list its characters")
        elif in_set:
            in_set = not token.endswith("]") or token.startswith(("\\", "[:"))
            token = re.sub(r"^[\[&]", r"\\\g<0>", token) if not token.startswith("[:") else token
        elif token.startswith("["):
            in_set = True
        elif token.lower() in _SETS:
            token = f"[^{_SETS[token.lower()]}]"
        elif token.startswith("(?P") or (token == "(?:" and engine.family in _PLAIN_POSIX):
            token = "("
        else:
            token = spellings.get(token, token)
        parts.append(token)
    return "".join(parts)
