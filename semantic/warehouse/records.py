"""A batch of records as a table of DuckDB in memory, in which one bad value spoils one record."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from numbers import Integral, Real
from types import NoneType
from typing import Any
from uuid import UUID

import duckdb
from pydantic_core import PydanticSerializationError, from_json, to_json
from sqlglot import exp

from semantic.warehouse.duckdb_connection import identifier, literal
from semantic_contracts.spec.column_types import keeps_type, parse_type
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.types import family

# JSON has no decimals, times or bytes, so those travel as text.
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "integer": (Real, Decimal),
    "float": (Real, Decimal),
    "decimal": (Real, Decimal, str),
    "boolean": (bool,),
    "text": (str, UUID),
    "date": (date, str),
    "timestamptz": (date, str),
    "TIME": (time, str),
    "UUID": (UUID, str),
    "BLOB": (bytes, bytearray, str),
    "JSON": (object,),
    "ANY": (object,),
    "list": (list, tuple),
    "struct": (Mapping,),
}
# DuckDB's casts alone would round 1.5, cut a time off a date, and read 01/02/26 as the year 1.
_GUARDS = {
    "integer": "TRY_CAST({0} AS DOUBLE) % 1 = 0",
    "date": "length({0}) <= 10 AND {0}[5] = '-'",
    "timestamptz": "{0}[5] = '-'",
}
_NO_VALUE = frozenset(("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", r"\N"))


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """In DuckDB's spelling, or ANY for a field that has none, which is tested as text."""
    members: Sequence["Column"] = ()

    @property
    def kind(self) -> str:
        if self.type in _PYTHON_TYPES:
            return self.type
        if self.members or self.type.startswith(("STRUCT", "MAP")):
            return "list" if self.type.endswith("]") else "struct"
        return "list" if self.type.endswith("]") else family(self.type, "duckdb")

    @property
    def full_type(self) -> str:
        members = ", ".join(f"{identifier(each.name)} {each.full_type}" for each in self.members)
        return f"STRUCT({members})" if members else "VARCHAR" if self.type == "ANY" else self.type


def duckdb_type(declared: str) -> str:
    """The type that holds whatever a contract's type allows."""
    parsed, word = parse_type(declared), declared.strip().lower()
    written = parsed.sql("duckdb")
    match family(written, "duckdb"):
        case "integer" if word in ("integer", "int"):
            return "BIGINT"
        case "decimal" if "(" not in word:
            return "DOUBLE" if word == "number" else "DECIMAL(38, 9)"
        case "timestamp":
            return "TIMESTAMPTZ"
        case "text":
            return "VARCHAR"
        case "other" if not parsed.expressions and parsed.this == exp.DataType.Type.ARRAY:
            return "JSON[]"
        case "other" if not parsed.expressions and word in ("object", "record", "struct", "map"):
            return "MAP(VARCHAR, JSON)"
        case "other" if not parsed.expressions and written not in _PYTHON_TYPES:
            return "JSON"
    return written


def type_of_values(values: Sequence[Any]) -> str:
    """For a field whose contract gives none."""
    kinds = set(map(type, values)) - {NoneType}
    if kinds == {bool}:
        return "BOOLEAN"
    candidates: dict[Any, str] = {
        Integral: "BIGINT",
        (Real, Decimal): "DOUBLE",
        datetime: "TIMESTAMPTZ",
        date: "DATE",
    }
    fitting = (name for each, name in candidates.items() if all(issubclass(kind, each) for kind in kinds))
    return next(fitting, "") if kinds and bool not in kinds else ""


@dataclass
class Batch:
    """Either mappings or an Arrow table."""

    records: Any
    size: int
    is_text: bool = False
    """Its values are the cells of a CSV file."""
    misfits: dict[str, set[int]] = field(default_factory=dict)
    """For each field, the places of the records in which it has the wrong type."""

    def __post_init__(self) -> None:
        self.is_arrow = not isinstance(self.records, list)
        self.names: Collection[Any] = self.records.column_names if self.is_arrow else _keys(self.records)

    def values(self, name: str) -> list[Any]:
        if not self.is_arrow:
            return self.members(self.records, self.names, name, name)
        spelt = _spellings(name, self.names)
        return self.records.column(spelt[0]).to_pylist() if spelt else [None] * self.size

    def members(self, holders: Sequence[Any], names: Collection[Any], name: str, path: str) -> list[Any]:
        """In any letter case, as in SQL. Two spellings with different values are no value."""
        first, *others = _spellings(name, names) or [name]
        values = [each.get(first) for each in holders]
        for other in others:
            for place, value in enumerate(each.get(other) for each in holders):
                if values[place] is None:
                    values[place] = value
                elif value is not None and value != values[place]:
                    self.misfits.setdefault(path, set()).add(place)
        return values


