"""The JSON Schema of one row as a contract."""

from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError

from semantic.formats.drafts import Reader, SchemaFile, identifier, snake_case
from semantic.formats.json_schema_writer import BOUNDS, LENGTHS
from semantic.io.extras import needing_extra
from semantic_contracts.spec.fields import FieldRules, Format
from semantic_contracts.spec.serialize import Document, as_written
from semantic_lineage.core.errors import invalid

_TYPED_FORMATS = {"date-time": "timestamp", "date": "date", "time": "time"}
_UNDERSTOOD = {
    *("$schema", "$id", "id", "$defs", "definitions", "$anchor", "$comment", "title", "description", "type"),
    *("properties", "required", "items", "enum", "const", "default", "deprecated", "pattern", "format"),
    "nullable",
    *BOUNDS,
    *LENGTHS,
}
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}


class _Node(NamedTuple):
    schema: Any
    resolver: Any
    within: tuple[int, ...] = ()
    """The identities of the schemas around it, by which recursion is seen."""
    also: tuple[Any, ...] = ()
    """The nodes of other schemas that describe the same property."""


class JsonSchemaReader(Reader):
    def __init__(self, source: SchemaFile) -> None:
        super().__init__(source)
        with needing_extra("jsonschema"):
            from semantic.formats.json_schema_references import References
        self._references = References(source)

    def read(self) -> list[Document]:
        root = self._references.root
        whole = self._flat(_Node(root, self._references.resolver), "")
        row = self._flat(whole["items"], "") if "items" in whole and "properties" not in whole else whole
        if not row.get("properties"):
            raise invalid("must describe an object with `properties`", self.at(root))
        others = row.pop("additionalProperties", True)
        if isinstance(others, dict) and others:
            self.losses.add("JSON Schema's `additionalProperties`")
        self._lose(row, "")
        keys = {
            "dataset": snake_case(whole.get("title", "")) or self.source.stem,
            "description": whole.get("description"),
            "extra_columns": "fail" if others is False else None,
            "schema": self._fields(row, ""),
        }
        return [self.draft(self.at(root), keys)]

    def _flat(self, node: _Node, path: str) -> Document:
        """Its keywords, with those of `$ref`, `allOf`, `anyOf` and `oneOf` folded in."""
        schema, resolver = node.schema, node.resolver
        if node.also:
            merged: Document = {}
            for each in (node._replace(also=()), *node.also):
                self._merge(merged, self._flat(each, path), path)
            return merged
        if id(schema) in node.within:
            self.losses.add("the members of a schema that contains itself", path)
            return {"type": schema.get("type", [])}
        if not isinstance(schema, dict):
            if schema is not True:
                self.losses.add("a schema that is `false` or a list", path)
            return {}
        self.count_one(self.at(schema))
        within, flat = (*node.within, id(schema)), dict(schema)
        if isinstance(members := flat.pop("properties", None), dict):
            flat["properties"] = {name: _Node(each, resolver, within) for name, each in members.items()}
        if "items" in flat:
            flat["items"] = _Node(flat["items"], resolver, within)
        if "const" in flat:
            flat["enum"] = [flat.pop("const")]
        if not isinstance(flat.get("required", []), list):
            self.losses.add("a `required` that is not a list", path)
            del flat["required"]
        parts = [_Node(each, resolver, within) for each in flat.pop("allOf", ())]
        if "$ref" in flat:
            target, its_resolver = self._references.follow(str(flat.pop("$ref")), resolver, self.at(schema))
            parts.append(_Node(target, its_resolver, within))
        for part in parts:
            self._merge(flat, self._flat(part, path), path)
        for key in ("anyOf", "oneOf"):
            if branches := [self._flat(_Node(each, resolver, within), path) for each in flat.pop(key, ())]:
                self._merge(flat, self._either(branches, key, path), path)
        return flat

    def _merge(self, flat: Document, part: Document, path: str) -> None:
        for key, value in part.items():
            if key == "required":
                flat[key] = [*value, *flat.get(key, ())]
            elif key == "properties":
                own = flat.get(key, {})
                both = {
                    name: own[name]._replace(also=(*own[name].also, value[name]))
                    for name in own
                    if name in value
                }
                flat[key] = value | own | both
            elif flat.setdefault(key, value) != value and key not in ("title", "description", "$id", "$defs"):
                self.losses.add(f"a second `{key}`", path)

    def _either(self, branches: list[Document], key: str, path: str) -> Document:
        real = [each for each in branches if _types(each) != ["null"]]
        null = ["null"] if len(real) < len(branches) else []
        if real and all("enum" in each for each in real):
            return {"enum": [value for each in branches for value in each.get("enum", [None])]}
        if len(real) == 1:
            return real[0] | {"type": _types(real[0]) + null}
        self.losses.add(f"the alternatives of `{key}`", path)
        return (
            {"type": [kind for each in branches for kind in _types(each)]} if all(map(_types, real)) else {}
        )

    def _fields(self, flat: Document, prefix: str) -> list[Document]:
        fields: list[Document] = []
        members = flat.get("properties", {})
        unlisted = {name: _Node(True, None) for name in flat.get("required", ()) if name not in members}
        for name, node in (members | unlisted).items():
            member = self._flat(node, prefix + name)
            may_be_null = "null" in _types(member) or member.get("nullable") is True
            keys = {
                "name": name,
                "description": member.get("description") or member.get("title"),
                "required": name in flat.get("required", ()) and not may_be_null,
                "deprecated": member.get("deprecated") is True,
            }
            shape = self._shape(member, prefix + name, None if prefix else name)
            fields.append(self.draft(self.at(node.schema), shape | keys))
        return fields

    def _shape(self, flat: Document, path: str, column: str | None) -> Document:
        self._lose(flat, path)
        shape = self._rules(flat, path, column)
        kinds = set(_types(flat)) - {"null"}
        kinds -= {"integer"} if "number" in kinds else set()
        if len(kinds) > 1:
            self.losses.add("a choice of types, left unchecked", path)
        kind = kinds.pop() if len(kinds) == 1 else None
        if kind == "object" and (fields := self._fields(flat, f"{path}.")):
            return shape | {"type": "object", "fields": fields}
        if kind == "array" and "items" in flat:
            item = self._shape(self._flat(flat["items"], path), path, None)
            if item.pop("fields", None):
                # A struct's type needs widths and an order, which JSON Schema does not give.
                self.losses.add("the members of an array's objects", path)
            inner = self.inner_type(item, path)
            return shape | {"type": "array" if inner == "json" else f"array<{inner}>"}
        written = flat.get("format")
        if kind == "string" and written in _TYPED_FORMATS and "pattern" not in shape:
            return shape | {"type": _TYPED_FORMATS[written]}
        if written in get_args(Format):
            shape["format"] = written
        elif written:
            self.losses.add(f"the format `{written}`", path)
        return shape | {"type": kind}

    def _rules(self, flat: Document, path: str, column: str | None) -> Document:
        rules: Document = {"default": as_written(flat["default"])} if "default" in flat else {}
        if any(isinstance(value, list | dict) for value in flat.get("enum", ())):
            self.losses.add("an `enum` of objects or arrays", path)
        elif "enum" in flat:
            rules["enum"] = [as_written(value) for value in flat["enum"] if value is not None]
        if "pattern" in flat:
            try:
                rules["pattern"] = FieldRules.model_validate({"pattern": flat["pattern"]}).pattern
            except ValidationError:
                self.losses.add("a `pattern` that only JavaScript reads", path)
        if constraints := list(self._constraints(flat, path, column)):
            rules["constraints"] = constraints
        return rules

    def _constraints(self, flat: Document, path: str, column: str | None) -> Iterator[str]:
        for key, operator in BOUNDS.items():
            if key in flat and not isinstance(flat[key], bool):
                # In draft 4 an exclusive bound is a flag beside the inclusive one.
                is_exclusive = flat.get(f"exclusive{key.title()}") is True
                yield f"{operator[0] if is_exclusive else operator} {flat[key]}"
        for key, operator in LENGTHS.items():
            if key in flat and column:
                yield f"length({identifier(column)}) {operator} {flat[key]}"
            elif key in flat:
                self.losses.add(f"`{key}` of a nested field", path)

    def _lose(self, flat: Document, path: str) -> None:
        for key, value in flat.items():
            if key not in _UNDERSTOOD and (key, value) != ("additionalProperties", True):
                self.losses.add(f"JSON Schema's `{key}`", path)


def _types(flat: Document) -> list[str]:
    if declared := flat.get("type"):
        return declared if isinstance(declared, list) else [declared]
    if "enum" in flat:
        return [_JSON_TYPES.get(type(value), "object") for value in flat["enum"]]
    return ["object"] if "properties" in flat else ["array"] if "items" in flat else []
