"""Choose the adapter. A driver is imported only when its engine is used."""

from importlib.util import find_spec

from semantic.warehouse.base import Warehouse
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import EvaluationError

_DRIVERS = {"postgres": "psycopg", "trino": "trino", "spark": "pyspark"}


def connect(settings: ConnectionSettings) -> Warehouse:
    engine = settings.engine
    if settings.problem:
        raise EvaluationError(settings.problem)
    if settings.max_bytes_scanned and engine != ("bigquery" if settings.dbt_target else "trino"):
        raise EvaluationError(f"`max_bytes_scanned` is for BigQuery and Trino; {engine} cannot enforce it")
    if settings.dbt_target:
        from semantic.warehouse.adapters.dbt.adapter import DbtWarehouse

        return DbtWarehouse(settings)
    if engine in _DRIVERS and not find_spec(_DRIVERS[engine]):
        raise EvaluationError(f"{engine} needs its driver: pip install 'metric-contracts[{engine}]'")
    match engine:
        case "postgres":
            from semantic.warehouse.adapters.postgres import PostgresWarehouse

            return PostgresWarehouse(settings)
        case "trino":
            from semantic.warehouse.adapters.trino import TrinoWarehouse

            return TrinoWarehouse(settings)
        case "spark":
            from semantic.warehouse.adapters.spark import SparkWarehouse

            return SparkWarehouse(settings)
    from semantic.warehouse.adapters.duckdb import DuckDBWarehouse

    return DuckDBWarehouse(settings)
