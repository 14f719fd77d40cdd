"""An Avro record as a contract."""

import warnings
from typing import Any

from semantic.formats.avro_writer import LOGICAL_TYPES, PRIMITIVES, usual_logical_type
from semantic.formats.drafts import Reader, snake_case
from semantic.formats.json_reader import parse_json
from semantic.io.extras import needing_extra
from semantic_contracts.spec.serialize import Document, as_written
from semantic_lineage.core.errors import Location, invalid

_OUR_TYPES = {theirs: ours for ours, theirs in PRIMITIVES.items()}
_NAMED = ("record", "error", "enum", "fixed")
_FIELD_KEYS = {"name", "type", "doc", "default", "aliases"}
_TYPE_KEYS = {"type", "name", "namespace", "doc", "fields", "symbols", "items", "values", "size"}
_LOGICAL_KEYS = {"logicalType", "precision", "scale", "adjust-to-utc"}


class AvroReader(Reader):
    def read(self) -> list[Document]:
        schema = parse_json(self.source.text, self.source.name)
        needed = [parse_json(text, name) for name, text in self.source.references.items()]
        self._named: dict[str, tuple[Document, str]] = {}
        self._validate([*needed, schema])
        for each in (*needed, schema):
            self._declare(each, "")
        # A file of several types lists what is needed first.
        record = schema[-1] if isinstance(schema, list) and schema else schema
        if not isinstance(record, dict) or record["type"] not in ("record", "error"):
            raise invalid("must be an Avro record, to describe a table", self.at(record))
        name = _full_name(record["name"], record.get("namespace", ""))
        if isinstance(schema, list) and len(schema) > 1:
            self.losses.add(f"the file's other types, apart from those that `{name}` uses")
        shape = self._shape(record, "", "", "", ())
        keys = {
            "dataset": snake_case(name),
            "description": record.get("doc"),
            "schema": shape["fields"],
            "meta": {"avro_name": name},
        }
        return [self.draft(self.at(record), keys)]

    def _validate(self, schemas: list[Any]) -> None:
        with needing_extra("avro"):
            from fastavro import parse_schema
            from fastavro.schema import UnknownType

        known: dict[str, Any] = {}
        for schema in schemas:
            try:
                with warnings.catch_warnings(action="ignore"):
                    parse_schema(schema, known)
            except UnknownType as error:
                name = error.name.get("type") if isinstance(error.name, dict) else error.name
                raise invalid(f"unknown Avro type `{name}`", self._use_of(name)) from None
            except Exception as error:  # fastavro raises plain errors on a schema of the wrong shape
                reason = f"`{error.args[0]}` is missing" if isinstance(error, KeyError) else str(error)[:300]
                raise invalid(f"not a valid Avro schema: {reason}", self.at(schema)) from None

    def _use_of(self, name: object) -> Location:
        before, found, _ = self.source.text.partition(str(name).rpartition(".")[2] + '"')
        return Location(self.source.name, before.count("\n") + 1 if found else 1)

    def _declare(self, node: Any, namespace: str) -> None:
        if isinstance(node, list):
            for branch in node:
                self._declare(branch, namespace)
        elif isinstance(node, dict):
            if node["type"] in _NAMED:
                name = _full_name(node["name"], node.get("namespace", namespace))
                self._named[name] = node, namespace
                namespace = name.rpartition(".")[0]
            if node["type"] in ("record", "error"):
                self._declare([field["type"] for field in node.get("fields", ())], namespace)
            elif node["type"] in ("array", "map"):
                self._declare(node["items" if node["type"] == "array" else "values"], namespace)

    def _field(self, field: Document, prefix: str, within: tuple[str, ...]) -> Document:
        if not isinstance(field["name"], str):
            raise invalid("a field's `name` must be text", self.at(field))
        path, record = f"{prefix}{field['name']}", within[-1]
        shape = self._shape(
            field["type"], record.rpartition(".")[0], path, f"{record}_{field['name']}", within
        )
        branches = field["type"] if isinstance(field["type"], list) else [field["type"]]
        shape |= {"name": field["name"], "required": not any(map(_is_null, branches))}
        shape["description"] = field.get("doc") or shape.get("description")
        if "default" in field:
            shape["default"] = as_written(field["default"])
        if field.get("aliases"):
            shape["meta"] = shape.get("meta", {}) | {"aliases": field["aliases"]}
        self._lose(field, _FIELD_KEYS, path)
        return self.draft(self.at(field), shape)

    def _shape(self, node: Any, namespace: str, path: str, usual: str, within: tuple[str, ...]) -> Document:
        """`usual` is the name that an export would give the type; any other is kept under `meta`."""
        if isinstance(node, list):
            branches = [branch for branch in node if not _is_null(branch)]
            if len(branches) == 1:
                return self._shape(branches[0], namespace, path, usual, within)
            self.losses.add("a union's types, left unchecked", path)
            return {}
        if isinstance(node, str):
            node, namespace = self._named.get(_full_name(node, namespace), ({"type": node}, namespace))
        self._lose(node, _TYPE_KEYS | _LOGICAL_KEYS, path)
        if node["type"] in ("array", "map"):
            is_array = node["type"] == "array"
            inner = self._shape(node["items" if is_array else "values"], namespace, path, usual, within)
            start = "array<" if is_array else "map<string, "
            return {"type": f"{start}{self.inner_type(inner, path)}>", "meta": inner.get("meta", {})}
        if node["type"] not in _NAMED:
            return self._scalar(node, path)
        name = _full_name(node["name"], node.get("namespace", namespace))
        shape: Document = {"meta": {} if name == usual else {"avro_name": name}}
        if node.get("doc"):
            shape["description"] = node["doc"]
        if node["type"] == "enum":
            return shape | {"type": "string", "enum": node["symbols"]}
        if node["type"] == "fixed":
            shape["meta"]["avro_size"] = str(node["size"])
            return shape | self._scalar(node, path)
        if name in within:
            self.losses.add("the members of a record that contains itself", path)
            return {"type": "object"}
        fields = [
            self._field(field, path and f"{path}.", (*within, name)) for field in node.get("fields", ())
        ]
        return shape | {"type": "struct", "fields": fields}

    def _scalar(self, node: Document, path: str) -> Document:
        logical = str(node.get("logicalType", ""))
        if logical == "decimal" and node["type"] in ("bytes", "fixed") and node.get("precision"):
            return {"type": f"decimal({node['precision']},{node.get('scale') or 0})"}
        if logical in LOGICAL_TYPES and LOGICAL_TYPES[logical][0] == node["type"]:
            kind = LOGICAL_TYPES[logical][1]
            meta = {} if logical == usual_logical_type(kind) else {"avro_type": logical}
            has_zone = kind == "timestamp" and node.get("adjust-to-utc") is True
            return {"type": "timestamptz" if has_zone else kind, "meta": meta}
        if logical:
            self.losses.add(f"the logical type `{logical}`", path)
        return {"type": "bytes" if node["type"] == "fixed" else _OUR_TYPES.get(node["type"])}

    def _lose(self, node: Document, kept: set[str], path: str) -> None:
        for key in node:
            if key not in kept:
                self.losses.add(f"Avro's `{key}`", path)


def _full_name(name: str, namespace: str | None) -> str:
    return f"{namespace}.{name}" if namespace and "." not in name else name


def _is_null(node: Any) -> bool:
    return bool((node.get("type") if isinstance(node, dict) else node) == "null")
