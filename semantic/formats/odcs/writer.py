"""Writes a dataset contract as an ODCS 3.1 document."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from sqlglot import exp

from semantic.formats.odcs import sql
from semantic.formats.odcs.draft import EXTENSION
from semantic.formats.odcs.properties import class_of
from semantic.formats.odcs.service_levels import PROSE, UNITS
from semantic.io.yaml_writer import unquoted
from semantic_contracts.spec.column_types import parse_type
from semantic_contracts.spec.conditions import STARTS_WITH_OPERATOR
from semantic_contracts.spec.dataset import Condition, DatasetContract, DatasetField
from semantic_contracts.spec.durations import parse_duration
from semantic_contracts.spec.fields import Bounds, RowScope, Tolerance
from semantic_contracts.spec.serialize import document_of
from semantic_lineage.core.types import family

_TEXTS = ("id", "name", "status", "domain", "tenant", "dataProduct")
_LOGICAL = {
    "text": "string",
    "integer": "integer",
    "decimal": "number",
    "float": "number",
    "boolean": "boolean",
    "date": "date",
    "timestamp": "timestamp",
    "timestamptz": "timestamp",
}
_OTHER_LOGICAL = {"UUID": "string", "TIME": "time", "ARRAY": "array", "STRUCT": "object"}
_BOUNDS = {">=": "minimum", ">": "exclusiveMinimum", "<=": "maximum", "<": "exclusiveMaximum"}
_FIELD_TEXTS = ("businessName", "encryptedName", "transformLogic", "transformDescription")
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"


def write_odcs(contract: DatasetContract) -> tuple[dict[str, Any], list[str]]:
    """The document, and a sentence for each thing that other readers of it will miss."""
    losses: list[str] = []
    rest = document_of(contract)
    for key in ("dataset", "version", "schema"):
        rest.pop(key, None)
    guarantees = rest.pop("guarantees", {})
    # We know no server, so the physical name carries the schema.
    table: dict[str, Any] = {"name": contract.dataset.rpartition(".")[2], "physicalName": contract.dataset}
    if contract.description:
        table["description"] = rest.pop("description")
    if contract.fields:
        table["properties"] = [_write_field(field, field.name, contract, losses) for field in contract.fields]
    is_scoped = _judges_some_rows(contract) or contract.tolerance
    if not is_scoped and (quality := _table_rules(contract, guarantees, rest)):
        table["quality"] = quality

    document: dict[str, Any] = {
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": contract.dataset,
        "version": contract.version,
        "status": "active",
    }
    meta = rest.pop("meta", {})
    if rest.pop("owner", None):
        document["team"] = {"members": [{"username": owner, "role": "owner"} for owner in contract.owner]}
    document["schema"] = [table]
    if levels := _service_levels(contract, table["name"], guarantees, rest):
        document["slaProperties"] = levels
    _place_facts(document, meta, _TEXTS)
    _place_rest(table, rest | ({"guarantees": guarantees} if guarantees else {}), "the table", losses)
    return document, losses


def _table_rules(
    contract: DatasetContract, guarantees: dict[str, Any], rest: dict[str, Any]
) -> list[dict[str, Any]]:
    quality: list[dict[str, Any]] = []
    if contract.guarantees.row_count:
        del guarantees["row_count"]
        quality.append({"metric": "rowCount", **_operator(contract.guarantees.row_count)})
    keys = guarantees.get("uniqueness")
    if isinstance(keys, list) and keys:
        del guarantees["uniqueness"]
        for key in [keys] if all(isinstance(key, str) for key in keys) else keys:
            columns = [key] if isinstance(key, str) else key
            quality.append({"metric": "duplicateValues", "arguments": {"properties": columns}, "mustBe": 0})
    rest.pop("conditions", None)
    for condition in contract.conditions:
        if _judges_some_rows(condition):
            rest.setdefault("conditions", []).append(document_of(condition))
        else:
            quality.append(_sql_rule(condition))
    return quality


def _sql_rule(condition: Condition) -> dict[str, Any]:
    labels = {key: text for key in ("name", "description") if (text := getattr(condition, key))}
    if condition.query:
        query = re.sub(r"\{\{\s*this\s*\}\}", "{object}", condition.query)
        return {**labels, "type": "sql", "query": query, **_operator(condition)}
    return labels | _row_rule(condition.sql or "", condition.tolerance)


def _operator(bounds: Bounds) -> dict[str, Any]:
    low, high = (None if each is None else _json_number(each) for each in (bounds.min, bounds.max))
    if low is None or high is None:
        return {"mustBeLessOrEqualTo": high} if low is None else {"mustBeGreaterOrEqualTo": low}
    return {"mustBe": low} if low == high else {"mustBeBetween": [low, high]}


def _service_levels(
    contract: DatasetContract, name: str, guarantees: dict[str, Any], rest: dict[str, Any]
) -> list[dict[str, Any]]:
    levels = []
    for key, standard in (("freshness", "latency"), ("retention", "retention")):
        worded = PROSE.fullmatch(guarantees.get(key, "")) if key == "freshness" else None
        if length := _value_and_unit(worded[1] if worded else guarantees.get(key, "")):
            del guarantees[key]
            levels.append({"property": standard, **length, **({"description": worded[0]} if worded else {})})
    # `loaded_at_field` may be an SQL expression, which is no element.
    if levels and re.fullmatch(r"\w+", contract.loaded_at_field or ""):
        element = f"{name}.{rest.pop('loaded_at_field')}"
        return [level | {"element": element} for level in levels]
    return levels


def _value_and_unit(text: str) -> dict[str, Any] | None:
    with suppress(ValueError):
        parse_duration(text)
        value, word = re.findall(r"[0-9.]+|[a-z]+", text.lower())
        one = parse_duration(f"1 {word}")
        unit = next(short for short, name in UNITS.items() if parse_duration(f"1 {name}") == one)
        return {"value": _json_number(Decimal(value)), "unit": unit}
    return None


def _write_field(
    field: DatasetField, path: str, contract: DatasetContract, losses: list[str]
) -> dict[str, Any]:
    """Keys leave `rest` as the standard takes them, so a key that fields gain later is never dropped."""
    rest = document_of(field)
    written: dict[str, Any] = {"name": rest.pop("name")}
    if field.type:
        if logical := _logical_type(parse_type(field.type)):
            written["logicalType"] = logical
        written["physicalType"] = rest.pop("type")
    if field.description:
        written["description"] = rest.pop("description")
    meta = rest.pop("meta", {})
    word, pii_class = meta.get("classification"), rest.pop("pii_classification", None)
    if isinstance(word, str) and class_of(word) == pii_class:
        written["classification"] = meta.pop("classification")
    elif pii_class:
        written["classification"] = "public" if pii_class == "none" else pii_class
    if not (_judges_some_rows(field) or _judges_some_rows(contract) or contract.tolerance):
        _write_rules(field, contract.dataset, written, rest)
    if field.fields and written.get("logicalType", "object") == "object":
        del rest["fields"]
        written["properties"] = [
            _write_field(member, f"{path}.{member.name}", contract, losses) for member in field.fields
        ]
    _place_facts(written, meta, _FIELD_TEXTS)
    _place_rest(written, rest, f"the field `{path}`", losses)
    return written


def _logical_type(parsed: exp.DataType) -> str | None:
    return _OTHER_LOGICAL.get(parsed.this.name) or _LOGICAL.get(family(parsed.sql("duckdb"), "duckdb"))


def _write_rules(field: DatasetField, table: str, written: dict[str, Any], rest: dict[str, Any]) -> None:
    limit = _ceiling(field.tolerance)
    # Only a quality rule can tolerate some rows.
    is_exact, logical = "mustBe" in limit, written.get("logicalType")
    quality: list[dict[str, Any]] = []
    options: dict[str, Any] = {}
    for flag, metric in (("required", "nullValues"), ("unique", "duplicateValues")):
        if flag in rest and is_exact:
            written[flag] = unquoted(rest.pop(flag))
        elif rest.pop(flag, False):
            quality.append({"metric": metric, **limit})
    if is_exact and logical == "string":
        options = {key: rest.pop(key) for key in ("pattern", "format") if key in rest}
    for key, argument in (("enum", "validValues"), ("pattern", "pattern")):
        if key in rest:
            quality.append({"metric": "invalidValues", "arguments": {argument: rest.pop(key)}, **limit})
    for constraint in rest.pop("constraints", ()):
        option = _as_option(constraint, field.name, logical) if is_exact else None
        if option and option[0] not in options:
            options[option[0]] = option[1]
        else:
            quality.append(_row_rule(_with_subject(constraint), field.tolerance))
    if is_exact and field.references and (target := _shorthand(field.references, table)):
        del rest["references"]
        written["relationships"] = [{"to": target}]
    if quality and not is_exact:
        del rest["tolerance"]
    written |= {key: value for key, value in (("logicalTypeOptions", options), ("quality", quality)) if value}


def _as_option(constraint: str, name: str, logical: str | None) -> tuple[str, Any] | None:
    bound = re.fullmatch(r"\s*([<>]=?)\s*(-?[0-9]{1,15}(?:\.[0-9]+)?|'[0-9]{4}-[0-9 :T-]+')\s*", constraint)
    if bound and bound[2].startswith("'") and logical in ("date", "timestamp"):
        return _BOUNDS[bound[1]], bound[2].strip("'")
    if bound and not bound[2].startswith("'") and logical in ("integer", "number"):
        number = _json_number(Decimal(bound[2]))
        return (_BOUNDS[bound[1]], number) if Decimal(str(number)) == Decimal(bound[2]) else None
    length = re.fullmatch(rf"length\({re.escape(name)}\) ([<>])= ([0-9]{{1,9}})", constraint)
    if length and logical == "string":
        return "minLength" if length[1] == ">" else "maxLength", int(length[2])
    return None


def _with_subject(constraint: str) -> str:
    if not STARTS_WITH_OPERATOR.match(constraint):
        return constraint
    # `>= 0 and <= 5` names its subject twice.
    if "'" not in constraint:
        constraint = re.sub(r"(?i)\b(and|or)\s+(?=[<>=!])", r"\1 {property} ", constraint)
    return f"{{property}} {constraint}"


def _shorthand(references: str, table: str) -> str | None:
    """A relationship cannot name a schema, so it reaches only the table's own."""
    schema = table.rpartition(".")[0]
    match = re.fullmatch(rf"{re.escape(f'{schema}.' if schema else '')}({_NAME}\.{_NAME})", references)
    return match[1] if match else None


