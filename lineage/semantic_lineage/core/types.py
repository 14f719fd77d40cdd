"""Column types, compared by what they mean in a dialect rather than by how they are spelled."""

from functools import lru_cache
from typing import Literal

from sqlglot import exp
from sqlglot.errors import SqlglotError

Family = Literal[
    "text", "integer", "decimal", "float", "boolean", "date", "timestamp", "timestamptz", "other"
]

_Type = exp.DataType.Type
_FAMILIES: dict[Family, set[str]] = {
    "text": {kind.name for kind in exp.DataType.TEXT_TYPES} | {"BPCHAR", "MEDIUMTEXT", "LONGTEXT", "ENUM"},
    "integer": {kind.name for kind in exp.DataType.INTEGER_TYPES} - {"BIT"},
    "float": {"FLOAT", "DOUBLE", "UDOUBLE"},
    "decimal": {kind.name for kind in exp.DataType.REAL_TYPES},
    "boolean": {"BOOLEAN"},
    "date": {"DATE", "DATE32"},
    "timestamp": {"TIMESTAMP", "TIMESTAMPNTZ", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"}
    | {"DATETIME", "DATETIME2", "DATETIME64", "SMALLDATETIME"},
    "timestamptz": {"TIMESTAMPTZ", "TIMESTAMPLTZ"},
}

# Synonyms that sqlglot keeps apart.
_SYNONYMS = {
    "snowflake": {
        **dict.fromkeys(["TINYINT", "SMALLINT", "INT", "BIGINT"], "DECIMAL(38, 0)"),
        **dict.fromkeys(["TIMESTAMP", "DATETIME"], "TIMESTAMPNTZ"),
        "TEXT": "VARCHAR",
        "FLOAT": "DOUBLE",
    },
    "bigquery": {**dict.fromkeys(["TINYINT", "SMALLINT", "INT"], "BIGINT"), "FLOAT": "DOUBLE"},
}


def same_type(a: str, b: str, dialect: str) -> bool:
    return _canonical(a, dialect) == _canonical(b, dialect)


def family(type: str, dialect: str) -> Family:
    """`timestamp` is without a zone, whatever the dialect calls that."""
    parsed = parse_type(type, dialect)
    kind = parsed.this.name if parsed else ""
    return next((name for name, kinds in _FAMILIES.items() if kind in kinds), "other")


@lru_cache(maxsize=4096)
def parse_type(text: str, dialect: str) -> exp.DataType | None:
    try:
        parsed = exp.DataType.build(text, dialect=dialect)
    except (SqlglotError, ValueError):
        return None
    return parsed if isinstance(parsed, exp.DataType) and isinstance(parsed.this, _Type) else None


@lru_cache(maxsize=4096)
def _canonical(text: str, dialect: str) -> str:
    parsed = parse_type(text, dialect)
    if parsed is None:
        return " ".join(text.lower().split())
    spelled = parsed.sql(identify=True, normalize=True)
    spelled = _SYNONYMS.get(dialect, {}).get(spelled, spelled)
    # The members of an enum are values, so their case counts.
    return spelled if "'" in spelled else spelled.lower()
