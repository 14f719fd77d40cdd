import subprocess
import sys

import duckdb
import pytest
import sqlglot

from semantic_lineage.analysis.changes import changes
from semantic_lineage.analysis.graph import build_graph, without_tables
from semantic_lineage.core.models import Model, Models
from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.lineage import Lineage

DISCOUNT = ColumnName("raw.orders", "discount")


def names(columns):
    return {str(column).removeprefix("raw.") for column in columns}


def test_counting_depends_on_what_decides_the_rows(shop):
    trace = shop.trace("select count(*) from _ref.fct")
    assert names(trace.sources) == {"orders.user_id", "users.user_id", "users.is_test"}
    assert names(trace.columns - trace.sources) == {"stg_orders.user_id", "stg_users.user_id"}
    assert trace.models == {"fct", "stg_orders", "stg_users"}
    assert shop.trace("select count(*) from _ref.stg_orders").tables == {"raw.orders"}


@pytest.mark.parametrize(
    "path",
    [
        ["raw.orders.order_status", "stg_orders.status", "fct.is_confirmed", "metric"],
        ["raw.users.is_test", "stg_users", "fct", "metric"],
        ["raw.orders", "stg_orders", "fct", "metric"],
    ],
)
def test_paths(shop, path):
    trace = shop.trace("select sum(case when is_confirmed then 1 end) from _ref.fct")
    assert trace.path(path[0].upper()) == path
    assert trace.path(DISCOUNT) == []


def test_a_path_prefers_values_to_a_shorter_filter(shop):
    shop.models["fct"] = "select net from _ref.stg_orders where order_id in (select discount from raw.orders)"
    assert shop.trace().path(DISCOUNT) == ["raw.orders.discount", "stg_orders.net", "fct.net", "metric"]


def test_a_missing_column_is_blamed_on_the_table_that_should_have_it(shop):
    del shop.schemas["raw.orders"]["discount"]
    assert shop.trace().missing == {DISCOUNT} <= shop.trace().sources
    assert shop.trace("select max(channel) from _ref.fct").missing == set()
    assert names(shop.trace("select max(nope) from _ref.fct").missing) == {"fct.nope"}
    assert shop.lineage().missing("stg_orders") == {DISCOUNT}


def test_former_columns_settle_which_table_lost_a_name(shop):
    del shop.schemas["raw.orders"]["discount"]
    shop.models["fct"] = "select discount as net from raw.orders join raw.users using (user_id)"
    assert names(shop.trace().missing) == {"fct.discount"}
    assert shop.trace(formerly=[DISCOUNT]).missing == {DISCOUNT}


@pytest.mark.parametrize(
    ("sql", "column"),
    [
        ("select amount, o.discount from raw.orders o order by o.discount", "discount"),
        ("select amount, amount - discount as net from raw.orders", "net"),
        ("select amount, discount from raw.orders group by amount, discount", "discount"),
        ("select * exclude (discount), discount as d from raw.orders", "d"),
        ("select * replace (discount * 2 as discount) from raw.orders", "discount"),
        ("select * rename (discount as rebate) from raw.orders", "rebate"),
        ("select amount, discount.abs() as d from raw.orders", "d"),
    ],
)
def test_a_model_runs_without_a_dropped_column(shop, sql, column):
    shop.models = {"m": sql}
    shop.schemas["raw.orders"] = {"amount": "INTEGER"}
    lineage = shop.lineage(formerly=[DISCOUNT])
    runnable = lineage.pruned("m", lineage.trace("q", sqlglot.parse_one("select * from m"))).sql("duckdb")
    with duckdb.connect() as db:
        db.execute("create schema raw; create table raw.orders as select 5 as amount")
        assert db.execute(f"select amount, {column} from ({runnable})").fetchall() == [(5, None)]
    assert lineage.models.tree("m") == sqlglot.parse_one(sql, "duckdb")


def test_a_sound_model_is_not_copied(shop):
    lineage = shop.lineage()
    assert lineage.pruned(
        "fct", lineage.trace("q", sqlglot.parse_one("select * from fct"))
    ) is lineage.models.tree("fct")


def test_unknown_columns_resolve_by_name(shop):
    known = shop.trace()
    shop.schemas = {}
    unknown = shop.trace()
    assert (unknown.sources, unknown.fingerprint) == (known.sources, known.fingerprint)
    assert not unknown.unresolved


