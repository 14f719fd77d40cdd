"""The ways in which text can spell a number, a flag or a time, each as SQL."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from semantic.warehouse.duckdb_connection import literal
from semantic.warehouse.files.options import SERIAL, FileTable

_CELL = "\0"
_DIGITS = r"(0|[1-9]\d{0,18})"
_MINUS = "\u2212"
_SPACES = " \u00a0\u202f"
_APOSTROPHES = "'\u2019"
CURRENCY = "[$€£¥₹]"
"""A regular expression for the sign."""
SERIAL_DATE = r"[3-5]\d{4}([.,]\d+)?"
"""A spreadsheet's count of days, between 1982 and 2064."""
_CLOCKS = (" %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p")
_CLOCK = r" \d\d?:\d\d(:\d\d(\.\d+)?)?( [AaPp][Mm])?"
_ISO_DATE = r"\d{4}-\d\d?-\d\d?"
_ISO_CLOCK = r"[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?"
_ZONE = r" ?(Z|UTC|[+-]\d\d(:?\d\d)?)"
_NAMED_MONTHS = [
    layout.replace("%b", month)
    for layout in ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y")
    for month in ("%b", "%B")
]
# For each option that settles it: the shape of a date, and the formats that read it.
# A year of two digits is tried at both ends, so `31/03/26` is two dates, not one.
_DATE_SPELLINGS = [
    ("%d/%m/%Y", r"\d\d?[/.-]\d\d?[/.-]\d{4}", ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"]),
    ("%m/%d/%Y", r"\d\d?[/-]\d\d?[/-]\d{4}", ["%m/%d/%Y", "%m-%d-%Y"]),
    ("%Y/%m/%d", r"\d{4}[/.]\d\d?[/.]\d\d?", ["%Y/%m/%d", "%Y.%m.%d"]),
    ("%d/%m/%y", r"(\d\d?[/-]\d\d?[/-]|\d\d\.\d\d\.)\d\d", ["%d/%m/%y", "%d.%m.%y", "%d-%m-%y"]),
    ("%m/%d/%y", r"\d\d?[/-]\d\d?[/-]\d\d", ["%m/%d/%y", "%m-%d-%y"]),
    ("%y/%m/%d", r"\d\d[/.-]\d\d[/.-]\d\d", ["%y/%m/%d", "%y.%m.%d", "%y-%m-%d"]),
    ("%d %b %Y", r"(\d\d?[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d\d?,? )\d{4}", _NAMED_MONTHS),
    ("%d-%b-%y", r"\d\d?-[A-Za-z]{3}-\d\d", ["%d-%b-%y"]),
]


@dataclass(frozen=True)
class CellFormat:
    kind: Literal["number", "time", "flag"]
    type: str
    shape: str
    """A regular expression for the whole text. DuckDB's casts alone accept far too much."""
    template: str
    """SQL that gives the text in a form that can be cast to `type`."""
    option: str | None = None
    """The option that chooses this reading, where another could claim the same text."""
    usual_for: str | None = None
    """A regular expression for text that is read this way unless the file shows otherwise."""

    def plain(self, cell: str) -> str:
        return self.template.replace(_CELL, cell)

    def has_shape(self, cell: str) -> str:
        return f"regexp_full_match({cell}, {literal(self.shape)})"

    def value(self, cell: str) -> str:
        return f"TRY_CAST({self.plain(cell)} AS {self.type})"

    def fits(self, cell: str) -> str:
        return f"({self.has_shape(cell)} AND {self.value(cell)} IS NOT NULL)"


def number_readings(table: FileTable, delimiters: Collection[str]) -> list[CellFormat]:
    """Narrowest first. No shape allows `00123`, `+4930` or twenty digits: those are codes."""
    readings = [
        CellFormat("flag", "BOOLEAN", "(?i)true|false", _CELL),
        CellFormat("number", "BIGINT", f"-?{_DIGITS}", _CELL),
    ]
    for decimal, other in (".,", ",."):
        if table.decimal in (None, decimal) and table.thousands != decimal:
            families = {None: other + _SPACES + _APOSTROPHES, " ": _SPACES, "'": _APOSTROPHES}
            groupers = families.get(table.thousands, table.thousands or "")
            # Programs write `1.234` between commas all the time, and do not mean a thousand by it.
            usual = "[^,]*" if decimal == "." and set(delimiters) == {","} else None
            readings += _with_separators(decimal, groupers, usual)
    return readings


def _with_separators(decimal: str, groupers: str, usual: str | None) -> list[CellFormat]:
    """Numbers such as `1,234` and `-1,234.50`."""
    sign, mark = f"[-{_MINUS}]?", re.escape(decimal)
    whole = rf"({_DIGITS}|[1-9]\d{{0,2}}([{groupers}]\d{{3}})+)" if groupers else _DIGITS
    real = rf"({whole}({mark}\d+)?([eE][+-]?\d{{1,3}})?|{mark}\d+|inf|Infinity|NaN)"
    # Most cells are plain already, and `translate` is slow enough to be worth skipping for them.
    not_plain = "[^0-9.-]" if decimal == "." else "[^0-9-]"
    template = (
        f"CASE WHEN regexp_matches({_CELL}, '{not_plain}') "
        f"THEN translate({_CELL}, {literal(decimal + _MINUS + groupers)}, '.-') ELSE {_CELL} END"
    )
    option = f'decimal: "{decimal}"'
    return [
        CellFormat("number", "BIGINT", sign + whole, template, option, usual),
        CellFormat("number", "DOUBLE", sign + real, template, option, usual),
    ]


def with_currency(reading: CellFormat) -> CellFormat:
    """The same number with a sign before or after it, as in `-$12.50` and `12,50 €`."""
    sign = f"[{_SPACES}]?{CURRENCY}[{_SPACES}]?"
    bare = f"regexp_replace({_CELL}, {literal(sign)}, '')"
    shape = f"(-?{sign})?({reading.shape})({sign})?"
    return replace(reading, shape=shape, template=reading.template.replace(_CELL, bare))


def serial_readings() -> list[CellFormat]:
    seconds = f"round(TRY_CAST(replace({_CELL}, ',', '.') AS DOUBLE) * 86400)"
    moment = f"(TIMESTAMP '1899-12-30' + to_seconds({seconds}))"
    return [
        CellFormat("time", "DATE", r"\d{5}", moment),
        CellFormat("time", "TIMESTAMP", SERIAL_DATE, moment),
    ]


def time_readings(table: FileTable) -> list[CellFormat]:
    """Narrowest first. A declared format replaces the guesses; ISO 8601 is always understood."""
    # DuckDB reads a zone only after seconds.
    zoned = rf"regexp_replace({_CELL}, '([ T]\d\d?:\d\d) ?([Z+-])', '\1:00\2')"
    iso = [
        CellFormat("time", "DATE", _ISO_DATE, _CELL),
        CellFormat("time", "TIMESTAMP", f"{_ISO_DATE}({_ISO_CLOCK})?", _CELL),
        CellFormat("time", "TIMESTAMPTZ", f"{_ISO_DATE}({_ISO_CLOCK}({_ZONE})?)?", zoned),
    ]
    declared = []
    if table.date_format and table.date_format != SERIAL:
        declared += _with_and_without_clock(_shape_of(table.date_format), [table.date_format], None)
    if written := table.timestamp_format:
        kind = "TIMESTAMPTZ" if "%z" in written.lower() else "TIMESTAMP"
        declared.append(CellFormat("time", kind, _shape_of(written), _strptime([written])))
    others = [
        reading
        for option, shape, formats in _DATE_SPELLINGS
        for reading in _with_and_without_clock(shape, formats, f'date_format: "{option}"')
    ]
    if table.date_format:
        # These read nothing, so dates that break the declared format are refused, not taken for text.
        others = [replace(reading, template="NULL") for reading in others]
    return [*declared, *iso, *others]


def _with_and_without_clock(shape: str, formats: list[str], option: str | None) -> list[CellFormat]:
    timed = [date + clock for date in formats for clock in (*_CLOCKS, "")]
    return [
        CellFormat("time", "DATE", shape, _strptime(formats), option),
        CellFormat("time", "TIMESTAMP", f"{shape}({_CLOCK})?", _strptime(timed), option),
    ]


def _strptime(formats: list[str]) -> str:
    return f"try_strptime({_CELL}, {literal(formats)})"


def _shape_of(written: str) -> str:
    """A format as a regular expression. Left to itself, `%Y` reads `26` as the year 26."""
    short = r"\d\d" if re.search(r"%\w%", written) else r"\d\d?"  # `%Y%m%d` must not claim six digits
    fields = {"%Y": r"\d{4}"} | {f"%{code}": short for code in "ymdHIMS"}
    return "".join(
        fields.get(part.replace("%-", "%"), ".+" if part.startswith("%") else re.escape(part))
        for part in re.findall("%-?.|.", written)
    )
