import pytest

from semantic_lineage.core.types import family, same_type


@pytest.mark.parametrize(
    ("a", "b", "dialect", "same"),
    [
        ("int8", "BIGINT", "duckdb", True),
        ("DECIMAL(9, 2)", "decimal(9,2)", "duckdb", True),
        ("string", "VARCHAR", "duckdb", True),
        ("timestamptz", "TIMESTAMP WITH TIME ZONE", "duckdb", True),
        ("character varying", "varchar", "postgres", True),
        ("integer", "NUMBER(38,0)", "snowflake", True),
        ("integer", "INT64", "bigquery", True),
        ("odd  (type", "ODD (TYPE", "duckdb", True),
        ("decimal(9,2)", "decimal(9,3)", "duckdb", False),
        ("int", "bigint", "duckdb", False),
        ("timestamp", "timestamptz", "duckdb", False),
        ("timestamp", "timestamp_ns", "duckdb", False),
        ("enum('a')", "enum('A')", "duckdb", False),
    ],
)
def test_same_type(a, b, dialect, same):
    assert same_type(a, b, dialect) is same


@pytest.mark.parametrize(
    ("type", "dialect", "expected"),
    [
        ("VARCHAR", "duckdb", "text"),
        ("HUGEINT", "duckdb", "integer"),
        ("UBIGINT", "duckdb", "integer"),
        ("numeric(9,2)", "postgres", "decimal"),
        ("double precision", "postgres", "float"),
        ("bool", "duckdb", "boolean"),
        ("DATE", "duckdb", "date"),
        ("TIMESTAMP", "duckdb", "timestamp"),
        ("DATETIME", "bigquery", "timestamp"),
        ("TIMESTAMP", "bigquery", "timestamptz"),
        ("TIMESTAMP_LTZ", "snowflake", "timestamptz"),
        ("INTEGER[]", "duckdb", "other"),
        ("INTERVAL", "duckdb", "other"),
        ("no such type", "duckdb", "other"),
        ("", "duckdb", "other"),
    ],
)
def test_family(type, dialect, expected):
    assert family(type, dialect) == expected
