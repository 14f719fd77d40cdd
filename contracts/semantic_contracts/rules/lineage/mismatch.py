"""A contract that guards a column which its metric does not read guards nothing."""

from collections.abc import Iterator, Set
from typing import Self

from semantic_contracts.findings import Kind, Subject
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.wording import listed
from semantic_lineage.core.names import find_name


class LineageMismatchRule(Rule):
    kind = Kind.LINEAGE_MISMATCH
    reads_rows = False

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric, contract, level in context.contracts(cls.kind):
            for declared in contract.source_columns:
                column = context.column_name(declared.table, declared.column)
                yield cls(context, Subject.of(column), level, declared.location("column"), metric=metric)

    def reads(self) -> Set[str]:
        return set()

    def judge(self, results: Results) -> Verdict:
        trace = self.context.metrics.trace(self.metric)
        if trace.unresolved:
            return Verdict(note=f"{listed(trace.unresolved)} cannot be traced", skipped=True)
        if find_name(str(self.subject), map(str, trace.columns)):
            return Verdict()
        if cuts := sorted(str(column) for column in trace.missing if column.table in trace.models):
            return Verdict(note=f"the lineage breaks off at {listed(cuts)}", skipped=True)
        return self.breach(
            f"{self.subject} is declared by a metric that does not read it",
            expected=f"{self.metric} to depend on {self.subject}",
            seen="it depends on " + (listed(sorted(map(str, trace.sources)), most=8) or "no column"),
            hint="Correct or remove the entry under `source_columns`.",
        )
