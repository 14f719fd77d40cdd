"""What a table or a query yields: named values, and one node for what decides its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from semantic_lineage.core.identifiers import Name
from semantic_lineage.core.names import ColumnName, find_name
from semantic_lineage.core.walks import inputs_first
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, edges


class UntraceableError(Exception):
    """The resolver cannot follow this SQL, so its model widens to all its inputs."""


class Field(NamedTuple):
    name: Name
    node: Node


class Odds(IntEnum):
    """How well a table explains a name that none lists."""

    MISSING = 0
    UNLISTED = 1
    """Its columns are unknown, so it may well have it."""
    DROPPED = 2
    """It used to have it."""


class Guess(NamedTuple):
    node: Node
    odds: Odds
    origins: frozenset[ColumnName] = frozenset()
    ambiguous: bool = False


def likeliest(_name: Name, guesses: list[Guess]) -> Guess | None:
    if not guesses:
        return None
    odds = max(guess.odds for guess in guesses)
    best = [guess for guess in guesses if guess.odds is odds]
    if len(best) == 1:
        return best[0]
    origins = frozenset[ColumnName]().union(*(guess.origins for guess in best))
    return Guess(either([guess.node for guess in best]), odds, origins, ambiguous=len(origins) > 1)


def either(nodes: Sequence[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else Node("either", edges(nodes, EdgeKind.IDENTITY))


Derive = Callable[[Name, list[Guess]], Guess | None]


@dataclass(eq=False, repr=False)
class RowSet:
    fields: list[Field]
    rows: Node
    starred: Sequence["RowSet"] = ()
    """The relations whose columns it takes by `*`, and with them any that they do not list."""
    derive: Derive = likeliest
    """Its own guess at an unlisted name, given those of the starred relations."""
    is_open: bool = False
    """It passes on the columns of a table whose columns are unknown."""
    _guesses: dict[str, Guess | None] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.is_open = self.is_open or any(relation.is_open for relation in self.starred)

    @property
    def values(self) -> list[Node]:
        return [each.node for each in self.fields]

    def find(self, name: Name) -> Field | None:
        # Columns declared in YAML are seldom spelled as the warehouse folds them, hence the second try.
        return self._by_key.get(name.key) or self._by_folded_key.get(name.key.lower())

    def guess(self, name: Name) -> Guess | None:
        """Where a name that is not listed would come from, through any depth of `select *`."""

        def undecided(relation: RowSet) -> Sequence[RowSet]:
            return () if name.key in relation._guesses else relation.starred

        for relation in inputs_first([self], undecided):
            if name.key not in relation._guesses:
                offers = [guess for each in relation.starred if (guess := each._guesses[name.key])]
                relation._guesses[name.key] = relation.derive(name, offers)
        return self._guesses[name.key]

    def with_rows(self, rows: Node) -> "RowSet":
        return self if rows is self.rows else RowSet(self.fields, rows, [self])

    def on_side(self, position: int) -> "RowSet":
        """Itself as one side of a join, which tells its values from the same ones on another side."""

        mark = f"side {position}"

        def marked(node: Node) -> Node:
            return Node(mark, [Edge(node, EdgeKind.IDENTITY)])

        def derive(_name: Name, guesses: list[Guess]) -> Guess | None:
            return guesses[0]._replace(node=marked(guesses[0].node)) if guesses else None

        return RowSet([Field(name, marked(node)) for name, node in self.fields], self.rows, [self], derive)

    def as_table(self, names: Sequence[Name] = ()) -> "RowSet":
        """Itself as another query sees it: its first columns renamed, and a second `id` called `id_1`."""
        if len(names) > len(self.fields) or (names and self.is_open):
            raise UntraceableError("a list of column names does not match the known columns that it renames")
        if not names and len(self._by_key) == len(self.fields):
            return self
        fields: dict[str, Field] = {}
        for position, (old, node) in enumerate(self.fields):
            name = wanted = names[position] if position < len(names) else old
            repeats = 0
            while name.key in fields:
                repeats += 1
                name = Name(*(f"{text}_{repeats}" for text in wanted))
            fields[name.key] = Field(name, node)
        return RowSet(list(fields.values()), self.rows, [self])

    @cached_property
    def _by_key(self) -> dict[str, Field]:
        return {each.name.key: each for each in reversed(self.fields)}

    @cached_property
    def _by_folded_key(self) -> dict[str, Field]:
        return {each.name.key.lower(): each for each in reversed(self.fields)}


def any_name(value: Node) -> Derive:
    """For a relation whose column names only the data can tell: each is some part of this value."""

    def derive(name: Name, _guesses: list[Guess]) -> Guess:
        return Guess(part_of(value, name.key), Odds.UNLISTED)

    return derive


def part_of(value: Node, name: str) -> Node:
    return _member(value, name) or Node(f"part {name}", [Edge(value, EdgeKind.TRANSFORMATION)])


def _member(struct: Node, name: str) -> Node | None:
    """What a field was built from, if that was in this model. It keeps the marks of the joins between."""
    marks = []
    while struct.copied and not struct.members and not struct.place:
        marks += [struct.operation] if struct.operation else []
        struct = struct.copied
    spelled = find_name(name, struct.members or ())
    if not (struct.members and spelled):
        return None
    member = struct.members[spelled]
    for mark in reversed(marks):
        member = Node(mark, [Edge(member, EdgeKind.IDENTITY)])
    return member
