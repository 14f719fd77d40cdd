"""A project's SQL models: their trees, the tables that they read, and their order."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from semantic_lineage.core.errors import EvaluationError, Location, invalid
from semantic_lineage.core.identifiers import CaseRules
from semantic_lineage.core.limits import refuse_excess
from semantic_lineage.core.names import REF_SCHEMA
from semantic_lineage.core.walks import inputs_first

_TREES_UNSHARED = 1000
"""Sharing takes time, and saves little memory in a smaller project."""
_MAY_WRITE = re.compile("into|insert|update|delete|merge")
_ANSI_CODE = re.compile(r"\x1b\[[0-9;]*m")
_RECURSES_WITHOUT_KEYWORD = frozenset({"snowflake", "tsql", "oracle", "sqlite"})

Reference = tuple[str, str, str]
"""A table's spelling if it could be a model, its name if it is none, and its path if it has a schema."""


@dataclass(frozen=True)
class Model:
    name: str
    sql: str | None
    """Rendered SQL, in which `ref('x')` reads `_ref."x"`. None if there is none, and `reason` says why."""
    file: str
    inputs: tuple[str, ...] = ()
    """Declared parents, which stand in where the SQL is absent or does not parse."""
    reason: str = ""


@dataclass(frozen=True)
class Synonyms:
    """The other names that SQL may use for a table, which come from where it is built."""

    aliases: Mapping[str, str] = field(default_factory=dict)
    """By table: its name in the warehouse, where that differs. Columns are qualified by this one."""
    relations: Mapping[str, str] = field(default_factory=dict)
    """The model that is built as each `schema.table` or `database.schema.table`."""

    def __or__(self, other: "Synonyms") -> "Synonyms":
        return Synonyms({**self.aliases, **other.aliases}, {**self.relations, **other.relations})


def ref_table(name: str) -> exp.Table:
    return exp.Table(this=exp.to_identifier(name, quoted=True), db=exp.to_identifier(REF_SCHEMA))


def is_named(table: exp.Table) -> bool:
    """Whether this reads a table or a CTE, as opposed to calling a table function."""
    this = table.this
    return isinstance(this.expression if isinstance(this, exp.Dot) else this, exp.Identifier)


def recursive_step(cte: exp.CTE, clause: exp.With, dialect: str) -> exp.Expr | None:
    """The branch of a CTE in which its own name means itself."""
    body = cte.this.unnest()
    may_recurse = clause.args.get("recursive") or dialect in _RECURSES_WITHOUT_KEYWORD
    return body.expression if may_recurse and isinstance(body, exp.Union) else None


