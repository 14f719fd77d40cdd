"""Types for a file's columns on a day when they hold no value to tell a type by."""

from collections.abc import Iterable
from dataclasses import replace

from semantic.project.contents import Contents
from semantic_contracts.column_types import parse_type
from semantic_contracts.definitions import Schemas
from semantic_lineage.types import family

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


def with_declared_types(contents: Contents) -> Contents:
    sources = {name: table.columns for name, table in contents.tables.by_name.items()}
    promised = {
        name: {field.name: field.type or "" for field in dataset.fields}
        for name, dataset in contents.datasets.items()
    }
    return with_known_types(contents, [sources, promised])


def with_known_types(contents: Contents, known: Iterable[Schemas]) -> Contents:
    """The later of `known` has the last word."""
    if not contents.connection.files:
        return contents
    connection, files = contents.connection, dict(contents.connection.files)
    for schemas in known:
        for key, file in files.items():
            columns = schemas.get(key.lower()) or schemas.get(f"{connection.schema or 'main'}.{key}".lower())
            types = {name.lower(): _read_as(kind) for name, kind in (columns or {}).items() if kind}
            files[key] = file.with_types_if_empty(types)
    return replace(contents, connection=replace(connection, files=files))


def _read_as(written: str) -> str:
    try:
        return _READ_AS.get(family(parse_type(written).sql("duckdb"), "duckdb"), "VARCHAR")
    except ValueError:
        return "VARCHAR"
