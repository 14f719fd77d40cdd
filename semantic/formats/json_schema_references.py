"""Checks a JSON Schema, and follows its `$ref`s without touching the network."""

from typing import Any
from urllib.parse import unquote, urljoin

from jsonschema import Draft202012Validator
from jsonschema.exceptions import SchemaError
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from semantic.formats.drafts import SchemaFile
from semantic.formats.json_reader import parse_json
from semantic.io.files import read_text
from semantic_lineage.core.errors import InvalidError, Location, invalid
from semantic_metrics.spec.base import LocatedDict


class References:
    """They may point into the schema, to a file in or below its folder, or to a registry's references."""

    def __init__(self, source: SchemaFile) -> None:
        self._source = source
        self._mistake: InvalidError | None = None
        root = _resource(source.text, source.name)
        self.root = root.contents
        self._address = urljoin("file:///schema/root", root.id() or "")
        self._read = {self._address: root}
        registry: Any = Registry(retrieve=self._retrieve)  # type: ignore[call-arg]
        self.resolver = registry.with_resource(self._address, root).resolver(self._address)

    def follow(self, reference: str, resolver: Any, location: Location) -> tuple[Any, Any]:
        """The schema that it names, and the resolver for the references inside that."""
        try:
            found = resolver.lookup(reference)
        except (Unresolvable, ValueError, TypeError):
            found = None
        if found and isinstance(found.contents, dict | bool):
            return found.contents, found.resolver
        if reference.startswith("#"):
            raise invalid(f"`$ref` names `{reference}`, which is not in the schema", location)
        message = f"`$ref` names `{reference}`, which is not local; remote schemas are never fetched"
        hint = "copy it under `$defs`, or into a file beside this one"
        raise self._mistake or invalid(message, location, hint)

    def _retrieve(self, address: str) -> Resource[Any]:
        if address not in self._read:
            try:
                self._read[address] = _resource(*self._text_at(address))
            except InvalidError as error:
                # The library replaces whatever is raised here with an error of its own.
                self._mistake = error
                raise
        return self._read[address]

    def _text_at(self, address: str) -> tuple[str, str]:
        for name, text in self._source.references.items():
            if urljoin(self._address, name) == address:
                return text, name
        start = urljoin(self._address, ".")
        if self._source.path and address.startswith(start):
            folder, name = self._source.path.parent, unquote(address.removeprefix(start))
            if (folder / name).resolve().is_relative_to(folder.resolve()) and (folder / name).is_file():
                return read_text(folder, name), str(folder / name)
        raise LookupError(address)


def _resource(text: str, file: str) -> Resource[Any]:
    schema = parse_json(text, file)
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise invalid("not a valid JSON Schema: it must be an object", Location(file))
    try:
        # Its patterns are JavaScript's, so Python must not judge their format.
        validator: Any = validator_for(schema, default=Draft202012Validator)
        validator.check_schema(schema, format_checker=None)
    except SchemaError as error:
        node: Any = schema
        location = Location(file)
        for step in error.absolute_path:
            node = node[step]
            location = node.origin.location if isinstance(node, LocatedDict) else location
        place = "/".join(map(str, error.absolute_path))
        message = f"not a valid JSON Schema: at `{place}`, {error.message[:200]}"
        raise invalid(message, location) from None
    return Resource.from_contents(schema, default_specification=DRAFT202012)
