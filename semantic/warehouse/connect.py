"""Choose the adapter. A driver is imported only when its engine is used."""

from importlib.util import find_spec

from semantic.warehouse.base import Warehouse
from semantic.warehouse.settings import Connection
from semantic_lineage.problems import EvaluationError


def connect(connection: Connection) -> Warehouse:
    if connection.problem:
        raise EvaluationError(connection.problem)
    if connection.engine == "duckdb":
        from semantic.warehouse.duckdb_adapter import DuckDBWarehouse

        return DuckDBWarehouse(connection)
    if connection.engine == "postgres":
        if not find_spec("psycopg"):
            raise EvaluationError("PostgreSQL needs its driver: pip install 'metric-contracts[postgres]'")
        from semantic.warehouse.postgres_adapter import PostgresWarehouse

        return PostgresWarehouse(connection)
    raise EvaluationError(f"the engine `{connection.engine}` is not supported; use duckdb or postgres")
