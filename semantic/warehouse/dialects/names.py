"""Letter case, and words that one engine reserves."""

from sqlglot import exp

from semantic.warehouse.dialects.engine import Engine

_RESERVED = {
    "snowflake": {
        "account",
        "connection",
        "database",
        "increment",
        "issue",
        "minus",
        "organization",
        "regexp",
    }
    | {"revoke", "rlike", "row", "rows", "sample", "schema", "start", "trigger", "values", "view"},
    "trino": {"cube", "deallocate", "escape", "execute", "extract", "grouping", "normalize", "prepare"}
    | {"recursive", "rollup", "skip", "trim", "unnest", "values"},
}
"""Beyond those that DuckDB reserves, which the compiler quotes for every engine."""


def unreserved_name(node: exp.Expr, engine: Engine) -> exp.Expr | None:
    if (
        isinstance(node, exp.Identifier)
        and not node.quoted
        and node.name.lower() in _RESERVED.get(engine.family, ())
    ):
        return exact_name(node.name, engine.dialect)
    return None


def exact_name(name: str, dialect: str) -> exp.Identifier:
    """Quoted, and still what the name would mean without quotes."""
    return exp.Identifier(this=name.upper() if dialect == "snowflake" else name, quoted=True)
