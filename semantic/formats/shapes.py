"""A field's type, in the few kinds that schema formats have."""

import math
from decimal import Decimal, InvalidOperation
from typing import Any

from sqlglot import exp

from semantic_contracts.spec.column_types import parse_type
from semantic_contracts.spec.dataset import DatasetField
from semantic_lineage.core.types import family

_KINDS = {
    name: kind
    for kind, names in {
        "integer": "TINYINT SMALLINT MEDIUMINT INT UTINYINT USMALLINT",
        "bigint": "BIGINT UINT",
        "float": "FLOAT",
        "bytes": "BLOB BINARY VARBINARY",
        "time": "TIME",
        "uuid": "UUID",
        "json": "JSON JSONB VARIANT SUPER",
        "struct": "STRUCT OBJECT",
        "array": "ARRAY LIST",
        "map": "MAP",
    }.items()
    for name in names.split()
}
_FAMILIES = {"text": "string", "float": "double", "integer": "hugeint"}
NUMBERS = ("integer", "bigint", "hugeint", "float", "double", "decimal")


def kind_of(field: DatasetField) -> str:
    """`any` where no type is declared, and `other` for one that only warehouses have."""
    if field.fields and not (field.type and parse_type(field.type).is_type("array")):
        return "struct"
    if not field.type:
        return "any"
    parsed = parse_type(field.type)
    general = family(parsed.sql("duckdb"), "duckdb")
    return _KINDS.get(parsed.this.name) or _FAMILIES.get(general, general)


def digits_of(field: DatasetField) -> tuple[int, int] | None:
    """A decimal's precision and scale. They are read from the text, since a dialect supplies its own."""
    if not field.type or "(" not in field.type:
        return None
    digits = [int(each.name) for each in parse_type(field.type).expressions if each.name.isdigit()]
    return (digits[0], sum(digits[1:2])) if digits else None


def members_of(field: DatasetField) -> tuple[DatasetField, ...]:
    """Of a struct, whether they are listed or spelt out in its type."""
    return field.fields or tuple(
        _field(part.name, part.args["kind"]) for part in _parts(field) if isinstance(part, exp.ColumnDef)
    )


def element_of(field: DatasetField) -> DatasetField:
    """An array's item, or a map's value."""
    parts = _parts(field)
    element = _field(field.name, parts[-1] if parts else None)
    return element.model_copy(update={"required": True, "fields": field.fields})


def has_text_keys(field: DatasetField) -> bool:
    """Of a map. Avro and JSON have no other keys."""
    return all(kind_of(_field("key", key)) == "string" for key in _parts(field)[:-1])


def json_value(written: Any, field: DatasetField) -> Any:
    """A default or an enum's value, as the field's type reads it. Raises ValueError if it does not fit."""
    kind = kind_of(field)
    if written is None or kind in ("any", "json"):
        return written
    if kind == "array" and isinstance(written, list):
        return [json_value(item, element_of(field)) for item in written]
    if kind in ("map", "struct") and isinstance(written, dict):
        members = {member.name: member for member in members_of(field)}
        other = element_of(field) if kind == "map" else _field("other", None)
        return {key: json_value(item, members.get(key, other)) for key, item in written.items()}
    if kind in ("array", "map", "struct") or isinstance(written, list | dict):
        raise ValueError(written)
    if kind == "boolean":
        return bool(("false", "true").index(str(written).lower()))
    if kind not in NUMBERS:
        return str(written)
    number = json_number(str(written))
    if kind in ("integer", "bigint", "hugeint") and not isinstance(number, int):
        raise ValueError(written)
    return number


def json_number(written: str) -> int | float:
    try:
        number = Decimal(written)
    except InvalidOperation:
        raise ValueError(written) from None
    if not math.isfinite(number):
        raise ValueError(written)
    return int(number) if number == int(number) and "." not in written else float(number)


def _parts(field: DatasetField) -> list[exp.Expr]:
    return list(parse_type(field.type).expressions) if field.type else []


def _field(name: str, kind: exp.Expr | None) -> DatasetField:
    # DuckDB has no spelling for an array of nothing in particular, and gives a bare decimal digits.
    is_bare = isinstance(kind, exp.DataType) and kind.is_type("array", "decimal") and not kind.expressions
    written = kind.sql(None if is_bare else "duckdb") if kind else None
    return DatasetField.model_construct(name=name, type=written)
