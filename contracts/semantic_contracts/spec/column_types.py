"""The types that contracts declare, and whether a warehouse's column keeps one."""

from functools import cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from semantic_lineage.core.names import did_you_mean
from semantic_lineage.core.types import family, same_type

Type = exp.DataType.Type
_DIALECTS = ("duckdb", "postgres", "snowflake", "bigquery", "spark", "trino")
_LOGICAL = {
    "number": "decimal",
    "object": "struct",
    "record": "struct",
    "bytes": "blob",
    "long": "bigint",
    "list": "array",
}
_USUAL = (
    "string",
    "varchar",
    "text",
    "integer",
    "bigint",
    "smallint",
    "decimal",
    "number",
    "double",
    "float",
    "boolean",
    "date",
    "time",
    "timestamp",
    "timestamptz",
    "uuid",
    "json",
    "struct",
    "array",
    "map",
    "bytes",
)
_INTEGER_BYTES = {"TINYINT": 1, "SMALLINT": 2, "INT": 4, "BIGINT": 8, "INT128": 16}
_NESTED = {Type.STRUCT, Type.MAP, Type.JSON, Type.JSONB, Type.VARIANT, Type.OBJECT, Type.SUPER}


@cache
def parse_type(written: str, dialect: str | None = None) -> exp.DataType:
    """In any warehouse's spelling. A misspelt type is refused, since it would otherwise match nothing."""
    text = _LOGICAL.get(written.strip().lower(), written) if dialect is None else written
    for spelling in (dialect,) if dialect else _DIALECTS:
        try:
            parsed = exp.DataType.build(text, dialect=spelling)
        except (SqlglotError, ValueError, RecursionError):
            continue
        parts = list(parsed.find_all(exp.DataType))
        # Where it cannot read what is between `<` and `>`, sqlglot drops it.
        if all(map(_is_known, parts)) and sum(bool(part.expressions) for part in parts) >= text.count("<"):
            return parsed
    hint = did_you_mean(written, _USUAL) or "use a name such as string, integer or decimal(12,2)"
    raise ValueError(f"cannot be `{written}`, which is no type; {hint}")


def _is_known(part: exp.DataType) -> bool:
    """sqlglot takes any word inside brackets for a parameter."""
    if part.this in (Type.ARRAY, Type.MAP):
        return all(isinstance(each, exp.DataType) for each in part.expressions)
    if part.this == Type.DECIMAL:
        return all(each.name.isdigit() for each in part.expressions)
    return part.this not in (Type.USERDEFINED, Type.UNKNOWN)


def keeps_type(declared: str, actual: str, dialect: str) -> bool:
    """Whether a reader who expects `declared` can take every value of an `actual` column, unaltered."""
    try:
        wanted, found = parse_type(declared), parse_type(actual, dialect)
    except ValueError:
        return False
    name, ours, theirs = (
        declared.strip().lower(),
        family(wanted.sql("duckdb"), "duckdb"),
        family(actual, dialect),
    )
    if name == "number":
        return theirs in ("integer", "decimal", "float")
    if ours == "integer":
        # Most formats have one whole-number type, so the plain word does not promise a width.
        is_whole = theirs == "integer" or (theirs == "decimal" and _digits(found)[1:] == [0])
        is_plain = name in ("integer", "int")
        return is_whole and (is_plain or _bytes(found) <= _bytes(wanted))
    if ours == "decimal" and theirs == "decimal":
        (precision, scale), (has_precision, has_scale) = (
            [*_digits(each), 0, 0][:2] for each in (wanted, found)
        )
        return "(" not in name or (has_scale == scale and 0 < has_precision <= precision)
    if ours == "text":
        return theirs == "text" or found.this in (Type.ENUM, Type.UUID)
    if ours == "timestamp":
        return theirs == "timestamp" or (theirs == "timestamptz" and name == "timestamp")
    if ours != "other":
        return ours == theirs
    if not wanted.expressions and wanted.this in _NESTED:
        return found.this == wanted.this or (name in ("object", "record", "json") and found.this in _NESTED)
    if wanted.this == found.this == Type.ARRAY:
        inner = [each.expressions[0] for each in (wanted, found) if each.expressions]
        return len(inner) < 2 or keeps_type(inner[0].sql("duckdb"), inner[1].sql(dialect), dialect)
    return same_type(wanted.sql("duckdb"), found.sql("duckdb"), "duckdb")


def member_type(actual: str, member: str, dialect: str) -> tuple[str, str] | None:
    """The spelling and the type of a struct's member."""
    try:
        struct = parse_type(actual, dialect)
    except ValueError:
        return None
    members = struct.expressions if struct.this == Type.STRUCT else ()
    found = (
        each for each in members if isinstance(each, exp.ColumnDef) and each.name.lower() == member.lower()
    )
    return next(((each.name, each.args["kind"].sql(dialect)) for each in found), None)


def is_json(actual: str) -> bool:
    return actual.upper() in ("JSON", "JSONB", "VARIANT")


def _digits(kind: exp.DataType) -> list[int]:
    return [int(parameter.name) for parameter in kind.expressions if parameter.name.isdigit()]


def _bytes(kind: exp.DataType) -> float:
    name = kind.this.name
    return _INTEGER_BYTES.get(name) or 1.5 * _INTEGER_BYTES.get(name.removeprefix("U"), 5)
