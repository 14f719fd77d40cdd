"""A relative path means the project's file, wherever the process stands."""

import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import duckdb
import pytest
from sqlglot import exp, parse_one

from semantic.warehouse.adapters import duckdb_paths
from semantic.warehouse.base import Relation
from semantic.warehouse.connect import connect
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import EvaluationError
from tests.support.workspace import Workspace

QUERIES = [
    "from 'seed.csv'",
    "select seed.a from './seed.csv'",
    "from seed.csv",
    "select s.a from 'data/*.csv' s",
    "from read_csv(['seed.csv', 'data/seed.csv'], header = true) t(b)",
    "from read_csv_auto('data/' || 'seed.csv')",
    "from read_parquet('data/seed.parquet')",
    "select s.a, s.filename from read_csv('data/*.csv', filename = true) s",
    "select *, filename from read_parquet('data/*.parquet') where filename like 'data/%' order by filename",
    "select s.filename, count(*) from read_csv('seed.csv') s group by s.filename",
    "from (select filename from read_json('data/seed.json')) where filename = 'data/seed.json'",
    "select filename, upper(filename) from 'data/seed.parquet' where filename like 'data/%'",
    "from read_csv(['seed.csv'], filename = 'f') where f = 'seed.csv'",
    "from glob('data/*.csv')",
    "select filename, content from read_text('seed.csv')",
    "with s as (from read_json('data/seed.json')) select (select max(a) from s)",
    "from raw.seed",
    "select raw.seed.a from shop.RAW.Seed",
    "with seed as (select 9 as a) from raw.above",
    "from raw.mixed",
    "from raw.json",
    """select a // 2, a / 2, [1, 2][a], {'k': a}.k, a::text like '1%', a in (1, 3), count(*) over (), a ^ 2,
        extract(year from date '2026-03-01' + interval (a) year), trim(' x '), a is distinct from 2, log(100),
        list_transform([a], lambda x: x + 1), '{"k": 1}'::json ->> 'k', 'ab' similar to 'a.', 'abc'[2:],
        case when a between 0 and 1 then true end, try_cast('x' as int), date_trunc('week', date '2026-03-01')
    from raw.seed qualify row_number() over (order by a desc nulls first) = 1""",
]
VIEWS = """
    create schema raw; create table rates as select 10 as rate; create table raw.json as select 7 as a;
    create view raw.seed as from 'seed.csv';
    create view raw.above (b) as with seed as (select a + 1 as a from seed) from seed;
    create view raw.mixed as select b * rate + raw.json.a from above, rates, json;
"""


def in_project(root, sql):
    with chdir(root), duckdb.connect(root / "shop.duckdb") as connection:
        return connection.execute(sql).fetchall()


def open_shop(root, **settings):
    return connect(ConnectionSettings(root=root, database="shop.duckdb", **settings))


@pytest.fixture(params=["..", "inner"])
def root(tmp_path, monkeypatch, request):
    """The working folder, outside the project or inside it, has other files of the same names."""
    root = tmp_path / "it's [a] project"
    for folder, value in ((root, 1), (root / request.param, 2)):
        (folder / "data").mkdir(parents=True)
        for name in ("seed.csv", "data/seed.csv"):
            (folder / name).write_text(f"a\n{value}\n")
        (folder / "data/seed.json").write_text(f'{{"a": {value}}}')
        duckdb.sql(f"select {value} as a").write_parquet(str(folder / "data/seed.parquet"))
    in_project(root, VIEWS)
    monkeypatch.chdir(root / request.param)
    return root


@pytest.mark.parametrize("sql", QUERIES)
def test_a_query_and_a_view_give_what_duckdb_gives_in_the_project_s_folder(root, sql):
    expected = in_project(root, f"create view stored as {sql}; from stored")
    stored = Relation(None, None, "stored")
    with open_shop(root) as warehouse:
        assert warehouse.run(parse_one(sql, dialect="duckdb")) == expected
        assert len(warehouse.describe([stored])[stored]) == len(expected[0])
        assert warehouse.run(exp.select("*").from_(warehouse.table(stored))) == expected


