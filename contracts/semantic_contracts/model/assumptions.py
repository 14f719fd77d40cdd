"""What all the project's metrics assume of each source table."""

from collections import defaultdict
from collections.abc import Iterable

from sqlglot import exp

from semantic_contracts.findings import digest
from semantic_lineage.analysis.comparisons import AssumptionFinder, Comparison, Key
from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.origins import origins
from semantic_lineage.trace.trace import Trace


class SourceAssumptions:
    def __init__(self, traces: Iterable[Trace]) -> None:
        self.comparisons: dict[ColumnName, dict[str, list[tuple[str, Comparison]]]] = defaultdict(dict)
        """By column, then by the mark of the test: each metric that makes it."""
        self.joins: dict[str, list[tuple[Key, Key]]] = {}
        """By metric."""
        self.event_times: dict[str, set[ColumnName]] = defaultdict(set)
        """By table: the columns that some metric's time is computed from."""
        self.dated_by: dict[str, set[ColumnName]] = {}
        """By metric: the source columns that its own time is computed from."""
        self.rolled_up: set[str] = set()
        """The metrics whose time comes from several rows, as a customer's first order does."""
        self.time_forms: dict[ColumnName, exp.Expr] = {}
        """How a metric's time is computed from a column, where it is from one alone."""
        finder, marks = AssumptionFinder(), dict[int, str]()
        for trace in traces:
            found = finder.of(trace)
            self.joins[trace.name] = list(dict.fromkeys(found.joins))
            for comparison in found.comparisons:
                if id(comparison.test) not in marks:
                    marks[id(comparison.test)] = _mark(comparison.test)
                mark = marks[id(comparison.test)]
                self.comparisons[comparison.column].setdefault(mark, []).append((trace.name, comparison))
            self.dated_by[trace.name] = set(origins(trace.root.parents()[0]) & trace.sources)
            self.time_forms |= (forms := finder.forms_of(trace.root.parents()[0]))
            if self.dated_by[trace.name] and not forms:
                self.rolled_up.add(trace.name)
            for column in self.dated_by[trace.name]:
                self.event_times[column.table].add(column)


def _mark(test: exp.Expr) -> str:
    """Made of the literals alone, so that neither a refactor nor an upgrade of sqlglot alters it."""
    return digest(*sorted(part.name or str(part.this) for part in test.find_all(exp.Literal, exp.Boolean)))


def lenient(test: exp.Expr) -> exp.Expr:
    """A model may filter out the rows that would fail its cast, and we test every row."""
    test = test.copy()
    for cast in [each for each in test.find_all(exp.Cast) if type(each) is exp.Cast and each.parent]:
        cast.replace(exp.TryCast(this=cast.this, to=cast.to))
    return test
