"""A required column holds no NULL."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from sqlglot import exp

from semantic_contracts.context import Context
from semantic_contracts.findings import Kind
from semantic_contracts.measurements import Aggregate, count_where
from semantic_contracts.planner import Measured
from semantic_contracts.rule import Rule, Verdict
from semantic_contracts.windows import recent_rows
from semantic_contracts.wording import counted
from semantic_lineage.names import ColumnName


@dataclass(frozen=True, kw_only=True, eq=False)
class Required(Rule):
    kind = Kind.REQUIRED

    subject: ColumnName
    window: timedelta | None

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric, column, declared in context.declared_columns:
            if declared.required and (level := context.metrics.contracts[metric].level(cls.kind)):
                location = declared.location("required")
                yield cls(
                    context=context, subject=column, level=level, location=location, window=declared.window
                )

    def needs(self) -> list[Aggregate]:
        is_null = self.context.catalog.column(self.subject).is_(exp.null())
        recent = recent_rows(self.context, self.subject.table, self.window)
        return [Aggregate(self.subject.table, count_where(exp.and_(is_null, recent)))]

    def judge(self, measured: Measured) -> Verdict:
        nulls = measured[self.needs()[0]]
        if not nulls:
            return Verdict()
        return self.breach(
            f"{self.subject} is required, but is NULL in {counted(nulls, 'row')}",
            expected="no NULL",
            seen=f"NULL in {counted(nulls, 'row')}",
            observed={"rows": nulls},
            hint="Ask the table's producer to fill the column, or drop `required`.",
        )
