"""Turns YAML into specs, and pydantic's errors into problems that name a line and a remedy."""

import re
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from semantic_contracts.spec.fields import Empty
from semantic_lineage.core.errors import Location, Problem
from semantic_lineage.core.names import did_you_mean, one_of
from semantic_metrics.spec.base import LENIENT, LocatedDict, LocatedList, Spec, SpecError, UnknownKey

S = TypeVar("S", bound=Spec)

_EXPECTED = {
    "bool": "true or false",
    "date": "a date, such as 2026-05-01",
    "decimal": "a number",
    "dict": "a mapping",
    "finite": "a finite number",
    "float": "a number",
    "int": "a whole number",
    "list": "a list",
    "model": "a mapping",
    "string": "text",
    "tuple": "a list",
}


def validate(
    spec: type[S],
    data: Any,
    where: Location,
    problems: list[Problem],
    name: str = "",
    *,
    lenient: bool = False,
) -> S | None:
    """`data` as a spec, or None after adding its mistakes to `problems`. `lenient` lets unknown keys pass."""
    try:
        return spec.model_validate(data, context=LENIENT if lenient else None)
    except ValidationError as error:
        errors = error.errors()
    # A misspelt key is one mistake, although it also leaves the right key missing.
    misspelt = {
        (*error["loc"][:-1], key)
        for error in errors
        if isinstance(error["input"], UnknownKey)
        for key in error["input"].valid
        if did_you_mean(str(error["loc"][-1]), [key])
    }
    by_place: dict[tuple[Location, str, str], Problem] = {}
    for detail in errors:
        if not (detail["type"] == "missing" and detail["loc"] in misspelt):
            location, key = locate(data, detail["loc"], where, name)
            message, hint = _explain(detail, f"`{key}`" if key else "this entry")
            # A value that fits no branch of a union fails once for each.
            place = (location, key, message if detail["type"] in ("missing", "extra_forbidden") else "")
            by_place.setdefault(place, Problem(message, location, hint))
    problems.extend(by_place.values())
    return None


def unknown_key(key: str, valid: tuple[str, ...], location: Location) -> Problem:
    return Problem(f"unknown key `{key}`", location, one_of(key, valid))


def locate(data: Any, path: tuple[int | str, ...], location: Location, key: str = "") -> tuple[Location, str]:
    """Steps that name no key or item, such as a union's branch, are passed over."""
    for step in path:
        if isinstance(data, LocatedDict) and step in data:
            location, data, key = data.origin.of(step), data[str(step)], str(step)
        elif isinstance(data, LocatedList) and isinstance(step, int) and step < len(data):
            location, data = data.origin.of(step), data[step]
    return location, key


def _explain(error: ErrorDetails, subject: str) -> tuple[str, str | None]:
    given, kind = error["input"], error["type"]
    if isinstance(given, UnknownKey):
        if re.fullmatch(r"\d{3}", str(error["loc"][-1])):
            return f"unknown key `{error['loc'][-1]}`", "write numbers without commas"
        return f"unknown key `{error['loc'][-1]}`", one_of(str(error["loc"][-1]), given.valid)
    if isinstance(given, Empty):
        return f"{subject} is empty", "give it a value, or remove it"
    if kind == "missing":
        return f"{subject} needs `{error['loc'][-1]}`", None
    if kind in ("enum", "literal_error"):
        choices = tuple(re.findall(r"'([^']*)'", error["ctx"]["expected"]))
        what = (
            f"unknown key `{given}`" if error["loc"][-1] == "[key]" else f"{subject} cannot be {shown(given)}"
        )
        return what, one_of(str(given), choices)
    if kind == "value_error":
        reason = error["ctx"]["error"]
        return f"{subject}{':' if isinstance(reason, SpecError) else ''} {reason}", None
    if expected := _EXPECTED.get(kind.split("_")[0]):
        return f"{subject} must be {expected}, not {shown(given)}", None
    return f"{subject} {error['msg'].replace('Input should', 'must')}", None


def shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    return "empty" if value is None else f"`{str(value)[:60]}`"
