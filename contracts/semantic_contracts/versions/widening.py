"""Whether one declared type holds every value of another. Aliases hold each other's."""

import math
import re

from sqlglot import exp

from semantic_contracts.spec.column_types import parse_type
from semantic_lineage.core.types import family

_BITS = {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "INT": 32, "BIGINT": 64, "INT128": 128, "INT256": 256}
_EXACT_BITS = {"FLOAT": 24, "DOUBLE": 53}
_FRACTION_DIGITS = {"TIMESTAMP_S": 0, "TIMESTAMP_MS": 3, "TIMESTAMP_NS": 9}
_SYNONYMS = {"JSONB": "JSON", "BINARY": "VARBINARY", "BLOB": "VARBINARY", "LIST": "ARRAY"}


def holds(wide: str, narrow: str) -> bool:
    ours, theirs = parse_type(wide), parse_type(narrow)
    match _family(ours), _family(theirs):
        case "text", "text" if not (ours.is_type("enum") or theirs.is_type("enum")):
            return (_sizes(wide) or [math.inf]) >= (_sizes(narrow) or [math.inf])
        case "integer", "integer":
            return _range(ours)[0] <= _range(theirs)[0] and _range(ours)[1] >= _range(theirs)[1]
        case "decimal", "integer":
            return _digits(wide)[0] >= len(str(_range(theirs)[1]))
        case "decimal", "decimal":
            return all(more >= fewer for more, fewer in zip(_digits(wide), _digits(narrow), strict=True))
        case "float", "integer":
            return bool(2 ** _EXACT_BITS.get(ours.this.name, 53) >= _range(theirs)[1])
        case "float", "float":
            return _EXACT_BITS.get(ours.this.name, 53) >= _EXACT_BITS.get(theirs.this.name, 53)
        case ("timestamp", "timestamp") | ("timestamptz", "timestamptz"):
            return _fraction(ours, wide) >= _fraction(theirs, narrow)
    return _name(ours) == _name(theirs) and _holds_members(ours, theirs)


def _holds_members(wide: exp.DataType, narrow: exp.DataType) -> bool:
    """A bare `array` or `struct` holds any."""
    ours, theirs = _members(wide), _members(narrow)
    if not ours:
        return not wide.expressions or wide.expressions == narrow.expressions
    return bool(theirs) and all(name in ours and holds(ours[name], kind) for name, kind in theirs.items())


def _members(kind: exp.DataType) -> dict[str | int, str]:
    members: dict[str | int, str] = {}
    for place, member in enumerate(kind.expressions):
        if isinstance(member, exp.DataType):
            members[place] = member.sql("duckdb")
        elif isinstance(member, exp.ColumnDef) and member.kind:
            members[member.name.lower()] = member.kind.sql("duckdb")
    return members


def _family(kind: exp.DataType) -> str:
    return family(kind.sql("duckdb"), "duckdb")


def _name(kind: exp.DataType) -> str:
    return _SYNONYMS.get(kind.this.name) or str(kind.this.name)


def _sizes(written: str) -> list[float]:
    """From the text, because a dialect drops a length or fills in a precision as it parses."""
    return [int(size) for size in re.findall("[0-9]{1,12}", written.partition("(")[2])]


def _digits(written: str) -> tuple[float, float]:
    """Before and after the point."""
    sizes = _sizes(written)
    precision, scale = [*sizes, 0, 0][:2]
    return (precision - scale, scale) if sizes else (math.inf, math.inf)


def _fraction(kind: exp.DataType, written: str) -> float:
    return next(iter(_sizes(written)), _FRACTION_DIGITS.get(kind.this.name, 6))


def _range(kind: exp.DataType) -> tuple[int, int]:
    name = kind.this.name
    if name.startswith("U"):
        return 0, 2 ** _BITS.get(name[1:], 64) - 1
    half = 2 ** (_BITS.get(name, 64) - 1)
    return -half, half - 1
