"""Clouds that have no stand-in: their SQL is parsed again, its names resolved, and held to their docs."""

import json
import re
import shutil
from contextlib import chdir
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import sqlglot
from sqlglot import exp
from sqlglot.optimizer.qualify import qualify

from semantic import EvaluationError
from semantic.engine import session
from semantic.warehouse.adapters.catalogs import catalog_query, modification_times
from semantic.warehouse.adapters.dbt.adapter import credentials
from semantic.warehouse.adapters.pool import about_a_value
from semantic.warehouse.adapters.server import Server
from semantic.warehouse.base import Relation
from semantic.warehouse.connect import connect
from semantic.warehouse.dialects.engine import Engine
from semantic.warehouse.dialects.rewrites import rewrite_for
from semantic.warehouse.settings import ConnectionSettings
from tests.support.answers import CASES, SHOP
from tests.support.workspace import NOW, Workspace

CLOUDS = ["databricks", "redshift", "athena"]


class Mirror(Server):
    """Has a DuckDB file's tables, spelled as the engine would store them."""

    def __init__(self, connection, engine):
        super().__init__(replace(connection, engine=engine, catalog="warehouse"))
        self.original, self.stored = connection, {}

    def open(self):
        raise AssertionError("nothing may be run")

    def list_columns(self, catalog, relations):
        fold, tables = str.lower, {}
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
    monkeypatch.setattr(session, "connect", lambda connection: Mirror(connection, engine))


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
    assert sqlglot.parse_one(catalog_query(engine, "db", [Relation("db", "raw", "it's")]), engine)


@pytest.mark.parametrize("engine", CLOUDS[:2])
def test_the_shops_queries(engine, tmp_path, monkeypatch):
    shop = Workspace(shutil.copytree(SHOP, tmp_path / "shop"))
    with chdir(shop.root):
        shop.sql(shop.read("load.sql") + "create table raw.days (date_day date)")
    shop.write("models/marts/time_spine_daily.sql", "select date_day from raw.days")
    project = shop.project(virtual=True)
    warehouse = Mirror(project._manifest.connection, engine)
    monkeypatch.setattr(session, "connect", lambda _: warehouse)
    for case in [case for case in CASES if not case.get("refused") and "group_by" in case]:
        options = {key: case[key] for key in ("group_by", "where", "start_time", "end_time") if key in case}
        sql = project.query_sql(case["metrics"], **options)
        assert "ISODOW" not in sql and '"warehouse"' in sql.replace("`", '"')
        if engine == "redshift":
            sorting = sqlglot.parse_one(sql, engine).find_all(exp.WithinGroup, exp.Median)
            assert all(isinstance(each.parent, exp.Window) for each in sorting)


def test_redshift_gets_percentiles_as_windows_and_no_cast_of_a_boolean(store):
    """DuckDB then runs that SQL, with its own spelling of those windows."""
    sql = """select country, cast(is_test as text) as flag, median(user_id), count(distinct email),
        percentile_disc(0.9) within group (order by user_id) from raw.users as u
        where user_id > 7 group by 1, 2"""
    engine = Engine("redshift", "UTC", False, lambda _: "integer", {"is_test": "boolean"})
    rewrite_for(engine, tree := sqlglot.parse_one(sql, "duckdb"))
    written = tree.sql("redshift")
    assert "CAST(" not in written and written.count(") OVER (PARTITION BY country") == 2
    as_duckdb = re.sub(
        r"(?i)PERCENTILE_(\w+)\((.*?)\) WITHIN GROUP \(ORDER BY (\w+)\)", r"quantile_\1(\3, \2)", written
    )
    assert sorted(store.sql(as_duckdb)) == sorted(store.sql(sql))


def test_redshift_is_asked_for_the_columns_of_any_database():
    sql = catalog_query("redshift", "other", [Relation("other", "raw", "orders")])
    assert "svv_all_columns" in sql and "database_name = lower('other')" in sql


