"""Items of FROM that look like a table and are none, or the other way round."""

from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import SqlglotError


def spell_out_tables(query: exp.Query, dialect: str) -> None:
    """Rewrites them in place, to SQL with the same meaning."""
    if dialect == "bigquery":
        _spell_out_unnests(query)
    elif dialect in ("snowflake", "spark", "databricks"):
        _spell_out_names(query, dialect)


def _spell_out_unnests(query: exp.Query) -> None:
    """In a subquery, `FROM u.tags` unnests a column of the outer query, but parses as a table."""
    for table in [each for each in query.find_all(exp.Table) if each.db and not each.catalog]:
        aliases: set[str] = set()
        part: exp.Expr = table
        while outer := part.parent:
            if isinstance(outer, exp.Select) and part.arg_key not in ("with_", "from_", "joins"):
                clauses = [outer.args.get("from_"), *(outer.args.get("joins") or ())]
                aliases |= {clause.this.alias.lower() for clause in clauses if clause}
            part = outer
        if table.db.lower() in aliases:
            alias = exp.TableAlias(columns=[exp.to_identifier(table.alias_or_name)])
            table.replace(exp.Unnest(expressions=[exp.column(table.this, table.args["db"])], alias=alias))


def _spell_out_names(query: exp.Query, dialect: str) -> None:
    """`IDENTIFIER('raw.orders')` and `TABLE('raw.orders')`."""
    for source in list(query.find_all(exp.Table, exp.TableFromRows)):
        name = source.this
        if name and name.key == "dynamicidentifier":
            name = name.this
        if name and name.is_string:
            with suppress(SqlglotError):
                table = exp.to_table(name.name, dialect=dialect)
                for key, value in source.args.items():
                    if key != "this" and value:
                        table.set(key, value)
                source.replace(table)
