"""A query becomes a relation, clause by clause, in the order in which an engine applies them."""

from sqlglot import exp

from semantic_lineage.binding import bind
from semantic_lineage.identifiers import Name
from semantic_lineage.loops import close_loop
from semantic_lineage.models import recursive_step
from semantic_lineage.nodes import Edge, Kind, Node, edges, narrowed, set_of
from semantic_lineage.pivots import pivoted
from semantic_lineage.projections import multiplied, project
from semantic_lineage.relations import Field, Guess, Odds, Relation, UntraceableError, either, likeliest
from semantic_lineage.scope import Context, Scope
from semantic_lineage.sources import column_names, from_clause, values_relation

_UNFOLLOWED_CLAUSES = {"match": "MATCH_RECOGNIZE", "connect": "CONNECT BY", "exclude": "EXCLUDE after FROM"}
_GROUPING_SETS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)

# Where a name is both a column and an alias, most engines take the column in GROUP BY and QUALIFY,
# and the alias inside an ORDER BY expression.
_GROUPS_BY_ALIAS_FIRST = frozenset({"bigquery", "clickhouse"})
_SORTS_BY_COLUMN_FIRST = frozenset({"duckdb", "postgres"})


def resolve_query(query: exp.Expr, context: Context) -> Relation:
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
    return relation.with_rows(_limited(relation.rows, query, relation, Scope(context, relation)))


def _with_ctes(query: exp.Expr, context: Context) -> Context:
    clause = query.args.get("with_")
    for cte in clause.expressions if clause else ():
        name = context.case.written(cte.args["alias"].this)
        columns = column_names(cte.args["alias"], context)
        step = recursive_step(cte, clause, context.dialect) if clause else None
        if step and any(table.name.lower() == name.key.lower() for table in step.find_all(exp.Table)):
            if cte.args.get("key_expressions"):
                raise UntraceableError("it has a recursive CTE with USING KEY")
            relation = _recursive(cte.this.unnest(), name, columns, context)
        else:
            relation = resolve_query(cte.this, context).as_table(columns)
        context = context.with_cte(name, relation)
    return context


def _recursive(union: exp.Union, name: Name, columns: list[Name], context: Context) -> Relation:
    context = _with_ctes(union, context)
    anchor = resolve_query(union.this, context).as_table(columns)
    if anchor.is_open:
        raise UntraceableError("it recurses over a table whose columns are unknown")
    stand_ins = [Field(each.name, Node(f"previous {i}")) for i, each in enumerate(anchor.fields)]
    previous = Relation(stand_ins, Node("previous rows"))
    step = resolve_query(union.expression, context.with_cte(name, previous))
    result = _combined(anchor, step, union, context)
    result = result.with_rows(_limited(result.rows, union, result, Scope(context, result)))
    meanings = dict(zip([previous.rows, *previous.values], [result.rows, *result.values], strict=False))
    return close_loop(result, meanings)


def _select(select: exp.Select, context: Context) -> Relation:
    source = select.args.get("from_")
    scope = from_clause(source.this, select, context) if source else Scope.empty(context)
    scope.windows = {window.name.lower(): window for window in select.args.get("windows") or ()}
    output, row_makers = project(select, scope)

    def filtered(rows: Node, key: str, aliases_first: bool = False) -> Node:
        if not (clause := select.args.get(key)):
            return rows
        condition = bind(clause if key == "sample" else clause.this, scope, aliases_first=aliases_first)
        return narrowed(rows, "filter", [condition], Kind.FILTER, clause)

    rows = filtered(filtered(filtered(scope.relation.rows, "prewhere"), "where"), "sample")
    scope.filtered_rows.inputs = [Edge(rows, Kind.ROWS)]
    rows = filtered(_grouped(rows, select, output, scope), "having", aliases_first=True)
    scope.grouped_rows.inputs = [Edge(rows, Kind.ROWS)]
    rows = filtered(rows, "qualify", aliases_first=context.dialect in _GROUPS_BY_ALIAS_FIRST)
    rows = _distinct(multiplied(rows, row_makers), select, output, scope)
    output.rows = _limited(rows, select, output, scope)
    return output