@pytest.mark.parametrize(
    "sql",
    [
        "select amount as net from raw.orders, raw.users",
        "select distinct *, amount as net from raw.orders",
        "select amount as net from (select * from raw.orders union all select * from raw.users)",
    ],
)
def test_a_guess_about_unknown_columns_is_owned_up_to(shop, sql):
    shop.schemas, shop.models["fct"] = {}, sql
    trace = shop.trace()
    assert "unknown" in trace.unresolved["fct"]
    assert "orders.amount" in names(trace.sources)


@pytest.mark.parametrize(
    "sql",
    [
        None,
        "selec from from",
        "select columns(lambda c: md5(c) > c) from raw.users",
        "select country from raw.users union all select 1, 2",
        "select #9 from raw.users",
    ],
)
def test_what_cannot_be_traced_widens_to_all_inputs(shop, sql):
    models = [Model("odd", sql, "odd.sql", ("raw.users",)), Model("fine", "select 1 as one", "fine.sql")]
    lineage = Lineage(Models(models, "duckdb"), shop.schemas)
    trace = lineage.trace("metric", sqlglot.parse_one("select max(anything) from _ref.odd"))
    assert names(trace.sources) == {"users.user_id", "users.country", "users.is_test"}
    assert list(trace.unresolved) == list(lineage.unresolved()) == ["odd"]
    assert not trace.missing


def test_a_cycle_is_unresolved(shop):
    shop.models["stg_users"] = "select * from _ref.fct, raw.users"
    trace = shop.trace()
    assert "cycle" in trace.unresolved["stg_users"]
    assert "users.is_test" in names(trace.sources)


def test_an_incremental_model_depends_on_the_columns_that_it_reads_back(shop):
    shop.models["fct"] = """
        select amount as net, discount as mark, note from raw.orders
        where order_id > (select max(mark) from _ref.fct)"""
    assert names(shop.trace().sources) == {"orders.amount", "orders.order_id", "orders.discount"}


def test_a_long_chain_of_diamonds_is_neither_deep_nor_exponential(shop):
    shop.models = {"m0": "select * from raw.orders"}
    for i in range(1, 1100):
        shop.models[f"m{i}"] = f"select * from _ref.m{i - 1} union all select * from _ref.m{i - 1}"
    shop.metric = "select sum(amount + gone) from _ref.m1099"
    old = shop.trace()
    assert names(old.missing) == {"orders.gone"}
    assert len(old.path("raw.orders.amount")) == 1102
    shop.models["m0"] += " where amount > 0"
    assert [change.subject for change in changes(old, shop.trace())] == ["m0"]


def test_long_expressions_and_unions(shop):
    branch = "select amount as net from raw.orders"
    condition = " or ".join(f"user_id = {i}" for i in range(1500))
    shop.models["fct"] = " union all ".join([branch] * 1100) + f" where {condition}"
    trace = shop.trace()
    assert names(trace.sources) == {"orders.amount", "orders.user_id"}
    assert trace.fingerprint and not trace.unresolved


@pytest.mark.parametrize(
    ("dialect", "stored", "shown"),
    [
        ("duckdb", ["IsActive", "Ship Mode"], ["isactive", "Ship Mode"]),
        ("postgres", ["IsActive", "amount"], ["IsActive", "amount"]),
        ("snowflake", ["IsActive", "AMOUNT"], ["IsActive", "amount"]),
    ],
)
def test_how_columns_are_spelled(dialect, stored, shown):
    models = Models([Model("m", "select * from raw.t", "m.sql")], dialect)
    assert Lineage(models, {"raw.t": dict.fromkeys(stored, "int")}).columns("m") == shown


def test_the_graph_says_how_each_column_matters(shop):
    lineage = shop.lineage()
    query = sqlglot.parse_one("select sum(net) from _ref.fct where channel = 'web' group by country")
    graph = without_tables(build_graph([lineage.trace("revenue", query)]))
    expected = {
        ("raw.orders.discount", "stg_orders.net"): {"transformation"},
        ("stg_orders.net", "fct.net"): {"identity"},
        ("stg_users.user_id", "fct.net"): {"join"},
        ("raw.users.is_test", "stg_users.country"): {"filter"},
        ("fct.net", "revenue"): {"aggregation"},
        ("fct.channel", "revenue"): {"filter"},
        ("fct.country", "revenue"): {"group_by"},
    }
    assert {edge: graph.edges[edge]["kinds"] for edge in expected} == expected
    assert "raw.orders.note" not in graph


def test_tracing_does_not_load_networkx():
    code = "import sys, semantic_lineage.analysis.changes, semantic_lineage.trace.lineage;"
    code += "sys.exit('networkx' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
