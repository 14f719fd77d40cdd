"""What the writers of a table and of a field share."""

from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

from semantic.formats.odcs import sql
from semantic.formats.odcs.draft import EXTENSION
from semantic_contracts.spec.dataset import Default
from semantic_contracts.spec.durations import write_duration
from semantic_contracts.spec.fields import RowScope, Tolerance
from semantic_metrics.spec.base import Spec


def plain(value: Any) -> Any:
    """As it would be written in one of our own files."""
    if isinstance(value, Default):
        return plain(value.value)
    if isinstance(value, Spec):
        return stated(value)
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, timedelta):
        return write_duration(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, date):
        return value.isoformat()
    return value.value if isinstance(value, Enum) else value


def stated(spec: Spec) -> dict[str, Any]:
    """The keys that differ from their defaults."""
    return {
        field.alias or name: plain(getattr(spec, name))
        for name, field in type(spec).model_fields.items()
        if name != "written_at"
        and not (name == "guarantees" and not stated(getattr(spec, name)))
        and getattr(spec, name) != field.get_default(call_default_factory=True)
    }


def json_number(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else float(value)


def judges_some_rows(scope: RowScope) -> bool:
    """ODCS has no such scope, and without it a rule would promise more than was meant."""
    tolerance = scope.tolerance
    return bool(scope.where or scope.window or (tolerance and tolerance.rows and tolerance.percent))


def ceiling(tolerance: Tolerance | None) -> dict[str, Any]:
    if tolerance and tolerance.percent:
        return {"mustBeLessOrEqualTo": json_number(tolerance.percent), "unit": "percent"}
    return {"mustBeLessOrEqualTo": tolerance.rows} if tolerance and tolerance.rows else {"mustBe": 0}


def row_rule(condition: str, tolerance: Tolerance | None) -> dict[str, Any]:
    template = sql.SHARE_OF_BREACHES if tolerance and tolerance.percent else sql.COUNT_OF_BREACHES
    return {"type": "sql", "query": template % condition, **ceiling(tolerance)}


def place_facts(into: dict[str, Any], meta: dict[str, Any], texts: Iterable[str]) -> None:
    """Under the standard's own key where it has one, and otherwise as custom properties."""
    for key, value in meta.items():
        are_tags = key == "tags" and isinstance(value, list) and all(isinstance(tag, str) for tag in value)
        if are_tags or (key in texts and isinstance(value, str)):
            into[key] = value
        else:
            into.setdefault("customProperties", []).append({"property": key, "value": value})


def place_rest(into: dict[str, Any], rest: dict[str, Any], subject: str, losses: list[str]) -> None:
    if rest:
        into.setdefault("customProperties", []).append({"property": EXTENSION, "value": rest})
        keys = [f"`{key}`" for key in (*rest, *rest.get("guarantees", ())) if key != "guarantees"]
        losses.append(
            f"Other tools will not see {', '.join(keys)} of {subject}: ODCS 3.1 cannot say the same, "
            f"so the custom property `{EXTENSION}` holds {'it' if len(keys) == 1 else 'them'}."
        )
