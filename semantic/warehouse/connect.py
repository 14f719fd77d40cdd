"""Choose the adapter. A driver is imported only when its engine is used."""

from importlib.util import find_spec

from semantic.warehouse.base import Warehouse
from semantic.warehouse.settings import Connection
from semantic_lineage.problems import EvaluationError

_DRIVERS = {"postgres": "psycopg", "trino": "trino", "spark": "pyspark"}


def connect(connection: Connection) -> Warehouse:
    engine = connection.engine
    if connection.problem:
        raise EvaluationError(connection.problem)
    if connection.max_bytes_scanned and engine != ("bigquery" if connection.dbt_target else "trino"):
        raise EvaluationError(f"`max_bytes_scanned` is for BigQuery and Trino; {engine} cannot enforce it")
    if connection.dbt_target:
        from semantic.warehouse.dbt.adapter import DbtWarehouse

        return DbtWarehouse(connection)
    if engine in _DRIVERS and not find_spec(_DRIVERS[engine]):
        raise EvaluationError(f"{engine} needs its driver: pip install 'metric-contracts[{engine}]'")
    match engine:
        case "postgres":
            from semantic.warehouse.postgres_adapter import PostgresWarehouse

            return PostgresWarehouse(connection)
        case "trino":
            from semantic.warehouse.trino_adapter import TrinoWarehouse

            return TrinoWarehouse(connection)
        case "spark":
            from semantic.warehouse.spark_adapter import SparkWarehouse

            return SparkWarehouse(connection)
    from semantic.warehouse.duckdb_adapter import DuckDBWarehouse

    return DuckDBWarehouse(connection)