def test_a_view_over_a_file_is_promoted_and_stays_as_it_was(root):
    batch, target = Relation(None, "raw", "seed"), Relation(None, "raw", "json")
    with open_shop(root, is_writable=True) as warehouse:
        assert warehouse.replace_rows(target, batch, warehouse.checksum(batch)) == 1
    assert in_project(root, "from raw.json") == [(1,)]
    assert in_project(root, "from duckdb_views() where contains(sql, '[a')") == []


def test_a_view_whose_file_is_gone_never_reads_the_working_folder_s(root):
    (root / "seed.csv").unlink()
    with open_shop(root) as warehouse:
        for _ in range(2):
            with pytest.raises(EvaluationError, match=r"No files found.*seed\.csv"):
                warehouse.run(parse_one("from raw.above"))


@pytest.mark.parametrize("source", ["raw.seed", "'seed.csv'"])
def test_a_view_that_sqlglot_cannot_parse_is_refused_only_if_it_leads_to_a_file(root, monkeypatch, source):
    in_project(root, f"create view odd as from {source}; create view plain as from rates")

    def refuse_some(sql, **options):
        return parse_one("(" if re.search("VIEW (odd|plain)", sql) else sql, **options)

    monkeypatch.setattr(duckdb_paths, "parse_one", refuse_some)
    with open_shop(root) as warehouse:
        assert warehouse.run(parse_one("from plain")) == [(10,)]
        with pytest.raises(EvaluationError, match=r"the view main\.odd leads to a file"):
            warehouse.run(parse_one("from odd"))


@pytest.mark.parametrize("root", [".."], indirect=True)
@pytest.mark.parametrize("source", ["seeds()", "query_table('raw.seed')"])
def test_a_path_that_is_out_of_sight_is_refused(root, source):
    in_project(root, "create macro seeds() as table from 'seed.csv'")
    with open_shop(root) as warehouse, pytest.raises(EvaluationError, match=r"seed\.csv.*write it in full"):
        warehouse.run(parse_one(f"from {source}", dialect="duckdb"))


@pytest.mark.parametrize("root", ["inner"], indirect=True)
def test_a_macro_finds_its_file_from_a_folder_of_the_project(root):
    (root / "inner/seed.csv").unlink()
    in_project(root, "create macro seeds() as table from 'seed.csv'")
    with open_shop(root) as warehouse:
        assert warehouse.run(parse_one("from seeds()", dialect="duckdb")) == [(1,)]


def test_two_projects_are_checked_at_once_and_the_working_folder_stays(store, tmp_path, monkeypatch):
    store.write("data/cost.csv", "cost\n1\n")
    store.sql("""
        alter table raw.inventory rename to counted;
        create view raw.inventory as
        select counted.* replace (unit_cost * cost as unit_cost) from raw.counted, 'data/cost.csv'
    """)
    store.write("data/rate.csv", "rate\n1\n")
    store.edit(
        "models/fct_stock.sql", "unit_cost", "unit_cost * (select rate from read_csv('data/rate.csv'))"
    )
    dear, elsewhere = (Workspace(shutil.copytree(store.root, tmp_path / name)) for name in ("dear", "other"))
    for project, factor in ((dear, 10), (elsewhere, 0)):
        project.write("data/cost.csv", f"cost\n{factor}\n")
        project.write("data/rate.csv", f"rate\n{factor}\n")
    monkeypatch.chdir(elsewhere.root)
    moves, both_started = [], threading.Barrier(2, timeout=60)

    def check(project):
        both_started.wait()
        return project.check("stock_value"), project.project().query("stock_value").rows[0][0]

    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(os, "chdir", moves.append)
        (cheap_report, cheap_value), (dear_report, dear_value) = pool.map(check, (store, dear))
    assert (moves, Path.cwd()) == ([], elsewhere.root)
    assert [found.kind for found in cheap_report.findings] == []
    assert [found.kind for found in dear_report.findings] == ["value_range"]
    assert dear_value == 100 * cheap_value > 0
