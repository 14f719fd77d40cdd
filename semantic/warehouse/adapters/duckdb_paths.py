"""Makes a relative path in SQL mean the project's file, whatever the process's working folder is.

DuckDB looks in the working folder before `file_search_path`, and has no setting to stop that. So a query's
paths are made absolute, and a stored view that leads to a file is read through a copy in which they are.
"""

import glob
import os
import re
from functools import cached_property
from pathlib import PurePath
from typing import TypeVar

from sqlglot import ErrorLevel, exp, parse_one
from sqlglot.errors import SqlglotError

from semantic.warehouse.duckdb_connection import FILES_CATALOG, DuckDBConnection, identifier, literal
from semantic_lineage.core.errors import EvaluationError

Address = tuple[str, str, str]
"""A catalog, schema and name, with no part left to a default."""
Tree = TypeVar("Tree", bound=exp.Expr)

_READER = re.compile(r'\b(read_\w+|parquet_\w+|sniff_csv|glob)"?\(', re.I)
_FILE_NAME = re.compile(r'\."?(csv|tsv|parquet|json|jsonl|ndjson)(\.gz|\.zst)?\b', re.I)
_FILENAME_OPTION = re.compile(r"""\bfilename"? *(?::=|=>|=) *(?:true|1|CAST\('t'|'([^']+)')""", re.I)
_PATH_COLUMNS = {"glob": "file", "read_text": "filename", "read_blob": "filename"}
_ABSOLUTE = re.compile(r"^([/\\~]|\w+:[/\\])")


class ProjectPaths:
    def __init__(self, connection: DuckDBConnection) -> None:
        self._connection = connection
        self._root = f"{glob.escape(str(connection.root))}/"
        self._copies: dict[Address, exp.Table | None] = {}
        # A macro, because a path may be computed, or be a list.
        absolute = f"if(regexp_matches(p, {literal(_ABSOLUTE.pattern)}), p, {literal(self._root)} || p)"
        connection.execute(f"""
            CREATE TEMPORARY MACRO _in_project(p VARCHAR) AS {absolute},
                (paths VARCHAR[]) AS [{absolute} FOR p IN paths]
        """)

    def anchored(self, tree: Tree) -> Tree:
        """The same query, or a copy of it that does not depend on the working folder."""
        # Most queries read only tables, and copying a large one takes time.
        if self._views or any(map(_may_be_file, tree.find_all(exp.Table))):
            self._anchor(tree := tree.copy(), ())
        return tree

    def _anchor(self, tree: exp.Expr, within: tuple[Address, ...]) -> bool:
        """Rewrite a query, or the SQL of the last of these views. Returns whether it leads to a file."""
        changes = [self._anchor_table(table, within) for table in list(tree.find_all(exp.Table))]
        return any(changes)

    def _anchor_table(self, table: exp.Table, within: tuple[Address, ...]) -> bool:
        if isinstance(table.this, exp.Func):
            return _may_be_file(table) and self._anchor_call(table)
        if table.catalog == FILES_CATALOG or _is_cte(table):
            return False
        if address := self._find(table, within):
            copy = self._copy(address, within)
            if copy or within:  # In full, because a view's copy is not in the view's schema.
                _point(table, copy or exp.table_(address[2], address[1], address[0], quoted=True))
            return copy is not None
        if not _may_be_file(table) or _ABSOLUTE.match(path := _dotted(table)):
            return False
        if not table.alias:
            exp.alias_(table, PurePath(path).name.split(".")[0], table=True, quoted=True, copy=False)
        self._keep_filename(table)
        _point(table, exp.table_(exp.to_identifier(self._root + path, quoted=True)))
        return True

    def _anchor_call(self, table: exp.Table) -> bool:
        call = table.this
        path = next((each for each in call.iter_expressions() if not isinstance(each, exp.Identifier)), None)
        if path is None or (path.is_string and _ABSOLUTE.match(path.name)):
            return False
        path.replace(exp.Anonymous(this="_in_project", expressions=[path.copy()]))
        # SQL may filter on a column of file names or take it apart, so it keeps the paths as written.
        option = _FILENAME_OPTION.search(call.sql("duckdb"))
        function = call.sql("duckdb").partition("(")[0].strip('"').lower()
        if name := (option[1] or "filename") if option else _PATH_COLUMNS.get(function):
            star = exp.Star(replace=[self._as_written(exp.column(name, quoted=True)).as_(name, quoted=True)])
            table.set("this", exp.select(star).from_(exp.Table(this=call)).subquery())
        else:
            self._keep_filename(table)
        return True

    def _keep_filename(self, table: exp.Table) -> None:
        """Every reader has that column, which `*` leaves out."""
        select = table.parent_select or table
        for column in [each for each in select.find_all(exp.Column) if _is_filename_of(table, each)]:
            written = self._as_written(column.copy())
            column.replace(written.as_(column.this) if column.parent is select else written)

    def _as_written(self, path: exp.Expr) -> exp.Expr:
        return exp.func("replace", path, exp.convert(f"{self._connection.root}{os.sep}"), exp.convert(""))

    def _find(self, table: exp.Table, within: tuple[Address, ...]) -> Address | None:
        """Where DuckDB looks for a name: beside the view that uses it, then in the default database."""
        default = self._connection.catalog
        catalog, schema = within[-1][:2] if within else (default, "main")
        if table.catalog:
            places = [(table.catalog, table.db)]
        elif table.db:
            places = [(catalog, table.db), (default, table.db), (table.db, "main")]
        else:
            places = [(catalog, schema), (catalog, "main"), (default, "main")]
        return next((at for place in places if (at := folded((*place, table.name))) in self._stored), None)

    def _copy(self, view: Address, within: tuple[Address, ...]) -> exp.Table | None:
        """None for a table, for a view that leads to no file, and for a circle, which DuckDB reports."""
        if view in self._views and view not in within and view not in self._copies:
            try:
                self._copies[view] = self._create_copy(view, (*within, view))
            except SqlglotError:
                sql = self._views[view]
                named = (other for other in self._views if other[2] in sql.lower())
                if _may_name_file(sql) or any(self._copy(other, (*within, view)) for other in named):
                    raise EvaluationError(
                        f"the view {'.'.join(view[1:])} leads to a file, and its SQL cannot be parsed to "
                        "find that file in the project; make it a table"
                    ) from None
                self._copies[view] = None
        return self._copies.get(view)

    def _create_copy(self, view: Address, within: tuple[Address, ...]) -> exp.Table | None:
        # DuckDB stores a lambda in brackets, where sqlglot reads one only as a function's argument.
        sql = self._views[view].replace(" (lambda ", " _BRACKETS(lambda ")
        create = parse_one(sql, dialect="duckdb")
        if not isinstance(create, exp.Create):
            raise SqlglotError(view)
        if not self._anchor(create.expression, within):
            return None
        copy = exp.table_(view[2], ".".join(view[:2]), FILES_CATALOG, quoted=True)
        create.this.find(exp.Table).replace(copy.copy())
        sql = create.sql("duckdb", unsupported_level=ErrorLevel.IMMEDIATE).replace(" _BRACKETS(", " (")
        self._connection.execute(f"CREATE SCHEMA IF NOT EXISTS {identifier(FILES_CATALOG, copy.db)}; {sql}")
        return copy

    @cached_property
    def _stored(self) -> dict[Address, str]:
        """Every table and view of the databases, each view with its SQL."""
        rows = self._connection.execute(f"""
            FROM (
                SELECT database_name, schema_name, view_name, sql FROM duckdb_views() WHERE NOT internal
                UNION ALL SELECT database_name, schema_name, table_name, '' FROM duckdb_tables()
            ) WHERE database_name <> {literal(FILES_CATALOG)}
        """)
        return {folded(row[:3]): row[3] for row in rows}

    @cached_property
    def _views(self) -> dict[Address, str]:
        """Empty where no view can name a file, so that none has to be parsed."""
        views = {address: sql for address, sql in self._stored.items() if sql}
        return views if any(map(_may_name_file, views.values())) else {}


