"""A schema object's properties, with their types and `logicalTypeOptions`, as fields."""

import re
from decimal import Decimal
from typing import Any, get_args

from semantic.formats.odcs import sql
from semantic.formats.odcs.draft import (
    Claim,
    OdcsDraft,
    OdcsProperty,
    append,
    entry,
    is_true,
    keep_facts,
    put,
)
from semantic_contracts.findings import Kind
from semantic_contracts.spec.column_types import parse_type
from semantic_contracts.spec.fields import Format, PiiClass
from semantic_metrics.spec.base import LocatedDict

_READ = (
    *("name", "physicalName", "description", "logicalType", "physicalType", "logicalTypeOptions"),
    *("required", "unique", "enum", "properties", "relationships", "quality", "classification", "deprecated"),
)
_GUARDED = ("restricted", "confidential", "sensitive", "secret", "private", "personal", "pii", "phi")
_SIZES = {
    "minLength": "length({}) >= {}",
    "maxLength": "length({}) <= {}",
    "minItems": "array_length({}) >= {}",
    "maxItems": "array_length({}) <= {}",
    "dimensions": "array_length({}) = {}",
}
_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
_UNTESTABLE = ("minProperties", "maxProperties", "uniqueItems", "normalized")
_ISO_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T].*)?|[0-9]{2}:[0-9]{2}.*")
_ELEMENT_RULES = (
    "required",
    "unique",
    "enum",
    "quality",
    "relationships",
    "logicalTypeOptions",
    "properties",
)


def class_of(classification: str) -> PiiClass | None:
    """A word such as `restricted` does not say which personal data it is, only that it must not be shown."""
    word = classification.strip().lower()
    if word in tuple(PiiClass):
        return PiiClass(word)
    if word == "public":
        return PiiClass.NONE
    return PiiClass.SENSITIVE_ATTRIBUTE if word.rpartition(" ")[2] in _GUARDED else None


def read_properties(draft: OdcsDraft) -> None:
    _read_members(draft, draft.written, None)
    key = [column for column in draft.columns if is_true(column.written.get("primaryKey"))]
    key.sort(key=lambda column: float(column.written.get("primaryKeyPosition", -1)))
    for column in key:
        where = column.written.origin.of("primaryKey")
        column.claims.append(Claim("required", True, where))
        if len(key) == 1:
            column.claims.append(Claim("unique", True, where))
    if len(key) > 1:
        draft.keys.append([column.name for column in key])
        draft.note_level(Kind.UNIQUE, None)


def _read_members(draft: OdcsDraft, holder: LocatedDict, parent: OdcsProperty | None) -> None:
    into, key = (parent.field, "fields") if parent else (draft.contract, "schema")
    for written in holder.get("properties", ()):
        where = written.origin.location
        if written.get("semanticType") == "measure" and "transformLogic" in written:
            draft.contract["meta"].setdefault("measures", []).append(written)
            reason = f"`{written['name']}` is a measure, not a column; declare it as a metric"
            draft.skip(reason, where, None, Kind.SCHEMA)
            continue
        name = written.get("physicalName") or written["name"]
        column = OdcsProperty((*(parent.path if parent else ()), name), written, entry(where, name=name), [])
        append(into, key, column.field, where)
        draft.columns.append(column)
        _read_property(draft, column)
        _read_members(draft, written, column)
        _require_members(draft, column)


def _require_members(draft: OdcsDraft, parent: OdcsProperty) -> None:
    """An object's `required` list binds only the rows that have the object."""
    options = parent.written.get("logicalTypeOptions", {})
    for name in options["required"] if isinstance(options.get("required"), list) else ():
        member = draft.column([*parent.path, name])
        path = member.path if member else (*parent.path, name)
        condition = f"{parent.sql} IS NULL OR {sql.identifier(*path)} IS NOT NULL"
        draft.add_condition(options.origin.of("required"), name=f"{'.'.join(path)}: required", sql=condition)


def _read_property(draft: OdcsDraft, column: OdcsProperty) -> None:
    written, field = column.written, column.field
    keep_facts(field, written, but=_READ)
    if written["name"] != field["name"]:
        field["meta"]["name"] = written["name"]
    if "description" in written:
        put(field, "description", written["description"], written.origin.of("description"))
    for flag in ("required", "unique"):
        if is_true(written.get(flag)):
            column.claims.append(Claim(flag, True, written.origin.of(flag)))
    if "enum" in written:
        column.claims.append(
            Claim("enum", [each["value"] for each in written["enum"]], written.origin.of("enum"))
        )
        if any(len(each) > 1 for each in written["enum"]):
            field["meta"]["enum"] = written["enum"]
    if classification := written.get("classification"):
        if pii_class := class_of(classification):
            put(field, "pii_classification", pii_class, written.origin.of("classification"))
        if classification not in (pii_class, "public"):
            field["meta"]["classification"] = classification
    if is_true(written.get("deprecated")):
        put(field, "deprecated", entry(written.origin.of("deprecated")), written.origin.of("deprecated"))
    _read_type(draft, column)
    _read_options(draft, column)


