"""The planner, on DuckDB in memory."""

from datetime import UTC, datetime

import duckdb
import pytest
import sqlglot

from semantic_contracts.measure.aggregates import TableAggregate
from semantic_contracts.measure.planner import FurtherNeeds, Planner
from semantic_contracts.model.view import DataView
from semantic_lineage.core.errors import DataError, EvaluationError, LimitError


@pytest.fixture
def sent():
    return []


@pytest.fixture
def planner(sent):
    with duckdb.connect() as connection:
        connection.execute("create schema _ref; use _ref")
        connection.execute(
            "create table orders as from range(1, 5) t(amount); create table users as select 1"
        )

        def execute(query, view):
            sent.append((query.sql("duckdb"), view))
            try:
                return connection.execute(query.sql("duckdb")).fetchall()
            except duckdb.Error as error:
                raise EvaluationError(str(error)) from None

        yield Planner(execute)


def need(sql, table="orders", where=None, **options):
    return TableAggregate(table, sqlglot.parse_one(sql), where and sqlglot.parse_one(where), **options)


def failing(error, sent):
    def execute(query, view):
        sent.append(query)
        raise error

    return Planner(execute)


def test_the_needs_of_one_table_share_a_query_and_equal_ones_are_taken_once(planner, sent):
    needs = [need("count(*)"), need("sum(amount)"), need("count(*)"), need("count(*)", "users")]
    assert planner.measure(needs).all(needs) == [4, 10, 4, 1]
    assert [sql.count("COUNT") for sql, _ in sent] == [1, 1]
    assert (planner.result(need("sum(amount)")), len(sent)) == (10, 2)


def test_other_rows_or_another_view_get_a_query_of_their_own(planner, sent):
    view = DataView(datetime(2026, 1, 1, tzinfo=UTC)).recomputing(["orders"])
    needs = [need("count(*)"), need("count(*)", where="amount > 3"), need("count(*)", view=view)]
    assert planner.measure(needs).all(needs) == [4, 1, 4]
    assert [view for _, view in sent] == [None, None, view]


def test_a_bad_need_fails_alone(planner):
    good = [need(f"sum(amount * {factor})") for factor in range(6)]
    results = planner.measure([*good[:2], need("sum(nothing)"), *good[2:]])
    assert results.all(good) == [0, 10, 20, 30, 40, 50]
    with pytest.raises(EvaluationError, match="nothing"):
        results[need("sum(nothing)")]


def test_a_query_that_hit_a_limit_is_not_tried_again_in_parts(sent):
    needs = [need("count(*)"), need("sum(amount)")]
    results = failing(LimitError("too slow"), sent).measure(needs)
    assert len(sent) == 1
    for each in needs:
        with pytest.raises(EvaluationError, match="too slow"):
            results[each]


def test_an_engines_complaint_reaches_a_judge_without_its_value(sent):
    with pytest.raises(EvaluationError, match=r"^cannot cast a value$"):
        failing(DataError("cannot cast 'secret'", "cannot cast a value"), sent).result(need("count(*)"))


def test_results_cannot_query(planner, sent):
    with pytest.raises(FurtherNeeds):
        planner.measure([])[need("count(*)")]
    assert sent == []


def test_what_judges_need_further_is_measured_together(planner, sent):
    def judge(follow_up):
        return lambda results: results[need("count(*)")] and results[need(follow_up)]

    assert planner.settle([judge("min(amount)"), lambda _: "no needs", judge("max(amount)")]) == [
        1,
        "no needs",
        4,
    ]
    assert len(sent) == 2


def test_progress_counts_measurements(planner):
    steps = []
    needs = [need("count(*)"), need("sum(amount)"), need("count(*)", "users")]
    planner.measure(needs, lambda *step: steps.append(step))
    assert steps == [(0, 3, "orders"), (2, 3, "users")]
