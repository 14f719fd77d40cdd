"""The FROM clause: tables, subqueries, table functions and the joins between them."""

from collections.abc import Sequence

from sqlglot import exp

from semantic_lineage.binding import bind
from semantic_lineage.identifiers import Name
from semantic_lineage.models import is_named
from semantic_lineage.nodes import Edge, Kind, Node, edges, narrowed, set_of
from semantic_lineage.pivots import pivoted
from semantic_lineage.relations import Field, Relation, UntraceableError, any_name, part_of
from semantic_lineage.scope import Context, Scope

_ROW_CHOOSERS = ("sample", "version", "when", "changes", "partition", "system_time")
_ONE_COLUMN_FUNCTIONS = (exp.Unnest, exp.Explode, exp.GenerateSeries)


def from_clause(first: exp.Expr, owner: exp.Expr, context: Context) -> Scope:
    """The scope that `first` makes, with the joins that hang on `owner`."""
    joins = [*(owner.args.get("joins") or ()), *(owner.args.get("laterals") or ())]
    scope = _source(first, Scope.empty(context))
    if isinstance(first, exp.Table) and is_named(first) and not _cte(first, context):
        rows = Node(inputs=[Edge(scope.relation.rows, Kind.ROWS)], written=first.parent)
        scope.relation = scope.relation.with_rows(rows)
    # The first side goes unmarked while it cannot be padded with NULLs, so that adding a join to a
    # model leaves its other columns as they were.
    if any(join.text("side").upper() in ("RIGHT", "FULL") for join in joins):
        scope = _on_side(scope, 0)
    for position, join in enumerate(joins, start=1):
        right = _source(join.this if isinstance(join, exp.Join) else join, scope)
        scope = _joined(scope, _on_side(right, position), join)
        for pivot in join.args.get("pivots") or ():
            scope = _pivot_scope(pivot, scope)
    return scope


def column_names(alias: exp.Expr | None, context: Context) -> list[Name]:
    columns = alias.args.get("columns") or () if alias else ()
    return [context.case.written(each.this if isinstance(each, exp.ColumnDef) else each) for each in columns]


def values_relation(values: exp.Values, scope: Scope) -> Relation:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in values.expressions]
    prefix, start = {"duckdb": ("col", 0), "spark": ("col", 1), "databricks": ("col", 1)}.get(
        scope.context.dialect, ("column", 1)
    )
    fields = []
    for position, cells in enumerate(zip(*rows, strict=False), start):
        inputs = edges((bind(cell, scope) for cell in cells), Kind.IDENTITY)
        name = scope.context.case.written(exp.to_identifier(f"{prefix}{position}"))
        fields.append(Field(name, Node("values", inputs, written=values)))
    return Relation(fields, Node(f"{len(rows)} rows", written=values))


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
        scope = _table_function(source, left)
    for key in _ROW_CHOOSERS:
        if isinstance(clause := source.args.get(key), exp.Expr):
            rows = narrowed(scope.relation.rows, key, [bind(clause, scope)], Kind.FILTER, clause)
            scope.relation = scope.relation.with_rows(rows)
    for pivot in source.args.get("pivots") or ():
        scope = _pivot_scope(pivot, scope)
    return scope


def _is_join_tree(inner: exp.Expr) -> bool:
    """Whether parentheses hold `a JOIN b` rather than a query."""
    if isinstance(inner, exp.Subquery):
        return bool(inner.args.get("joins") or inner.args.get("alias")) or _is_join_tree(inner.this)
    return isinstance(inner, exp.Table)


def _cte(table: exp.Table, context: Context) -> Relation | None:
    return None if table.db else context.ctes.get(context.case.written(table.this).key)


def _named(relation: Relation, source: exp.Expr, context: Context) -> Scope:
    names = [source.alias] if source.alias else []
    if not names and isinstance(source, exp.Table):
        names = [source.name, f"{source.db}.{source.name}"]
    return Scope(context, relation, {name.lower(): relation for name in names})


def _pivot_scope(pivot: exp.Pivot, scope: Scope) -> Scope:
    relation = pivoted(pivot, scope).as_table(column_names(pivot.args.get("alias"), scope.context))
    names = [pivot.alias.lower()] if pivot.alias else scope.sources
    return Scope(scope.context, relation, dict.fromkeys(names, relation))


