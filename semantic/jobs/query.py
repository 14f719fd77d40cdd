"""Computes metrics."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlglot import exp

from semantic.jobs.executor import Executor
from semantic.jobs.survey import describe_tables, project_metrics
from semantic.project.contents import Contents
from semantic.warehouse.base import Warehouse
from semantic.warehouse.connect import connect
from semantic_contracts.wording import json_value, listed
from semantic_lineage.lineage import Lineage
from semantic_lineage.problems import EvaluationError, LimitError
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
        try:
            rows = _executor(contents, warehouse)(compiled.tree)
        except LimitError:
            raise
        except EvaluationError as error:
            if unbuilt := _unbuilt_models(contents, warehouse, compiled.tree):
                raise EvaluationError(
                    f"{listed(unbuilt)} is not built; build it, or pass --virtual"
                ) from error
            raise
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


def _unbuilt_models(contents: Contents, warehouse: Warehouse, query: exp.Query) -> list[str]:
    read = {name for _, name in contents.models.tables_in(query) if name in contents.models}
    stored = {name: contents.tables.relation(name) for name in sorted(read) if not contents.is_computed(name)}
    present = {*warehouse.describe(stored.values()), *warehouse.unreadable}
    return [name for name, relation in stored.items() if relation not in present]


def query_sql(contents: Contents, query: Query) -> str:
    compiled = compile_query(contents.layer, query)
    with connect(contents.connection) as warehouse:
        return warehouse.sql(_executor(contents, warehouse).bound(compiled.tree))


def _executor(contents: Contents, warehouse: Warehouse) -> Executor:
    def lineage() -> Lineage:
        return project_metrics(contents, describe_tables(contents, warehouse).schemas).definitions.lineage

    return Executor(contents, warehouse, lineage)
