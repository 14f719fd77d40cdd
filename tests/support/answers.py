"""The shop project's queries, with the answers that MetricFlow 0.213.0 gave on DuckDB."""

import json
from datetime import date, datetime
from decimal import Decimal

from tests.support.workspace import FIXTURES

SHOP = FIXTURES / "shop"
CASES = json.loads((SHOP / "cases.json").read_text())


def _comparable(value):
    if isinstance(value, date):
        return datetime.fromisoformat(value.isoformat()).isoformat()
    return round(float(value), 8) if isinstance(value, int | float | Decimal) else value


def assert_answers(case, columns, rows):
    assert sorted(columns) == sorted(case["columns"]), columns
    positions = [columns.index(name) for name in case["columns"]]
    rows = [[_comparable(row[position]) for position in positions] for row in rows]
    expected = [[_comparable(value) for value in row] for row in case["rows"]]
    if "order" not in case:
        rows, expected = sorted(rows, key=str), sorted(expected, key=str)
    assert rows == expected, rows