def _grouped(rows: Node, select: exp.Select, output: Relation, scope: Scope) -> Node:
    group = select.args.get("group")
    if not group:
        return narrowed(rows, "group", [], Kind.GROUP_BY) if scope.aggregates else rows
    keys = [_group_key(key, output, scope) for key in group.iter_expressions()]
    if group.args.get("all") and not keys:
        over_windows = Edge(scope.grouped_rows, Kind.ROWS)
        values = scope.context.every_value(output)
        keys = [node for node in values if node not in scope.aggregates and over_windows not in node.inputs]
    # `WITH ROLLUP` lists no keys of its own, and makes the order of the others matter.
    rolls_up = any(not each.expressions for each in group.find_all(exp.Rollup))
    return narrowed(rows, "group", keys if rolls_up else [set_of(keys)], Kind.GROUP_BY, group)


def _group_key(key: exp.Expr, output: Relation, scope: Scope) -> Node:
    key = key.unnest() if isinstance(key, exp.Paren) else key
    if isinstance(key, _GROUPING_SETS):
        members = [_group_key(member, output, scope) for member in key.expressions]
        return Node(key.key, edges(members, Kind.TRANSFORMATION))
    if key.is_int:
        return _by_position(key, output)
    # Over unknown columns, grouping by an alias is far likelier than by a column that it hides.
    is_alias = isinstance(key, exp.Column) and not scope.relation.find(scope.context.case.written(key.this))
    return bind(key, scope, aliases_first=is_alias or scope.context.dialect in _GROUPS_BY_ALIAS_FIRST)


def _distinct(rows: Node, select: exp.Select, output: Relation, scope: Scope) -> Node:
    distinct = select.args.get("distinct")
    if not distinct:
        return rows
    if not (on := distinct.args.get("on")):
        return narrowed(
            rows, "distinct", [set_of(scope.context.every_value(output))], Kind.GROUP_BY, distinct
        )
    keys = [
        _output_key(key, output, scope) for key in (on.expressions if isinstance(on, exp.Tuple) else [on])
    ]
    return narrowed(_sorted(rows, select, output, scope), "first of", [set_of(keys)], Kind.GROUP_BY, distinct)


def _limited(rows: Node, query: exp.Expr, output: Relation, scope: Scope) -> Node:
    """A sort matters only where it picks rows, or orders an array."""
    cuts = [clause for key in ("offset", "limit") if (clause := query.args.get(key))]
    sorted_rows = _sorted(rows, query, output, scope)  # bound in any case, to note its missing columns
    if cuts or _is_collected(query):
        rows = sorted_rows
    for clause in cuts:
        rows = narrowed(rows, "cut", [bind(clause, scope)], Kind.FILTER, clause)
    return rows


def _is_collected(query: exp.Expr) -> bool:
    """Whether the order of its rows outlives it: in an array, or under an outer LIMIT with no sort."""
    if not query.args.get("order"):
        return False
    parent = query.parent
    while isinstance(parent, exp.Subquery | exp.From) and not parent.args.get("limit"):
        parent = parent.parent
    if isinstance(parent, exp.Query):
        return bool(parent.args.get("limit")) and not parent.args.get("order")
    return isinstance(parent, exp.Array)


def _sorted(rows: Node, query: exp.Expr, output: Relation, scope: Scope) -> Node:
    order = query.args.get("order") or query.args.get("sort")
    if not order:
        return rows
    keys = []
    for term in order.expressions:
        if isinstance(term.this, exp.Var | exp.Star):  # ORDER BY ALL
            key = Node("all", edges(output.values, Kind.TRANSFORMATION))
        else:
            key = _output_key(term.this, output, scope)
        keys.append(bind(term, scope, given={id(term.this): key}))
    return narrowed(rows, "sort", keys, Kind.SORT, order)


