"""Choose the adapter. A driver is imported only when its engine is used."""

from semantic.warehouse.base import Warehouse
from semantic.warehouse.settings import Connection
from semantic_lineage.problems import EvaluationError


def connect(connection: Connection) -> Warehouse:
    if connection.problem:
        raise EvaluationError(connection.problem)
    if connection.engine == "duckdb":
        from semantic.warehouse.duckdb_adapter import DuckDBWarehouse

        return DuckDBWarehouse(connection)
    raise EvaluationError(f"the engine `{connection.engine}` is not supported; use duckdb")
