"""A contract as the JSON Schema of one row."""

import re
from collections.abc import Sequence
from decimal import Decimal

from semantic.formats.drafts import identifier
from semantic.formats.losses import Losses
from semantic.formats.shapes import (
    NUMBERS,
    digits_of,
    element_of,
    has_text_keys,
    json_number,
    json_value,
    kind_of,
    members_of,
)
from semantic_contracts.spec.dataset import DatasetContract, DatasetField, Deprecation
from semantic_contracts.spec.serialize import Document

BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
LENGTHS = {"minLength": ">=", "maxLength": "<="}
_TYPES: dict[str, Document] = {
    **{kind: {"type": kind} for kind in ("string", "boolean", "array")},
    **{kind: {"type": "integer"} for kind in ("integer", "bigint", "hugeint")},
    **{kind: {"type": "number"} for kind in ("float", "double", "decimal")},
    **{kind: {"type": "object"} for kind in ("struct", "map")},
    **{kind: {"type": "string", "format": kind} for kind in ("date", "time", "uuid")},
    **{kind: {"type": "string", "format": "date-time"} for kind in ("timestamp", "timestamptz")},
    "bytes": {"type": "string", "contentEncoding": "base64"},
}
_NUMBER = r"(-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]{1,3})?)"
_KEPT = ("dataset", "description", "schema", "extra_columns")
_KEPT_OF_FIELDS = (
    *("name", "type", "description", "required", "default", "deprecated", "fields"),
    *("enum", "pattern", "format", "constraints"),
)


def write_json_schema(contract: DatasetContract) -> tuple[Document, list[str]]:
    losses = Losses()
    losses.add_all_but(contract, _KEPT, _KEPT_OF_FIELDS)
    schema: Document = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": contract.dataset}
    if contract.description:
        schema["description"] = contract.description
    schema |= {"type": "object", **_members(contract.fields, "", losses)}
    if contract.extra_columns == "fail":
        schema["additionalProperties"] = False
    elif contract.extra_columns == "warn":
        losses.add("`extra_columns: warn`")
    return schema, losses.lines()


def _members(fields: Sequence[DatasetField], prefix: str, losses: Losses) -> Document:
    properties = {field.name: _field(field, prefix + field.name, losses) for field in fields}
    required = [field.name for field in fields if field.required]
    return {"properties": properties, **({"required": required} if required else {})}


def _field(field: DatasetField, path: str, losses: Losses) -> Document:
    schema = _type(field, path, losses)
    if field.description:
        schema["description"] = field.description
    if field.pattern:
        schema["pattern"] = field.pattern
    if field.format == "phone":
        losses.add("`format: phone`", path)
    elif field.format:
        schema["format"] = "uri" if field.format == "url" else field.format
    if field.deprecated:
        schema["deprecated"] = True
        if field.deprecated.model_dump() != Deprecation().model_dump():
            losses.add("a deprecation's date, successor and reason", path)
    try:
        if field.enum is not None:
            values = [json_value(value, field) for value in field.enum if value is not None]
            schema["enum"] = list(dict.fromkeys(values if field.required else [*values, None]))
    except ValueError:
        losses.add("an `enum` whose values are not of the field's type", path)
    try:
        if field.default:
            schema["default"] = json_value(field.default.value, field)
    except ValueError:
        losses.add("a default that is not of the field's type", path)
    for constraint in field.constraints:
        keywords = _keywords(constraint, field)
        if not keywords or keywords.keys() & schema.keys():
            losses.add(f"the constraint `{constraint}`", path)
        schema = schema | keywords | schema
    return schema


def _type(field: DatasetField, path: str, losses: Losses) -> Document:
    kind = kind_of(field)
    schema = dict(_TYPES.get(kind, {}))
    if kind == "other":
        losses.add(f"the type `{field.type}`", path)
    elif kind in ("bigint", "float", "timestamptz") or (
        kind not in ("struct", "array", "map") and digits_of(field)
    ):
        losses.add("a type's width, precision or zone", path)
    if kind == "map" and not has_text_keys(field):
        losses.add("the type of a map's keys", path)
    if kind == "struct" and members_of(field):
        schema |= _members(members_of(field), f"{path}.", losses)
    elif kind in ("array", "map") and kind_of(element := element_of(field)) not in ("any", "json"):
        schema["items" if kind == "array" else "additionalProperties"] = _type(element, path, losses)
    if "type" in schema and not field.required:
        schema["type"] = [schema["type"], "null"]
    elif "type" not in schema and field.required:
        schema["not"] = {"type": "null"}
    return schema


def _keywords(constraint: str, field: DatasetField) -> Document:
    """Empty unless the whole constraint is comparisons of the value, or its length, with numbers."""
    text = re.sub(rf"(?i)\bbetween\s+{_NUMBER}\s+and\s+{_NUMBER}", r">= \1 and <= \2", constraint.strip())
    name = f"(?:{re.escape(field.name)}|{re.escape(identifier(field.name))})"
    keywords: Document = {}
    for part in re.split(r"(?i)\s+and\s+", text):
        found = re.fullmatch(rf"(?i)(?:(length\({name}\))|{name})?\s*([<>]=?)\s*{_NUMBER}", part)
        if not found or kind_of(field) not in (("string", "any") if found[1] else NUMBERS):
            return {}
        key = next((key for key, sign in (LENGTHS if found[1] else BOUNDS).items() if sign == found[2]), None)
        try:
            number = json_number(found[3])
        except ValueError:
            return {}
        is_exact = Decimal(str(number)) == Decimal(found[3]) and (not found[1] or found[3].isdigit())
        if not key or key in keywords or not is_exact:
            return {}
        keywords[key] = number
    return keywords
