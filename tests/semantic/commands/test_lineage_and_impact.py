import json

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import column_lineage_dataset as facets
from openlineage.client.transport.file import FileConfig, FileTransport


def test_a_tree_shows_each_filter_and_join_once(store):
    assert store.run("lineage FCT_ORDERS.NET_AMOUNT").stdout.splitlines() == [
        "fct_orders.net_amount",
        "├─ stg_orders.net_amount",
        "│  ├─ raw.orders.amount  (transformation)",
        "│  └─ raw.orders.discount  (transformation)",
        "├─ raw.users.is_test  (filter)",
        "├─ stg_orders.user_id  (join)",
        "│  └─ raw.orders.user_id",
        "└─ stg_users.user_id  (join)",
        "   └─ raw.users.user_id",
    ]


def test_a_node_limits_the_json(store):
    assert store.json("lineage stock_value") == {
        "columns": {},
        "metrics": {"stock_value": {"sources": ["raw.inventory.on_hand", "raw.inventory.unit_cost"]}},
        "unresolved": [],
    }
    assert list(store.json("lineage stg_users")["columns"]) == [
        f"stg_users.{c}" for c in ("user_id", "country", "signed_up_at")
    ]


def test_diagrams_quote_awkward_names(store):
    store.write("models/odd.sql", """select amount as "a""]b" from raw.orders where channel = 'web'""")
    assert '["a#34;#93;b"]' in store.run("lineage odd --format mermaid").stdout
    assert (
        '"raw.orders.channel" -> "odd.a\\"]b" [label="filter", style=dashed]'
        in store.run("lineage odd --format dot").stdout
    )


def as_client_event(event):
    def fields(entries):
        return [
            facets.InputField(
                **entry | {"transformations": [facets.Transformation(**t) for t in entry["transformations"]]}
            )
            for entry in entries
        ]

    [output] = event["outputs"]
    ours = output["facets"]["columnLineage"]
    by_name = {name: facets.Fields(fields(field["inputFields"])) for name, field in ours["fields"].items()}
    facet = facets.ColumnLineageDatasetFacet(by_name, fields(ours["dataset"]), producer=ours["_producer"])
    return RunEvent(
        eventType=RunState(event["eventType"]),
        eventTime=event["eventTime"],
        producer=event["producer"],
        run=Run(**event["run"]),
        job=Job(**event["job"]),
        inputs=[InputDataset(**dataset) for dataset in event["inputs"]],
        outputs=[OutputDataset(**output | {"facets": {"columnLineage": facet}})],
    )


def test_the_openlineage_client_accepts_the_events(store, tmp_path):
    events = {
        e["job"]["name"]: e
        for e in map(json.loads, store.run("lineage --format openlineage").stdout.splitlines())
    }
    client = OpenLineageClient(transport=FileTransport(FileConfig(str(tmp_path / "sent"), append=True)))
    for event in events.values():
        client.emit(as_client_event(event))
    sent = [json.loads(line) for line in (tmp_path / "sent").read_text().splitlines()]
    for theirs, ours in zip(sent, events.values(), strict=True):
        assert theirs["schemaURL"] == ours["schemaURL"]
        assert theirs["outputs"][0]["facets"] == ours["outputs"][0]["facets"]

    [is_test] = events["stg_users"]["outputs"][0]["facets"]["columnLineage"]["dataset"]
    assert (is_test["field"], is_test["transformations"]) == (
        "is_test",
        [{"type": "INDIRECT", "subtype": "FILTER"}],
    )
    assert len(events) == 4 + 5


def test_a_column_that_no_metric_needs_may_still_break_models(store):
    assert store.project().impact("raw.orders.note").would_break == ("stg_orders", "fct_orders")
    assert store.project().impact("stg_orders.note").would_break == ()
    assert store.project().impact("raw.users.email").would_break == ()
    (store.root / "warehouse.duckdb").unlink()
    assert store.project().impact("raw.orders.note").would_break == ("stg_orders", "fct_orders")


def test_a_tables_path_names_no_column(store):
    store.edit("models/fct_orders.sql", "inner join users on orders.user_id = users.user_id", "")
    store.edit("models/fct_orders.sql", "users.country", "null as country")
    store.edit(
        "models/fct_orders.sql", "net_amount,", "net_amount * (select count(*) from users) as net_amount,"
    )
    paths = store.project().impact("raw.users").paths
    assert paths["revenue"] == ["raw.users", "stg_users", "fct_orders", "revenue"]


def test_impact_names_paths_owners_and_exposures(store):
    store.write(
        "models/exposures.yml",
        """exposures:
        - {name: board, depends_on: [metric('revenue')]}
        - {name: export, depends_on: [ref('stg_orders')]}
        - {name: crm, depends_on: [ref('stg_users')]}""",
    )
    assert store.run("impact raw.orders.discount").stdout.splitlines() == [
        "raw.orders.discount reaches 1 metric.",
        "  revenue  owner: finance",
        "    raw.orders.discount → stg_orders.net_amount → fct_orders.net_amount → revenue",
        "Exposures: board, export",
        "If it were dropped, 2 models would stop building: stg_orders, fct_orders",
    ]
    assert store.json("impact raw.inventory")["metrics"] == ["stock_value"]
