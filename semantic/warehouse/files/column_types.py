"""Choose how each column of text is read. Every value has a say, and a doubt is refused, not settled."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NoReturn

from sqlglot import exp
from sqlglot.errors import SqlglotError

from semantic.warehouse.duckdb_connection import DuckDBConnection, identifier, literal
from semantic.warehouse.files.options import SERIAL, FileTable
from semantic.warehouse.files.readings import (
    CURRENCY,
    SERIAL_DATE,
    CellFormat,
    serial_readings,
    with_currency,
)
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import did_you_mean, find_name

_SAMPLE_VALUES = 500
_NAME_OF_A_TIME = re.compile(r"(?i:(^|[_ ])(date|day|time|timestamp|at|on|datum)$|^date[_ ])|[a-z](Date|At)$")
_UNTYPED = ("VARCHAR", "JSON", '"NULL"')
# Among numbers and times these can only mean "no value". In a column of text, NA may be Namibia.
_NO_VALUE = ("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", r"\N")


class Misread(Exception):
    """A value that has no reading, or two. The message leaves the value out: it may be personal."""

    def __init__(self, column: str, value: str, reason: str) -> None:
        super().__init__(f"`{column}` {reason}")
        self.column, self.value = column, value


@dataclass(frozen=True)
class _Column:
    connection: DuckDBConnection
    staging: str
    name: str
    null_values: tuple[str, ...]

    @property
    def text(self) -> str:
        return _without(identifier(self.name), self.null_values)

    @property
    def cell(self) -> str:
        """The text as readings see it: trimmed, and NULL where it says that there is no value."""
        return _without(f"trim({identifier(self.name)})", (*_NO_VALUE, *self.null_values))

    def shares(self, conditions: list[str], limit: int | None = None) -> list[float]:
        """The share of values that meet each condition on `cell`."""
        if not conditions:
            return []
        counts = ", ".join(f"count(*) FILTER ({condition})" for condition in conditions)
        [(total, *met)] = self.connection.execute(
            f"SELECT count(*), {counts} FROM ({self._cells()} {f'LIMIT {limit}' if limit else ''})"
        )
        return [count / total if total else 0.0 for count in met]

    def first(self, condition: str) -> str | None:
        found = self.connection.execute(f"FROM ({self._cells()}) WHERE {condition} LIMIT 1")
        return found[0][0] if found else None

    def refuse(self, condition: str, reason: str) -> NoReturn:
        raise Misread(self.name, self.first(condition) or "", reason)

    def _cells(self) -> str:
        return f"FROM (SELECT {self.cell} AS cell FROM {self.staging}) WHERE cell IS NOT NULL"


def typed_columns(
    connection: DuckDBConnection, staging: str, table: FileTable, readings: list[CellFormat]
) -> str:
    """A select list that gives each column of `staging` its type."""
    staged = connection.columns(staging)
    declared = _types_of_empty(connection, staging, table, staged) | declared_types(connection, table, staged)
    texts = [_Column(connection, staging, n, table.null_values) for n, k in staged.items() if k == "VARCHAR"]
    fitting = {
        column: _fitting(column, _readings_of(column, table, readings, declared), declared.get(column.name))
        for column in texts
    }
    # One column with `12,50` or `25/04/2026` shows how the whole file is written.
    proven = {found[0].option for found in fitting.values() if len(found) == 1}

    values = {name: identifier(name) for name in staged}
    for name, staged_as in staged.items():
        if staged_as == "JSON" and _kind_of(declared.get(name, "DOUBLE")) == "number":
            values[name] = _numbers_with_gaps(_Column(connection, staging, name, table.null_values))
    values |= {name: f"CAST({values[name]} AS {kind})" for name, kind in declared.items()}
    for column, found in fitting.items():
        reading = _settle(column, found, proven) if found else None
        if kind := declared.get(column.name):
            values[column.name] = _as_declared(column, reading, kind)
        else:
            values[column.name] = reading.value(column.cell) if reading else column.text
    return ", ".join(f"{value} AS {identifier(name)}" for name, value in values.items())


def declared_types(
    connection: DuckDBConnection, table: FileTable, columns: Collection[str]
) -> dict[str, str]:
    """The entry's `types`, with columns as the file spells them and types as DuckDB does."""
    declared = {}
    usual = {name: kind for name, kind in table.usual_types.items() if find_name(name, columns)}
    for typed, written in (usual | table.types).items():
        name = find_name(typed, columns)
        if name is None:
            hint = did_you_mean(typed, columns)
            raise EvaluationError(
                f"`types` names `{typed}`, which is not a column{f'; {hint}' if hint else ''}"
            )
        try:
            kind = exp.DataType.build(written, dialect="duckdb").sql("duckdb")
            [(declared[name],)] = connection.select(f"SELECT typeof(CAST(NULL AS {kind}))")
        except (SqlglotError, EvaluationError) as error:
            raise EvaluationError(f"`types` gives `{typed}` the unknown type `{written}`") from error
    return declared


