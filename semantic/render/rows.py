"""A query's result as a table or as CSV."""

from collections.abc import Iterator
from decimal import Decimal
from typing import TYPE_CHECKING

from semantic.render.lines import Line, table
from semantic_contracts.wording import json_value

if TYPE_CHECKING:
    from semantic.commands.query import QueryResult

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def result_lines(result: "QueryResult") -> Iterator[Line]:
    numeric = frozenset(n for row in result.rows for n, cell in enumerate(row) if _is_number(cell))
    return table([list(result.columns), *(list(map(_rounded, row)) for row in result.rows)], numeric)


def csv_rows(result: "QueryResult") -> Iterator[list[str]]:
    yield list(result.columns)
    for row in result.rows:
        yield [
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS_A_FORMULA) else _text(cell)
            for cell in row
        ]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _text(value: object) -> str:
    shown = json_value(value)
    return "" if shown is None else str(value if isinstance(value, Decimal) else shown)


def _rounded(value: object) -> str:
    if json_value(value) is None:
        return "NULL"
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1000 else f"{value:.2f}"
    return _text(value)
