"""Writes a dataset contract as an ODCS 3.1 document."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from semantic.formats.odcs.export import (
    json_number,
    judges_some_rows,
    place_facts,
    place_rest,
    plain,
    row_rule,
    stated,
)
from semantic.formats.odcs.field_writer import write_field
from semantic.formats.odcs.service_levels import PROSE, UNITS
from semantic_contracts.spec.dataset import Bounds, Condition, DatasetContract
from semantic_contracts.spec.durations import parse_duration

_TEXTS = ("id", "name", "status", "domain", "tenant", "dataProduct")


def write_odcs(contract: DatasetContract) -> tuple[dict[str, Any], list[str]]:
    """The document, and a sentence for each thing that other readers of it will miss."""
    losses: list[str] = []
    rest = stated(contract)
    for key in ("dataset", "version", "schema"):
        rest.pop(key, None)
    guarantees = rest.pop("guarantees", {})
    # We know no server, so the physical name carries the schema.
    table: dict[str, Any] = {"name": contract.dataset.rpartition(".")[2], "physicalName": contract.dataset}
    if contract.description:
        table["description"] = rest.pop("description")
    if contract.fields:
        table["properties"] = [write_field(field, field.name, contract, losses) for field in contract.fields]
    is_scoped = judges_some_rows(contract) or contract.tolerance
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
    if owners := rest.pop("owner", None):
        document["team"] = {"members": [{"username": owner, "role": "owner"} for owner in owners]}
    document["schema"] = [table]
    if levels := _service_levels(contract, table["name"], guarantees, rest):
        document["slaProperties"] = levels
    place_facts(document, meta, _TEXTS)
    place_rest(table, rest | ({"guarantees": guarantees} if guarantees else {}), "the table", losses)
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
        if judges_some_rows(condition):
            rest.setdefault("conditions", []).append(plain(condition))
        else:
            quality.append(_sql_rule(condition))
    return quality


def _sql_rule(condition: Condition) -> dict[str, Any]:
    labels = {key: text for key in ("name", "description") if (text := getattr(condition, key))}
    if condition.query:
        query = re.sub(r"\{\{\s*this\s*\}\}", "{object}", condition.query)
        return {**labels, "type": "sql", "query": query, **_operator(condition)}
    return labels | row_rule(condition.sql or "", condition.tolerance)


def _operator(bounds: Bounds) -> dict[str, Any]:
    low, high = (None if each is None else json_number(each) for each in (bounds.min, bounds.max))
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
        return {"value": json_number(Decimal(value)), "unit": unit}
    return None
