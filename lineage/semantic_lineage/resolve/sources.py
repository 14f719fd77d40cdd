"""The FROM clause: tables, subqueries, table functions and the joins between them."""

from sqlglot import exp

from semantic_lineage.core.models import is_named
from semantic_lineage.resolve.binding import bind
from semantic_lineage.resolve.joins import joined, on_side
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, edges, narrowed
from semantic_lineage.resolve.pivots import pivoted
from semantic_lineage.resolve.relations import Field, RowSet
from semantic_lineage.resolve.scope import QueryContext, Scope, column_names
from semantic_lineage.resolve.table_functions import table_function

_ROW_CHOOSERS = ("sample", "version", "when", "changes", "partition", "system_time")


def from_clause(first: exp.Expr, owner: exp.Expr, context: QueryContext) -> Scope:
    """The scope that `first` makes, with the joins that hang on `owner`."""
    joins = [*(owner.args.get("joins") or ()), *(owner.args.get("laterals") or ())]
    scope = _source(first, Scope.empty(context))
    if isinstance(first, exp.Table) and is_named(first) and not _cte(first, context):
        rows = Node(inputs=[Edge(scope.relation.rows, EdgeKind.ROWS)], written=first.parent)
        scope.relation = scope.relation.with_rows(rows)
    may_pad_left = any(join.text("side").upper() in ("RIGHT", "FULL") for join in joins)
    if may_pad_left:
        scope = on_side(scope, 0)
    for join in joins:
        right = _source(join.this if isinstance(join, exp.Join) else join, scope)
        scope = joined(scope, right, join, may_be_padded=may_pad_left)
        for pivot in join.args.get("pivots") or ():
            scope = _pivot_scope(pivot, scope)
    return scope


def values_relation(values: exp.Values, scope: Scope) -> RowSet:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in values.expressions]
    prefix, start = {"duckdb": ("col", 0), "spark": ("col", 1), "databricks": ("col", 1)}.get(
        scope.context.dialect, ("column", 1)
    )
    fields = []
    for position, cells in enumerate(zip(*rows, strict=False), start):
        inputs = edges((bind(cell, scope) for cell in cells), EdgeKind.IDENTITY)
        name = scope.context.case.written(exp.to_identifier(f"{prefix}{position}"))
        fields.append(Field(name, Node("values", inputs, written=values)))
    return RowSet(fields, Node(f"{len(rows)} rows", written=values))


def _source(source: exp.Expr, left: Scope) -> Scope:
    """The scope that one item of FROM makes alone. It may refer to those on its left."""
    context = left.context
    alias = source.args.get("alias")
    names = column_names(alias, context)
    inner = source.this
    if isinstance(source, exp.Subquery) and _is_join_tree(inner):
        scope = from_clause(inner, inner, context)
        if alias:
            scope = _named(scope.relation.as_table(names), source, context)
    elif isinstance(source, exp.Subquery):
        relation = context.resolve_query(inner, left.inner(is_correlated=False))
        scope = _named(relation.as_table(names), source, context)
    elif isinstance(source, exp.Lateral) and isinstance(inner, exp.Subquery):
        names = names or column_names(inner.args.get("alias"), context)
        relation = context.resolve_query(inner, left.inner())
        scope = _named(relation.as_table(names), source if alias else inner, context)
    elif isinstance(source, exp.Table) and is_named(source):
        relation = _cte(source, context) or context.read_table(source)
        scope = _named(relation.as_table(names), source, context)
    elif isinstance(source, exp.Values):
        scope = _named(values_relation(source, left).as_table(names), source, context)
    else:
        scope = _named(*table_function(source, left), context)
    for key in _ROW_CHOOSERS:
        if isinstance(clause := source.args.get(key), exp.Expr):
            rows = narrowed(scope.relation.rows, key, [bind(clause, scope)], EdgeKind.FILTER, clause)
            scope.relation = scope.relation.with_rows(rows)
    for pivot in source.args.get("pivots") or ():
        scope = _pivot_scope(pivot, scope)
    return scope


def _is_join_tree(inner: exp.Expr) -> bool:
    """Whether parentheses hold `a JOIN b` rather than a query."""
    if isinstance(inner, exp.Subquery):
        return bool(inner.args.get("joins") or inner.args.get("alias")) or _is_join_tree(inner.this)
    return isinstance(inner, exp.Table)


def _cte(table: exp.Table, context: QueryContext) -> RowSet | None:
    return None if table.db else context.ctes.get(context.case.written(table.this).key)


def _named(relation: RowSet, source: exp.Expr, context: QueryContext) -> Scope:
    names = [source.alias] if source.alias else []
    if not names and isinstance(source, exp.Table):
        names = [source.name, f"{source.db}.{source.name}"]
    return Scope(context, relation, {name.lower(): relation for name in names})


def _pivot_scope(pivot: exp.Pivot, scope: Scope) -> Scope:
    relation = pivoted(pivot, scope).as_table(column_names(pivot.args.get("alias"), scope.context))
    names = [pivot.alias.lower()] if pivot.alias else scope.sources
    return Scope(scope.context, relation, dict.fromkeys(names, relation))
