"""What a name means at one point of a query."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from semantic_lineage.core.identifiers import CaseRules, Name
from semantic_lineage.core.names import ColumnName
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, Place, edges
from semantic_lineage.resolve.relations import Guess, Odds, RowSet, either, part_of

# Words that parse as columns, but that the engine supplies.
_BUILT_IN = frozenset(
    {"rowid", "rownum", "ctid", "sysdate", "user", "current_role", "current_schema", "current_catalog"}
    | {"_partitiontime", "_partitiondate", "_table_suffix", "_file_name", "_metadata"}
)
_DATE_PARTS = frozenset(
    {"year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"}
    | {"isoyear", "isoweek", "dayofweek", "dayofyear", "epoch"}
)
_HAS_ROW_VALUES = frozenset({"bigquery", "duckdb", "postgres"})
_TAKES_A_ROW = re.compile("json|hash|arrayagg", re.IGNORECASE)


@dataclass
class Notes:
    """What resolving one model or metric found wrong."""

    table: str
    doubts: list[str] = field(default_factory=list)
    missing: set[ColumnName] = field(default_factory=set)
    dangling: list[exp.Expr] = field(default_factory=list)
    """The references to the missing columns."""


@dataclass(frozen=True)
class QueryContext:
    """What a query sees of its surroundings."""

    dialect: str
    case: CaseRules
    notes: Notes
    read_table: Callable[[exp.Table], RowSet]
    resolve_query: Callable[[exp.Expr, "QueryContext"], RowSet]
    """Handed down because queries hold expressions, which hold queries."""
    ctes: Mapping[str, RowSet] = field(default_factory=dict)
    outer: "Scope | None" = None
    is_correlated: bool = True
    """False for a subquery in FROM, which sees its neighbours only as a last resort."""

    def with_cte(self, name: Name, relation: RowSet) -> "QueryContext":
        return replace(self, ctes={**self.ctes, name.key: relation})

    def every_value(self, relation: RowSet) -> list[Node]:
        if relation.is_open:
            self.notes.doubts.append("it uses every column of a table whose columns are unknown")
        return relation.values

    def column_of(self, relation: RowSet, name: Name, reference: exp.Expr) -> Node:
        found = relation.find(name)
        return found.node if found else self.settle(relation.guess(name), name, reference)

    def settle(self, guess: Guess | None, name: Name, reference: exp.Expr) -> Node:
        """The node for a name that no relation lists."""
        if guess and guess.odds is Odds.UNLISTED:
            if guess.ambiguous:
                tables = " or ".join(sorted({origin.table for origin in guess.origins}))
                self.notes.doubts.append(f"`{name.shown}` may come from {tables}, whose columns are unknown")
            return guess.node
        if guess is None or (guess.ambiguous and guess.odds is Odds.MISSING):
            guess = lacking(self.notes.table, name)
        self.notes.missing |= guess.origins
        self.notes.dangling.append(reference)
        return guess.node


def column_names(alias: exp.Expr | None, context: QueryContext) -> list[Name]:
    columns = alias.args.get("columns") or () if alias else ()
    return [context.case.written(each.this if isinstance(each, exp.ColumnDef) else each) for each in columns]


def lacking(model: str, name: Name) -> Guess:
    node = Node(f"missing {name.key}", place=Place(model, name.shown), is_missing=True)
    return Guess(node, Odds.MISSING, frozenset({ColumnName(model, name.shown)}))


@dataclass(eq=False)
class Scope:
    """The names inside one SELECT."""

    context: QueryContext
    relation: RowSet
    """All of FROM, as `*` sees it."""
    sources: dict[str, RowSet] = field(default_factory=dict)
    aliases: dict[str, Node] = field(default_factory=dict)
    windows: dict[str, exp.Window] = field(default_factory=dict)
    aggregates: set[Node] = field(default_factory=set)
    # The rows that aggregates and windows run over. They get their inputs once the select list is
    # bound, because WHERE and GROUP BY may use its aliases.
    filtered_rows: Node = field(default_factory=Node)
    grouped_rows: Node = field(default_factory=Node)

    @classmethod
    def empty(cls, context: QueryContext) -> "Scope":
        return cls(context, RowSet([], Node("one row")))

    def inner(self, *, is_correlated: bool = True) -> QueryContext:
        return replace(self.context, outer=self, is_correlated=is_correlated)

    def source_named(self, qualifier: Sequence[exp.Expr]) -> RowSet | None:
        key = ".".join(self.context.case.written(part).key for part in qualifier[-2:])
        return self.sources.get(key.lower())

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.context.outer

    def lookup(self, parts: Sequence[exp.Expr], reference: exp.Expr, *, aliases_first: bool = False) -> Node:
        """The meaning of `a.b.c`: any leading parts name a table, and any trailing ones a struct's fields."""
        position, node = self._qualified(parts, reference) or (0, None)
        node = node or self._unqualified(self.context.case.written(parts[0]), reference, aliases_first)
        for part in parts[position + 1 :]:
            node = part_of(node, part.name)
        return node

    def may_know(self, name: Name) -> bool:
        if self.relation.find(name) or name.key in self.aliases or name.key.lower() in self.sources:
            return True
        guess = self.relation.guess(name)
        return guess is not None and guess.odds is not Odds.MISSING

    def whole_row(self, relation: RowSet) -> Node:
        names = ",".join(each.name.key for each in relation.fields)
        values = edges(self.context.every_value(relation), EdgeKind.TRANSFORMATION)
        members = None if relation.is_open else {name.spelled: node for name, node in relation.fields}
        return Node(f"row {names}", values, members=members)

    def _qualified(self, parts: Sequence[exp.Expr], reference: exp.Expr) -> tuple[int, Node] | None:
        if len(parts) == 1:
            return None
        written = self.context.case.written
        for depth, scope in enumerate(self.outwards()):
            for position in range(min(len(parts) - 1, 3), 0, -1):
                if source := scope.source_named(parts[:position]):
                    name = written(parts[position])
                    if not source.find(name) and scope.relation.find(written(parts[0])):
                        return None  # a struct that is named like its table
                    return position, _from_outside(self.context.column_of(source, name, reference), depth)
        return None

    def _unqualified(self, name: Name, reference: exp.Expr, aliases_first: bool) -> Node:
        if aliases_first and name.key in self.aliases:
            return self.aliases[name.key]
        # Tables whose columns are unknown may hide what lies further out, so both count.
        unlisted: list[Guess] = []
        known = None
        for depth, scope in enumerate(self.outwards()):
            if found := scope.relation.find(name):
                known = _from_outside(found.node, depth)
                break
            if (source := scope.sources.get(name.key.lower())) and scope._means_a_row(name, reference):
                return _from_outside(scope.aliases.get(name.key) or self.whole_row(source), depth)
            if (guess := scope.relation.guess(name)) and guess.odds is Odds.UNLISTED:
                unlisted.append(guess)
            if (known := scope.aliases.get(name.key)) or (unlisted and not scope.context.is_correlated):
                break
        if known and not unlisted:
            return known
        if not known and _is_keyword(name, reference):
            return Node(f"keyword {name.key}")
        if not unlisted:
            return self.context.settle(self._likely_home(name), name, reference)
        nodes = [self.context.settle(guess, name, reference) for guess in unlisted]
        return either([*nodes, known] if known else nodes)

    def _means_a_row(self, name: Name, reference: exp.Expr) -> bool:
        """For a table's name on its own. Among unknown columns, one may well be named like its table."""
        guess = self.relation.guess(name)
        if name.key in self.aliases or not (guess and guess.odds is Odds.UNLISTED):
            return True
        is_its_own_name = any(key.endswith(f".{name.key.lower()}") for key in self.sources)
        call = reference.parent.name if isinstance(reference.parent, exp.Anonymous) else ""
        takes_a_row = _TAKES_A_ROW.search(call or (reference.parent or reference).key)
        return self.context.dialect in _HAS_ROW_VALUES and bool(takes_a_row or not is_its_own_name)

    def _likely_home(self, name: Name) -> Guess | None:
        guesses = [guess for scope in self.outwards() if (guess := scope.relation.guess(name))]
        return max(guesses, key=lambda guess: guess.odds, default=None)


def _from_outside(value: Node, depth: int) -> Node:
    """Tells an outer query's column from the same column of a subquery that reads the same table."""
    return Node(f"outer {depth}", [Edge(value, EdgeKind.IDENTITY)]) if depth else value


def _is_keyword(name: Name, reference: exp.Expr) -> bool:
    word = name.key.lower()
    # sqlglot cannot know which arguments of a function that it does not know are date parts.
    return word in _BUILT_IN or (word in _DATE_PARTS and isinstance(reference.parent, exp.Anonymous))
