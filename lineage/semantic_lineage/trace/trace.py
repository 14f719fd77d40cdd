"""Everything that one metric depends on."""

from collections.abc import Mapping
from functools import cached_property
from heapq import heappop, heappush
from itertools import count, groupby

from sqlglot import exp

from semantic_lineage.core.models import Models
from semantic_lineage.core.names import ColumnName, find_name
from semantic_lineage.resolve.nodes import VALUE_KINDS, Node, boundary_inputs, reached
from semantic_lineage.resolve.relations import RowSet
from semantic_lineage.trace.fingerprints import Digests, digest


class Trace:
    def __init__(
        self,
        name: str,
        query: exp.Query,
        root: Node,
        models: Models,
        relations: Mapping[str, RowSet],
        doubts: Mapping[str, str],
        digests: Digests,
    ) -> None:
        self.name = name
        self.query = query
        self.root = root
        self.dialect = models.dialect
        self._project = models
        self._relations = relations
        self.digests = digests
        self.boundaries = [node for node in reached([root]) if node.place]
        """The columns and rows of the tables on its path, each after those that it is computed from."""

        columns = [(node, column) for node in self.boundaries if (column := node.column)]
        rows = [
            (node, node.place.table) for node in self.boundaries if node.place and node.place.column is None
        ]
        self.columns = frozenset(column for _, column in columns)
        """Source and model columns."""
        self.sources = frozenset(column for node, column in columns if node.is_source)
        """Leaf columns, however they matter."""
        self.missing = frozenset(column for node, column in columns if node.is_missing)
        """Columns that it needs and that do not exist, under the table that should have them."""
        self.tables = frozenset(table for node, table in rows if node.is_source)
        """Leaf tables, including those that only decide rows."""
        self.models = frozenset(table for node, table in rows if not node.is_source)
        self.unresolved = {table: doubts[table] for table in sorted(self.models & doubts.keys())}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the logic on its path, down to the source columns but without their types."""
        return digest(self.root, self.digests)

    def sql_of(self, model: str) -> str | None:
        return self._project[model].sql if model in self._project else None

    def rows_of(self, table: str) -> Node:
        return self._relations[table].rows

    def declares(self, column: ColumnName) -> bool:
        """Whether a table on its path has this column, be the column on the path or not."""
        relation = self._relations.get(column.table)
        return bool(relation and find_name(column.column, (each.name.shown for each in relation.fields)))

    def path(self, subject: ColumnName | str) -> list[str]:
        """A shortest chain of names from a column or table to the metric; empty if it is not on the path."""
        name = find_name(str(subject), self._routes)
        if name is None:
            return [self.name] if subject == self.name else []
        chain = []
        node = self._routes[name]
        while node is not self.root:
            chain.append(str(node.place))
            node = self._readers[node]
        return [*(name for name, _ in groupby(chain)), self.name]

    @cached_property
    def _routes(self) -> dict[str, Node]:
        return {str(node.place): node for node in reversed(self._readers)}

    @cached_property
    def _readers(self) -> dict[Node, Node]:
        """Each boundary's next step to the metric: by the fewest filters and joins, then the fewest steps."""
        readers: dict[Node, Node] = {}
        tie_breaker = count()
        queue = [(0, 0, next(tie_breaker), self.root, self.root)]
        while queue:
            detours, steps, _, node, reader = heappop(queue)
            if node in readers:
                continue
            readers[node] = reader
            for parent, kind in boundary_inputs(node):
                heappush(
                    queue, (detours + (kind not in VALUE_KINDS), steps + 1, next(tie_breaker), parent, node)
                )
        del readers[self.root]
        return readers
