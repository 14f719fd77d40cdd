"""Clauses as commented YAML, laid out for the people who will own it."""

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from decimal import Decimal

import yaml

from semantic.commands.init.draft import Clause, Value

_WIDTH = 110
_ORDER = ("value_range", "anomaly", "freshness_sla_hours")
_COLUMN_ORDER = ("required", "unique", "references", "expected_values", "pii_classification")
_PLAIN = re.compile(r"[A-Za-z_][\w.-]*( [\w.-]+)*|0|[1-9][0-9]*( hours?)?", re.ASCII)
# Other YAML readers take these for flags.
_KEYWORDS = frozenset({"null", "true", "false", "yes", "no", "on", "off", "y", "n"})


def render(clauses: Sequence[Clause], header: str = "") -> str:
    lines = [*_comment(header, 0), "metric_contracts:"]
    for position, metric in enumerate(dict.fromkeys(clause.metric for clause in clauses)):
        lines += [""] if position else []
        lines += _block(metric, [clause for clause in clauses if clause.metric == metric])
    return "\n".join(lines) + "\n"


def _block(metric: str, clauses: list[Clause]) -> Iterator[str]:
    yield f"  - metric: {_scalar(metric)}"
    for key in _ORDER:
        for clause in (clause for clause in clauses if clause.key == key):
            yield from _setting(key, clause, 4)
    if exceptions := [clause for clause in clauses if clause.table]:
        yield "    freshness_exceptions:"
        for clause in exceptions:
            yield from _setting(_scalar(clause.table), clause, 6)
    for clause in (clause for clause in clauses if clause.key == "severity"):
        yield from _setting("severity", clause, 4)
    if columns := sorted({clause.column for clause in clauses if clause.column}):
        yield "    source_columns:"
    for column in columns:
        yield f"      - table: {_scalar(column.table)}"
        yield f"        column: {_scalar(column.column)}"
        own = (clause for clause in clauses if clause.column == column)
        for clause in sorted(own, key=lambda clause: _COLUMN_ORDER.index(clause.key)):
            yield from _setting(clause.key, clause, 8)


def _setting(key: str, clause: Clause, indent: int) -> Iterator[str]:
    """A sentence of evidence goes above its setting, and a phrase beside it."""
    margin = " " * indent
    line = f"{margin}{key}: {_flow(clause.value)}"
    beside = f"{line}  # {_printable(clause.evidence)}"
    if len(beside) <= _WIDTH and not clause.evidence.endswith("."):
        yield beside
        return
    yield from _comment(clause.evidence, indent)
    if len(line) > _WIDTH and isinstance(clause.value, tuple):
        yield f"{margin}{key}:"
        yield from (f"{margin}  - {_scalar(value)}" for value in clause.value)
    else:
        yield line


def _flow(value: Value | Decimal) -> str:
    match value:
        case None:
            return '"off"'
        case bool() | int():
            return str(value).lower()
        case Decimal():
            return f"{value.normalize():f}"
        case str():
            return _scalar(value)
        case tuple():
            return "[" + ", ".join(map(_scalar, value)) + "]"
    return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"


def _scalar(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _KEYWORDS:
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")


def _comment(text: str, indent: int) -> Iterator[str]:
    for paragraph in text.split("\n"):
        for line in textwrap.wrap(_printable(paragraph), _WIDTH - indent - 2, break_on_hyphens=False):
            yield f"{' ' * indent}# {line}"


def _printable(text: str) -> str:
    """YAML ends a comment at several characters besides a newline."""
    return "".join(char if char.isprintable() else " " for char in text)
