"""Value sets and classes of personal data, for the source columns on the metrics' paths."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from sqlglot import exp

from semantic.commands.init.draft import REPLAYED_DAYS, Clause, Draft
from semantic.commands.init.measurements import MOST_VALUES, ColumnSample, common_values
from semantic_contracts.findings import MAX_VALUE_LENGTH
from semantic_contracts.measure.aggregates import OwnQuery, first_column
from semantic_contracts.measure.planner import Planner
from semantic_contracts.model.context import Context
from semantic_contracts.pii.suggestions import Suggestion, suggest_class
from semantic_contracts.watch.table import WatchedTable
from semantic_contracts.wording import counted, listed
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName
from semantic_lineage.resolve.nodes import reached
from semantic_lineage.trace.origins import original

_SETTLED = timedelta(days=14)  # In its first days, all of a table's values are new.
_FEW_VALUES, _RARE = 10, 0.002
_KEY_NAME = re.compile(r"(^|_)(id|key|uuid|sku)$", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    context: Context
    planner: Planner

    def propose_classes(self, draft: Draft) -> None:
        for column, (pii_class, reason) in self._suggestions.items():
            if column in self._readers and draft.claim(column, "pii_classification"):
                metric, evidence = self._readers[column], f"a suggestion, {reason}"
                draft.clauses.append(Clause(metric, "pii_classification", pii_class.value, evidence, column))
            elif not self.context.metrics.reading(column) and draft.claim(column, "pii_classification"):
                draft.note(column, f"may be {pii_class} ({reason}), but no metric reads it")

    def propose_value_sets(self, draft: Draft) -> None:
        catalog = self.context.catalog
        wanted = {
            column: common_values(column.table, catalog.column(column))
            for column in self._readers
            if self._may_be_a_category(column) and draft.claim(column, "expected_values")
        }
        results = self.planner.measure(wanted.values())
        for column, need in wanted.items():
            with passed_over(EvaluationError):
                counts = results[need]
                if not (_is_closed(counts) and self.may_write(column, counts)):
                    continue
                if len(counts) > _FEW_VALUES and min(counts.values()) < _RARE * sum(counts.values()):
                    draft.note(
                        column, "no expected_values: some of its values are rare, so others may be unseen"
                    )
                elif late := self._late_comers(column):
                    gained = f"it gained {counted(late, 'value')} in the last {REPLAYED_DAYS} days"
                    draft.note(column, f"no expected_values: {gained}")
                else:
                    metric, evidence = self._readers[column], self._evidence(column, counts)
                    draft.clauses.append(Clause(metric, "expected_values", tuple(counts), evidence, column))

    def _late_comers(self, column: ColumnName) -> int:
        """The values that would have broken a set of the earlier ones. More of them will come."""
        table = WatchedTable(self.context, column.table)
        if not table.clock:
            return 0
        value = table.value(column)
        query = table.rows().select(exp.Min(this=table.clock.day)).where(value.is_(exp.null()).not_())
        firsts = list(
            filter(None, self.planner.result(OwnQuery(column.table, query.group_by(value), first_column)))
        )
        since = self.context.today - timedelta(days=REPLAYED_DAYS)
        return sum(first >= max(since, min(firsts) + _SETTLED) for first in firsts)

    def may_write(self, column: ColumnName, values: Iterable[str]) -> bool:
        """A class that is only suggested counts too: a file that is committed cannot be taken back."""
        origins = self.context.metrics.definitions.lineage.origins(column)
        return self.context.redactor.allows([column], values) and not any(
            origin in self._suggestions or suggest_class(*origin) for origin in origins
        )

    def _may_be_a_category(self, column: ColumnName) -> bool:
        if column not in self._samples or len(set(self._samples[column]) - {None}) > MOST_VALUES:
            return False
        family = self.context.catalog.family(column)
        if column in self._compared:
            return family in ("text", "integer")
        return family == "text" and not _KEY_NAME.search(column.column)

    def _evidence(self, column: ColumnName, counts: dict[str, int]) -> str:
        readers = listed(self.context.metrics.reading(column), most=3)
        return f"Every value in {counted(sum(counts.values()), 'row')}, commonest first. Read by {readers}."

    @cached_property
    def _readers(self) -> dict[ColumnName, str]:
        """The first selected metric that reads each source column."""
        readers: dict[ColumnName, str] = {}
        for trace in self.context.metrics.traces(self.context.selected):
            for column in sorted(filter(self.context.catalog.has, trace.sources)):
                readers.setdefault(column, trace.name)
        return readers

    @cached_property
    def _compared(self) -> set[ColumnName | None]:
        """The source columns that SQL compares, untouched, with a literal. A number is then a code."""
        roots = (trace.root for trace in self.context.metrics.traces(self.context.selected))
        return {
            original(node.bound[id(operand)])
            for node in reached(roots)
            if node.expression and node.bound
            for operand in _compared_with_literals(node.expression)
            if id(operand) in node.bound
        }

    @cached_property
    def _samples(self) -> dict[ColumnName, list[str | None]]:
        catalog, case = self.context.catalog, self.context.models.case
        tables = sorted({column.table for column in self._readers})
        names = (
            ColumnName(table, case.stored(name).shown) for table in tables for name in catalog.columns(table)
        )
        needs = {
            name: ColumnSample(name.table, catalog.column(name))
            for name in names
            if catalog.family(name) in ("text", "integer")
        }
        results = self.planner.measure(needs.values())
        samples = {}
        for name, need in needs.items():
            with passed_over(EvaluationError):
                samples[name] = results[need]
        return samples

    @cached_property
    def _suggestions(self) -> dict[ColumnName, Suggestion]:
        return {
            column: suggestion
            for column in sorted({*self._readers, *self._samples})
            if (suggestion := suggest_class(column.table, column.column, self._samples.get(column, ())))
        }


def _compared_with_literals(expression: exp.Expr) -> Iterator[exp.Expr]:
    for test in expression.find_all(exp.EQ, exp.NEQ, exp.In, exp.Case):
        sides = list(test.iter_expressions())
        if isinstance(test, exp.Case) or any(isinstance(side, exp.Literal) for side in sides):
            yield from sides


def _is_closed(counts: dict[str, int]) -> bool:
    """Where many values occur only once, the next load will bring more."""
    seen_once = sum(count == 1 for count in counts.values())
    return (
        0 < len(counts) <= MOST_VALUES
        and sum(counts.values()) >= 2 * len(counts)
        and seen_once <= max(1, len(counts) // 4)
        and all(len(value) <= MAX_VALUE_LENGTH for value in counts)
    )
