"""UNION, INTERSECT and EXCEPT, by position or by name."""

from sqlglot import exp

from semantic_lineage.core.identifiers import Name
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, edges, set_of
from semantic_lineage.resolve.relations import Field, Guess, Odds, RowSet, UntraceableError, either, likeliest
from semantic_lineage.resolve.scope import QueryContext


def combined(left: RowSet, right: RowSet, operation: exp.SetOperation, context: QueryContext) -> RowSet:
    is_union, is_distinct = isinstance(operation, exp.Union), bool(operation.args.get("distinct"))
    pairs = _paired(left, right, operation, context)
    fields = [Field(name, _united([ours, theirs])) for name, ours, theirs in pairs]
    label = operation.key.upper() + ("" if is_distinct else " ALL")
    rows = Node(label, edges([left.rows, right.rows], EdgeKind.ROWS), written=label)
    if (left.is_open or right.is_open) and not operation.args.get("by_name"):
        # Their columns are paired by name, which alone would hide a change in their order.
        rows.operation += str([[name.key for name, _ in side.fields] for side in (left, right)])

    def derive(name: Name, guesses: list[Guess]) -> Guess | None:
        best = likeliest(name, guesses)
        if best is None or (operation.args.get("by_name") and best.odds is Odds.MISSING):
            return best
        origins = best.origins.union(*(guess.origins for guess in guesses))
        ambiguous = any(guess.ambiguous for guess in guesses)
        return Guess(_united([guess.node for guess in guesses]), best.odds, origins, ambiguous)

    relation = RowSet(fields, rows, [left, right], derive)
    if is_distinct or not is_union:
        compared = set_of(context.every_value(relation))
        rows.inputs.append(Edge(compared, EdgeKind.GROUP_BY if is_union else EdgeKind.FILTER))
    return relation if is_union else left.with_rows(rows)


def _united(nodes: list[Node]) -> Node:
    return Node("union", edges(nodes, EdgeKind.IDENTITY))


def _paired(
    left: RowSet, right: RowSet, operation: exp.SetOperation, context: QueryContext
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

    def column(relation: RowSet, name: Name) -> Node:
        if found := relation.find(name):
            return found.node
        guess = relation.guess(name)
        if guess and guess.odds is Odds.UNLISTED:
            return guess.node
        return Node("null") if operation.args.get("by_name") else either([Node("null"), *relation.values])

    names = [each.name for each in left.fields] + [name for name, _ in right.fields if not left.find(name)]
    if operation.text("kind").upper() == "INNER":
        names = [name for name in names if left.find(name) and right.find(name)]
    return [(name, column(left, name), column(right, name)) for name in names]
