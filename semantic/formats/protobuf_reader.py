"""A Protobuf message as a contract."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from semantic.formats.drafts import Reader, SchemaFile, snake_case
from semantic.formats.protoc import compile_proto
from semantic_contracts.spec.serialize import Document
from semantic_lineage.core.errors import Location, invalid
from semantic_lineage.core.names import did_you_mean

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, FileDescriptorProto

_SCALARS = {
    f"TYPE_{name}": kind
    for kind, names in {
        "integer": "INT32 SINT32 SFIXED32",
        "bigint": "INT64 SINT64 SFIXED64 UINT32 FIXED32",
        "ubigint": "UINT64 FIXED64",
        "float": "FLOAT",
        "double": "DOUBLE",
        "boolean": "BOOL",
        "string": "STRING",
        "bytes": "BYTES",
    }.items()
    for name in names.split()
}
_WELL_KNOWN = {
    ".google.protobuf.Timestamp": "timestamp",
    ".google.protobuf.Duration": "interval",
    ".google.protobuf.FieldMask": "string",
    ".google.type.Date": "date",
    ".google.type.TimeOfDay": "time",
    ".google.type.Decimal": "decimal",
    **{f".google.protobuf.{name}": "json" for name in ("Struct", "Value", "ListValue", "Any", "Empty")},
}
_WRAPPERS = "google/protobuf/wrappers.proto"
# Steps of the paths by which descriptor.proto ties a comment to its declaration.
_FILE_MESSAGES, _MESSAGE_FIELDS, _NESTED_MESSAGES = 4, 2, 3
_LONGEST_RESERVED_RANGE = 100


class _Message(NamedTuple):
    descriptor: DescriptorProto
    file: FileDescriptorProto
    steps: tuple[int, ...]


class ProtobufReader(Reader):
    def __init__(self, source: SchemaFile, message: str | None, proto_paths: Sequence[Path]) -> None:
        super().__init__(source)
        self._wanted = message
        self._files = compile_proto(source, proto_paths)
        self._messages: dict[str, _Message] = {}
        self._enums: dict[str, list[str]] = {}
        self._retired: list[str] = []
        self._declarations = {
            (file.name, *place.path): place
            for file in self._files
            for place in file.source_code_info.location
        }
        for file in self._files:
            scope = f".{file.package}" if file.package else ""
            self._declare(file, scope, file, file.message_type, (_FILE_MESSAGES,))

    def read(self) -> list[Document]:
        name = self._chosen()
        message = self._messages[name]
        location, comment = self._declaration(message)
        keys = {
            "dataset": snake_case(name[1:]),
            "description": comment,
            "schema": self._fields(name, "", ()),
            "retired": self._retired,
        }
        return [self.draft(location, keys)]

    def _declare(
        self,
        parent: FileDescriptorProto | DescriptorProto,
        scope: str,
        file: FileDescriptorProto,
        messages: Iterable[DescriptorProto],
        steps: tuple[int, ...],
    ) -> None:
        self._enums |= {
            f"{scope}.{enum.name}": [each.name for each in enum.value] for enum in parent.enum_type
        }
        for index, message in enumerate(messages):
            name = f"{scope}.{message.name}"
            self._messages[name] = _Message(message, file, (*steps, index))
            self._declare(message, name, file, message.nested_type, (*steps, index, _NESTED_MESSAGES))

    def _chosen(self) -> str:
        """The one asked for, else the first that no other message uses."""
        own = {name: each for name, each in self._messages.items() if each.file is self._files[-1]}
        if self._wanted:
            if matches := [name for name in own if name.endswith(f".{self._wanted}")]:
                return min(matches, key=len)
            hint = did_you_mean(self._wanted, [each.descriptor.name for each in own.values()])
            raise invalid(f"has no message `{self._wanted}`", Location(self.source.name), hint)
        top = [name for name, each in own.items() if len(each.steps) == 2]
        if not top:
            raise invalid("declares no message", Location(self.source.name))
        used = {
            field.type_name
            for name, each in own.items()
            for field in each.descriptor.field
            if not f"{name}.".startswith(f"{field.type_name}.")
        }
        first, *others = [name for name in top if name not in used] or top
        for name in others:
            self.losses.add("other messages, which --message selects", name[1:])
        return first

    def _declaration(self, message: _Message, *steps: int) -> tuple[Location, str]:
        place = self._declarations.get((message.file.name, *message.steps, *steps))
        file = self.source.name if message.file is self._files[-1] else message.file.name
        if place is None:
            return Location(file), ""
        lines = (place.leading_comments + place.trailing_comments).lstrip("*").splitlines()
        return Location(file, place.span[0] + 1), "\n".join(line.strip() for line in lines).strip()

    def _fields(self, name: str, prefix: str, within: tuple[str, ...]) -> list[Document]:
        message = self._messages[name]
        descriptor = message.descriptor
        for numbers in descriptor.reserved_range:
            if numbers.end - numbers.start > _LONGEST_RESERVED_RANGE:
                self.losses.add(f"the reserved numbers {numbers.start} to {numbers.end - 1}", prefix[:-1])
            else:
                self._retired += [f"{prefix}{number}" for number in range(numbers.start, numbers.end)]
        self._retired += [prefix + each for each in descriptor.reserved_name]
        if descriptor.extension_range or descriptor.options.SerializeToString():
            self.losses.add("a message's options and extensions", prefix[:-1])
        return [
            self._field(message, index, prefix, (*within, name)) for index in range(len(descriptor.field))
        ]

    def _field(self, message: _Message, index: int, prefix: str, within: tuple[str, ...]) -> Document:
        field = message.descriptor.field[index]
        path = prefix + field.name
        location, comment = self._declaration(message, _MESSAGE_FIELDS, index)
        target, features = self._messages.get(field.type_name), field.options.features
        if target and target.descriptor.options.map_entry:
            key, value = (self._element(each, path, within) for each in target.descriptor.field)
            shape: Document = {"type": f"map<{key}, {value}>"}
        elif field.label == field.LABEL_REPEATED:
            shape = {"type": f"array<{self._element(field, path, within)}>"}
        else:
            shape = self._shape(field, path, within)
        if field.HasField("default_value"):
            shape["default"] = field.default_value
        if field.HasField("oneof_index") and not field.proto3_optional:
            oneof = message.descriptor.oneof_decl[field.oneof_index].name
            self.losses.add(f"that at most one of `{oneof}` is set", path)
        others = type(field.options).FromString(field.options.SerializeToString())
        for known in ("deprecated", "features", "packed"):
            others.ClearField(known)
        if others.SerializeToString():
            self.losses.add("a field's options", path)
        keys = {
            "name": field.name,
            "number": field.number,
            "description": comment,
            "required": field.label == field.LABEL_REQUIRED
            or features.field_presence == features.LEGACY_REQUIRED,
            "deprecated": field.options.deprecated,
        }
        return self.draft(location, shape | keys)

    def _element(self, field: FieldDescriptorProto, path: str, within: tuple[str, ...]) -> str:
        # Its members keep no numbers, so there is nothing for their reservations to guard.
        count = len(self._retired)
        kind = self.inner_type(self._shape(field, path, within), path)
        if self._retired[count:]:
            self.losses.add("`reserved` inside an array or a map", path)
        del self._retired[count:]
        return kind

    def _shape(self, field: FieldDescriptorProto, path: str, within: tuple[str, ...]) -> Document:
        name = field.type_name
        if not name:
            return {"type": _SCALARS[field.Type.Name(field.type)]}
        if name in self._enums:
            return {"type": "string", "enum": self._enums[name]}
        if name in _WELL_KNOWN:
            return {"type": _WELL_KNOWN[name]}
        if self._messages[name].file.name == _WRAPPERS:
            return self._shape(self._messages[name].descriptor.field[0], path, within)
        if name in within:
            self.losses.add("the members of a message that contains itself", path)
            return {"type": "object"}
        return {"type": "struct", "fields": self._fields(name, f"{path}.", within)}
