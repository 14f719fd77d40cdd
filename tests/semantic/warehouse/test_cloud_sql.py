"""Engines that no test can start: their SQL is generated, parsed again, and its names are resolved."""

import shutil
from contextlib import chdir
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
import sqlglot
from sqlglot import exp
from sqlglot.optimizer.qualify import qualify

from semantic import EvaluationError
from semantic.engine import session
from semantic.warehouse.adapters.catalogs import catalog_queries
from semantic.warehouse.adapters.dbt.adapter import credentials
from semantic.warehouse.adapters.server import Server
from semantic.warehouse.base import Relation
from semantic.warehouse.connect import connect
from semantic.warehouse.settings import ConnectionSettings
from tests.support.answers import CASES, SHOP
from tests.support.workspace import NOW, Workspace

CLOUDS = ["snowflake", "bigquery", "databricks", "redshift", "athena"]


class Unconnected(Server):
    """Has a DuckDB file's tables, spelled as the engine would store them."""

    def __init__(self, connection, engine):
        super().__init__(replace(connection, engine=engine, catalog="warehouse"))
        self.original, self.stored = connection, {}

    def open(self):
        raise AssertionError("nothing may be run")

    def list_columns(self, catalog, relations):
        fold, tables = str.upper if self.dialect == "snowflake" else str.lower, {}
        with connect(self.original) as duckdb:
            for relation, columns in duckdb.describe(relations).items():
                kinds = {fold(name): exp.DataType.build(kind, "duckdb") for name, kind in columns.items()}
                address = Relation(catalog, fold(relation.schema), fold(relation.name))
                tables[address] = {name: kind.sql(self.dialect) for name, kind in kinds.items()}
                self.stored.setdefault(address.schema, {})[address.name] = tables[address]
        return tables

    def _type_of(self, query):
        return "decimal(10,2)"

    def sql(self, tree):
        sql = super().sql(tree)
        qualify(sqlglot.parse_one(sql, self.dialect), dialect=self.dialect, schema={"warehouse": self.stored})
        return sql


def generating(engine, monkeypatch):
    monkeypatch.setattr(session, "connect", lambda connection: Unconnected(connection, engine))


@pytest.mark.parametrize("engine", CLOUDS)
def test_a_checks_queries(engine, store, monkeypatch):
    fields = "{name: user_id, references: raw.users.user_id}, {name: note, pattern: '^n', unique: true}"
    store.write(
        "contracts/orders.yml", f"dataset: raw.orders\nversion: 1.0.0\nowner: data\nschema: [{fields}]"
    )
    generating(engine, monkeypatch)
    queries = store.project().explain(now=NOW)
    assert len(queries) > 8
    assert not [sql for sql in queries if "cannot be checked" in sql]
    assert sqlglot.parse_one(catalog_queries(engine, "db", [Relation("db", "raw", "it's")])[0], engine)


@pytest.mark.parametrize("engine", CLOUDS[:4])
def test_the_shops_queries(engine, tmp_path, monkeypatch):
    shop = Workspace(shutil.copytree(SHOP, tmp_path / "shop"))
    with chdir(shop.root):
        shop.sql(shop.read("load.sql") + "create table raw.days (date_day date)")
    shop.write("models/marts/time_spine_daily.sql", "select date_day from raw.days")
    project = shop.project(virtual=True)
    warehouse, refused = Unconnected(project._manifest.connection, engine), []
    monkeypatch.setattr(session, "connect", lambda _: warehouse)
    for case in [case for case in CASES if not case.get("refused") and "group_by" in case]:
        options = {key: case[key] for key in ("group_by", "where", "start_time", "end_time") if key in case}
        try:
            sql = project.query_sql(case["metrics"], **options)
        except EvaluationError as error:
            refused.append(str(error))
        else:
            assert "ISODOW" not in sql and (engine != "bigquery" or ", WEEK)" not in sql)
    assert all("percentile" in reason for reason in refused)
    assert bool(refused) == (engine == "bigquery")


def test_bigquery_gets_the_lower_of_two_caps():
    connection = ConnectionSettings(
        root=Path(), engine="bigquery", max_bytes_scanned=5000, timeout=timedelta(minutes=1)
    )
    assert credentials(connection, 60) == {"job_execution_timeout_seconds": 60, "maximum_bytes_billed": 5000}
    capped = replace(connection, login={"maximum_bytes_billed": "100"})
    assert credentials(capped, 60)["maximum_bytes_billed"] == 100


def test_a_cap_that_the_engine_cannot_enforce_is_refused(store):
    store.append("semantic.yml", "\nmax_bytes_scanned: 10 GB\n")
    assert "duckdb cannot enforce it" in store.check().findings[0].message