def _types_of_empty(
    connection: DuckDBConnection, staging: str, table: FileTable, staged: Mapping[str, str]
) -> dict[str, str]:
    known = {name: table.type_if_empty(name) for name, kind in staged.items() if kind in _UNTYPED}
    return {
        name: kind
        for name, kind in known.items()
        if kind != "VARCHAR" and _Column(connection, staging, name, table.null_values).first("true") is None
    }


def _numbers_with_gaps(column: _Column) -> str:
    """DuckDB gives up on a JSON field's type when some records say "n/a" in place of a number."""
    field = identifier(column.name)
    value = _without(f"trim({field} ->> '$')", (*_NO_VALUE, *column.null_values))
    kinds = column.connection.execute(
        f"SELECT DISTINCT json_type({field}) FROM {column.staging} WHERE {value} IS NOT NULL"
    )
    found = {kind for (kind,) in kinds}
    if not found or found - {"BIGINT", "UBIGINT", "DOUBLE"}:
        return field
    return f"CAST({value} AS {'DOUBLE' if 'DOUBLE' in found else 'BIGINT'})"


def _readings_of(
    column: _Column, table: FileTable, readings: list[CellFormat], declared: Mapping[str, str]
) -> list[CellFormat]:
    """What a spreadsheet does to dates and money is undone only on the entry's word."""
    name, kind = column.name, declared.get(column.name)
    wanted = _kind_of(kind or table.type_if_empty(name))
    if wanted == "time" or (not kind and not wanted and _NAME_OF_A_TIME.search(name)):
        is_serial = f"regexp_full_match(cell, {literal(SERIAL_DATE)})"
        if table.date_format == SERIAL:
            return [*serial_readings(), *readings]
        is_meant = (
            wanted or column.first(f"NOT {is_serial} AND NOT regexp_matches(cell, '.[-/.].+[-/.]')") is None
        )
        if is_meant and not (table.date_format or table.timestamp_format) and column.first(is_serial):
            column.refuse(
                is_serial,
                f"seems to hold a spreadsheet's serial dates; set `date_format: {SERIAL}` to read them "
                f"as dates, or `types: {{{name}: double}}` to keep the numbers",
            )
    numbers = [with_currency(reading) for reading in readings if reading.kind == "number"]
    has_sign = f"regexp_matches(cell, {literal(CURRENCY)})"
    if not numbers or (kind and wanted != "number") or column.first(has_sign) is None:
        return readings
    if kind:
        sign = f"regexp_extract(cell, {literal(CURRENCY)})"
        other = (
            f"{has_sign} AND {sign} <> regexp_extract({literal(column.first(has_sign))}, {literal(CURRENCY)})"
        )
        if column.first(other) is not None:
            column.refuse(
                other, f"holds more than one currency; convert them, or set `types: {{{name}: text}}`"
            )
        return numbers
    if column.shares([" OR ".join(each.has_shape("cell") for each in numbers)], _SAMPLE_VALUES)[0] > 0.5:
        column.refuse(
            has_sign,
            f"holds amounts with a currency sign; set `types: {{{name}: double}}` to read them as numbers, "
            f"or `types: {{{name}: text}}` to keep the text",
        )
    return readings


