"""Computes metrics."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from semantic.jobs.executor import Executor
from semantic.jobs.survey import describe_tables, project_metrics
from semantic.project.contents import Contents
from semantic.warehouse.base import Warehouse
from semantic.warehouse.connect import connect
from semantic_contracts.wording import json_value
from semantic_lineage.lineage import Lineage
from semantic_metrics.compiler import compile_query
from semantic_metrics.query import Query

_WHOLE_DAYS = ("day", "week", "month", "quarter", "year")


@dataclass(frozen=True)
class QueryResult:
    columns: tuple[str, ...]
    """The group-by columns, then the metrics."""
    rows: list[tuple[Any, ...]]

    def to_json(self) -> dict[str, Any]:
        return {"columns": list(self.columns), "rows": [list(map(json_value, row)) for row in self.rows]}


def run_query(contents: Contents, query: Query) -> QueryResult:
    compiled = compile_query(contents.layer, query)
    with connect(contents.connection) as warehouse:
        rows = _executor(contents, warehouse)(compiled.tree)
    is_date = [compiled.grains.get(column) in _WHOLE_DAYS for column in compiled.columns]
    return QueryResult(
        compiled.columns,
        [
            tuple(
                cell.date() if dated and isinstance(cell, datetime) else cell
                for cell, dated in zip(row, is_date, strict=True)
            )
            for row in rows
        ],
    )


def query_sql(contents: Contents, query: Query) -> str:
    compiled = compile_query(contents.layer, query)
    with connect(contents.connection) as warehouse:
        return warehouse.sql(_executor(contents, warehouse).bound(compiled.tree))


def _executor(contents: Contents, warehouse: Warehouse) -> Executor:
    def lineage() -> Lineage:
        return project_metrics(contents, describe_tables(contents, warehouse).schemas).definitions.lineage

    return Executor(contents, warehouse, lineage)
