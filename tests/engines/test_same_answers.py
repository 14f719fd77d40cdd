"""MetricFlow's recorded answers, computed by PostgreSQL."""

import shutil
from contextlib import chdir

import pytest

from tests.support.answers import CASES, SHOP, assert_answers
from tests.support.gaps import with_gaps
from tests.support.postgres import run_sql
from tests.support.workspace import Workspace

pytestmark = pytest.mark.postgres
GAPS = {"all_aggregations_by_month": "only DuckDB cuts a percentile of decimals to their scale"}


@pytest.fixture(scope="module")
def shop(tmp_path_factory, _postgres_server):
    from tests.support.mirror import mirror

    shop = Workspace(shutil.copytree(SHOP, tmp_path_factory.mktemp("engines") / "shop"))
    with chdir(shop.root):
        shop.sql(shop.read("load.sql"))
    run_sql(f"{_postgres_server}/postgres", "create database shop")
    mirror(shop.root / "warehouse.duckdb", f"{_postgres_server}/shop")
    (shop.root / "warehouse.duckdb").unlink()
    login, place = _postgres_server.removeprefix("postgresql://").split("@")
    (user, password), (host, port) = login.split(":"), place.split(":")
    target = f"type: postgres, host: {host}, port: {port}, user: {user}, pass: '{password}', dbname: shop"
    shop.write("profiles.yml", f"shop: {{target: dev, outputs: {{dev: {{{target}, schema: public}}}}}}")
    shop.write("semantic.yml", "dialect: duckdb\n")
    return shop.project(virtual=True)


@pytest.mark.parametrize("case", [with_gaps(c, c["name"], GAPS) for c in CASES if not c.get("refused")])
def test_answers_as_metricflow_does(shop, case):
    options = ("group_by", "where", "order", "limit", "start_time", "end_time")
    result = shop.query(case["metrics"], **{key: case[key] for key in options if key in case})
    assert_answers(case, result.columns, result.rows)