def _fitting(column: _Column, readings: list[CellFormat], declared: str | None) -> list[CellFormat]:
    """The first reading that fits every value, and the rivals that do too. None means text."""
    if declared:
        readings = [reading for reading in readings if reading.kind == _kind_of(declared)]
    # A sample only rules readings out, which spares a large file most of the work.
    sampled = column.shares([reading.has_shape("cell") for reading in readings], _SAMPLE_VALUES)
    likely = [reading for reading, share in zip(readings, sampled, strict=True) if share == 1]
    found: list[CellFormat] = []
    for reading in likely:
        is_rival = not found or (found[0].option and reading.option and reading.kind == found[0].kind)
        is_new = reading.option not in {earlier.option for earlier in found}
        if is_rival and is_new and column.first(f"NOT {reading.fits('cell')}") is None:
            found.append(reading)
    if not found and not declared:
        _refuse_strays(column, [reading for reading, share in zip(readings, sampled, strict=True) if share])
    return found


def _refuse_strays(column: _Column, readings: list[CellFormat]) -> None:
    """As text, a column that is mostly numbers or dates would still compare and sort, wrongly."""
    for kind in dict.fromkeys(reading.kind for reading in readings):
        of_kind = [reading for reading in readings if reading.kind == kind]
        fits = [reading.fits("cell") for reading in of_kind]
        shaped = " OR ".join(reading.has_shape("cell") for reading in of_kind)
        if column.shares([shaped])[0] <= 0.5:
            continue
        if kind == "number" and column.first(r"regexp_full_match(cell, '0\d+|\+\d+|\d{19,}')"):
            continue  # one postcode or phone number shows that the others are codes too
        _, best = max(zip(column.shares(fits), fits, strict=True))
        option = {"number": "`decimal`, ", "time": "`date_format`, ", "flag": ""}[kind]
        column.refuse(
            f"NOT {best}",
            f"holds {kind}s, but this value does not read like the others; "
            f"mend it, or set {option}`null_values` or `types: {{{column.name}: text}}`",
        )


def _settle(column: _Column, found: list[CellFormat], proven: set[str | None]) -> CellFormat:
    candidates = [reading for reading in found if reading.option in proven] or found
    chosen, *rivals = candidates
    usual = chosen.usual_for
    if rivals and usual and column.first(f"NOT regexp_full_match(cell, {literal(usual)})") is None:
        return chosen
    for rival in rivals:
        differ = f"{chosen.value('cell')} <> {rival.value('cell')}"
        if column.first(differ) is not None:
            options = " or ".join(f"`{_respelled(each, column)}`" for each in candidates)
            column.refuse(differ, f"can be read as different {chosen.kind}s; set {options}")
    return chosen


def _respelled(reading: CellFormat, column: _Column) -> str:
    """The reading's option, with the separator that this column's dates use."""
    separator = next((mark for mark in "/.-" if mark in (column.first("true") or "")), "/")
    return (reading.option or "").replace("/", separator)


def _as_declared(column: _Column, reading: CellFormat | None, kind: str) -> str:
    if kind == "VARCHAR":
        return column.text
    plain = reading.plain if reading else str
    valid = f"TRY_CAST({plain('cell')} AS {kind}) IS NOT NULL"
    if "INT" in kind and _kind_of(kind) == "number":
        valid += f" AND TRY_CAST({plain('cell')} AS DOUBLE) % 1 = 0"  # a cast would round
    if reading is None and _kind_of(kind) == "time":
        valid += r" AND regexp_matches(cell, '^\d{4}')"  # a cast reads 01/02/26 as the year 1
    if column.first(f"NOT ({valid})") is not None:
        option = {"number": "`decimal` or ", "time": "`date_format` or "}.get(_kind_of(kind) or "", "")
        column.refuse(
            f"NOT ({valid})",
            f"is {kind} in `types`, but this value is not; mend it, or set {option}`null_values`",
        )
    return f"CAST({plain(column.cell)} AS {kind})"


def _kind_of(sql_type: str) -> str | None:
    if sql_type.startswith(("DATE", "TIMESTAMP")):
        return "time"
    if sql_type.startswith(("DECIMAL", "DOUBLE", "FLOAT")) or sql_type.endswith(("INT", "INTEGER")):
        return "number"
    return "flag" if sql_type == "BOOLEAN" else None


def _without(text: str, null_values: Collection[str]) -> str:
    if not null_values:
        return text
    return f"CASE WHEN {text} IN ({', '.join(map(literal, null_values))}) THEN NULL ELSE {text} END"
