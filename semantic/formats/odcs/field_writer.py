"""Writes a field as an ODCS property."""

import re
from decimal import Decimal
from typing import Any

from sqlglot import exp

from semantic.formats.odcs import sql
from semantic.formats.odcs.export import (
    ceiling,
    json_number,
    judges_some_rows,
    place_facts,
    place_rest,
    row_rule,
    stated,
)
from semantic.formats.odcs.properties import class_of
from semantic_contracts.spec.column_types import parse_type
from semantic_contracts.spec.dataset import DatasetContract, DatasetField
from semantic_lineage.core.types import family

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
_TEXTS = ("businessName", "encryptedName", "transformLogic", "transformDescription")
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"


def write_field(
    field: DatasetField, path: str, contract: DatasetContract, losses: list[str]
) -> dict[str, Any]:
    """Keys leave `rest` as the standard takes them, so a key that fields gain later is never dropped."""
    rest = stated(field)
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
    if not (judges_some_rows(field) or judges_some_rows(contract) or contract.tolerance):
        _write_rules(field, contract.dataset, written, rest)
    if field.fields and written.get("logicalType", "object") == "object":
        del rest["fields"]
        written["properties"] = [
            write_field(member, f"{path}.{member.name}", contract, losses) for member in field.fields
        ]
    place_facts(written, meta, _TEXTS)
    place_rest(written, rest, f"the field `{path}`", losses)
    return written


def _logical_type(parsed: exp.DataType) -> str | None:
    return _OTHER_LOGICAL.get(parsed.this.name) or _LOGICAL.get(family(parsed.sql("duckdb"), "duckdb"))


def _write_rules(field: DatasetField, table: str, written: dict[str, Any], rest: dict[str, Any]) -> None:
    limit = ceiling(field.tolerance)
    # Only a quality rule can tolerate some rows.
    is_exact, logical = "mustBe" in limit, written.get("logicalType")
    quality: list[dict[str, Any]] = []
    options: dict[str, Any] = {}
    for flag, metric in (("required", "nullValues"), ("unique", "duplicateValues")):
        if flag in rest and is_exact:
            written[flag] = rest.pop(flag)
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
            quality.append(row_rule(_with_subject(constraint), field.tolerance))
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
        number = json_number(Decimal(bound[2]))
        return (_BOUNDS[bound[1]], number) if Decimal(str(number)) == Decimal(bound[2]) else None
    length = re.fullmatch(rf"length\({re.escape(name)}\) ([<>])= ([0-9]{{1,9}})", constraint)
    if length and logical == "string":
        return "minLength" if length[1] == ">" else "maxLength", int(length[2])
    return None


def _with_subject(constraint: str) -> str:
    if not sql.STARTS_WITH_OPERATOR.match(constraint):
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
