import subprocess
import sys
from contextlib import chdir
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pytest
from sqlglot import exp, parse_one

from semantic.warehouse import duckdb_connection
from semantic.warehouse.base import Relation
from semantic.warehouse.connect import connect
from semantic.warehouse.files.options import FileTable
from semantic.warehouse.settings import ConnectionSettings
from semantic_lineage.core.errors import EvaluationError

ORDERS = Relation(None, "raw", "orders")


def write(database: Path, sql: str) -> None:
    with chdir(database.parent), duckdb.connect(database) as connection:
        connection.execute(sql)


def open_shop(root: Path, **settings):
    return connect(ConnectionSettings(root=root, **{"database": "shop.duckdb", **settings}))


def rows(warehouse, relation: Relation) -> list[tuple]:
    return warehouse.run(exp.select("*").from_(warehouse.table(relation)))


def query(warehouse, sql: str) -> list[tuple]:
    return warehouse.run(parse_one(sql, dialect="duckdb"))


@pytest.fixture
def root(tmp_path: Path) -> Path:
    project = tmp_path / "it's [a] project"
    project.mkdir()
    write(
        project / "shop.duckdb", "create schema raw; create table raw.Orders as select 1 as Id, 'a' as note"
    )
    return project


def test_describe_finds_tables_and_views_in_any_case_and_runs_no_query(root):
    write(root / "shop.duckdb", "create view recent as select Id from raw.orders")
    wanted = [
        Relation("SHOP", "RAW", "ORDERS"),
        Relation(None, None, "recent"),
        Relation(None, "raw", "gone"),
    ]
    with open_shop(root) as warehouse:
        assert warehouse.describe(wanted) == {
            wanted[0]: {"Id": "INTEGER", "note": "VARCHAR"},
            wanted[1]: {"Id": "INTEGER"},
        }
        assert warehouse.describe([]) == {}
        assert (warehouse.queries, warehouse.unreadable, warehouse.file_time(ORDERS)) == (0, {}, None)


def test_a_broken_view_does_not_stop_the_other_tables(root):
    write(root / "shop.duckdb", "create table t (a int); create view broken as from t; drop table t")
    broken = Relation(None, None, "broken")
    with open_shop(root) as warehouse:
        assert list(warehouse.describe([broken, ORDERS])) == [ORDERS]
        assert "does not exist" in warehouse.unreadable[broken]


def test_awkward_names_and_a_schema_named_like_the_file(root):
    write(root / "shop.duckdb", 'create schema shop; create table shop.shop."2nd ""group" as select 7')
    with open_shop(root, schema="shop") as warehouse:
        assert rows(warehouse, Relation(None, None, '2nd "group')) == [(7,)]
        assert warehouse.queries == 1


def test_attached_files_are_catalogs(root):
    write(root / "other.duckdb", "create table rates as select 2 as rate")
    with open_shop(root, attach={"fx": "other.duckdb"}) as warehouse:
        for relation in (Relation("fx", "main", "rates"), Relation(None, "fx", "rates")):
            assert warehouse.describe([relation]) == {relation: {"rate": "INTEGER"}}
            assert rows(warehouse, relation) == [(2,)]


def test_a_file_table_comes_first_and_is_read_only_when_asked_for(root):
    files = {"raw.orders": FileTable(path="orders.csv"), "raw.gone": FileTable(path="gone.csv")}
    gone = Relation(None, "raw", "gone")
    with open_shop(root, files=files) as warehouse:
        (root / "orders.csv").write_text("id\n5\n")
        assert rows(warehouse, Relation("shop", "RAW", "Orders")) == [(5,)]
        assert warehouse.unreadable == {}
        assert warehouse.describe([gone, ORDERS]) == {ORDERS: {"id": "BIGINT"}}
        assert "gone.csv: no such file" in warehouse.unreadable[gone]
        with pytest.raises(EvaluationError, match="no such file"):
            warehouse.table(gone)


