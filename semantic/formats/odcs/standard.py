"""The standard's JSON Schema for each version, derived from the newest, which is all its package holds."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

Schema = dict[str, Any]
CLOSED = "x-closed"
"""Marks a mapping that takes no other keys. We find those ourselves, to name their line and a near key."""
TOO_NEW = "x-since-3.2"
_NEW_IN_3_2 = {
    "SchemaElement": ("deprecated", "synonyms"),
    "SchemaObject": ("context",),
    "SchemaBaseProperty": ("enum", "semanticType"),
    "CustomProperty": ("vendor",),
    "RelationshipBase": ("id",),
    "ServiceLevelAgreementProperty": ("authoritativeDefinitions", "customProperties"),
}


@cache
def schema_for(minor: int) -> Schema:
    text = files("open_data_contract_standard").joinpath("schema.json").read_text(encoding="utf-8")
    schema: Schema = json.loads(text, object_hook=_marking_closed)
    schema["properties"]["apiVersion"] = {"type": "string"}
    for branch in schema["$defs"]["SchemaBaseProperty"]["allOf"]:
        # As published, a property with no `logicalType` must be both a map and a vector.
        if branch.get("if", {}).get("properties", {}).get("logicalType", {}).get("const") in (
            "map",
            "vector",
        ):
            branch["if"]["required"] = ["logicalType"]
    if minor < 2:
        _back_to_3_1(schema)
    if minor < 1:
        _allow_3_0(schema["$defs"])
    return schema


def _marking_closed(schema: Schema) -> Schema:
    for keyword in ("additionalProperties", "unevaluatedProperties"):
        if schema.get(keyword) is False:
            del schema[keyword]
            schema[CLOSED] = True
    return schema


def _back_to_3_1(schema: Schema) -> None:
    definitions = schema["$defs"]
    schema["required"] = [*schema["required"], "status"]
    schema["properties"]["context"] = {TOO_NEW: True}
    for name, keys in _NEW_IN_3_2.items():
        definitions[name]["properties"].update({key: {TOO_NEW: True} for key in keys})
    types = definitions["SchemaBaseProperty"]["properties"]["logicalType"]
    types["enum"] = [name for name in types["enum"] if name not in ("map", "vector")]


def _allow_3_0(definitions: Schema) -> None:
    """3.1's keys stay valid: its own schema accepts them in a file that says 3.0."""
    for branch in definitions["SchemaBaseProperty"]["allOf"]:
        options = branch.get("then", {}).get("properties", {}).get("logicalTypeOptions", {})
        for key, option in options.get("properties", {}).items():
            if key.startswith("exclusive"):
                option["type"] = ["boolean", option["type"]]
    # 3.0 lets these stand anywhere, and they are read wherever they do.
    members = definitions["SchemaObject"]["properties"]["properties"]
    definitions["SchemaBaseProperty"]["properties"]["properties"] = members
    definitions["DataQuality"]["properties"]["metric"] = {"type": "string"}
    library = definitions["DataQualityLibrary"]
    operators: Schema = {"properties": {}}
    for branch in definitions["DataQualityOperators"]["oneOf"]:
        operators["properties"] |= branch["properties"]
    # A rule was named freely, under `rule`, and could have any number of operators.
    definitions["DataQualityOperators"] = operators
    library["required"] = []
    library["properties"]["validValues"] = {"type": "array"}
    definitions["DataQuality"]["allOf"].append(
        {"if": {"required": ["rule"]}, "then": {"$ref": "#/$defs/DataQualityLibrary"}}
    )
