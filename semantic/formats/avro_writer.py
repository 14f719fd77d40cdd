"""A contract as an Avro record."""

import re
from collections.abc import Sequence
from typing import Any

from semantic.formats.losses import Losses
from semantic.formats.shapes import digits_of, element_of, has_text_keys, json_value, kind_of, members_of
from semantic_contracts.spec.dataset import DatasetContract, DatasetField
from semantic_contracts.spec.serialize import Document

PRIMITIVES = {
    "string": "string",
    "integer": "int",
    "bigint": "long",
    "float": "float",
    "double": "double",
    "boolean": "boolean",
    "bytes": "bytes",
}
# Each logical type's base, and our type for it. The first of a kind is the one that is written.
LOGICAL_TYPES = {
    "date": ("int", "date"),
    "uuid": ("string", "uuid"),
    "time-micros": ("long", "time"),
    "time-millis": ("int", "time"),
    **{
        f"{zone}timestamp-{unit}": ("long", "timestamp")
        for zone in ("", "local-")
        for unit in ("micros", "millis", "nanos")
    },
}
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_RESERVED = {*PRIMITIVES.values(), "null", "record", "enum", "array", "map", "fixed"}
_BITS = {"int": 32, "long": 64}
_KEPT = ("dataset", "description", "schema", "meta.subject", "meta.avro_name")
_KEPT_OF_FIELDS = ("name", "type", "description", "required", "default", "enum", "fields")
_HINTS = ("meta.avro_name", "meta.avro_type", "meta.avro_size", "meta.aliases")


def write_avro(contract: DatasetContract) -> tuple[Document, list[str]]:
    writer = _Writer()
    writer.losses.add_all_but(contract, _KEPT, _KEPT_OF_FIELDS + _HINTS)
    name = writer.unused_name(contract.meta.get("avro_name") or contract.dataset)
    record = writer.record(name, contract.fields, "", contract.description)
    return record, writer.losses.lines()


def usual_logical_type(kind: str) -> str | None:
    return next((name for name, (_, ours) in LOGICAL_TYPES.items() if ours == kind), None)


def _legal(name: str) -> str:
    return re.sub(r"^(?=[0-9]|$)|[^A-Za-z0-9_]", "_", name)


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name


class _Writer:
    def __init__(self) -> None:
        self.losses = Losses()
        self._names: set[str] = set()

    def unused_name(self, wanted: object) -> str:
        *namespace, name = map(_legal, str(wanted).split("."))
        return _unused(".".join([*namespace, f"{name}_" if name in _RESERVED else name]), self._names)

    def record(self, name: str, fields: Sequence[DatasetField], prefix: str, doc: str = "") -> Document:
        taken = {field.name for field in fields}
        written = []
        for field in fields:
            own_name, path = field.name, prefix + field.name
            if not _NAME.fullmatch(own_name):
                own_name = _unused(_legal(own_name), taken)
                self.losses.add("a name that Avro does not allow, respelt with `_`", path)
            written.append({"name": own_name, **self._field(field, path, f"{name}_{own_name}")})
        return {"type": "record", **_named(name), **({"doc": doc} if doc else {}), "fields": written}

    def _field(self, field: DatasetField, path: str, type_name: str) -> Document:
        kind = self._type(field, path, type_name)
        written: Document = {"type": kind}
        if field.default and (field.default.value is not None or field.required):
            try:
                value = json_value(field.default.value, field)
                if not _fits(value, kind):
                    raise ValueError(value)
                written["default"] = value
            except ValueError:
                self.losses.add("a default that its Avro type cannot hold", path)
        if not field.required:
            # A union's default is of its first branch. Without one, adding the field would break readers.
            written = (
                written | {"type": [kind, "null"]}
                if "default" in written
                else {"type": ["null", kind], "default": None}
            )
        if field.description:
            written["doc"] = field.description
        if isinstance(aliases := field.meta.get("aliases"), list):
            written["aliases"] = aliases
        return written

    def _type(self, field: DatasetField, path: str, type_name: str) -> Any:
        kind = kind_of(field)
        name = field.meta.get("avro_name") or type_name
        if field.enum is not None:
            symbols = list(dict.fromkeys(value for value in field.enum if value is not None))
            if symbols and kind in ("string", "any") and all(map(_NAME.fullmatch, symbols)):
                return {"type": "enum", **_named(self.unused_name(name)), "symbols": symbols}
            self.losses.add("an `enum` whose values are not all Avro names", path)
        if kind == "struct" and (members := members_of(field)):
            return self.record(self.unused_name(name), members, f"{path}.")
        if kind == "map" and not has_text_keys(field):
            self.losses.add("the type of a map's keys", path)
        if kind in ("array", "map"):
            element = element_of(field).model_copy(update={"meta": field.meta})
            return {"type": kind, "items" if kind == "array" else "values": self._type(element, path, name)}
        base: Document = {"type": "bytes"}
        if (size := str(field.meta.get("avro_size"))).isdecimal() and kind in ("bytes", "decimal"):
            base = {"type": "fixed", **_named(self.unused_name(name)), "size": int(size)}
        if kind == "decimal" and (digits := digits_of(field)):
            return base | {"logicalType": "decimal", "precision": digits[0], "scale": digits[1]}
        return base if kind == "bytes" and "size" in base else self._scalar(field, kind, path)

    def _scalar(self, field: DatasetField, kind: str, path: str) -> Any:
        if kind in PRIMITIVES:
            if digits_of(field):
                self.losses.add("a type's length", path)
            return PRIMITIVES[kind]
        general = "timestamp" if kind == "timestamptz" else kind
        if logical := usual_logical_type(general):
            hint = str(field.meta.get("avro_type"))
            if hint in LOGICAL_TYPES and LOGICAL_TYPES[hint][1] == general:
                logical = hint
            # Iceberg's way to tell the two apart; other readers pass over it.
            zone = {"adjust-to-utc": True} if kind == "timestamptz" else {}
            return {"type": LOGICAL_TYPES[logical][0], "logicalType": logical, **zone}
        nearest = {"decimal": "double", "hugeint": "long"}.get(kind, "string")
        what = f"the type `{field.type}`" if field.type else "having no type"
        self.losses.add(f"{what}, written as {nearest}", path)
        return nearest


def _named(full_name: str) -> Document:
    namespace, _, name = full_name.rpartition(".")
    return {"name": name, **({"namespace": namespace} if namespace else {})}


def _fits(value: Any, kind: Any) -> bool:
    """Whether Avro reads it as meant: it has its own spelling for bytes and logical types."""
    if isinstance(kind, list):
        return _fits(value, kind[0])
    match kind if isinstance(kind, str) else kind["type"]:
        case "null":
            return value is None
        case "enum":
            return value in kind["symbols"]
        case "array":
            return isinstance(value, list) and all(_fits(item, kind["items"]) for item in value)
        case "map":
            return isinstance(value, dict) and all(_fits(item, kind["values"]) for item in value.values())
        case "record":
            return isinstance(value, dict) and all(
                _fits(value.get(field["name"], field.get("default")), field["type"])
                for field in kind["fields"]
            )
        case "int" | "long" as name:
            return isinstance(value, int) and -(2 ** (_BITS[name] - 1)) <= value < 2 ** (_BITS[name] - 1)
        case "float" | "double" | "boolean":
            return isinstance(value, int | float)
        case "string":
            return isinstance(value, str)
    return kind == "bytes" and isinstance(value, str) and value.isascii()
