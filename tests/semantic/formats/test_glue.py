"""On moto's server, on loopback, with made-up credentials and no metadata service."""

import json
import os
import uuid

import boto3
import pytest
from moto.server import ThreadedMotoServer

from semantic.formats.registry import open_registry
from semantic_contracts.spec.dataset import DatasetContract
from semantic_lineage.core.errors import EvaluationError

CONTRACT = (
    "dataset: raw.inventory\nversion: 1.0.0\nowner: supply\nschema:\n  - {name: on_hand, type: integer}\n"
)
NOTE = {"name": "note", "type": "string"}


@pytest.fixture(scope="module")
def moto():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def glue(moto, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "EC2_METADATA_DISABLED": "true",
        "ENDPOINT_URL": moto,
        "ACCESS_KEY_ID": "a",
        "SECRET_ACCESS_KEY": "b",
    }
    for name, value in (
        settings | {"CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull}
    ).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    client, name = boto3.Session().client("glue", region_name="eu-west-1"), uuid.uuid4().hex
    client.create_registry(RegistryName=name)
    client.url, client.orders = (
        f"glue://eu-west-1/{name}",
        {"RegistryName": name, "SchemaName": "raw.orders-value"},
    )
    yield client
    client.delete_registry(RegistryId={"RegistryName": name})


def orders(*more, **keys):
    fields = [{"name": "id", "type": "bigint", "required": True}, *more]
    return DatasetContract.model_validate({"dataset": "raw.orders", "schema": fields, **keys})


def test_publish_diff_and_import(glue, store):
    store.write("contracts/stock.yml", CONTRACT)
    [first] = store.json(f"contract publish --registry {glue.url}")["published"]
    [again] = store.json(f"contract publish --registry {glue.url}")["published"]
    assert first["schema_id"] == again["schema_id"]
    assert "name: on_hand" in store.run(f"contract import raw.inventory-value --registry {glue.url}").stdout
    assert store.run(f"contract import other --registry {glue.url}").exit_code == 2

    store.commit(".")
    store.write(
        "contracts/stock.yml",
        CONTRACT.replace("1.0.0", "2.0.0") + "  - {name: bin, type: string, required: true}\n",
    )
    assert "old records cannot be read" in json.dumps(
        store.json(f"diff --against main --registry {glue.url}")
    )


@pytest.mark.parametrize(
    ("mode", "refused"),
    [
        ("NONE", ""),
        ("DISABLED", "adds drops retypes"),
        ("BACKWARD", "adds"),
        ("BACKWARD_ALL", "adds retypes"),
        ("FORWARD", "drops"),
        ("FULL", "adds drops"),
        ("FULL_ALL", "adds drops retypes"),
    ],
)
def test_the_schemas_own_mode_decides(glue, mode, refused):
    registry = open_registry(glue.url)
    assert registry.incompatibilities(orders()) == []
    registry.publish(orders(NOTE))
    registry.publish(orders())
    glue.update_schema(SchemaId=glue.orders, Compatibility=mode, SchemaVersionNumber={"VersionNumber": 1})
    changes = {
        "same": orders(),
        "adds": orders({"name": "n", "type": "string", "required": True}),
        "drops": DatasetContract.model_validate({"dataset": "raw.orders", "schema": [NOTE]}),
        "retypes": orders(NOTE | {"type": "boolean"}),
    }
    assert [name for name, each in changes.items() if registry.incompatibilities(each)] == refused.split()


@pytest.mark.parametrize(("status", "message"), [("FAILURE", "refused"), ("PENDING", "not yet judged")])
def test_a_version_that_glue_does_not_make_available_is_not_published(glue, status, message):
    from semantic.formats.glue import GlueRegistry

    registry = GlueRegistry(glue.url)
    registry.publish(orders())
    # moto makes every version available at once.
    for operation, answer in (("RegisterSchemaVersion", "PENDING"), ("GetSchemaVersion", status)):
        registry._client.meta.events.register(
            f"after-call.glue.{operation}", lambda parsed, answer=answer, **_: parsed.update(Status=answer)
        )
    registry._timeout = 0.1
    with pytest.raises(EvaluationError, match=message):
        registry.publish(orders(NOTE))


def test_slips_are_named(glue):
    with pytest.raises(EvaluationError, match="glue://REGION/NAME"):
        open_registry("glue://events")
    with pytest.raises(EvaluationError, match="no registry `other`"):
        open_registry("glue://eu-west-1/other").incompatibilities(orders())
    with pytest.raises(EvaluationError, match="no name for a schema"):
        open_registry(glue.url).publish(orders(meta={"subject": "a b"}))
    with pytest.raises(EvaluationError, match="Glue takes 170,000"):
        open_registry(glue.url).publish(orders(NOTE | {"description": "x" * 170_000}))