def _table_function(source: exp.Expr, left: Scope) -> Scope:
    """Whatever a function returns, its columns and its rows come from its arguments."""
    context = left.context
    call = source if isinstance(source, exp.Unnest) else source.this
    if not isinstance(call, exp.Func | exp.Dot):
        raise UntraceableError(f"it reads from `{source.sql(context.dialect)[:60]}`")
    if call.key == "anonymous" and call.name.lower() in ("query", "query_table", "identifier"):
        raise UntraceableError(f"it names a table inside {call.name.lower()}()")
    named = source if source.args.get("alias") else call
    alias, offset = named.args.get("alias"), call.args.get("offset")
    labels = {id(label): Node("label") for label in (alias, offset) if isinstance(label, exp.Expr)}
    for option in call.iter_expressions():  # `header = true` names an option, not a column
        if isinstance(option, exp.EQ) and isinstance(option.this, exp.Column):
            labels[id(option.this)] = Node(f"option {option.this.name.lower()}")
    arguments = call.expressions if isinstance(call, exp.Unnest) else [call]
    value = Node("call", edges((bind(each, left, given=labels) for each in arguments), Kind.TRANSFORMATION))
    value.written = call
    names = column_names(alias, context)
    # BigQuery also spreads the fields of an unnested struct, and Trino and Spark name them one by one.
    is_complete = bool(names) and isinstance(call, _ONE_COLUMN_FUNCTIONS) and context.dialect != "bigquery"
    if not names:
        names = [context.case.written(exp.to_identifier(named.alias or _default_name(call)))]
    if offset:
        label = offset if isinstance(offset, exp.Expr) else exp.to_identifier("ordinality")
        names.append(context.case.written(label))
    elif source.args.get("ordinality") and len(names) == 1:
        names.append(context.case.written(exp.to_identifier("ordinality")))
    fields = [Field(name, part_of(value, str(position))) for position, name in enumerate(names)]
    relation = Relation(fields, Node("rows of", [Edge(value, Kind.JOIN)]))
    if not is_complete:
        relation.derive = any_name(value)
    return _named(relation, named, context)


def _default_name(call: exp.Expr) -> str:
    if isinstance(call, exp.GenerateSeries):
        return "range" if call.args.get("is_end_exclusive") else "generate_series"
    return call.name if isinstance(call, exp.Anonymous) else call.key


def _on_side(scope: Scope, position: int) -> Scope:
    whole = scope.relation.on_side(position)
    marks = dict(zip(scope.relation.values, whole.values, strict=True))

    def marked(source: Relation) -> Relation:
        # `o.id` and the `id` in `*` stay one node, by which `EXCLUDE (o.id)` finds it.
        if source.fields is scope.relation.fields:
            return whole
        side = source.on_side(position)
        pairs = zip(source.values, side.fields, strict=True)
        side.fields = [Field(name, marks.get(old, node)) for old, (name, node) in pairs]
        return side

    return Scope(scope.context, whole, {name: marked(source) for name, source in scope.sources.items()})


def _joined(left: Scope, right: Scope, join: exp.Expr) -> Scope:
    context = left.context
    method, side, kind = (join.text(key).upper() for key in ("method", "side", "kind"))
    shared = _shared_columns(left.relation, right.relation, join, context)
    fields = _joined_fields(left.relation, right.relation, shared, side, context)
    both = Relation(fields, left.relation.rows, [left.relation, right.relation])
    scope = Scope(context, both, {**left.sources, **right.sources})
    conditions = [set_of([ours.node, theirs.node]) for ours, theirs in shared]
    conditions += [bind(join.args[key], scope) for key in ("on", "match_condition") if join.args.get(key)]
    keeps_unmatched = join.args.get("outer") or join.this.args.get("cross_apply") is False
    words = [
        method,
        side,
        "" if kind in ("INNER", "OUTER", "CROSS") else kind,
        "OUTER" * bool(keeps_unmatched),
    ]
    sides = edges([left.relation.rows, right.relation.rows], Kind.ROWS)
    rows = Node(f"join {words}", sides + edges(conditions, Kind.JOIN), written=join)
    if kind in ("SEMI", "ANTI"):
        kept = right if side == "RIGHT" else left
        return Scope(context, kept.relation.with_rows(rows), kept.sources)
    both.rows = rows
    return scope


def _shared_columns(
    left: Relation, right: Relation, join: exp.Expr, context: Context
) -> list[tuple[Field, Field]]:
    """The pairs of columns that USING or NATURAL equates."""
    if join.text("method").upper() == "NATURAL":
        if left.is_open or right.is_open:
            raise UntraceableError("it has a natural join with a table whose columns are unknown")
        return [(ours, theirs) for ours in left.fields if (theirs := right.find(ours.name))]

    def column(relation: Relation, reference: exp.Expr) -> Field:
        name = context.case.written(reference.this if isinstance(reference, exp.Column) else reference)
        return relation.find(name) or Field(name, context.column_of(relation, name, reference))

    return [(column(left, each), column(right, each)) for each in join.args.get("using") or ()]


def _joined_fields(
    left: Relation, right: Relation, shared: Sequence[tuple[Field, Field]], side: str, context: Context
) -> list[Field]:
    if not shared:
        return left.fields + right.fields
    merged = {}
    for ours, theirs in shared:
        either_side = Node("coalesce", edges([ours.node, theirs.node], Kind.TRANSFORMATION))
        merged[ours] = Field(ours.name, {"FULL": either_side, "RIGHT": theirs.node}.get(side, ours.node))
    repeated = {theirs for _, theirs in shared}
    rest = [each for each in right.fields if each not in repeated]
    # The standard moves shared columns to the front; DuckDB leaves them where they were.
    if context.dialect == "duckdb":
        in_place = [merged.pop(each, each) for each in left.fields]
        return [*in_place, *merged.values(), *rest]
    return [*merged.values(), *(each for each in left.fields if each not in merged), *rest]
