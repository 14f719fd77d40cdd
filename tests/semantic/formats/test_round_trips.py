"""Seeded contracts that use only what a format can say must come back from it unchanged."""

import io
import json
import random

import fastavro
import jsonschema
import pytest
import yaml

from semantic.commands.datasets.import_contract import ImportOptions, read_contracts
from semantic.formats.avro_writer import write_avro
from semantic.formats.dbt_writer import write_dbt
from semantic.formats.drafts import SchemaFile
from semantic.formats.json_schema_writer import write_json_schema
from semantic.io.yaml_reader import parse_yaml
from semantic.io.yaml_writer import contract_yaml, dump_yaml
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.spec.serialize import document_of

SYMBOLS = ["NO", "null", "true", "on", "Yes", "a_1"]
TEXTS = [*SYMBOLS, "010", "1.10", "7", "1e3", "12:30", "~", "a: b", " x ", "it's", '"', "#", "a,b", "[", "?"]
TEXTS += [
    "2026-01-01",
    "é😀",
    "a\nb",
    "\x85",
    "\u2028",
    "\t",
    "\\",
    "- a",
    "<<",
    "=",
    "-0.0",
    "1_0",
    "\ufeff",
]
SHARED_TYPES = ["string", "integer", "boolean", "date", "time", "timestamp", "array<string>"]
AVRO_TYPES = [*SHARED_TYPES, "bigint", "float", "double", "bytes", "uuid", "timestamptz", "decimal(12,2)"]
AVRO_TYPES += ["map<string, array<bigint>>", "array<struct<a date, b blob>>"]
DEFAULTS = {
    "string": TEXTS,
    "integer": ["0", "-3"],
    "boolean": ["true", "false"],
    "array<string>": [[], ["1"]],
}
seeded = pytest.mark.parametrize("seed", range(20))


def random_fields(rng, types, decorate, struct=None, depth=0):
    fields = []
    for name in rng.sample(["id", "order", "Amount", "no", "null", "_x", "at"], rng.randint(1, 6)):
        field = {"name": name, "type": rng.choice(types), "required": rng.random() < 0.5}
        field["description"] = rng.choice(["", *TEXTS])
        if struct and depth < 2 and rng.random() < 0.2:
            field |= {"type": struct, "fields": random_fields(rng, types, decorate, struct, depth + 1)}
        fields.append(field | decorate(rng, field))
    return fields


def contract_of(fields, **keys):
    return DatasetContract.model_validate({"dataset": "raw.orders", "schema": fields, **keys})


def read_back(text, format):
    [contract], losses = read_contracts(SchemaFile("exported", text), format, ImportOptions())
    return document_of(contract), losses


def avro_keys(rng, field):
    keys = {} if field["required"] else {"default": None}
    if field["type"] == "string" and rng.random() < 0.5:
        return keys | {"enum": rng.sample(SYMBOLS, 3)}
    if field["type"] in DEFAULTS and rng.random() < 0.5:
        return {"default": rng.choice(DEFAULTS[field["type"]])}
    return keys


def json_schema_keys(rng, field):
    choices = {
        "string": [{"enum": rng.sample(TEXTS, 4)}, {"pattern": r"^\d+$"}, {"format": "email"}],
        "integer": [{"enum": ["1", "-2"]}, {"constraints": [">= 0", "< 10"]}],
        "number": [{"constraints": ["> -0.5"]}, {"deprecated": True}],
    }.get(field["type"], [])
    return rng.choice([{}, *choices, *({"default": each} for each in DEFAULTS.get(field["type"], [])[:3])])


def dbt_keys(rng, _):
    keys = {
        "unique": True,
        "enum": rng.sample(TEXTS, 4),
        "references": rng.choice(["raw.users.id", "users.id", "users.v2.id"]),
        "owner": ["a", "b"],
        "pii_classification": "financial",
    }
    return dict(rng.sample(sorted(keys.items()), 2))


@seeded
def test_avro(seed):
    fields = random_fields(random.Random(seed), AVRO_TYPES, avro_keys, "struct")
    contract = contract_of(fields, meta={"avro_name": "raw.orders"})
    schema, losses = write_avro(contract)
    fastavro.writer(io.BytesIO(), fastavro.parse_schema(schema), [])
    assert losses == []
    assert read_back(json.dumps(schema), "avro") == (document_of(contract), [])


@seeded
def test_json_schema(seed):
    rng = random.Random(seed)
    fields = random_fields(rng, [*SHARED_TYPES, "string", "number"], json_schema_keys, "object")
    contract = contract_of(fields, extra_columns=rng.choice(["allow", "fail"]))
    schema, losses = write_json_schema(contract)
    jsonschema.Draft202012Validator.check_schema(schema)
    assert losses == []
    assert read_back(json.dumps(schema), "jsonschema") == (document_of(contract), [])


@seeded
def test_dbt(seed):
    rng = random.Random(seed)
    contract = contract_of(
        random_fields(rng, AVRO_TYPES, dbt_keys), dataset=rng.choice(["raw.orders", "orders"])
    )
    document, losses = write_dbt(contract, {})
    text = dump_yaml(document, compact=False)
    assert (yaml.safe_load(text), losses) == (document, [])
    assert read_back(text, "dbt") == (document_of(contract), [])


@seeded
def test_our_yaml(seed):
    rng = random.Random(seed)
    scope = {
        "window": rng.choice(["90 min", "7 days", "1.5 s"]),
        "tolerance": rng.choice(["0.10%", "3", "0"]),
    }
    fields = random_fields(rng, AVRO_TYPES, lambda *_: {"enum": [*TEXTS, "", None], "default": None, **scope})
    contract = contract_of(
        fields,
        version="1.10",
        meta={text: text for text in rng.sample(TEXTS, 9)},
        guarantees={"row_count": {"min": "0"}, "uniqueness": [["a", "b"], ["c"]]},
        consumers=[{"team": "no", "version": 0}],
        sign_offs={"2.0": ["no"]},
        severity={"unique": "off"},
    )
    [read] = parse_yaml(contract_yaml(contract), "file", [])
    assert DatasetContract.model_validate(read).model_dump() == contract.model_dump()
