"""How to reach a warehouse. Every command loads this, so it imports no driver and no SQL parser."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import unquote

from pydantic import Field, PrivateAttr, field_validator, model_validator

from semantic_metrics.spec import OneOrMany, Spec

_DIALECTS = {"sqlserver": "tsql", "synapse": "tsql", "glue": "spark"}
"""dbt's adapters that sqlglot knows by another name."""
_URL_FORMS = "duckdb:///relative.duckdb, duckdb:////absolute.duckdb or duckdb:///:memory:"
_POSTGRES_FORM = "postgresql://user:password@host/database"
DEFAULT_TIMEOUT = timedelta(minutes=10)


class FileTable(Spec):
    """An entry of `files:`. Each option settles something that is otherwise read from the file itself."""

    path: str = Field(min_length=1)
    format: Literal["csv", "parquet", "json"] | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    thousands: Literal[".", ",", " ", "'", ""] | None = None
    encoding: str | None = None
    skip_rows: int | None = Field(default=None, ge=0)
    date_format: str | None = None
    timestamp_format: str | None = None
    null_values: OneOrMany[str] = ()
    types: dict[str, str] = Field(default_factory=dict)

    _usual_types: dict[str, str] = PrivateAttr(default_factory=dict)

    @property
    def usual_types(self) -> dict[str, str]:
        """Like `types`, for those of these columns that the file has."""
        return self._usual_types

    def with_usual_types(self, types: Mapping[str, str]) -> Self:
        copy = self.model_copy()
        copy._usual_types = dict(types)
        return copy

    @classmethod
    def normalise(cls, data: Any) -> Any:
        return {"path": data} if isinstance(data, str) else data

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, written: str) -> str:
        delimiter = "\t" if written in ("tab", r"\t") else written
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise ValueError('a delimiter is one character, such as ";", or the word tab')
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
        except LookupError:
            raise ValueError(f"`{encoding}` is not an encoding; try utf-8, utf-16 or cp1252") from None
        return encoding

    @field_validator("date_format", "timestamp_format")
    @classmethod
    def _has_placeholders(cls, written: str) -> str:
        if "%" not in written:
            raise ValueError('write the format with strptime codes, such as "%d/%m/%Y"')
        return written

    @field_validator("null_values", mode="before")
    @classmethod
    def _null_is_a_word(cls, written: Any) -> Any:
        # YAML reads the bare word in `[NULL, n/a]` as no value, and its letter case is lost.
        if isinstance(written, list) and None in written:
            return [*(value for value in written if value is not None), "NULL", "Null", "null"]
        return written

    @model_validator(mode="after")
    def _distinct_separators(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise ValueError("`decimal` and `thousands` must differ")
        return self


@dataclass(frozen=True, kw_only=True)
class Connection:
    engine: str = "duckdb"
    database: str | None = None
    """A file, relative to `root`. None is a database in memory."""
    login: Mapping[str, str] = field(default_factory=dict, repr=False)
    """For a server: its `url`, or the driver's own options."""
    timeout: timedelta = DEFAULT_TIMEOUT
    root: Path
    timezone: str = "UTC"
    files: Mapping[str, FileTable] = field(default_factory=dict)
    """By `schema.table` or `table`."""
    stand_ins: Mapping[str, FileTable] = field(default_factory=dict)
    """Like `files`, but read only where the database has no such table."""
    attach: Mapping[str, str] = field(default_factory=dict)
    """Other DuckDB files, by the catalog name that queries give them."""
    schema: str | None = None
    """Of tables that are named without one."""
    permitted: tuple[Path, ...] = ()
    """Files outside the project that the user named in the call."""
    is_writable: bool = False
    problem: str = ""
    """Why it cannot be opened, where that is known beforehand."""

    @property
    def dialect(self) -> str:
        return _DIALECTS.get(self.engine, self.engine)


def parse_url(url: str) -> dict[str, Any]:
    """The `Connection` fields that a `warehouse:` URL sets. Errors never quote it: it may hold a password."""
    parts = re.fullmatch(r"([a-z][a-z0-9+]*)://(.*)", url.strip(), re.IGNORECASE)
    if not parts:
        raise ValueError(f"the warehouse must be a URL: {_POSTGRES_FORM}, {_URL_FORMS}")
    engine, rest = parts[1].lower(), parts[2]
    if engine in ("postgres", "postgresql"):
        return {"engine": "postgres", "login": {"url": f"postgresql://{rest}"}}
    if engine != "duckdb":
        raise ValueError(f"the engine `{engine}` is not supported; write {_POSTGRES_FORM}, {_URL_FORMS}")
    if not rest.startswith("/") or rest == "/":
        raise ValueError(f"a DuckDB URL has three slashes and then a path: {_URL_FORMS}")
    if "?" in rest:
        raise ValueError("a DuckDB URL takes no options after `?`")
    path = unquote(rest[1:])
    return {"engine": engine, "database": None if path == ":memory:" else path}
