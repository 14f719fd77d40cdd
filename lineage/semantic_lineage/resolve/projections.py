"""The select list: its columns, their names, and the aliases that later clauses may use."""

import re

from sqlglot import exp

from semantic_lineage.core.identifiers import Name
from semantic_lineage.resolve.binding import bind, made_columns
from semantic_lineage.resolve.calls import listed_length
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, narrowed
from semantic_lineage.resolve.relations import Field, RowSet, any_name
from semantic_lineage.resolve.scope import QueryContext, Scope
from semantic_lineage.resolve.stars import chosen_columns, is_filtered_star, is_star, star_fields
from semantic_lineage.resolve.structs import struct_fields

_ROW_MAKERS = (exp.Explode, exp.Unnest, exp.Inline, exp.Stack, exp.ExplodingGenerateSeries)
_ROW_MAKING_FUNCTION = re.compile(
    r"jsonb?_(array_elements|each|object_keys|to_recordset|path_query)(_text)?"
    r"|generate_subscripts|(regexp_split|string)_to_table|unlist|inline_outer",
    re.IGNORECASE,
)


def project(select: exp.Select, scope: Scope) -> tuple[RowSet, list[Node]]:
    """The selected columns over the rows of FROM, and those of them that multiply rows, as UNNEST does."""
    fields: list[Field] = []
    starred: list[RowSet] = []
    row_makers: list[Node] = []
    rows = scope.relation.rows
    for item in select.expressions:
        if plain := _plain_column(item, scope):
            fields.append(plain)
            continue
        if is_star(item) or is_filtered_star(item):
            starred.append(star_fields(item, scope, bind))
            fields += starred[-1].fields
            continue
        value = item.this if isinstance(item, exp.Alias | exp.Aliases) else item
        special = _special_calls(value)
        columns = [each for each in special if isinstance(each, exp.Columns) and not _is_unpacked(each)]
        if columns:
            fields += _for_each_column(item, columns, scope)
            continue
        node = bind(value, scope)
        node.written = value
        spread = _spread(item, node, scope) if special or select.args.get("kind") else None
        if any(not isinstance(each, exp.Columns) for each in special) and not _unnests_struct(value, scope):
            length = listed_length(value) if len(special) == 1 else None
            row_makers.append(node if length is None else Node(f"{length} rows", written=value))
        if spread:
            starred.append(spread)
            fields += spread.fields
            continue
        for name in _names(item, scope.context):
            fields.append(Field(name, node))
            if item is not value:
                scope.aliases[name.key] = node
    return RowSet(fields, rows, starred), row_makers


def _plain_column(item: exp.Expr, scope: Scope) -> Field | None:
    """Most items are `column` or `table.column` of a known table, which need none of the binder's care."""
    if (
        type(item) is not exp.Column
        or item.args.get("db")
        or item.parent is None
        or item.parent.args.get("kind")
    ):
        return None
    written, own, table = scope.context.case.written, item.args["this"], item.args.get("table")
    source = scope.sources.get(written(table).key.lower()) if table else scope.relation
    if source and type(own) is exp.Identifier and (found := source.find(name := written(own))):
        return Field(name, Node(inputs=[Edge(found.node, EdgeKind.IDENTITY)], written=item))
    return None


def multiplied(rows: Node, row_makers: list[Node]) -> Node:
    return narrowed(rows, "unnest", row_makers, EdgeKind.JOIN) if row_makers else rows


def _is_unpacked(columns: exp.Columns) -> bool:
    call = columns.parent
    return bool(columns.args.get("unpack")) or (
        isinstance(call, exp.Anonymous) and call.name.lower() == "unpack"
    )


def _special_calls(value: exp.Expr) -> list[exp.Expr]:
    """The calls that make more than one column or row."""
    if isinstance(value, exp.Column):
        return []
    return [
        each
        for each in value.walk(prune=lambda each: isinstance(each, exp.Query | exp.Column))
        if isinstance(each, exp.Columns)
        or (isinstance(each, _ROW_MAKERS) and not isinstance(each.parent, exp.In))
        or (isinstance(each, exp.Anonymous) and _ROW_MAKING_FUNCTION.fullmatch(each.name))
    ]


def _names(item: exp.Expr, context: QueryContext) -> list[Name]:
    if isinstance(item, exp.Alias):
        return [context.case.written(item.args["alias"])]
    if isinstance(item, exp.Aliases):
        return [context.case.written(alias) for alias in item.expressions]
    while isinstance(item, exp.Paren) or (isinstance(item, exp.Cast) and context.dialect != "duckdb"):
        item = item.this
    if isinstance(item, exp.Column):
        return [context.case.written(item.this)]
    if isinstance(item, exp.Dot) and isinstance(item.expression, exp.Identifier):
        return [context.case.written(item.expression)]
    if isinstance(item, exp.Count) and item.this and item.this.is_star and context.dialect == "duckdb":
        return [context.case.stored("count_star()")]
    if isinstance(item, exp.Func) and context.dialect == "postgres":
        return [
            context.case.stored((item.name if isinstance(item, exp.Anonymous) else item.sql_name()).lower())
        ]
    return [context.case.stored(item.sql(context.dialect, comments=False, normalize_functions="lower"))]


def _for_each_column(item: exp.Expr, calls: list[exp.Columns], scope: Scope) -> list[Field]:
    """`max(COLUMNS('.*_at'))` is one column for each that matches."""
    chosen = chosen_columns(calls[0], scope, bind)
    scope.context.every_value(chosen)
    fields = []
    for name, column in chosen.fields:
        node = bind(item, scope, given={id(call): column for call in calls})
        node.written = item
        if isinstance(item, exp.Alias):
            pattern = calls[0].this.name if calls[0].this.is_string else ".*"
            match = re.search(pattern, name.spelled)
            alias = item.alias.replace("\\0", name.spelled)
            name = scope.context.case.stored(match.expand(alias) if match else alias)
        fields.append(Field(name, node))
    return fields


def _unnests_struct(call: exp.Expr, scope: Scope) -> RowSet | None:
    """DuckDB's UNNEST of a struct makes columns, and no rows."""
    if not isinstance(call, exp.Explode) or call.expressions:
        return None
    return struct_fields(bind(call.this, scope), scope.relation.rows, scope.context)


def _spread(item: exp.Expr, node: Node, scope: Scope) -> RowSet | None:
    """The columns of an item that makes several: a struct's fields, or Spark's `pos` and `col`."""
    context, rows = scope.context, scope.relation.rows
    call = item.this if isinstance(item, exp.Alias | exp.Aliases) else item
    if item.parent and item.parent.text("kind").upper() == "VALUE":
        return struct_fields(node, rows, context)
    if known := _unnests_struct(call, scope):
        return known
    names, is_complete = _names(item, context), isinstance(item, exp.Aliases)
    if not is_complete:
        is_explode = isinstance(call, exp.Explode)
        is_recursive = is_explode and bool(call.expressions)
        if not (isinstance(call, exp.Inline) or is_recursive or (is_explode and item is call)):
            return None
        if not is_explode or is_recursive:
            known = struct_fields(node, rows, context) or struct_fields(bind(call.this, scope), rows, context)
            names = [each.name for each in known.fields] if known else names
        elif context.dialect in ("spark", "databricks"):
            names = [
                context.case.stored(name) for name in ["pos"] * isinstance(call, exp.Posexplode) + ["col"]
            ]
    fields = list(map(Field, names, made_columns(call, node, len(names), scope)))
    return RowSet(fields, rows) if is_complete else RowSet(fields, rows, derive=any_name(node))
