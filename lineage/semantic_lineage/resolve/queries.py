"""A query becomes a relation, clause by clause, in the order in which an engine applies them."""

from sqlglot import exp

from semantic_lineage.core.identifiers import Name
from semantic_lineage.core.models import recursive_step
from semantic_lineage.resolve.binding import bind
from semantic_lineage.resolve.loops import close_loop
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, edges, narrowed, set_of
from semantic_lineage.resolve.pivots import pivoted
from semantic_lineage.resolve.projections import multiplied, project
from semantic_lineage.resolve.relations import Field, RowSet, UntraceableError
from semantic_lineage.resolve.rows import carried_sorts, restricted
from semantic_lineage.resolve.scope import QueryContext, Scope, column_names
from semantic_lineage.resolve.set_operations import combined
from semantic_lineage.resolve.sources import from_clause, values_relation

_UNFOLLOWED_CLAUSES = {"match": "MATCH_RECOGNIZE", "exclude": "EXCLUDE after FROM"}
_GROUPING_SETS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)

# Where a name is both a column and an alias, most engines take the column in GROUP BY and QUALIFY,
# and the alias inside an ORDER BY expression.
_GROUPS_BY_ALIAS_FIRST = frozenset({"bigquery", "clickhouse"})
_SORTS_BY_COLUMN_FIRST = frozenset({"duckdb", "postgres"})


def resolve_query(query: exp.Expr, context: QueryContext) -> RowSet:
    for key, clause in _UNFOLLOWED_CLAUSES.items():
        if query.args.get(key):
            raise UntraceableError(f"it uses {clause}")
    context = _with_ctes(query, context)
    if isinstance(query, exp.Select):
        return _select(query, context)
    if isinstance(query, exp.SetOperation):
        relation = _set_operations(query, context)
    elif isinstance(query, exp.Subquery):
        relation = resolve_query(query.this, context)
    elif isinstance(query, exp.Pivot):
        relation = pivoted(query, from_clause(query.this, query.this, context))
    elif isinstance(query, exp.Values):
        relation = values_relation(query, Scope.empty(context))
    elif isinstance(query, exp.Table):
        relation = from_clause(query, query, context).relation
    else:
        raise UntraceableError(f"it uses {query.key.upper()} as a query")
    scope = Scope(context, relation, aliases=_names_in_branches(query, relation, context))
    return relation.with_rows(_limited(relation.rows, query, relation, scope))


def _names_in_branches(query: exp.Expr, relation: RowSet, context: QueryContext) -> dict[str, Node]:
    """DuckDB sorts a union by a name from any branch, or by the column behind an alias."""
    names: dict[str, Node] = {}
    if isinstance(query, exp.SetOperation) and query.args.get("order") and not query.args.get("by_name"):
        for branch in query.walk(prune=lambda each: not isinstance(each, exp.SetOperation | exp.Subquery)):
            items = branch.expressions if isinstance(branch, exp.Select) and not branch.is_star else ()
            for item, node in zip(items, relation.values, strict=False):
                for name in filter(None, (item.alias, item.unalias().output_name)):
                    names.setdefault(context.case.stored(name).key, node)
    return names


def _with_ctes(query: exp.Expr, context: QueryContext) -> QueryContext:
    clause = query.args.get("with_")
    for cte in clause.expressions if clause else ():
        name = context.case.written(cte.args["alias"].this)
        columns = column_names(cte.args["alias"], context)
        step = recursive_step(cte, clause, context.dialect) if clause else None
        if step and any(table.name.lower() == name.key.lower() for table in step.find_all(exp.Table)):
            if any(table.db.lower() == "recurring" for table in step.find_all(exp.Table)):
                raise UntraceableError("it reads the `recurring` table of a recursive CTE")
            relation = _recursive(cte, name, columns, context)
        else:
            relation = resolve_query(cte.this, context).as_table(columns)
        context = context.with_cte(name, relation)
    return context


