"""The lineage of a project. A model is resolved when something below it is first asked about, and once."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import ErrorLevel

from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.models import Models
from semantic_lineage.core.names import ColumnName, find_name
from semantic_lineage.core.walks import inputs_first
from semantic_lineage.resolve.nodes import Edge, EdgeKind, Node, edges, reached, within_table
from semantic_lineage.resolve.queries import resolve_query
from semantic_lineage.resolve.relations import RowSet, UntraceableError
from semantic_lineage.resolve.scope import Notes, QueryContext
from semantic_lineage.resolve.tables import EarlierBuild, model_relation, source_relation, widened_relation
from semantic_lineage.trace.fingerprints import Digests
from semantic_lineage.trace.origins import origins
from semantic_lineage.trace.repair import is_spare, without_references
from semantic_lineage.trace.trace import Trace

_USUAL_COPIES = 3


class Lineage:
    def __init__(
        self, models: Models, schemas: Mapping[str, Mapping[str, str]], formerly: Collection[ColumnName] = ()
    ) -> None:
        """`schemas` gives each leaf table's columns and their types; a leaf that it omits may have any.

        `formerly` lists source columns that used to exist, to tell which table lost an unqualified name.
        """
        self.models = models
        self._schemas = {table.lower(): columns for table, columns in schemas.items()}
        self._dropped: dict[str, dict[str, str]] = {}
        for table, column in formerly:
            self._dropped.setdefault(table.lower(), {})[column.lower()] = column
        self._relations: dict[str, RowSet] = {}
        self._notes: dict[str, Notes] = {}
        self._doubts: dict[str, str] = {}
        self._digests: Digests = {}
        self._sources: dict[Node, frozenset[ColumnName]] = {}

    def trace(self, name: str, query: exp.Query) -> Trace:
        """What a metric's query depends on, in any of its columns or its rows."""
        inputs = [table for _, table in self.models.tables_in(query)]
        self._resolve(inputs)
        notes = Notes(name)
        relation = self._follow(query, notes, inputs)
        if relation.is_open:
            notes.doubts.append("it selects every column of a table whose columns are unknown")
        root = Node(
            "metric", [*edges(relation.values, EdgeKind.IDENTITY), Edge(relation.rows, EdgeKind.ROWS)]
        )
        trace = Trace(name, query, root, self.models, self._relations, self._doubts, self._digests)
        if notes.doubts:
            trace.unresolved[name] = _reason(notes)
        return trace

    def columns(self, model: str) -> list[str]:
        return [each.name.shown for each in self.relation(model).fields]

    def sources(self, column: ColumnName) -> frozenset[ColumnName]:
        """The leaf columns behind a column: by its value, or by the rows of its table."""
        return self._leaves(self.relation(column.table).rows).union(*map(self._leaves, self.values(column)))

    def source_names(self, model: str) -> dict[str, list[str]]:
        """`sources` of each of its columns, as sorted names. Columns that have the same ones share a list."""
        relation = self.relation(model)
        by_rows = self._leaves(relation.rows)
        common, shared = sorted(map(str, by_rows)), dict[frozenset[ColumnName], list[str]]()
        names = {}
        for name, node in relation.fields:
            if (leaves := self._leaves(node)) not in shared:
                shared[leaves] = sorted([*common, *map(str, leaves - by_rows)])
            names[name.shown] = shared[leaves]
        return names

    def origins(self, column: ColumnName) -> frozenset[ColumnName]:
        """The column, and the source and model columns that its value is computed from."""
        return frozenset([column]).union(*map(origins, self.values(column)))

    def unresolved(self, models: Collection[str] | None = None) -> dict[str, str]:
        """Why each of these models, by default all, that could not be traced exactly could not."""
        models = self.models if models is None else models
        self._resolve(models)
        return {model: self._doubts[model] for model in sorted(self._doubts.keys() & set(models))}

    def missing(self, model: str) -> frozenset[ColumnName]:
        """The columns that the model's own SQL mentions and that do not exist."""
        self._resolve([model])
        return frozenset(self._notes[model].missing if model in self._notes else ())

    def pruned(self, model: str, trace: Trace) -> exp.Query:
        """The model's tree with NULL for missing columns, and for what the trace does not need."""
        relation, tree = self.relation(model), self.models.tree(model)
        needed = {id(node.written) for node in reached([trace.root])}
        selected = (node.written for value in relation.values for node in within_table(value))
        blanks = [*self._notes[model].dangling, *(s for s in selected if id(s) not in needed and is_spare(s))]
        return without_references(tree, blanks) if blanks else tree

    def relation(self, table: str) -> RowSet:
        if table not in self._relations:
            self._resolve([table])
        return self._relations[table]

    def values(self, column: ColumnName) -> list[Node]:
        """The column's node, or none if its table cannot have it."""
        relation = self.relation(column.table)
        listed = {name.shown: node for name, node in relation.fields}
        if shown := find_name(column.column, listed):
            return [listed[shown]]
        guess = relation.guess(self.models.case.stored(column.column))
        return [guess.node] if guess else []

    def _leaves(self, root: Node) -> frozenset[ColumnName]:
        known, asked = self._sources, root
        for _ in range(_USUAL_COPIES):  # Most columns are copies of one that is known by now.
            if root not in known and len(root.inputs) == 1 and not root.is_source:
                root = root.inputs[0].node
        if root not in known:
            for node in inputs_first([root], lambda node: () if node in known else node.parents()):
                if node not in known:
                    behind = [known[parent] for parent, _ in node.inputs if parent in known]
                    own = [node.column] if node.is_source and node.column else ()
                    known[node] = behind[0] if len(behind) == 1 else frozenset(own).union(*behind)
        known[asked] = known[root]
        return known[root]

    def _resolve(self, tables: Iterable[str]) -> None:
        done = self._relations
        for table in inputs_first(tables, lambda table: () if table in done else self.models.inputs(table)):
            if table not in done:
                done[table] = self._model(table) if table in self.models else self._source(table)

    def _source(self, table: str) -> RowSet:
        key = table.lower()
        return source_relation(table, self._schemas.get(key), self._dropped.get(key, {}), self.models.case)

    def _model(self, name: str) -> RowSet:
        notes = self._notes[name] = Notes(name)
        inputs = self.models.inputs(name)
        try:
            if any(table not in self._relations for table in inputs):
                above = inputs_first([name], self.models.inputs)
                inputs = tuple(table for table in above if table not in self.models)
                self._resolve(inputs)
                raise EvaluationError(f"model `{name}` is in a cycle of models that read each other")
            relation = self._follow(self.models.tree(name), notes, inputs, may_read_itself=True)
        except EvaluationError as error:
            notes.doubts.append(str(error))
            text = " ".join((self.models[name].sql or "").split())
            relation = widened_relation(text, [], [self._relations[table] for table in inputs], is_open=True)
        if notes.doubts:
            self._doubts[name] = _reason(notes)
        return model_relation(name, relation)

    def _follow(
        self, query: exp.Query, notes: Notes, inputs: Collection[str], *, may_read_itself: bool = False
    ) -> RowSet:
        earlier: list[EarlierBuild] = []

        def read_table(table: exp.Table) -> RowSet:
            name = self.models.name_of(table)
            if not may_read_itself or name != notes.table:
                return self._relations[name]
            if not inputs:
                raise UntraceableError("it reads no table but itself")
            if not earlier:
                earlier.append(EarlierBuild())
            return earlier[0].relation

        context = QueryContext(self.models.dialect, self.models.case, notes, read_table, resolve_query)
        try:
            relation = resolve_query(query, context)
            return earlier[0].feeding(relation) if earlier else relation
        except UntraceableError as error:
            notes.doubts = [str(error)]
        except Exception as error:  # sqlglot accepts more than any engine, and no tree may stop the run
            notes.doubts = [f"its SQL has a shape that cannot be followed ({type(error).__name__}: {error})"]
        notes.missing.clear()
        return self._widened(query, inputs)

    def _widened(self, query: exp.Query, inputs: Iterable[str]) -> RowSet:
        text, names = "", []
        with suppress(RecursionError):
            names = [self.models.case.stored(name.lower()) for name in query.named_selects if name.strip("*")]
            text = query.sql(self.models.dialect, comments=False, unsupported_level=ErrorLevel.IGNORE)
        text = text or " ".join(f"{each.key} {each.name}" for each in query.walk() if each.is_leaf())
        read = [self._relations[table] for table in inputs]
        return widened_relation(text, names, read, is_open=not names or query.is_star)


def _reason(notes: Notes) -> str:
    return "; ".join(dict.fromkeys(notes.doubts))
