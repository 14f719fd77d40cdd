"""Every value of a column occurs in the column that it refers to."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from sqlglot import exp

from semantic_contracts.catalog import read
from semantic_contracts.context import Context
from semantic_contracts.findings import Kind
from semantic_contracts.measurements import count_where
from semantic_contracts.planner import Measured
from semantic_contracts.rule import Rule, Verdict
from semantic_contracts.rules.unique import Offenders
from semantic_contracts.windows import recent_rows
from semantic_contracts.wording import counted
from semantic_lineage.names import ColumnName, did_you_mean
from semantic_lineage.problems import EvaluationError

_COMPARABLE = ({"integer", "decimal", "float"}, {"date", "timestamp", "timestamptz"})


@dataclass(frozen=True, kw_only=True, eq=False)
class Reference(Rule):
    kind = Kind.REFERENCE

    subject: ColumnName
    parent: ColumnName
    window: timedelta | None = None

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric, column, declared in context.declared_columns:
            if declared.references and (level := context.metrics.contracts[metric].level(cls.kind)):
                table, _, key = declared.references.rpartition(".")
                yield cls(
                    context=context,
                    subject=column,
                    variant=declared.references.lower(),
                    level=level,
                    location=declared.location("references"),
                    parent=ColumnName(table, key),
                    window=declared.window,
                )

    def needs(self) -> list[Offenders]:
        catalog, table = self.context.catalog, self.subject.table
        column = catalog.column(self.subject)
        # Grouping first looks each value up once.
        children = (
            read(table)
            .select(column.as_("value"), count_where().as_("row_count"))
            .where(exp.and_(column.is_(exp.null()).not_(), recent_rows(self.context, table, self.window)))
            .group_by(column.copy())
        )
        parents = read(self.parent.table).select(self._parent_key().as_("value"))
        orphans = (
            exp.select(exp.column("value", "children"), exp.column("row_count", "children"))
            .from_(children.subquery("children"))
            .join(parents.subquery("parents"), on=self._matches(), join_type="left")
            .where(exp.column("value", "parents").is_(exp.null()))
        )
        return [Offenders(table, orphans)]

    def judge(self, measured: Measured) -> Verdict:
        orphans = measured[self.needs()[0]]
        if not orphans.rows:
            return Verdict()
        seen, observed = orphans.shown(self.context, [self.subject, self.parent])
        return self.breach(
            f"{self.subject} has no match in {self.parent} in {counted(orphans.rows, 'row')}",
            expected=f"a value of {self.parent}",
            seen=seen,
            observed=observed,
            hint=f"See whether {self.parent.table} loaded late, or lost rows.",
        )

    def _parent_key(self) -> exp.Column:
        columns = self.context.catalog.columns(self.parent.table)
        if not self.context.catalog.has(self.parent):
            hint = did_you_mean(self.parent.column, columns)
            raise EvaluationError(
                f"it refers to {self.parent}, which is missing" + (f"; {hint}" if hint else "")
            )
        return self.context.catalog.column(self.parent)

    def _matches(self) -> exp.Expr:
        """Unlike types are compared as text, since an engine's own cast fails on the first odd value."""
        child, parent = exp.column("value", "children"), exp.column("value", "parents")
        families = {self.context.catalog.family(name) for name in (self.subject, self.parent)}
        if len(families) == 1 or any(families <= alike for alike in _COMPARABLE):
            return child.eq(parent)
        return exp.cast(child, "text").eq(exp.cast(parent, "text"))