def _json_number(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else float(value)


def _judges_some_rows(scope: RowScope) -> bool:
    """ODCS has no such scope, and without it a rule would promise more than was meant."""
    tolerance = scope.tolerance
    return bool(scope.where or scope.window or (tolerance and tolerance.rows and tolerance.percent))


def _ceiling(tolerance: Tolerance | None) -> dict[str, Any]:
    if tolerance and tolerance.percent:
        return {"mustBeLessOrEqualTo": _json_number(tolerance.percent), "unit": "percent"}
    return {"mustBeLessOrEqualTo": tolerance.rows} if tolerance and tolerance.rows else {"mustBe": 0}


def _row_rule(condition: str, tolerance: Tolerance | None) -> dict[str, Any]:
    template = sql.SHARE_OF_BREACHES if tolerance and tolerance.percent else sql.COUNT_OF_BREACHES
    return {"type": "sql", "query": template % condition, **_ceiling(tolerance)}


def _place_facts(into: dict[str, Any], meta: dict[str, Any], texts: Iterable[str]) -> None:
    """Under the standard's own key where it has one, and otherwise as custom properties."""
    for key, value in meta.items():
        are_tags = key == "tags" and isinstance(value, list) and all(isinstance(tag, str) for tag in value)
        if are_tags or (key in texts and isinstance(value, str)):
            into[key] = value
        else:
            into.setdefault("customProperties", []).append({"property": key, "value": value})


def _place_rest(into: dict[str, Any], rest: dict[str, Any], subject: str, losses: list[str]) -> None:
    if rest:
        into.setdefault("customProperties", []).append({"property": EXTENSION, "value": unquoted(rest)})
        keys = [f"`{key}`" for key in (*rest, *rest.get("guarantees", ())) if key != "guarantees"]
        losses.append(
            f"Other tools will not see {', '.join(keys)} of {subject}: ODCS 3.1 cannot say the same, "
            f"so the custom property `{EXTENSION}` holds {'it' if len(keys) == 1 else 'them'}."
        )