def _output_key(key: exp.Expr, output: Relation, scope: Scope) -> Node:
    """A key of ORDER BY or DISTINCT ON, where a bare name or number means a selected column."""
    if key.is_int:
        return _by_position(key, output)
    is_bare = isinstance(key, exp.Column) and not key.table
    if is_bare and (found := output.find(scope.context.case.written(key.this))):
        return found.node
    return bind(key, scope, aliases_first=scope.context.dialect not in _SORTS_BY_COLUMN_FIRST)


def _by_position(key: exp.Expr, output: Relation) -> Node:
    position = int(key.to_py())
    if output.is_open or not 1 <= position <= len(output.fields):
        raise UntraceableError(f"it groups or sorts by column {position}, which is not known")
    return output.fields[position - 1].node


def _set_operations(query: exp.SetOperation, context: Context) -> Relation:
    # Generated SQL unites hundreds of branches, which nest to the left.
    chain = [query]
    while isinstance(left := chain[-1].this, exp.SetOperation):
        if any(left.args.get(key) for key in ("with_", "limit", "offset")):
            break
        chain.append(left)
    relation = resolve_query(chain[-1].this, context)
    for operation in reversed(chain):
        relation = _combined(relation, resolve_query(operation.expression, context), operation, context)
    return relation


def _combined(left: Relation, right: Relation, operation: exp.SetOperation, context: Context) -> Relation:
    is_union, is_distinct = isinstance(operation, exp.Union), bool(operation.args.get("distinct"))
    pairs = _paired(left, right, operation, context)
    fields = [Field(name, _united([ours, theirs])) for name, ours, theirs in pairs]
    label = operation.key.upper() + ("" if is_distinct else " ALL")
    rows = Node(label, edges([left.rows, right.rows], Kind.ROWS), written=label)

    def derive(name: Name, guesses: list[Guess]) -> Guess | None:
        best = likeliest(name, guesses)
        if best is None or (operation.args.get("by_name") and best.odds is Odds.MISSING):
            return best
        origins = best.origins.union(*(guess.origins for guess in guesses))
        ambiguous = any(guess.ambiguous for guess in guesses)
        return Guess(_united([guess.node for guess in guesses]), best.odds, origins, ambiguous)

    relation = Relation(fields, rows, [left, right], derive)
    if is_distinct or not is_union:
        compared = set_of(context.every_value(relation))
        rows.inputs.append(Edge(compared, Kind.GROUP_BY if is_union else Kind.FILTER))
    return relation if is_union else left.with_rows(rows)


def _united(nodes: list[Node]) -> Node:
    return Node("union", edges(nodes, Kind.IDENTITY))


def _paired(
    left: Relation, right: Relation, operation: exp.SetOperation, context: Context
) -> list[tuple[Name, Node, Node]]:
    if not operation.args.get("by_name"):
        if left.is_open or right.is_open:
            context.notes.doubts.append("it unites, by position, tables whose columns are unknown")
        elif len(left.fields) != len(right.fields):
            raise UntraceableError(
                f"the sides of its {operation.key.upper()} differ in their number of columns"
            )
        else:
            return [
                (name, ours, theirs) for (name, ours), theirs in zip(left.fields, right.values, strict=True)
            ]

    def column(relation: Relation, name: Name) -> Node:
        if found := relation.find(name):
            return found.node
        guess = relation.guess(name)
        if guess and guess.odds is Odds.UNLISTED:
            return guess.node
        return Node("null") if operation.args.get("by_name") else either([Node("null"), *relation.values])

    names = [each.name for each in left.fields] + [name for name, _ in right.fields if not left.find(name)]
    return [(name, column(left, name), column(right, name)) for name in names]
