"""Clauses as commented YAML, laid out for the people who will own it."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from semantic.commands.init.draft import Clause, Value
from semantic.io.yaml_writer import inline, unquoted

_WIDTH = 110
_ORDER = ("value_range", "anomaly", "freshness_sla_hours")
_COLUMN_ORDER = ("required", "unique", "references", "expected_values", "pii_classification")


def render(clauses: Sequence[Clause], header: str = "") -> str:
    lines = [*_comment(header, 0), "metric_contracts:"]
    for position, metric in enumerate(dict.fromkeys(clause.metric for clause in clauses)):
        lines += [""] if position else []
        lines += _block(metric, [clause for clause in clauses if clause.metric == metric])
    return "\n".join(lines) + "\n"


def _block(metric: str, clauses: list[Clause]) -> Iterator[str]:
    yield f"  - metric: {inline(metric)}"
    for key in _ORDER:
        for clause in (clause for clause in clauses if clause.key == key):
            yield from _setting(key, clause, 4)
    if exceptions := [clause for clause in clauses if clause.table]:
        yield "    freshness_exceptions:"
        for clause in exceptions:
            yield from _setting(inline(clause.table), clause, 6)
    for clause in (clause for clause in clauses if clause.key == "severity"):
        yield from _setting("severity", clause, 4)
    if columns := sorted({clause.column for clause in clauses if clause.column}):
        yield "    source_columns:"
    for column in columns:
        yield f"      - table: {inline(column.table)}"
        yield f"        column: {inline(column.column)}"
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
        yield from (f"{margin}  - {inline(value)}" for value in clause.value)
    else:
        yield line


def _flow(value: Value) -> str:
    if isinstance(value, Mapping):
        return inline({key: "off" if item is None else unquoted(item) for key, item in value.items()})
    return inline("off" if value is None else value)


def _comment(text: str, indent: int) -> Iterator[str]:
    for paragraph in text.split("\n"):
        for line in textwrap.wrap(_printable(paragraph), _WIDTH - indent - 2, break_on_hyphens=False):
            yield f"{' ' * indent}# {line}"


def _printable(text: str) -> str:
    """YAML ends a comment at several characters besides a newline."""
    return "".join(char if char.isprintable() else " " for char in text)
