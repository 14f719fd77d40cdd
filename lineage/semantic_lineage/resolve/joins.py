"""Two items of FROM become one: the columns that they share, and the rows that they make."""

from collections.abc import Sequence

from sqlglot import exp

from semantic_lineage.resolve.binding import bind
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, edges
from semantic_lineage.resolve.relations import Field, RowSet, UntraceableError
from semantic_lineage.resolve.rows import carried_sorts, makeup, restricted
from semantic_lineage.resolve.scope import QueryContext, Scope


def on_side(scope: Scope, position: int) -> Scope:
    whole = scope.relation.on_side(position)
    marks = dict(zip(scope.relation.values, whole.values, strict=True))

    def marked(source: RowSet) -> RowSet:
        # `o.id` and the `id` in `*` stay one node, by which `EXCLUDE (o.id)` finds it.
        if source.fields is scope.relation.fields:
            return whole
        side = source.on_side(position)
        pairs = zip(source.values, side.fields, strict=True)
        side.fields = [Field(name, marks.get(old, node)) for old, (name, node) in pairs]
        return side

    return Scope(scope.context, whole, {name: marked(source) for name, source in scope.sources.items()})


def joined(left: Scope, right: Scope, join: exp.Expr, *, may_be_padded: bool) -> Scope:
    context = left.context
    method, side, kind = (join.text(key).upper() for key in ("method", "side", "kind"))
    keeps_unmatched = join.args.get("outer") or join.this.args.get("cross_apply") is False
    words = [
        "" if method == "NATURAL" else method,
        side,
        "" if kind in ("INNER", "OUTER", "CROSS") else kind,
        "OUTER" * bool(keeps_unmatched),
    ]
    label = " ".join(filter(None, words))
    # A mark tells a value from the same one before it was padded with NULLs, or on the other side of a
    # self-join. Other inner joins need none, so their sides can swap and their filters can move.
    ours, theirs = makeup(left.relation.rows), makeup(right.relation.rows)
    is_marked = bool(label or may_be_padded or ours.leaves & theirs.leaves or (ours.marks and theirs.marks))
    if is_marked:
        right = on_side(right, ours.marks + 1)
    shared = _shared_columns(left.relation, right.relation, join, context)
    fields = _joined_fields(left.relation, right.relation, shared, side, context)
    both = RowSet(fields, left.relation.rows, [left.relation, right.relation])
    scope = Scope(context, both, {**left.sources, **right.sources})
    conditions = [
        Node("=", edges([a.node, b.node], EdgeKind.TRANSFORMATION), unordered=True) for a, b in shared
    ]
    conditions += [bind(join.args[key], scope) for key in ("on", "match_condition") if join.args.get(key)]
    rows = _joined_rows(left.relation.rows, right.relation.rows, conditions, label if is_marked else None)
    rows.written = join
    if kind in ("SEMI", "ANTI"):
        kept = right if side == "RIGHT" else left
        return Scope(context, kept.relation.with_rows(rows), kept.sources)
    both.rows = rows
    return scope


def _joined_rows(left: Node, right: Node, conditions: list[Node], mark: str | None) -> Node:
    if mark is None:
        rows = restricted(left, conditions, EdgeKind.JOIN)
        rows.inputs.append(Edge(right, EdgeKind.ROWS))
        return rows
    condition = Node("on", edges(conditions, EdgeKind.TRANSFORMATION), is_conjunction=True)
    match = Node(f"marked join {mark}", [Edge(right, EdgeKind.ROWS), Edge(condition, EdgeKind.JOIN)])
    if mark in ("", "LEFT"):  # these treat each left row alone, so a filter on it may come before or after
        return restricted(left, [match], EdgeKind.ROWS)
    match.inputs.append(Edge(left, EdgeKind.ROWS))
    if mark == "POSITIONAL":
        match.inputs += edges([*carried_sorts(left), *carried_sorts(right)], EdgeKind.ROWS)
    return match


def _shared_columns(
    left: RowSet, right: RowSet, join: exp.Expr, context: QueryContext
) -> list[tuple[Field, Field]]:
    """The pairs of columns that USING or NATURAL equates."""
    if join.text("method").upper() == "NATURAL":
        if left.is_open or right.is_open:
            raise UntraceableError("it has a natural join with a table whose columns are unknown")
        return [(ours, theirs) for ours in left.fields if (theirs := right.find(ours.name))]

    def column(relation: RowSet, reference: exp.Expr) -> Field:
        name = context.case.written(reference.this if isinstance(reference, exp.Column) else reference)
        return relation.find(name) or Field(name, context.column_of(relation, name, reference))

    return [(column(left, each), column(right, each)) for each in join.args.get("using") or ()]


def _joined_fields(
    left: RowSet, right: RowSet, shared: Sequence[tuple[Field, Field]], side: str, context: QueryContext
) -> list[Field]:
    if not shared:
        return left.fields + right.fields
    merged = {}
    for ours, theirs in shared:
        either_side = Node("coalesce", edges([ours.node, theirs.node], EdgeKind.TRANSFORMATION))
        merged[ours] = Field(ours.name, {"FULL": either_side, "RIGHT": theirs.node}.get(side, ours.node))
    repeated = {theirs for _, theirs in shared}
    rest = [each for each in right.fields if each not in repeated]
    # The standard moves shared columns to the front; DuckDB leaves them where they were.
    if context.dialect == "duckdb":
        in_place = [merged.pop(each, each) for each in left.fields]
        return [*in_place, *merged.values(), *rest]
    return [*merged.values(), *(each for each in left.fields if each not in merged), *rest]
