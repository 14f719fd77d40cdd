import subprocess
import sys

import networkx
import pytest

from tests.semantic.project.dbt.conftest import copy_of, ledger, shop  # noqa: F401
from tests.support.workspace import NOW

COUNTED = """
semantic_models:
  - name: tallies
    model: ref('tally')
    defaults: {agg_time_dimension: day}
    entities: [{name: tally, type: primary, expr: "1"}]
    dimensions: [{name: day, type: time, type_params: {time_granularity: day}}]
    measures: [{name: tally, agg: sum, expr: n, create_metric: true}]
"""


def having(role, graph, names):
    return sorted(name for name in names if graph.nodes[name]["role"] == role)


def assert_agrees_with_the_commands(project):
    graph, listed = project.lineage_graph(), project.lineage().to_json()
    assert having("metric", graph, graph) == sorted(listed["metrics"])
    for name, entry in (listed["columns"] | listed["metrics"]).items():
        assert having("source", graph, networkx.ancestors(graph, name)) == entry["sources"], name
    traces = project.lineage().metrics
    for name, node in graph.nodes.items():
        if node["role"] != "metric":
            below, subject = having("metric", graph, networkx.descendants(graph, name)), name.split(":")[-1]
            if node["role"] != "model" or node["table"] not in graph.graph["unresolved"]:
                assert below == sorted(project.impact(subject).metrics), name
            # Findings name their metrics from the traces, without the graph.
            assert below == sorted(
                metric
                for metric, trace in traces.items()
                if subject in {*map(str, trace.columns), *trace.tables, *trace.models}
            )
    return graph


@pytest.mark.parametrize("fixture", ["store", "shop", pytest.param("ledger", marks=pytest.mark.installs)])
def test_ancestors_are_the_lineage_and_descendants_the_impact(fixture, request):
    graph = assert_agrees_with_the_commands(request.getfixturevalue(fixture).project())
    assert having("metric", graph, graph)
    assert networkx.is_directed_acyclic_graph(graph)


def test_nodes_and_edges_say_what_they_are(store):
    graph = store.project().lineage_graph()
    assert graph.nodes["raw.orders.amount"] == {"role": "source", "table": "raw.orders", "column": "amount"}
    assert graph.nodes["fct_orders"] == {"role": "model_table", "table": "fct_orders"}
    assert graph.nodes["revenue"] == {"role": "metric"}
    expected = {
        ("raw.orders.amount", "stg_orders.net_amount"): {"transformation"},
        ("fct_orders.net_amount", "revenue"): {"aggregation"},
        ("raw.users.is_test", "stg_users"): {"filter"},
        ("stg_users", "stg_users.country"): {"rows"},
    }
    assert {edge: graph.edges[edge]["kinds"] for edge in expected} == expected
    assert graph.graph["unresolved"] == {}


def test_columns_that_no_metric_reads_are_nodes(store):
    graph = store.project().lineage_graph()
    assert networkx.descendants(graph, "raw.orders.note") == {"stg_orders.note"}
    assert networkx.descendants(graph, "raw.users.email") == set()


def test_a_counted_table_is_above_a_metric_that_is_named_like_its_model(store):
    store.write("models/tally.sql", "select date '2026-03-01' as day, count(*) as n from raw.inventory")
    store.write("metrics/tally.yml", COUNTED)
    graph = assert_agrees_with_the_commands(store.project())
    assert networkx.ancestors(graph, "tally") == {"raw.inventory", "model:tally", "tally.day", "tally.n"}
    assert graph.nodes["model:tally"] == {"role": "model_table", "table": "tally"}


def test_a_column_that_is_named_like_a_source_stays_apart_from_it(store):
    store.write("models/raw.sql", "select 1 as orders")
    graph = store.project().lineage_graph()
    assert networkx.descendants(graph, "raw.orders") == set()
    assert "revenue" in networkx.descendants(graph, "model:raw.orders")


def test_an_untraceable_model_depends_on_all_that_it_reads(store):
    store.append("models/stg_users.sql", " where (")
    graph = assert_agrees_with_the_commands(store.project())
    assert list(graph.graph["unresolved"]) == ["stg_users"]
    assert "raw.users.email" in networkx.ancestors(graph, "revenue")


def test_a_member_of_an_undeclared_column_counts_as_the_column(store):
    (store.root / "warehouse.duckdb").unlink()
    assert "raw.orders.discount → stg_orders.net_amount" in store.run("impact raw.orders.discount.x").stdout


def test_check_does_not_load_networkx(store):
    code = f"import sys, semantic; semantic.Project.load().check(now={NOW!r}, notify=False);"
    subprocess.run([sys.executable, "-c", code + "sys.exit('networkx' in sys.modules)"], check=True)
