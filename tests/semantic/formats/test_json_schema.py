import json

import jsonschema
import pytest

from tests.support.inbox import serving
from tests.support.registry import RegistryServer

ORDER = {
    "title": "Order",
    "additionalProperties": False,
    "required": ["id", "note"],
    "allOf": [{"$ref": "#/$defs/keyed"}],
    "properties": {
        "id": {"minLength": 2},
        "note": {"anyOf": [{"type": "string", "format": "email"}, {"type": "null"}]},
        "amount": {"type": "number", "minimum": 0, "exclusiveMaximum": 99.5, "multipleOf": 0.5},
        "status": {"oneOf": [{"const": "NO"}, {"const": "010"}]},
        "at": {"type": "string", "format": "date-time"},
        "home": {"$ref": "parts/address.json"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "parent": {"$ref": "#"},
    },
    "$defs": {"keyed": {"properties": {"id": {"type": "string", "pattern": "^o"}}}},
}
ADDRESS = {"properties": {"city": {"$ref": "#/$defs/name"}}, "$defs": {"name": {"type": "string"}}}


def test_a_schema_becomes_a_contract_that_checks_rows(converter):
    converter.write("parts/address.json", json.dumps(ADDRESS))
    contract, fields, lost = converter.imported("order.json", json.dumps(ORDER), "--dataset main.orders")
    assert contract["extra_columns"] == "fail"
    assert (fields["id"]["required"], fields["id"]["pattern"]) == ("true", "^o")
    assert fields["note"] == {"name": "note", "type": "string", "format": "email"}
    assert fields["status"]["enum"] == ["NO", "010"]
    assert fields["home"]["fields"] == [{"name": "city", "type": "string"}]
    assert "`multipleOf`: amount" in lost
    assert "contains itself: parent" in lost
    converter.sql(
        "create table orders as select 'o' id, 'a@example.com' note, 99.5 amount, '010' status,"
        " now() \"at\", {'city': 'Oslo'} home, ['a'] tags, 1 parent"
    )
    failed = {key for key, finding in converter.findings().items() if finding.level != "warn"}
    assert failed == {("constraint", "main.orders.id"), ("constraint", "main.orders.amount")}


def test_a_remote_reference_is_refused_and_not_fetched(converter):
    with serving(RegistryServer()) as server:
        for keys in ({"$ref": f"{server.url}/a.json"}, {"$ref": "a.json"}):
            schema = {"$id": f"{server.url}/root.json", "properties": {"a": keys}}
            said = converter.refusal("s.json", json.dumps(schema, indent=1))
            assert "never fetched" in said
            assert "s.json:4" in said
        assert server.requests == []


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"a": {"type": "text"}}}, "at `properties/a/type`"),
        ({"properties": {"a": {"$ref": "#/$defs/gone"}}}, "not in the schema"),
        ({"properties": {"a": {"$ref": "../outside.json"}}}, "not local"),
        ({"properties": {"a": {"$ref": "broken.json"}}}, "broken.json:2"),
        ({"type": "string"}, "must describe an object"),
        ({"$ref": "#"}, "must describe an object"),
    ],
)
def test_mistakes_are_refused(converter, schema, message):
    converter.write("outside.json", "{}")
    converter.write("in/broken.json", "{\n,")
    assert message in converter.refusal("in/s.json", json.dumps(schema))


def test_an_export_judges_rows_as_the_contract_does(converter):
    converter.adopt("""
dataset: raw.orders
schema:
  - {name: id, type: integer, required: true, unique: true, constraints: ["between 1 and 5", "id % 2 = 1"]}
  - {name: code, type: string, enum: [010, NO]}
""")
    result = converter.run("contract export raw.orders --to jsonschema")
    judge = jsonschema.Draft202012Validator(json.loads(result.stdout))
    rows = [
        {"id": 5, "code": "010"},
        {"id": 1, "code": None},
        {"id": 6},
        {"id": None},
        {"id": 1, "code": "8"},
    ]
    assert list(map(judge.is_valid, rows)) == [True, True, False, False, False]
    assert result.stderr == "lost: `unique`: id\nlost: the constraint `id % 2 = 1`: id\n"
