"""A required column holds no NULL."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.findings import Kind
from semantic_contracts.measure.aggregates import TableAggregate, count_where
from semantic_contracts.measure.planner import Measured, Measurement
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.rows import RowRule, rows_in
from semantic_lineage.core.names import ColumnName


@dataclass(frozen=True, kw_only=True, eq=False)
class RequiredRule(RowRule):
    kind = Kind.REQUIRED

    subject: ColumnName

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for promise in context.promises:
            if promise.rules.required and (level := promise.level(cls.kind)):
                location = promise.location("required")
                yield cls(
                    context=context,
                    subject=promise.column,
                    variant=promise.variant(),
                    level=level,
                    location=location,
                    scope=promise.scope,
                )

    def offends(self) -> exp.Expr:
        catalog = self.context.catalog
        is_null = catalog.column(self.subject).is_(exp.null())
        # A member is required only where its struct is there at all.
        holder = catalog.holder(self.subject)
        return exp.and_(is_null, catalog.column(holder).is_(exp.null()).not_()) if holder else is_null

    def needs(self) -> Sequence[Measurement[Any]]:
        catalog = self.context.catalog
        if catalog.holder(self.subject):
            return super().needs()
        # Unlike a condition on each row, an engine can answer this from its statistics.
        nulls = count_where() - exp.Count(this=catalog.column(self.subject))
        return [TableAggregate(self.table, nulls, rows_in(self.context, self.table, self.scope))]

    def judge(self, measured: Measured) -> Verdict:
        hint = "Ask the table's producer to fill the column, or drop `required`."
        return self.verdict(
            measured, measured[self.needs()[0]], "is required, but is NULL", expected="no NULL", hint=hint
        )