def _keys(mappings: Sequence[Any]) -> set[Any]:
    return set().union(*mappings)


def _spellings(name: str, names: Collection[Any]) -> list[str]:
    return sorted(
        (each for each in names if str(each).lower() == name.lower()), key=lambda each: each != name
    )


class RecordEngine:
    """It sees no file and no warehouse. Each batch has a cursor of its own, so threads may share it."""

    def __init__(self, timezone: str) -> None:
        self._duckdb = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": "",
            }
        )
        self._duckdb.execute(f"""SET GLOBAL TimeZone = {literal(timezone)};
            SET enable_external_access = false; SET lock_configuration = true""")

    def refusal(self, columns: Sequence[Column], condition: str) -> str:
        """Why a condition cannot be tested on records with these columns, if it cannot."""
        empty = ", ".join(f"NULL::{each.full_type} AS {identifier(each.name)}" for each in columns)
        try:
            with self._duckdb.cursor() as cursor:
                cursor.execute(f"DESCRIBE SELECT {_tried(condition)} FROM (SELECT {empty or 1})")
        except duckdb.Error as error:
            return str(error).splitlines()[0].partition(": ")[2]
        return ""

    def offenders(self, batch: Batch, columns: Sequence[Column], conditions: Sequence[str]) -> list[set[int]]:
        """For each condition, the places of the records that meet it. It also fills in the `misfits`."""
        with self._duckdb.cursor() as cursor:
            staging = _Staging(batch, cursor)
            typed = [f"{staging.value(each)} AS {identifier(each.name)}" for each in columns]
            typed += [f'{given} AS "#{n}"' for n, (given, _) in enumerate(staging.casts.values())]
            tests = [f'"#{n}" AND {value} IS NULL' for n, (_, value) in enumerate(staging.casts.values())]
            tests += map(_tried, conditions)
            if not (tests and batch.size):
                return [set() for _ in conditions]
            places = ", ".join(f'list("#") FILTER ({test})' for test in tests)
            sql = f"""SELECT {places} FROM (SELECT {", ".join(['"#"', *typed])} FROM {staging.source()})"""
            try:
                [found] = cursor.execute(sql, staging.parameters).fetchall()
            except duckdb.Error as error:  # Its text may quote a record.
                raise EvaluationError(f"the batch could not be judged: {type(error).__name__}") from None
        for path, wrong in zip(staging.casts, found, strict=False):
            batch.misfits.setdefault(path, set()).update(wrong or ())
        return [set(each or ()) for each in found[len(staging.casts) :]]


def _tried(condition: str) -> str:
    """A record on which a rule cannot be computed has not passed it."""
    return f"coalesce(TRY(coalesce({condition}, false)), true)"