def _recursive(cte: exp.CTE, name: Name, columns: list[Name], context: QueryContext) -> RowSet:
    union = cte.this.unnest()
    context = _with_ctes(union, context)
    anchor = resolve_query(union.this, context).as_table(columns)
    if anchor.is_open:
        raise UntraceableError("it recurses over a table whose columns are unknown")
    stand_ins = [Field(each.name, Node(f"previous {i}")) for i, each in enumerate(anchor.fields)]
    previous = RowSet(stand_ins, Node("previous rows"))
    step = resolve_query(union.expression, context.with_cte(name, previous))
    result = combined(anchor, step, union, context)
    if keys := cte.args.get("key_expressions"):
        values = [context.column_of(result, context.case.written(key), key) for key in keys]
        result = result.with_rows(narrowed(result.rows, "using key", values, EdgeKind.GROUP_BY))
    result = result.with_rows(_limited(result.rows, union, result, Scope(context, result)))
    meanings = dict(zip([previous.rows, *previous.values], [result.rows, *result.values], strict=False))
    return close_loop(result, meanings)


def _select(select: exp.Select, context: QueryContext) -> RowSet:
    source = select.args.get("from_")
    scope = from_clause(source.this, select, context) if source else Scope.empty(context)
    scope.windows = {window.name.lower(): window for window in select.args.get("windows") or ()}
    if hierarchy := select.args.get("connect"):
        scope.aliases[context.case.written(exp.to_identifier("level")).key] = Node("level")
        links = narrowed(scope.relation.rows, "connect", [bind(hierarchy, scope)], EdgeKind.JOIN, hierarchy)
        scope.relation = scope.relation.with_rows(links)
    output, row_makers = project(select, scope)

    def filtered(rows: Node, key: str, aliases_first: bool = False) -> Node:
        if not (clause := select.args.get(key)):
            return rows
        condition = bind(clause if key == "sample" else clause.this, scope, aliases_first=aliases_first)
        if key == "sample" or clause.find(exp.Rand):  # it matters where the dice are thrown
            return narrowed(rows, "sample", [condition], EdgeKind.FILTER, clause)
        rows = restricted(rows, [condition], EdgeKind.FILTER)
        rows.written = clause
        return rows

    rows = filtered(filtered(filtered(scope.relation.rows, "prewhere"), "where"), "sample")
    scope.filtered_rows.inputs = [Edge(rows, EdgeKind.ROWS)]
    rows = _grouped(rows, select, output, scope)
    aliases, scope.aliases = scope.aliases, _aliases_for_having(select, scope)
    rows = filtered(rows, "having", aliases_first=True)
    scope.aliases = aliases
    scope.grouped_rows.inputs = [Edge(rows, EdgeKind.ROWS)]
    rows = filtered(rows, "qualify", aliases_first=context.dialect in _GROUPS_BY_ALIAS_FIRST)
    rows = _distinct(multiplied(rows, row_makers), select, output, scope)
    output.rows = _limited(rows, select, output, scope)
    return output


def _aliases_for_having(select: exp.Select, scope: Scope) -> dict[str, Node]:
    """A column that is grouped by hides an alias of the same name."""
    group = select.args.get("group")
    if not group or scope.context.dialect in _GROUPS_BY_ALIAS_FIRST:
        return scope.aliases
    keys = [scope.context.case.written(key.this) for key in group.expressions if isinstance(key, exp.Column)]
    hidden = {key.key for key in keys if scope.relation.find(key)}
    return {name: node for name, node in scope.aliases.items() if name not in hidden}


def _grouped(rows: Node, select: exp.Select, output: RowSet, scope: Scope) -> Node:
    group = select.args.get("group")
    if not group:
        return narrowed(rows, "group", [], EdgeKind.GROUP_BY) if scope.aggregates else rows
    keys = [_group_key(key, output, scope) for key in group.iter_expressions()]
    if group.args.get("all") and not keys:
        over_windows = Edge(scope.grouped_rows, EdgeKind.ROWS)
        values = scope.context.every_value(output)
        keys = [node for node in values if node not in scope.aggregates and over_windows not in node.inputs]
    # `WITH ROLLUP` lists no keys of its own, and makes the order of the others matter.
    rolls_up = any(not each.expressions for each in group.find_all(exp.Rollup))
    return narrowed(rows, "group", keys if rolls_up else [set_of(keys)], EdgeKind.GROUP_BY, group)


def _group_key(key: exp.Expr, output: RowSet, scope: Scope) -> Node:
    key = key.unnest() if isinstance(key, exp.Paren) else key
    if isinstance(key, _GROUPING_SETS):
        members = [_group_key(member, output, scope) for member in key.expressions]
        return Node(key.key, edges(members, EdgeKind.TRANSFORMATION))
    if key.is_int:
        return _by_position(key, output)
    # There `address.city` is an output called `city`, as if it had that alias.
    is_bare = (
        isinstance(key, exp.Column) and not key.table and scope.context.dialect in _GROUPS_BY_ALIAS_FIRST
    )
    if is_bare and (found := output.find(scope.context.case.written(key.this))):
        return found.node
    # Over unknown columns, grouping by an alias is far likelier than by a column that it hides.
    is_alias = isinstance(key, exp.Column) and not scope.relation.find(scope.context.case.written(key.this))
    return bind(key, scope, aliases_first=is_alias or scope.context.dialect in _GROUPS_BY_ALIAS_FIRST)