def folded(address: Address) -> Address:
    catalog, schema, name = address
    return catalog.lower(), schema.lower(), name.lower()


def _dotted(table: exp.Table) -> str:
    return ".".join(part.name for part in table.parts)


def _may_name_file(sql: str) -> bool:
    return bool(_READER.search(sql) or _FILE_NAME.search(sql))


def _may_be_file(table: exp.Table) -> bool:
    if isinstance(table.this, exp.Func):
        return bool(_READER.match(table.this.sql("duckdb").lstrip('"')))
    return bool(_FILE_NAME.search(_dotted(table)))


def _is_filename_of(table: exp.Table, column: exp.Column) -> bool:
    is_own = (
        column.table.lower() == table.alias.lower()
        if column.table
        else column.parent_select is table.parent_select
    )
    return is_own and column.name.lower() == "filename" and not isinstance(column.parent, exp.Star)


def _point(table: exp.Table, target: exp.Table) -> None:
    if table.db and table.db.lower() != target.db and table.parent_select:
        for column in table.parent_select.find_all(exp.Column):
            if (column.db.lower(), column.table.lower()) == (table.db.lower(), table.name.lower()):
                column.set("db", None)
                column.set("catalog", None)
    for part in ("this", "db", "catalog"):
        table.set(part, target.copy().args.get(part))


def _is_cte(table: exp.Table) -> bool:
    """In `WITH orders AS (FROM orders)`, the inner name is the table's."""
    node: exp.Expr = table
    while not table.db and (parent := node.parent):
        if isinstance(parent, exp.With):
            visible = parent.expressions if parent.recursive else parent.expressions[: node.index]
        else:
            visible = (
                [] if isinstance(node, exp.With) else getattr(parent.args.get("with_"), "expressions", [])
            )
        if table.name.lower() in (cte.alias.lower() for cte in visible):
            return True
        node = parent
    return False
