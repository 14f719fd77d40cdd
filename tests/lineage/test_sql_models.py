import pytest

from semantic_lineage.core.errors import EvaluationError, InvalidError
from semantic_lineage.core.models import Model, Models, ref_table


def models(**sql):
    return Models([Model(name, text, f"{name}.sql") for name, text in sql.items()], "duckdb")


@pytest.mark.parametrize(
    ("sql", "inputs"),
    [
        (
            'select 1 from _REF.ORDERS, _ref."seed", DB.Raw.Users, other',
            ("orders", "seed", "raw.users", "other"),
        ),
        ("with orders as (select * from orders) select * from orders", ("orders",)),
        ("with orders as (select 1) select * from orders, range(3)", ()),
        ("select * from (with x as (select 1) select * from x), x", ("x",)),
        ("with recursive r as (select 1 union all select 1 from r) from r", ()),
        ("select * from _ref.m, raw.t; -- done", ("raw.t",)),
    ],
)
def test_inputs(sql, inputs):
    assert models(m=sql, orders="select 1").inputs("m") == inputs


@pytest.mark.parametrize(
    "sql",
    [None, "", "selec from from", "select 'open", "select 1; select 2", "drop table t", "select 1 into t"],
)
def test_anything_but_one_query_is_refused_in_one_line(sql):
    with pytest.raises(EvaluationError, match=r"^model `m` [^\n\x1b]+$"):
        models(m=sql).tree("m")


def test_upstream_lists_parents_first():
    project = models(c="from _ref.b, _ref.a", b="from _ref.a", a="from raw.t", unused="select 1")
    assert project.upstream(["c"]) == ["raw.t", "a", "b", "c"]


def test_a_cycle_is_named():
    with pytest.raises(InvalidError, match="c -> a -> b -> c"):
        models(a="from _ref.b", b="from _ref.c", c="from _ref.a").upstream(["a"])


def test_ref_table():
    assert ref_table("my model").sql() == '_ref."my model"'
