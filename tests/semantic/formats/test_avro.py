import json

import pytest

from semantic.formats.registry import Registry
from tests.support.inbox import serving
from tests.support.registry import RegistryServer

ORDER = """{"type": "record", "name": "OrderPlaced", "namespace": "shop", "doc": "One order.", "fields": [
  {"name": "id", "type": {"type": "string", "logicalType": "uuid"}, "doc": "Its key."},
  {"name": "country", "type": {"type": "enum", "name": "Country", "symbols": ["NO", "null"]}},
  {"name": "origin", "type": ["null", "Country"], "default": null},
  {"name": "amount", "type": {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}},
  {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
  {"name": "code", "type": "string", "default": "010", "aliases": ["old_code"]},
  {"name": "lines", "type": {"type": "array", "items": {"type": "record", "name": "Line", "fields": [
    {"name": "select", "type": "string"}, {"name": "count", "type": "int"}]}}},
  {"name": "either", "type": ["int", "string"], "order": "ignore"},
  {"name": "parent", "type": ["null", "OrderPlaced"]}
]}"""


def record(*fields):
    return json.dumps({"type": "record", "name": "r", "fields": fields}, indent=1)


def test_a_record_becomes_a_contract(converter):
    contract, fields, lost = converter.imported("order.avsc", ORDER, "--owner orders-team")
    assert (contract["dataset"], contract["owner"]) == ("shop.order_placed", "orders-team")
    assert fields["id"] == {"name": "id", "type": "uuid", "description": "Its key.", "required": "true"}
    assert fields["country"]["enum"] == fields["origin"]["enum"] == ["NO", "null"]
    assert (fields["origin"]["default"], fields["code"]["default"]) == (None, "010")
    assert [fields[name]["type"] for name in ("amount", "at", "lines")] == [
        "decimal(12,2)",
        "timestamp",
        'array<struct<"select" string, count integer>>',
    ]
    for loss in ("union's types, left unchecked: either", "`order`: either", "contains itself: parent"):
        assert loss in lost


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ('{"type": "record",\n "name": }', "not valid JSON", 2),
        (record({"name": "a", "type": "strng"}), "unknown Avro type `strng`", 7),
        (record({"name": "a", "type": "int"}, {"name": "a", "type": "int"}), "repeats", 9),
        (record({"name": "a", "type": "int", "default": "x"}), "Default value", 1),
        (record({"name": "a"}), "is missing", 1),
        (record({"name": 3, "type": "int"}), "must be text", 5),
        (record("a"), "not a valid Avro schema", 1),
        ('"string"', "must be an Avro record", 1),
        ("[" * 5000, "nests too deeply", 1),
    ],
    ids=range(9),
)
def test_a_mistake_is_shown_with_its_line(converter, text, message, line):
    said = converter.refusal("bad.avsc", text)
    assert message in said
    assert f"bad.avsc:{line}\n" in said


def test_an_imported_subject_can_be_published_again(converter):
    address = record({"name": "city", "type": "string"}).replace('"r"', '"geo.Address"')
    order = json.loads(ORDER)
    order["fields"] = [field for field in order["fields"] if field["name"] in ("id", "country", "at", "code")]
    with serving(RegistryServer()) as server:
        server.add("orders", json.dumps(order))
        converter.adopt(converter.run(f"contract import orders --registry {server.url} --dataset a.b").stdout)
        server.compatibility = "FULL"
        registry = Registry(server.url)
        registry.publish(converter.project()._manifest.datasets["a.b"])
        assert len(server.subjects["orders"]) == 2

        server.add("address", address)
        needs = [{"name": "geo.Address", "subject": "address", "version": 1}]
        server.add("users-value", record({"name": "home", "type": "geo.Address"}), references=needs)
        users = converter.run(f"contract import users-value --registry {server.url}").stdout
        assert users.startswith("dataset: users\n")
        assert "name: city" in users
        assert converter.run(f"contract import nothing --registry {server.url}").exit_code == 2
        server.canned = 500, {}
        assert converter.run(f"contract import orders --registry {server.url}").exit_code == 3
