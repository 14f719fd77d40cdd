"""A property's type, and its `logicalTypeOptions`."""

import re
from decimal import Decimal
from typing import Any, get_args

from semantic.formats.odcs import sql
from semantic.formats.odcs.draft import Claim, OdcsDraft, OdcsProperty, entry, is_true, put
from semantic_contracts.findings import Kind
from semantic_contracts.spec.column_types import parse_type
from semantic_contracts.spec.fields import Format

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


def read_type(draft: OdcsDraft, column: OdcsProperty) -> None:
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


def read_options(draft: OdcsDraft, column: OdcsProperty) -> None:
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
