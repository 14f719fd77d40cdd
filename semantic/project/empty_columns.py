"""Types for a file's columns on a day when they hold no value to tell a type by."""

from collections.abc import Iterable
from dataclasses import replace

from semantic.project.manifest import Manifest
from semantic_contracts.model.definitions import Schemas
from semantic_contracts.spec.column_types import parse_type
from semantic_lineage.core.types import family

# As the column would be read with values in it, so that their return is no change of type.
_READ_AS = {
    "integer": "BIGINT",
    "decimal": "DOUBLE",
    "float": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "timestamptz": "TIMESTAMPTZ",
}


def with_declared_types(manifest: Manifest) -> Manifest:
    sources = {name: table.columns for name, table in manifest.tables.by_name.items()}
    promised = {
        name: {field.name: field.type or "" for field in dataset.fields}
        for name, dataset in manifest.datasets.items()
    }
    return with_known_types(manifest, [sources, promised])


def with_known_types(manifest: Manifest, known: Iterable[Schemas]) -> Manifest:
    """The later of `known` has the last word."""
    if not manifest.connection.files:
        return manifest
    connection, files = manifest.connection, dict(manifest.connection.files)
    for schemas in known:
        for key, file in files.items():
            columns = schemas.get(key.lower()) or schemas.get(f"{connection.schema or 'main'}.{key}".lower())
            types = {name.lower(): _read_as(kind) for name, kind in (columns or {}).items() if kind}
            files[key] = file.with_types_if_empty(types)
    return replace(manifest, connection=replace(connection, files=files))


def _read_as(written: str) -> str:
    try:
        return _READ_AS.get(family(parse_type(written).sql("duckdb"), "duckdb"), "VARCHAR")
    except ValueError:
        return "VARCHAR"
