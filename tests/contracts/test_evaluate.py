"""The evaluator, on definitions and a DuckDB that are both in memory."""

from dataclasses import replace
from datetime import UTC, datetime

import duckdb
import pytest

from semantic_contracts.evaluate import evaluate_rules, first_needs, plan_rules
from semantic_contracts.findings import Kind, Status, Subject
from semantic_contracts.measure.planner import Planner, statements
from semantic_contracts.model.build_inputs import BuildInputs
from semantic_contracts.model.catalog import Catalog
from semantic_contracts.model.context import Context
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.view import DataView
from semantic_contracts.rules import rule_classes
from semantic_contracts.spec.metric import MetricContract
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.models import Model, Models
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.spec.semantic_models import SemanticModel

ORDERS = {
    "name": "orders",
    "model": "ref('orders')",
    "defaults": {"agg_time_dimension": "placed"},
    "entities": [{"name": "order", "type": "primary", "expr": "id"}],
    "dimensions": [{"name": "placed", "type": "time", "type_params": {"time_granularity": "day"}}],
    "measures": [
        {"name": "revenue", "agg": "sum", "expr": "amount", "create_metric": True},
        {"name": "largest", "agg": "max", "expr": "amount", "create_metric": True},
    ],
}
SCHEMAS = {"raw.orders": {"id": "INTEGER", "placed": "DATE", "amount": "INTEGER"}}
AMOUNT = {"table": "raw.orders", "column": "amount"}


def context_of(sql="select id, placed, amount from raw.orders", **contracts):
    layer = SemanticLayer([SemanticModel.model_validate(ORDERS)], [], dialect="duckdb")
    definitions = Definitions(
        Models([Model("orders", sql, "orders.sql")], "duckdb"), layer, SCHEMAS, BuildInputs()
    )
    every = {name: MetricContract.model_validate(contracts.get(name, {})) for name in layer.metrics}
    metrics = MetricGraph(definitions, every, {"revenue": ("finance",), "largest": ("sales",)})
    view = DataView(datetime(2026, 3, 31, tzinfo=UTC))
    return Context(metrics, tuple(every), Catalog("duckdb", SCHEMAS), view, UTC)


class Warehouse:
    def __init__(self, connection):
        self.sql, self.sent = connection.execute, []
        self.sql("""
            create schema raw; create schema _ref;
            create table raw.orders as select i::int as id, date '2026-03-30' as placed, 10 as amount
            from range(4) t(i);
            create view _ref.orders as from raw.orders; create view _ref."raw.orders" as from raw.orders
        """)

    def execute(self, query, view):
        self.sent.append(query)
        try:
            return self.sql(query.sql("duckdb")).fetchall()
        except duckdb.Error as error:
            raise EvaluationError(str(error)) from None

    def evaluate(self, context, *kinds):
        return evaluate_rules(context, plan_rules(context, rule_classes(), kinds), Planner(self.execute))


@pytest.fixture
def warehouse():
    with duckdb.connect() as connection:
        yield Warehouse(connection)


def test_healthy_data_takes_only_the_first_needs(warehouse):
    context = context_of(revenue={"value_range": {"min": 1}, "source_columns": [AMOUNT | {"required": True}]})
    evaluation = warehouse.evaluate(context)
    assert (evaluation.findings, evaluation.values) == ([], {"revenue": 40})
    assert {check.kind for check in evaluation.checks if check.status == Status.PASS} >= {
        "required",
        "value_range",
    }
    rules = [rule for rule in plan_rules(context, rule_classes()) if not rule.kind.traits.judges_value]
    assert (
        len(warehouse.sent) == len(statements(first_needs(context, rules))) + 1 == 4
    )  # Two are for the ledger.


def test_a_breach_names_its_subject_its_rule_and_its_owner(warehouse):
    evaluation = warehouse.evaluate(context_of(revenue={"value_range": {"min": 100}}))
    [finding] = evaluation.findings
    assert (finding.kind, finding.level) == (Kind.VALUE_RANGE, Status.FAIL)
    assert (finding.about, finding.owners) == (Subject(metric="revenue"), ("finance",))
    [rule] = evaluation.raised_by[finding.id]
    assert evaluation.outcomes[rule] == Status.FAIL


def test_a_fact_that_two_metrics_share_is_one_finding(warehouse):
    warehouse.sql("update raw.orders set amount = null where id = 0")
    contract = {"source_columns": [AMOUNT | {"required": True}]}
    [finding] = warehouse.evaluate(context_of(revenue=contract, largest=contract)).findings
    assert (finding.about, finding.observed["rows"]) == (Subject("raw.orders", "amount"), 1)
    assert (set(finding.metrics), set(finding.owners)) == ({"revenue", "largest"}, {"finance", "sales"})


def test_a_rule_that_cannot_run_is_an_error_and_hides_no_other(warehouse):
    warehouse.sql("update raw.orders set amount = null where id = 0")
    column = AMOUNT | {"required": True, "constraints": ["no_such_function(amount)"]}
    findings = warehouse.evaluate(context_of(revenue={"source_columns": [column]})).findings
    assert [(each.kind, each.level) for each in findings] == [("required", "fail"), ("constraint", "error")]


def test_only_the_rules_of_the_kinds_that_are_asked_for_have_an_outcome(warehouse):
    context = context_of(revenue={"value_range": {"min": 100}, "source_columns": [AMOUNT | {"unique": True}]})
    assert {check.kind for check in warehouse.evaluate(context, Kind.UNIQUE).checks} == {Kind.UNIQUE}


def test_an_edit_is_found_with_no_warehouse():
    approved = context_of().metrics.definitions
    context = context_of("select id, placed, amount * 2 as amount from raw.orders")
    context = replace(context, approved={"revenue": approved})
    evaluation = evaluate_rules(context, plan_rules(context, rule_classes()))
    assert [(each.kind, each.metrics) for each in evaluation.findings] == [("lineage_change", ("revenue",))]
    assert (evaluation.lineage["revenue"].against, evaluation.lineage["largest"].against) == (
        approved.id,
        None,
    )
