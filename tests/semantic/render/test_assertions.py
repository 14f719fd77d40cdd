import json

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, Run, RunEvent, RunState
from openlineage.client.facet_v2 import data_quality_assertions_dataset as facets
from openlineage.client.facet_v2 import error_message_run
from openlineage.client.transport.file import FileConfig, FileTransport

from tests.support.workspace import NOW


def event_of(store, **env):
    return json.loads(store.run(f"check --now {NOW} --format openlineage", **env).stdout)


def assertions(event):
    return {
        (dataset["name"], made.get("column"), made["assertion"]): made
        for dataset in event["inputs"]
        for made in dataset["inputFacets"]["dataQualityAssertions"]["assertions"]
    }


def as_client_dataset(dataset):
    ours = dataset["inputFacets"]["dataQualityAssertions"]
    made = [facets.Assertion(**assertion) for assertion in ours["assertions"]]
    facet = facets.DataQualityAssertionsDatasetFacet(made, producer=ours["_producer"])
    return InputDataset(**dataset | {"inputFacets": {"dataQualityAssertions": facet}})


def test_the_client_accepts_the_event(store, tmp_path):
    store.sql("update raw.orders set order_status = 'approved' where order_status = 'confirmed'")
    ours = event_of(store, OPENLINEAGE_NAMESPACE="shop")
    OpenLineageClient(transport=FileTransport(FileConfig(str(tmp_path / "sent"), append=True))).emit(
        RunEvent(
            eventType=RunState(ours["eventType"]),
            eventTime=ours["eventTime"],
            producer=ours["producer"],
            run=Run(**ours["run"]),
            job=Job(**ours["job"]),
            inputs=list(map(as_client_dataset, ours["inputs"])),
        )
    )
    theirs = json.loads((tmp_path / "sent").read_text())
    assert [d["inputFacets"] for d in theirs["inputs"]] == [d["inputFacets"] for d in ours["inputs"]]
    assert (ours["eventType"], {dataset["namespace"] for dataset in ours["inputs"]}) == ("FAIL", {"shop"})

    results = {key: (a["success"], a["status"], a.get("severity")) for key, a in assertions(ours).items()}
    assert results["raw.orders", "order_status", "value_set"] == (False, "fail", "warn")
    assert results["metric.order_confirmation_rate", None, "value_range"] == (False, "fail", "error")
    assert results["raw.orders", None, "freshness"] == (True, "pass", None)
    assert results["metric.revenue", None, "lineage_change"] == (False, "skip", None)


def test_its_datasets_are_those_of_the_lineage_events(store):
    events = map(json.loads, store.run("lineage --format openlineage").stdout.splitlines())
    known = {dataset["name"] for event in events for dataset in (*event["inputs"], *event["outputs"])}
    store.sql("drop table raw.inventory")
    assert {dataset["name"] for dataset in event_of(store)["inputs"]} <= known


def test_an_error_of_the_run_is_a_facet_of_the_run(store):
    store.write(".semantic/state.db", "not a database" * 100)
    event = event_of(store)
    ours = event["run"]["facets"]["errorMessage"]
    assert (event["eventType"], "cannot be used" in ours["message"]) == ("FAIL", True)
    assert ours["_schemaURL"] == error_message_run.ErrorMessageRunFacet("", "python")._schemaURL


def test_a_finding_on_one_column_of_a_table_or_a_metric_is_an_assertion_on_that_column(store):
    store.check()
    store.sql("alter table raw.users add column phone varchar; alter table raw.orders drop column channel")
    event = json.loads(store.run(f"check --now {NOW} --format openlineage").stdout)
    failed = {
        (dataset["name"], each.get("column"), each["assertion"])
        for dataset in event["inputs"]
        for each in dataset["inputFacets"]["dataQualityAssertions"]["assertions"]
        if not each["success"]
    }
    assert failed >= {("raw.users", "phone", "pii"), ("raw.orders", "channel", "schema")}