def test_a_file_added_to_an_open_warehouse_is_read_when_asked_for_and_can_be_replaced(root):
    write(root / "shop.duckdb", "copy (select 6 as id) to 'b.parquet'")
    with open_shop(root) as warehouse:
        landed = warehouse.add_file("raw.Orders", FileTable(path="a.csv"))
        assert landed == Relation(None, "landed_file", "raw_Orders")
        (root / "a.csv").write_text("id\n5\n")
        assert rows(warehouse, landed) == [(5,)]
        for path, value in (("b.parquet", 6), ("a.csv", 5)):
            assert rows(warehouse, warehouse.add_file("raw.Orders", FileTable(path=path))) == [(value,)]
        assert rows(warehouse, ORDERS) == [(1, "a")]


def test_the_session_has_the_project_s_time_zone(root):
    with open_shop(root, timezone="Asia/Tokyo") as tokyo, open_shop(root) as utc:
        noon = "select timestamptz '2026-03-31 12:00:00'"
        assert query(tokyo, noon) == [(datetime(2026, 3, 31, 3, tzinfo=UTC),)]
        assert query(utc, noon) == [(datetime(2026, 3, 31, 12, tzinfo=UTC),)]


def test_an_error_is_one_line_without_the_sql(root):
    with open_shop(root) as warehouse, pytest.raises(EvaluationError) as failure:
        query(warehouse, "select idd, 'marker' from raw.orders")
    assert "idd" in str(failure.value)
    assert not any(echo in str(failure.value) for echo in ("\n", "marker", "LINE"))


@pytest.mark.parametrize(
    "tree",
    [
        parse_one("delete from raw.orders"),
        parse_one("select 1 into copied"),
        exp.select(exp.var("1; copy (select 1) to 'out.csv'")),
    ],
    ids=["delete", "into", "two statements"],
)
def test_only_one_select_runs(root, tree):
    with open_shop(root) as warehouse, pytest.raises(EvaluationError, match="SELECT"):
        warehouse.run(tree)
    assert [path.name for path in root.iterdir()] == ["shop.duckdb"]


def test_files_outside_the_project_cannot_be_read(root):
    outside = root.parent / "outside.csv"
    outside.write_text("a\n1\n")
    (root / "link.csv").symlink_to(outside)
    files = {"up": FileTable(path="../outside.csv"), "link": FileTable(path="link.csv")}
    with open_shop(root, files=files) as warehouse:
        for path in (outside, "../outside.csv"):
            with pytest.raises(EvaluationError, match="inside the project"):
                query(warehouse, f"select * from read_csv('{path}')")
        for name in files:
            with pytest.raises(EvaluationError, match="inside the project"):
                warehouse.table(Relation(None, None, name))


def test_a_missing_database_is_named_and_not_created(tmp_path):
    with pytest.raises(EvaluationError, match=r"shop\.duckdb does not exist"):
        open_shop(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "shop.duckdb").write_text("not a database")
    with pytest.raises(EvaluationError, match=r"cannot open shop\.duckdb"):
        open_shop(tmp_path)


def test_a_writer_is_waited_for_then_reported_and_closing_lets_it_in(root, monkeypatch):
    with open_shop(root) as closed:
        rows(closed, ORDERS)
    code = "import duckdb; held = duckdb.connect('shop.duckdb'); print('held', flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], cwd=root, **pipes) as writer:
        assert writer.stdout.readline() == "held\n"
        with monkeypatch.context() as impatient:
            impatient.setattr(duckdb_connection, "LOCK_WAIT_SECONDS", 0.1)
            with pytest.raises(EvaluationError, match=r"shop\.duckdb is locked"):
                open_shop(root)
        print(file=writer.stdin, flush=True)
        with open_shop(root) as warehouse:
            assert rows(warehouse, ORDERS) == [(1, "a")]
