"""Asks an engine's catalog for the columns of many tables at once."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime

from sqlglot import exp

from semantic.warehouse.base import Relation, Rows
from semantic.warehouse.dialects.names import exact_name
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

Tables = dict[Relation, dict[str, str]]
_STANDARD = """select table_schema, table_name, column_name, {type} from {view}
    where {schema} in ({schemas}) and {table} in ({tables}) order by ordinal_position"""
_POSTGRES = """select n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod)
    from pg_class c
    join pg_namespace n on n.oid = c.relnamespace
    join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and lower(c.relname) in ({tables})
    order by c.oid, a.attnum"""
_REDSHIFT = """select schema_name, table_name, column_name, {type} from svv_all_columns
    where database_name = {database} and lower(schema_name) in ({schemas}) and {table} in ({tables})
    order by ordinal_position"""
_LAST_ALTERED = """select table_schema, table_name, last_altered from {view}
    where table_schema in ({schemas}) and table_name in ({tables}) and table_type not like '%VIEW'"""
_LAST_INSERT = """select n.nspname, c.relname, max(q.start_time)
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    join sys_query_detail q on q.table_id = c.oid and q.step_name = 'insert'
    where n.nspname in ({schemas}) and c.relname in ({tables}) group by 1, 2"""
_MODIFIED = {"snowflake": _LAST_ALTERED, "databricks": _LAST_ALTERED, "redshift": _LAST_INSERT}
_WITH_DIGITS = """case when lower(data_type) in ('number', 'numeric')
    then data_type || '(' || numeric_precision || ',' || numeric_scale || ')' else data_type end"""
_TYPES = {"snowflake": _WITH_DIGITS, "redshift": _WITH_DIGITS, "databricks": "full_data_type"}
_STORE_LOWER_CASE = ("trino", "athena", "databricks")
"""Comparing their names as they are lets the engine ask its metastore for just those tables."""


def from_catalog(
    rows: Callable[[str], Rows], dialect: str, catalog: str | None, relations: Sequence[Relation]
) -> Tables:
    tables: Tables = {}
    for schema, table, column, kind in rows(catalog_query(dialect, catalog, relations)):
        tables.setdefault(Relation(catalog, schema, table), {})[column] = kind
    return tables


def catalog_query(dialect: str, catalog: str | None, relations: Sequence[Relation]) -> str:
    schemas, names = {each.schema or "" for each in relations}, {each.name.lower() for each in relations}
    folded = "{}" if dialect in _STORE_LOWER_CASE else "lower({})"
    schema, spelt = folded.format("table_schema"), set(map(str.lower, schemas))
    if dialect == "snowflake":  # It reads a whole database's metadata unless the schema is compared as it is.
        schema, spelt = "table_schema", {*spelt, *schemas, *map(str.upper, schemas)}
    return {"postgres": _POSTGRES, "redshift": _REDSHIFT}.get(dialect, _STANDARD).format(
        type=_TYPES.get(dialect, "data_type"),
        view=f"{_prefix(catalog, dialect)}information_schema.columns",
        database=f"lower({_listed([catalog], dialect)})" if catalog else "current_database()",
        schema=schema,
        table=folded.format("table_name"),
        schemas=_listed(spelt, dialect),
        tables=_listed(names, dialect),
    )


def is_hive(dialect: str, catalog: str | None) -> bool:
    """Databricks' catalog where a profile names none. It has no information_schema."""
    return dialect == "databricks" and (not catalog or catalog.lower() == "hive_metastore")


def modification_times(
    rows: Callable[[str], Rows], dialect: str, relations: Sequence[Relation]
) -> dict[Relation, datetime]:
    """From where dbt's source freshness takes them. A view has none, since its time is that of its SQL."""
    times = {}
    for catalog in dict.fromkeys(each.catalog for each in relations) if dialect in _MODIFIED else ():
        there = [each for each in relations if each.catalog == catalog]
        query = _MODIFIED[dialect].format(
            view=f"{_prefix(catalog, dialect)}information_schema.tables",
            schemas=_listed({each.schema or "" for each in there}, dialect),
            tables=_listed({each.name for each in there}, dialect),
        )
        if is_hive(dialect, catalog):
            for each in there:
                name = exp.table_(each.name, each.schema, each.catalog, quoted=True).sql(dialect)
                with passed_over(EvaluationError):  # Only a Delta table has a history.
                    [(times[each],)] = rows(f"select max(timestamp) from (describe history {name})")
        else:
            times |= {Relation(catalog, schema, table): time for schema, table, time in rows(query)}
    return {
        relation: time if time.tzinfo else time.replace(tzinfo=UTC)
        for relation, time in times.items()
        if time
    }


def _listed(names: Iterable[str], dialect: str) -> str:
    return ", ".join(exp.Literal.string(name).sql(dialect) for name in sorted(names))


def _prefix(catalog: str | None, dialect: str) -> str:
    return f"{exact_name(catalog, dialect).sql(dialect)}." if catalog else ""