def test_the_hive_metastore_is_asked_table_by_table():
    class Databricks(Server):
        open = None

        def _result_columns(self, sql):
            if "orders" not in sql:
                raise EvaluationError("[TABLE_OR_VIEW_NOT_FOUND] It cannot be found.")
            return {"id": "bigint"}

    orders = Relation(None, "raw", "orders")
    warehouse = Databricks(ConnectionSettings(root=Path(), engine="databricks"))
    assert warehouse.describe([orders, Relation(None, "raw", "absent")]) == {orders: {"id": "bigint"}}
    assert warehouse.unreadable == {}


@pytest.mark.parametrize(
    ("engine", "catalog", "asked"),
    [
        ("redshift", "db", "sys_query_detail"),
        ("databricks", "db", "last_altered"),
        ("databricks", None, "describe history"),
    ],
)
def test_a_tables_time_comes_from_where_dbt_takes_it(engine, catalog, asked):
    def rows(sql):
        assert asked in sql
        return [("raw", "orders", datetime(2026, 3, 1))[-3 if catalog else -1 :]]

    orders = Relation(catalog, "raw", "orders")
    assert modification_times(rows, engine, [orders]) == {orders: datetime(2026, 3, 1, tzinfo=UTC)}


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (
            "100038 (22018): Numeric value 'ann@example.com' is not recognized",
            "100038 (22018): Numeric value @ is not recognized",
        ),
        ("Bad int64 value: Ann Smith", "Bad int64 value: @"),
        ('invalid input syntax for type integer: "O\'Neil"', "invalid input syntax for type integer: @"),
        ("Cannot cast 'it''s Ann' to INT", "Cannot cast @ to INT"),
        ("[CAST_OVERFLOW] The value 4915112345678L of the type", "[CAST_OVERFLOW] The value @"),
        ("division by zero", "division by zero"),
    ],
)
def test_only_the_value_is_withheld_from_an_error(message, shown):
    assert about_a_value(message).without_values == shown.replace("@", "(a value that is withheld)")


@pytest.fixture
def on_snowflake(store, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("LOGIN", '{"account": "acme-eu"}')
    store.edit("semantic.yml", "duckdb:///warehouse.duckdb", "dbt")
    output = {
        "type": "snowflake",
        "account": "{{ fromjson(env_var('LOGIN')).account }}",
        "database": "dwh",
        "schema": "marts",
    }
    store.write("profiles.yml", json.dumps({"default": {"target": "prod", "outputs": {"prod": output}}}))
    return store


def test_a_profile_without_its_adapter_is_pointed_out_and_still_gives_sql_and_names(on_snowflake):
    said = " ".join(on_snowflake.run("validate").output.split())
    assert "the warehouse cannot be used" in said and "'dbt-snowflake" in said.partition("pip install")[2]
    assert '"DWH"."RAW"."ORDERS"' in on_snowflake.run("query revenue --sql").stdout
    events = map(json.loads, on_snowflake.run("lineage stg_orders --format openlineage").stdout.splitlines())
    assert next(events)["inputs"] == [{"namespace": "snowflake://acme-eu", "name": "DWH.RAW.ORDERS"}]


def test_bigquery_gets_the_lower_of_two_caps():
    connection = ConnectionSettings(
        root=Path(), engine="bigquery", max_bytes_scanned=5000, timeout=timedelta(minutes=1)
    )
    assert credentials(connection, 60) == {"job_execution_timeout_seconds": 60, "maximum_bytes_billed": 5000}
    capped = replace(connection, login={"maximum_bytes_billed": "100"})
    assert credentials(capped, 60)["maximum_bytes_billed"] == 100
    hurried = replace(connection, login={"timeout_seconds": "7"})
    assert credentials(hurried, 60)["job_execution_timeout_seconds"] == 7


def test_a_cap_that_the_engine_cannot_enforce_is_refused(store):
    store.append("semantic.yml", "\nmax_bytes_scanned: 10 GB\n")
    assert "duckdb cannot enforce it" in store.check().findings[0].message
