"""Holds a document to the standard's schema, and says on which line each mistake is."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from jsonschema import Draft201909Validator, ValidationError
from referencing import Registry

from semantic.formats.odcs.standard import CLOSED, TOO_NEW, Schema, schema_for
from semantic.io.validation import locate, shown
from semantic_lineage.core.errors import Location, Problem
from semantic_lineage.core.names import did_you_mean, one_of
from semantic_metrics.spec.base import LocatedDict, as_list

Path = tuple[str | int, ...]
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_TYPES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "empty",
    "number": "a number",
    "object": "a mapping",
    "string": "text",
}


def mistakes_in(document: LocatedDict, minor: int) -> list[Problem]:
    return _Validation(document, minor).run()


class _Validation:
    def __init__(self, document: LocatedDict, minor: int) -> None:
        self._document = document
        self._minor = minor
        self._schema = schema_for(minor)
        # An empty registry cannot fetch a remote `$ref`.
        self._validator = Draft201909Validator(self._schema, registry=Registry())
        self._problems: list[Problem] = []
        self._misspelt: set[Path] = set()

    def run(self) -> list[Problem]:
        typed = self._typed(self._document, [self._schema], ())
        for error in self._validator.iter_errors(typed):
            self._problems += self._explained(error)
        return sorted(dict.fromkeys(self._problems), key=lambda problem: problem.location or ())

    def _typed(self, value: Any, schemas: list[Schema], path: Path) -> Any:
        """A copy with numbers and flags where the schema wants them. Unknown keys are reported on the way."""
        parts = [part for schema in schemas for part in self._parts(schema, value)]
        if isinstance(value, list):
            items = [part["items"] for part in parts if "items" in part]
            return [self._typed(item, items, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return _scalar(value, parts)
        known = _keys(parts)
        if any(CLOSED in part for part in parts) and (unknown := [key for key in value if key not in known]):
            possible = _keys([part for schema in schemas for part in self._parts(schema, None)])
            # A misspelt `metric` also puts `mustBe` out of place, which is no further mistake.
            for key in [key for key in unknown if key not in possible] or unknown:
                self._refuse(key, [other for other in possible if other not in value], key in possible, path)
        for key in value:
            if any(TOO_NEW in schema for schema in known.get(key, ())):
                hint = "set `apiVersion: v3.2.0`"
                self._problems.append(Problem(f"`{key}` is new in ODCS 3.2", self._at((*path, key)), hint))
        return {key: self._typed(item, known.get(key, []), (*path, key)) for key, item in value.items()}

    def _refuse(self, key: str, choices: list[str], is_misplaced: bool, path: Path) -> None:
        where = self._at((*path, key))
        # Below its top level 3.0 takes any key, so only a likely slip is refused.
        if self._minor == 0 and path and (is_misplaced or not get_close_matches(key, choices, cutoff=0.85)):
            return
        if is_misplaced:
            self._problems.append(Problem(f"`{key}` does not apply to an entry of this type", where))
            return
        hint = did_you_mean(key, choices)
        self._problems.append(Problem(f"unknown key `{key}`", where, hint or "move it to `customProperties`"))
        if hint:
            self._misspelt.add(path)

    def _parts(self, schema: Schema, value: Any) -> Iterator[Schema]:
        """The schema and those within it that describe `value`; for None, any value."""
        yield schema
        inner = [each for keyword in ("allOf", "anyOf", "oneOf") for each in schema.get(keyword, ())]
        if "$ref" in schema:
            target = self._schema
            for step in schema["$ref"].split("/")[1:]:
                target = target[step]
            inner.append(target)
        if "then" in schema and self._validator.evolve(schema=schema["if"]).is_valid(value):
            inner.append(schema["then"])
        for each in inner:
            yield from self._parts(each, value)

    def _explained(self, error: ValidationError) -> Iterator[Problem]:
        path = tuple(error.absolute_path)
        subject = next((f"`{step}`" for step in reversed(path) if isinstance(step, str)), "the contract")
        if path and isinstance(path[-1], int):
            subject = f"an entry of {subject}"
        where, wanted, given = self._at(path), error.validator_value, error.instance
        branches = _branches_of_its_type(error)
        if error.validator in ("required", "oneOf") and path in self._misspelt:
            return
        if error.validator == "required" and isinstance(wanted, list) and isinstance(given, dict):
            yield from (Problem(f"{subject} needs `{key}`", where) for key in wanted if key not in given)
        elif error.validator == "enum" and isinstance(wanted, list):
            hint = one_of(str(given), wanted)
            yield Problem(f"{subject} cannot be {shown(given)}", where, hint)
        elif error.validator == "type":
            expected = " or ".join(_TYPES[name] for name in as_list(wanted))
            yield Problem(f"{subject} must be {expected}, not {shown(given)}", where)
        elif error.validator == "oneOf" and isinstance(wanted, list) and "required" in wanted[0]:
            keys = [branch["required"][0] for branch in wanted]
            present = [index for index, key in enumerate(keys) if key in _as_keys(given)]
            if len(present) != 1:
                yield Problem(f"{subject} needs exactly one of: {', '.join(keys)}", where)
            for inner in error.context if len(present) == 1 else ():
                if inner.relative_schema_path[0] == present[0]:
                    yield from self._explained(inner)
        elif branches:
            for inner in min(branches, key=len):
                yield from self._explained(inner)
        elif error.validator == "not" and isinstance(wanted, dict) and "required" in wanted:
            yield Problem(f"{subject} takes no `{wanted['required'][0]}` here", where)
        elif error.validator in ("anyOf", "oneOf", "pattern"):
            yield Problem(f"{subject} cannot be {shown(given)}: the standard allows no such form", where)
        else:
            yield Problem(f"{subject} is not valid: {error.message[:200]}", where)

    def _at(self, path: Path) -> Location:
        return locate(self._document, path, self._document.origin.location)[0]


def _branches_of_its_type(error: ValidationError) -> list[list[ValidationError]]:
    """The errors of each alternative that the writer can have meant."""
    branches: dict[str | int, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    return [
        errors
        for errors in branches.values()
        if not any(each.validator == "type" and not each.relative_path for each in errors)
    ]


def _keys(parts: list[Schema]) -> dict[str, list[Schema]]:
    keys: dict[str, list[Schema]] = {}
    for part in parts:
        for key, schema in part.get("properties", {}).items():
            keys.setdefault(key, []).append(schema)
    return keys


def _scalar(text: Any, parts: list[Schema]) -> Any:
    types = {name for part in parts for name in as_list(part.get("type", []))}
    if not isinstance(text, str) or "string" in types:
        return text
    if "boolean" in types and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if types & {"number", "integer"} and _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() and len(text) < 100 else float(text)
    return text


def _as_keys(value: object) -> list[str]:
    return list(value) if isinstance(value, dict) else []