class _Staging:
    """Each column goes in as one JSON array of texts, which is far quicker than binding rows."""

    def __init__(self, batch: Batch, cursor: duckdb.DuckDBPyConnection) -> None:
        self._batch, self._cursor = batch, cursor
        self.parameters: list[str] = []
        self.casts: dict[str, tuple[str, str]] = {}
        """For each field that is cast: the SQL of whether it is given, and of its typed value."""
        self._native: dict[str, str] = {}
        self._holders: list[str] = []
        if batch.is_arrow:
            relation = cursor.from_arrow(batch.records)
            self._native = dict(zip(relation.columns, map(str, relation.types), strict=True))
            relation.create_view("arrow")

    def source(self) -> str:
        numbers = range(1, len(self.parameters) + 1)
        arrays = (f"""unnest(from_json(col{n}, '["VARCHAR"]')) AS "#text {n}" """ for n in numbers)
        # As a row of a table, the arrays are not parsed into constants while the query is planned.
        row = ", ".join(["0", *(f"${n}" for n in numbers)])
        places = f'unnest(range({self._batch.size} + col0)) AS "#"'
        texts = f"""(SELECT {", ".join([places, *arrays])} FROM (VALUES ({row})))"""
        return f"{texts} POSITIONAL JOIN arrow" if self._batch.is_arrow else texts

    def value(self, column: Column) -> str:
        for name in _spellings(column.name, self._native)[:1]:
            if not column.members and keeps_type(column.full_type, self._native[name], "duckdb"):
                return self._cast(identifier(name), column, column.name, "")
            if column.kind == "timestamptz" and self._native[name].startswith("TIMESTAMP"):
                return self._cast(identifier(name), column, column.name, "")
            if column.kind in ("date", "timestamptz") and self._native[name] == "VARCHAR":
                guard = _GUARDS[column.kind].format(identifier(name))
                return self._cast(identifier(name), column, column.name, guard)
        return self._staged(column, self._batch.values(column.name), column.name)

    def _staged(self, column: Column, values: list[Any], path: str) -> str:
        if self._batch.is_text and column.kind not in ("text", "ANY"):
            values = [_cell(each, column.kind) if isinstance(each, str) else each for each in values]
        kinds = set(map(type, values)) - {NoneType}
        if unfit := {kind for kind in kinds if not self._fits(kind, column.kind)}:
            self._reject(values, path, (n for n, value in enumerate(values) if type(value) in unfit))
        if column.members:
            holders = [each or {} for each in values]
            names, members = _keys(holders), []
            self._holders.append(column.name)
            for member in column.members:
                inner = f"{path}.{member.name}"
                staged = self._staged(member, self._batch.members(holders, names, member.name, inner), inner)
                members.append(f"{literal(member.name)}: {staged}")
            self._holders.pop()
            is_there = self._text([each if each is None else "" for each in values], path)
            return f"CASE WHEN {is_there} IS NOT NULL THEN {{{', '.join(members)}}} END"
        if column.kind in ("JSON", "BLOB"):
            values = [each if each is None else _json(each).decode() for each in values]
        text = self._text(values, path)
        if column.kind in ("list", "struct"):
            text += "::JSON"
        guard = "" if kinds <= {int} else _GUARDS.get(column.kind, "").format(text)
        return text if column.kind in ("text", "ANY", "BLOB") else self._cast(text, column, path, guard)

    def _fits(self, kind: type, wanted: str) -> bool:
        if kind is bool:
            return wanted in ("boolean", "JSON", "ANY")
        is_cell = kind is str and self._batch.is_text and wanted not in ("list", "struct")
        return is_cell or issubclass(kind, _PYTHON_TYPES.get(wanted, object))

    def _cast(self, raw: str, column: Column, path: str, guard: str) -> str:
        # Inside a list or a struct, TRY_CAST would turn a wrong item into NULL and keep the rest.
        is_nested = column.kind in ("list", "struct")
        cast = f"TRY(CAST({raw} AS {column.type}))" if is_nested else f"TRY_CAST({raw} AS {column.type})"
        value = f"CASE WHEN {guard} THEN {cast} END" if guard else cast
        self.casts[path] = f"{raw} IS NOT NULL", identifier(*self._holders, column.name)
        return value

    def _text(self, values: list[Any], path: str) -> str:
        try:
            array = _json(values)
        except PydanticSerializationError:
            self._reject(values, path, (n for n, value in enumerate(values) if not _is_writable(value)))
            array = _json(values)
        self.parameters.append(array.decode())
        return f'"#text {len(self.parameters)}"'

    def _reject(self, values: list[Any], path: str, places: Iterator[int]) -> None:
        for place in places:
            self._batch.misfits.setdefault(path, set()).add(place)
            values[place] = None


def _json(value: Any) -> bytes:
    return to_json(value, inf_nan_mode="strings", bytes_mode="hex", serialize_unknown=True)


def _is_writable(value: Any) -> bool:
    with suppress(PydanticSerializationError):
        return bool(_json(value))
    return False


def _cell(text: str, kind: str) -> Any:
    text = text.strip()
    if text in _NO_VALUE:
        return None
    if kind in ("list", "struct", "JSON"):
        with suppress(ValueError):
            return from_json(text)
    # With three digits after it, a comma may group thousands.
    is_decimal_comma = kind in ("decimal", "float") and len(text.rpartition(",")[2]) != 3
    return text.replace(",", ".") if is_decimal_comma else text
