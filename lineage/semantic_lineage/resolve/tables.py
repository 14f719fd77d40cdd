"""The relations of whole tables, with a boundary node at each column and at the rows."""

from collections.abc import Iterable, Mapping

from semantic_lineage.core.identifiers import CaseRules, Name
from semantic_lineage.core.names import ColumnName
from semantic_lineage.resolve.loops import close_loop
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, Place, edges
from semantic_lineage.resolve.relations import Field, Guess, Odds, RowSet, any_name, part_of
from semantic_lineage.resolve.scope import lacking


def source_relation(
    table: str, columns: Mapping[str, str] | None, dropped: Mapping[str, str], case: CaseRules
) -> RowSet:
    """`columns` is None where they are unknown. `dropped` spells former columns, by lower-case name."""

    def column(name: str, type: str = "", *, is_missing: bool = False) -> Node:
        operation = f"column {table.lower()}.{name.lower()}"
        return Node(operation, place=Place(table, name), is_source=True, is_missing=is_missing, type=type)

    def derive(name: Name, _guesses: list[Guess]) -> Guess:
        former = dropped.get(name.shown.lower())
        odds = Odds.UNLISTED if columns is None else Odds.DROPPED if former else Odds.MISSING
        shown = former or name.shown
        node = column(shown, is_missing=columns is not None)
        return Guess(node, odds, frozenset({ColumnName(table, shown)}))

    names = {case.stored(spelled): type for spelled, type in (columns or {}).items()}
    fields = [Field(name, column(name.shown, type)) for name, type in names.items()]
    rows = Node(f"table {table.lower()}", place=Place(table), is_source=True)
    return RowSet(fields, rows, derive=derive, is_open=columns is None)


def model_relation(model: str, query: RowSet) -> RowSet:
    def column(name: Name, node: Node) -> Node:
        return Node(inputs=[Edge(node, EdgeKind.IDENTITY)], place=Place(model, name.shown))

    def derive(name: Name, guesses: list[Guess]) -> Guess:
        if not guesses or (guesses[0].ambiguous and guesses[0].odds is Odds.MISSING):
            return lacking(model, name)
        return guesses[0]._replace(node=column(name, guesses[0].node))

    fields: dict[str, Field] = {}
    for name, node in query.as_table().fields:
        if name.shown in fields:  # Snowflake's `val` and `"val"`
            name = name._replace(shown=f'"{name.key}"')
        fields[name.shown] = Field(name, column(name, node))
    rows = Node(inputs=[Edge(query.rows, EdgeKind.ROWS)], place=Place(model))
    return RowSet(list(fields.values()), rows, [query], derive)


def widened_relation(sql: str, names: Iterable[Name], inputs: Iterable[RowSet], *, is_open: bool) -> RowSet:
    """For SQL that cannot be followed: its rows and each of its columns depend on all that it reads."""
    everything = Node(f"untraced {sql}", unordered=True, written=sql)
    for relation in inputs:
        everything.inputs += [
            Edge(relation.rows, EdgeKind.ROWS),
            *edges(relation.values, EdgeKind.TRANSFORMATION),
        ]
    fields = [Field(name, part_of(everything, name.key)) for name in names]
    return RowSet(fields, everything, derive=any_name(everything), is_open=is_open)


class EarlierBuild:
    """What an incremental model sees when it reads itself."""

    def __init__(self) -> None:
        self.relation = RowSet([], Node("earlier rows"), derive=self._derive)
        self._asked: dict[Node, Name] = {}

    def _derive(self, name: Name, _guesses: list[Guess]) -> Guess:
        node = Node(f"earlier {name.key}")
        self._asked[node] = name
        return Guess(node, Odds.UNLISTED)

    def feeding(self, result: RowSet) -> RowSet:
        meanings = {self.relation.rows: result.rows}
        for stand_in, name in list(self._asked.items()):
            if found := result.find(name) or result.guess(name):
                meanings[stand_in] = found.node
        return close_loop(result, meanings)