def _distinct(rows: Node, select: exp.Select, output: RowSet, scope: Scope) -> Node:
    distinct = select.args.get("distinct")
    if not distinct or _only_existence_matters(select):
        return rows
    if not (on := distinct.args.get("on")):
        return narrowed(
            rows, "distinct", [set_of(scope.context.every_value(output))], EdgeKind.GROUP_BY, distinct
        )
    keys = [
        _output_key(key, output, scope) for key in (on.expressions if isinstance(on, exp.Tuple) else [on])
    ]
    return narrowed(
        _in_order(_sorted(rows, select, output, scope), rows),
        "first of",
        [set_of(keys)],
        EdgeKind.GROUP_BY,
        distinct,
    )


def _limited(rows: Node, query: exp.Expr, output: RowSet, scope: Scope) -> Node:
    """A sort matters only where it picks rows, or to a reader that follows the order."""
    cuts = [clause for key in ("offset", "limit") if (clause := query.args.get(key))]
    sort = _sorted(rows, query, output, scope)  # bound in any case, to note its missing columns
    if cuts and not _only_existence_matters(query):
        rows = _in_order(sort, rows)
    for clause in cuts:
        rows = narrowed(rows, "cut", [bind(clause, scope)], EdgeKind.FILTER, clause)
    return Node(inputs=[Edge(rows, EdgeKind.ROWS)], sort=sort) if sort else rows


def _in_order(sort: Node | None, rows: Node) -> Node:
    """The rows as a clause sees them that takes the first ones."""
    if sort:
        return sort
    carried = carried_sorts(rows)
    return narrowed(rows, "in order", carried, EdgeKind.ROWS) if carried else rows


def _only_existence_matters(query: exp.Expr) -> bool:
    return isinstance(query.parent, exp.Exists) and not query.args.get("offset")


def _sorted(rows: Node, query: exp.Expr, output: RowSet, scope: Scope) -> Node | None:
    order = query.args.get("order") or query.args.get("sort") or query.args.get("cluster")
    if not order:
        return None
    keys = []
    for term in order.expressions:
        value = term.this if isinstance(term, exp.Ordered) else term
        value = value.this if isinstance(value, exp.Collate) else value
        if isinstance(value, exp.Var | exp.Star):  # ORDER BY ALL
            key = Node("all", edges(output.values, EdgeKind.TRANSFORMATION))
        else:
            key = _output_key(value, output, scope)
        keys.append(bind(term, scope, given={id(value): key}))
    return narrowed(rows, "sort", keys, EdgeKind.SORT, order)


def _output_key(key: exp.Expr, output: RowSet, scope: Scope) -> Node:
    """A key of ORDER BY or DISTINCT ON, where a bare name or number means a selected column."""
    key = key.unnest() if isinstance(key, exp.Paren) else key
    if key.is_int:
        return _by_position(key, output)
    is_bare = isinstance(key, exp.Column) and not key.table
    if is_bare and (found := output.find(scope.context.case.written(key.this))):
        return found.node
    return bind(key, scope, aliases_first=scope.context.dialect not in _SORTS_BY_COLUMN_FIRST)


def _by_position(key: exp.Expr, output: RowSet) -> Node:
    position = int(key.to_py())
    if output.is_open or not 1 <= position <= len(output.fields):
        raise UntraceableError(f"it groups or sorts by column {position}, which is not known")
    return output.fields[position - 1].node


def _set_operations(query: exp.SetOperation, context: QueryContext) -> RowSet:
    # Generated SQL unites hundreds of branches, which nest to the left.
    chain = [query]
    while isinstance(left := chain[-1].this, exp.SetOperation):
        if any(left.args.get(key) for key in ("with_", "limit", "offset")):
            break
        chain.append(left)
    relation = resolve_query(chain[-1].this, context)
    for operation in reversed(chain):
        relation = combined(relation, resolve_query(operation.expression, context), operation, context)
    return relation