class Models(Mapping[str, Model]):
    def __init__(
        self,
        models: Iterable[Model],
        dialect: str,
        synonyms: Synonyms | None = None,
        rewrite: Callable[[exp.Query], None] | None = None,
    ) -> None:
        """`rewrite` changes each tree as it is parsed."""
        self.dialect = dialect
        self.synonyms = synonyms or Synonyms()
        self._rewrite = rewrite
        self.case = CaseRules(dialect)
        self._models = {model.name: model for model in models}
        self._spellings = {name.lower(): name for name in self._models}
        self._trees: dict[str, exp.Query | str] = {}
        self._inputs: dict[str, tuple[str, ...]] = {}
        self._identifiers: dict[tuple[object, ...], exp.Expr] = {}
        self.references: dict[str, list[Reference]] = {}
        """The tables that each SQL text names. Filling it from an earlier run spares parsing."""

    def __getitem__(self, name: str) -> Model:
        return self._models[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def without(self, name: str) -> "Models":
        """The same models, already parsed, with this one as a leaf."""
        others = Models((model for model in self.values() if model.name != name), self.dialect, self.synonyms)
        others._trees, others.references = self._trees, self.references
        return others

    def tree(self, name: str) -> exp.Query:
        """The model's query. It is shared, so copy it before changing it."""
        if name not in self._trees:
            self._trees[name] = parsed = _query_or_reason(self[name], self.dialect)
            if not isinstance(parsed, str):
                self._spell_out_aliases(parsed)
                if self._rewrite:
                    self._rewrite(parsed)
                if len(self._trees) > _TREES_UNSHARED:
                    self._share_identifiers(parsed)
        tree = self._trees[name]
        if isinstance(tree, str):
            raise EvaluationError(" ".join(f"model `{name}` {tree}".split()))
        return tree

    def parses(self, name: str) -> bool:
        with suppress(EvaluationError):
            return bool(self.tree(name))
        return False

    def name_of(self, table: exp.Table) -> str:
        """The name of a table that is no CTE."""
        return self._resolved(_reference(table))

    def tables_in(self, tree: exp.Expr) -> list[tuple[exp.Table, str]]:
        """Every reference to a real table, with its name."""
        tables = (table for table in tree.find_all(exp.Table, bfs=False) if is_named(table))
        return [(table, self.name_of(table)) for table in tables if not self._is_cte(table, tree)]

    def inputs(self, name: str) -> tuple[str, ...]:
        """The other tables that a model reads. A leaf has none."""
        if name not in self._models:
            return ()
        if name not in self._inputs:
            sql = self[name].sql or ""
            try:
                if sql not in self.references:
                    self.references[sql] = [_reference(table) for table, _ in self.tables_in(self.tree(name))]
                read = list(map(self._resolved, self.references[sql]))
            except EvaluationError:
                read = [self._model_named(table) or table for table in self[name].inputs]
            self._inputs[name] = tuple(table for table in dict.fromkeys(read) if table != name)
        return self._inputs[name]

    def upstream(self, names: Iterable[str]) -> list[str]:
        """These tables and all above them, parents first."""
        order = list(inputs_first(names, self.inputs))
        placed: set[str] = set()
        for name in order:
            for parent in self.inputs(name):
                if parent not in placed:
                    cycle = " -> ".join([name, *self._route(parent, name)])
                    message = f"models read each other in a cycle: {cycle}"
                    raise invalid(message, Location(self[name].file))
            placed.add(name)
        return order

    def below(self, tables: Iterable[str]) -> list[str]:
        """The other models that read these tables, however indirectly, parents first."""
        reached = dict.fromkeys(tables, False)
        for model in inputs_first(self, self.inputs) if reached else ():
            if model not in reached and any(table in reached for table in self.inputs(model)):
                reached[model] = True
        return [name for name, is_below in reached.items() if is_below]

    def _route(self, start: str, end: str) -> list[str]:
        routes = {start: [start]}
        queue = [start]
        for name in queue:
            for parent in self.inputs(name):
                if parent not in routes:
                    routes[parent] = [*routes[name], parent]
                    queue.append(parent)
        return routes[end]

    def _resolved(self, reference: Reference) -> str:
        spelling, name, path = reference
        return self._model_named(spelling) or self.synonyms.relations.get(path, name)

    def _spell_out_aliases(self, tree: exp.Query) -> None:
        """`people.id` is a column of `ref('users')`, where that is built as `people`."""
        for table in tree.find_all(exp.Table) if self.synonyms.aliases else ():
            alias = self.synonyms.aliases.get(table.name.lower())
            if alias and table.db.lower() == REF_SCHEMA and not table.alias:
                columns = list(tree.find_all(exp.Column))
                if used := next((c.args["table"] for c in columns if c.table.lower() == alias.lower()), None):
                    table.set("alias", exp.TableAlias(this=used.copy()))
                    for column in columns:
                        if (column.db.lower(), column.table.lower()) == (REF_SCHEMA, table.name.lower()):
                            column.set("db", None)
                            column.set("table", used.copy())

    def _share_identifiers(self, tree: exp.Query) -> None:
        """Repeats of columns' names are half of a project's memory. A copy gets its own again."""
        for column in list(tree.find_all(exp.Column)):
            for key, part in column.args.items():
                if type(part) is exp.Identifier and not part.comments:
                    column.args[key] = shared = self._identifiers.setdefault((key, *part.args.values()), part)
                    if shared is part:
                        part.meta.clear()  # Its place in the file.

    def _model_named(self, name: str) -> str | None:
        return name if name in self._models else self._spellings.get(name.lower())

    def _is_cte(self, table: exp.Table, root: exp.Expr) -> bool:
        """A query sees all its CTEs, a CTE those before it, and a recursive step its own too."""
        if table.db:
            return False
        wanted, inside = self.case.written(table.this).key, set()
        node: exp.Expr | None = table
        while node is not None:
            inside.add(id(node))
            clause: Any = node.args.get("with_")
            for cte in clause.expressions if clause else ():
                is_own = id(cte) in inside
                is_seen = not is_own or id(recursive_step(cte, clause, self.dialect)) in inside
                if is_seen and self.case.written(cte.args["alias"].this).key == wanted:
                    return True
                if is_own:
                    break
            node = None if node is root else node.parent
        return False


def _reference(table: exp.Table) -> Reference:
    name, schema = table.name, table.db.lower()
    if schema == REF_SCHEMA:
        return name, name if table.this.args.get("quoted") else name.lower(), ""
    if not schema:
        return name, name.lower(), ""
    return "", f"{schema}.{name.lower()}", ".".join(filter(None, (table.catalog, schema, name))).lower()


def _query_or_reason(model: Model, dialect: str) -> exp.Query | str:
    if model.sql is None:
        return f"has no SQL: {model.reason}" if model.reason else "has no SQL"
    try:
        refuse_excess(model.sql, dialect)
        parsed = sqlglot.parse(model.sql, dialect=dialect)
    except RecursionError:
        return "does not parse: it is nested too deeply"
    except Exception as error:  # sqlglot's function builders raise plain errors on odd arguments
        return f"does not parse: {_complaint(error)}"
    statements = [each for each in parsed if each and not isinstance(each, exp.Semicolon)]
    if len(statements) != 1:
        return f"must be one query, but holds {len(statements)} statements"
    query = statements[0]
    if isinstance(query, exp.Pivot | exp.Values):
        return _select_all_from(query)
    # SELECT INTO and a DELETE inside a CTE are queries to sqlglot, but they write.
    writes = (exp.Into, exp.Insert, exp.Update, exp.Delete, exp.Merge)
    if not isinstance(query, exp.Query) or (_MAY_WRITE.search(model.sql.lower()) and query.find(*writes)):
        return "must be a query that only reads, such as SELECT"
    if isinstance(query, exp.Select) and not query.expressions:
        return "does not parse: it selects nothing"
    _spell_out_tables(query, dialect)
    return query


def _select_all_from(statement: exp.Expr) -> exp.Query:
    source = statement if isinstance(statement, exp.Values) else exp.Subquery(this=statement)
    return exp.Select(expressions=[exp.Star()], from_=exp.From(this=source))


def _complaint(error: Exception) -> str:
    if isinstance(error, ParseError) and error.errors:
        first = error.errors[0]
        # The rest of such a description is sqlglot's own classes and tokens.
        description = re.split(r" (?:but got|for) <", str(first["description"]))[0]
        return f"{description} at line {first['line']}, near `{first['highlight']}`"
    return _ANSI_CODE.sub("", str(error) if isinstance(error, SqlglotError) else repr(error))


def _spell_out_tables(query: exp.Query, dialect: str) -> None:
    """Rewrites them in place, to SQL with the same meaning."""
    if dialect == "bigquery":
        _spell_out_unnests(query)
    elif dialect in ("snowflake", "spark", "databricks"):
        _spell_out_names(query, dialect)


def _spell_out_unnests(query: exp.Query) -> None:
    """In a subquery, `FROM u.tags` unnests a column of the outer query, but parses as a table."""
    for table in [each for each in query.find_all(exp.Table) if each.db and not each.catalog]:
        aliases: set[str] = set()
        part: exp.Expr = table
        while outer := part.parent:
            if isinstance(outer, exp.Select) and part.arg_key not in ("with_", "from_", "joins"):
                clauses = [outer.args.get("from_"), *(outer.args.get("joins") or ())]
                aliases |= {clause.this.alias.lower() for clause in clauses if clause}
            part = outer
        if table.db.lower() in aliases:
            alias = exp.TableAlias(columns=[exp.to_identifier(table.alias_or_name)])
            table.replace(exp.Unnest(expressions=[exp.column(table.this, table.args["db"])], alias=alias))


def _spell_out_names(query: exp.Query, dialect: str) -> None:
    """`IDENTIFIER('raw.orders')` and `TABLE('raw.orders')`."""
    for source in list(query.find_all(exp.Table, exp.TableFromRows)):
        name = source.this
        if name and name.key == "dynamicidentifier":
            name = name.this
        if name and name.is_string:
            with suppress(SqlglotError):
                table = exp.to_table(name.name, dialect=dialect)
                for key, value in source.args.items():
                    if key != "this" and value:
                        table.set(key, value)
                source.replace(table)
