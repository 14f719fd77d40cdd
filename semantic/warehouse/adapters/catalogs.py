"""Asks an engine's catalog for the columns of many tables at once."""

from collections.abc import Callable, Iterable, Sequence

from sqlglot import exp

from semantic.warehouse.base import Relation, Rows
from semantic.warehouse.dialects.names import exact_name

Tables = dict[Relation, dict[str, str]]
_STANDARD = """select table_schema, table_name, column_name, {type} from {view}
    where {schema} in ({schemas}) and {table} in ({tables}) order by ordinal_position"""
_POSTGRES = """select n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod)
    from pg_class c
    join pg_namespace n on n.oid = c.relnamespace
    join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and lower(c.relname) in ({tables})
    order by c.oid, a.attnum"""
_WITH_DIGITS = """case when lower(data_type) in ('number', 'numeric')
    then data_type || '(' || numeric_precision || ',' || numeric_scale || ')' else data_type end"""
_TYPES = {"snowflake": _WITH_DIGITS, "redshift": _WITH_DIGITS, "databricks": "full_data_type"}
_STORE_LOWER_CASE = ("trino", "athena", "databricks")
"""Comparing their names as they are lets the engine ask its metastore for just those tables."""


def from_catalog(
    rows: Callable[[str], Rows], dialect: str, catalog: str | None, relations: Sequence[Relation]
) -> Tables:
    tables: Tables = {}
    for sql in catalog_queries(dialect, catalog, relations):
        for schema, table, column, kind in rows(sql):
            tables.setdefault(Relation(catalog, schema, table), {})[column] = kind
    return tables


def catalog_queries(dialect: str, catalog: str | None, relations: Sequence[Relation]) -> list[str]:
    def listed(names: Iterable[str]) -> str:
        return ", ".join(exp.Literal.string(name).sql(dialect) for name in sorted(set(map(str.lower, names))))

    def quoted(*names: str | None) -> str:
        return "".join(f"{exact_name(name, dialect).sql(dialect)}." for name in names if name)

    schemas = sorted({relation.schema or "" for relation in relations})
    if dialect == "bigquery":  # Its catalog is each dataset's own.
        views = [f"{quoted(catalog, schema)}INFORMATION_SCHEMA.COLUMNS" for schema in schemas]
    else:
        views = ["svv_columns" if dialect == "redshift" else f"{quoted(catalog)}information_schema.columns"]
    folded = "{}" if dialect in _STORE_LOWER_CASE else "lower({})"
    return [
        (_POSTGRES if dialect == "postgres" else _STANDARD).format(
            type=_TYPES.get(dialect, "data_type"),
            view=view,
            schema=folded.format("table_schema"),
            table=folded.format("table_name"),
            schemas=listed(schemas),
            tables=listed(relation.name for relation in relations),
        )
        for view in views
    ]
