"""MetricFlow's recorded answers, computed by each engine."""

import shutil
from contextlib import chdir, nullcontext

import pytest

from semantic import InvalidError
from semantic.engine import session
from semantic.warehouse.connect import connect
from tests.engines.projects import CLOUDS, ENGINES, NO_SCALE, on, profile
from tests.engines.sites import PostgresSite
from tests.semantic.project.dbt.conftest import DBT_PROGRAMS
from tests.support.answers import CASES, SHOP, assert_answers
from tests.support.postgres import run_sql
from tests.support.workspace import Workspace

SPINE = """select cast(d as date) as date_day
from range(date '2023-12-01', date '2024-06-01', interval 1 day) as t(d)"""


@pytest.fixture(scope="module")
def shop(request, tmp_path_factory):
    """On one connection, since dbt takes seconds to start."""
    engine, folder = request.param, tmp_path_factory.mktemp("answers")
    if engine in ("trino", "spark", *CLOUDS):
        site = request.getfixturevalue(f"{engine}_site")
    else:
        server = request.getfixturevalue("_postgres_server")
        run_sql(f"{server}/postgres", f"create database shop_{engine}")
        site = PostgresSite(f"{server}/shop_{engine}", folder)
    shop = Workspace(shutil.copytree(SHOP, folder / "shop"))
    with chdir(shop.root):
        shop.sql(f"{shop.read('load.sql')} create table raw.days as {SPINE}")
    site.mirror(shop.root / "warehouse.duckdb")
    (shop.root / "warehouse.duckdb").unlink()
    # The rest of its SQL is standard, and is read as the engine's own.
    shop.edit("models/marts/time_spine_daily.sql", SPINE, "select date_day from raw.days")
    shop.write("profiles.yml", profile("shop", site))
    shop.write("semantic.yml", "warehouse: dbt" if engine == "dbt" else "{}")
    project = shop.project(virtual=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(DBT_PROGRAMS), prepend=":")
        with connect(project._manifest.connection) as warehouse:
            patch.setattr(session, "connect", lambda _: nullcontext(warehouse))
            yield project


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
@pytest.mark.parametrize("shop", list(map(on, (*ENGINES, *CLOUDS))), indirect=True)
def test_answers_as_metricflow_does(shop, case, request):
    if (shop._manifest.connection.engine, case["name"]) == ("bigquery", "all_aggregations_by_month"):
        request.applymarker(pytest.mark.xfail(reason=NO_SCALE, raises=AssertionError))
    keys = ("group_by", "where", "order", "limit", "start_time", "end_time")
    options = {key: case[key] for key in keys if key in case}
    if case.get("refused"):
        with pytest.raises(InvalidError):
            shop.query(case["metrics"], **options)
    else:
        result = shop.query(case["metrics"], **options)
        assert_answers(case, result.columns, result.rows)
