"""Choose the adapter. A driver is imported only when its engine is used."""

from importlib.util import find_spec

from semantic.io.extras import install_command
from semantic.warehouse.base import Warehouse
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import EvaluationError

_DRIVERS = {"postgres": "psycopg", "trino": "trino", "spark": "pyspark"}


def refuse_unusable(settings: ConnectionSettings) -> None:
    """Raises EvaluationError with what is known beforehand to keep `connect` from working."""
    engine = settings.engine
    if settings.problem:
        raise EvaluationError(settings.problem)
    if settings.max_bytes_scanned and engine != ("bigquery" if settings.dbt_target else "trino"):
        raise EvaluationError(f"`max_bytes_scanned` is for BigQuery and Trino; {engine} cannot enforce it")
    if settings.dbt_target:
        from semantic.warehouse.adapters.dbt import adapter

        adapter.refuse_unusable(settings)
    elif engine in _DRIVERS and not find_spec(_DRIVERS[engine]):
        raise EvaluationError(f"{engine} needs its driver; run `{install_command(engine)}`")


def connect(settings: ConnectionSettings) -> Warehouse:
    refuse_unusable(settings)
    engine = settings.engine
    if settings.dbt_target:
        from semantic.warehouse.adapters.dbt.adapter import DbtWarehouse
        from semantic.warehouse.adapters.dbt.bigquery import BigQueryWarehouse

        return (BigQueryWarehouse if engine == "bigquery" else DbtWarehouse)(settings)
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
