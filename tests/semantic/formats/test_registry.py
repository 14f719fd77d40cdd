import json
import socket

import pytest

from semantic.formats.registry import TOKEN_VARIABLE, USER_INFO_VARIABLE, Registry
from semantic_contracts.spec.dataset import DatasetContract
from semantic_lineage.core.errors import EvaluationError
from tests.semantic.notify.services import trickling
from tests.support.inbox import serving
from tests.support.registry import RegistryServer


@pytest.fixture
def server(monkeypatch):
    for variable in (TOKEN_VARIABLE, USER_INFO_VARIABLE):
        monkeypatch.delenv(variable, raising=False)
    with serving(RegistryServer()) as running:
        yield running


def orders(*more, **keys):
    fields = [{"name": "id", "type": "bigint", "required": True}, *more]
    return DatasetContract.model_validate({"dataset": "raw.orders", "schema": fields, **keys})


def test_publishing_is_repeatable_and_an_optional_field_is_compatible(server):
    registry, wider = Registry(server.url), orders({"name": "note", "type": "string"})
    assert registry.incompatibilities(orders()) == []
    assert [registry.publish(orders()), registry.publish(orders())] == [1, 1]
    assert registry.incompatibilities(wider) == []
    assert registry.publish(wider) == 2
    assert len(json.loads(registry.fetch("raw.orders-value").text)["fields"]) == 2
    assert registry.fetch("raw.orders-value", 3) is registry.fetch("other") is None


def test_confluent_cloud_gets_its_cluster_and_pool_with_a_token(server, monkeypatch):
    for name, value in {"TOKEN": "t", "LOGICAL_CLUSTER": "lsrc-1", "IDENTITY_POOL_ID": "pool-2"}.items():
        monkeypatch.setenv(f"SCHEMA_REGISTRY_{name}", value)
    Registry(server.url).publish(orders())
    headers = server.requests[0][2]
    assert (headers["target-sr-cluster"], headers["Confluent-Identity-Pool-Id"]) == ("lsrc-1", "pool-2")


@pytest.mark.parametrize("is_confluents", [True, False])
def test_a_new_required_field_is_refused(server, is_confluents):
    server.checks_all_versions = is_confluents
    registry, stricter = Registry(server.url), orders({"name": "note", "type": "string", "required": True})
    registry.publish(orders())
    assert registry.incompatibilities(orders()) == []
    [reason] = registry.incompatibilities(stricter)
    assert "note" in reason
    with pytest.raises(EvaluationError, match=r"HTTP 409.*note"):
        registry.publish(stricter)


def test_meta_names_the_subject(server):
    Registry(server.url + "/").publish(orders(meta={"subject": "shop/orders v1"}))
    assert list(server.subjects) == ["shop/orders v1"]


def test_references_come_after_what_they_need(server):
    server.add("c", "C")
    server.add("b", "B", references=[{"name": "c.proto", "subject": "c", "version": 1}])
    needs = [{"name": f"{name}.proto", "subject": name, "version": 1} for name in "bc"]
    server.add("a", "A", schemaType="PROTOBUF", references=needs)
    schema = Registry(server.url).fetch("a")
    assert (schema.type, list(schema.references.items())) == (
        "PROTOBUF",
        [("c.proto", "C"), ("b.proto", "B")],
    )


def test_credentials_come_from_the_url_or_the_environment(server, monkeypatch):
    server.user_info = "key:s3/cret"
    with pytest.raises(EvaluationError, match=USER_INFO_VARIABLE):
        Registry(server.url).publish(orders())
    assert Registry(server.url.replace("//", "//key:s3%2Fcret@")).publish(orders()) == 1
    monkeypatch.setenv(TOKEN_VARIABLE, "t0ken")
    with pytest.raises(EvaluationError):
        Registry(server.url).publish(orders())
    assert server.requests[-1][2]["Authorization"] == "Bearer t0ken"
    monkeypatch.setenv(USER_INFO_VARIABLE, server.user_info)
    assert Registry(server.url).publish(orders()) == 1


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ((500, {"error_code": 50001, "message": "no store for key:s3cret"}), "HTTP 500: no store"),
        ((404, {"error_code": 404, "message": "Not Found"}), "HTTP 404"),
        ((307, {}), "redirects are not followed"),
        ((200, "<html>"), "is that a schema registry"),
    ],
)
def test_a_failure_is_never_taken_for_compatible(server, reply, expected):
    server.canned = reply
    with pytest.raises(EvaluationError, match=expected) as raised:
        Registry(server.url.replace("//", "//key:s3cret@")).incompatibilities(orders())
    assert "s3cret" not in str(raised.value)
    assert len(server.requests) == 1


@pytest.mark.parametrize("start", ["ftp://key:s3cret@", "key:s3cret@", "http://key:s3cret/x@"])
def test_a_malformed_url_is_not_repeated(server, start):
    with pytest.raises(EvaluationError, match="not a valid") as raised:
        Registry(server.url.replace("http://", start))
    assert "s3cret" not in str(raised.value)


def test_a_silent_registry_times_out():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(EvaluationError, match="in time"):
        Registry(f"http://127.0.0.1:{silent.getsockname()[1]}", timeout_seconds=0.05).publish(orders())


@pytest.mark.parametrize("rest", [b"", b"\r\n", b"Content-Length: 99999\r\n\r\n"])
def test_a_trickling_registry_is_cut_off(rest):
    with (
        trickling(b"HTTP/1.1 200 OK\r\n" + rest) as (port, _),
        pytest.raises(EvaluationError, match="in time"),
    ):
        Registry(f"http://127.0.0.1:{port}", timeout_seconds=0.5).publish(orders())


def test_an_endless_answer_is_not_kept(server, monkeypatch):
    monkeypatch.setattr("semantic.formats.registry._MOST_BYTES", 100)
    server.add("a", "A" * 100)
    with pytest.raises(EvaluationError, match="too large"):
        Registry(server.url).fetch("a")


@pytest.mark.parametrize("token", ["s3cret\nx", "s3cret\N{EM DASH}"])
def test_a_malformed_token_is_not_repeated(server, monkeypatch, caplog, token):
    caplog.set_level("DEBUG")
    monkeypatch.setenv(TOKEN_VARIABLE, token)
    with pytest.raises(EvaluationError, match="malformed") as raised:
        Registry(server.url).fetch("a")
    assert "s3cret" not in f"{raised.value}{caplog.text}"