def _read_type(draft: OdcsDraft, column: OdcsProperty) -> None:
    written = column.written
    physical, logical = written.get("physicalType"), written.get("logicalType")
    options = written.get("logicalTypeOptions", {})
    if physical and _is_a_type(physical):
        spelling = physical.lower() if physical.isupper() else physical
        put(column.field, "type", spelling, written.origin.of("physicalType"))
    elif logical == "date" and draft.minor == 0:
        reason = "in ODCS 3.0 `date` also covers timestamps; give a `physicalType`"
        draft.skip(reason, written.origin.of("logicalType"), column, Kind.SCHEMA)
    elif logical:
        is_zoned = logical == "timestamp" and is_true(options.get("timezone"))
        name = "timestamptz" if is_zoned else "array" if logical == "vector" else logical
        put(column.field, "type", name, written.origin.of("logicalType"))
    if physical and not _is_a_type(physical):
        reason = f"the physical type `{physical}` is not one that a known warehouse has"
        draft.skip(reason, written.origin.of("physicalType"), column, Kind.SCHEMA)
    for key in ("items", "map"):
        if isinstance(inner := written.get(key), dict):
            parts = [each for each in (inner, inner.get("key"), inner.get("value")) if isinstance(each, dict)]
            has_rules = any(rule in part for part in parts for rule in _ELEMENT_RULES)
            reason = (
                f"the types{' and rules' if has_rules else ''} under `{key}` are not tested on each element"
            )
            draft.skip(reason, written.origin.of(key), column, Kind.CONSTRAINT if has_rules else Kind.SCHEMA)


def _is_a_type(written: str) -> bool:
    try:
        parse_type(written)
    except ValueError:
        return False
    return True


def _read_options(draft: OdcsDraft, column: OdcsProperty) -> None:
    options = column.written.get("logicalTypeOptions", entry(column.written.origin.location))
    for key, value in options.items():
        where = options.origin.of(key)
        try:
            rule = _rule(column, key, value, options)
        except ValueError as error:
            draft.skip(f"`{key}: {value}` {error}", where, column)
            continue
        if rule:
            column.claims.append(Claim(*rule, where))
        elif key not in _BOUNDS:
            column.field["meta"].setdefault("logicalTypeOptions", {})[key] = value


def _rule(column: OdcsProperty, key: str, value: Any, options: dict[str, Any]) -> tuple[str, str] | None:
    """None for an option that only describes."""
    logical = column.written.get("logicalType", "string")
    if key in _BOUNDS:
        # Before 3.1 the exclusive forms were flags on `minimum` and `maximum`.
        if str(value).lower() in ("true", "false"):
            return None
        is_strict = is_true(options.get(f"exclusive{key.capitalize()}"))
        return "constraints", f"{_BOUNDS[key][0] if is_strict else _BOUNDS[key]} {_bound(column, value)}"
    if key in _SIZES:
        return "constraints", _SIZES[key].format(column.sql, _number(value))
    if key == "multipleOf":
        # In floating point 0.3 is no multiple of 0.1, and a cast to many places keeps that noise.
        places = len(f"{Decimal(_number(value)):f}".partition(".")[2]) + 3
        subject = (
            column.sql if logical == "integer" else f"CAST({column.sql} AS DECIMAL(38, {min(places, 30)}))"
        )
        return "constraints", f"{subject} % {_number(value)} = 0"
    if key == "pattern":
        return key, value
    if key == "format" and logical == "string":
        if value not in get_args(Format):
            raise ValueError("is not a format that can be tested; give a `pattern`")
        return key, value
    if key == "format" and (width := re.fullmatch(r"([iu])(8|16|32|64)", str(value))):
        count = 2 ** int(width[2])
        low = -count // 2 if width[1] == "i" else 0
        return "constraints", f"between {low} and {low + count - 1}"
    if key in _UNTESTABLE and str(value).lower() not in ("false", "0"):
        raise ValueError("has no test that every warehouse can run")
    return None


def _number(written: Any) -> str:
    if sql.number(written) is None:
        raise ValueError("is not a number")
    return str(written)


def _bound(column: OdcsProperty, written: Any) -> str:
    if (
        column.written.get("logicalType") not in ("date", "timestamp", "time")
        and sql.number(written) is not None
    ):
        return str(written)
    if not _ISO_TIME.fullmatch(str(written)):
        raise ValueError("is neither a number nor a time in ISO 8601")
    return sql.string(written)
