"""A required column holds no NULL."""

from typing import Any

from sqlglot import exp

from semantic_contracts.findings import Kind
from semantic_contracts.measure.aggregates import TableAggregate, count_where
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.column_contracts import ColumnContract
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.rows import ColumnRule


class RequiredRule(ColumnRule):
    kind = Kind.REQUIRED
    keys = ("required",)

    @classmethod
    def variant_of(cls, declared: ColumnContract) -> str:
        return declared.variant()

    @property
    def fault(self) -> str:
        return "is required, but is NULL"

    def offends(self) -> exp.Expr:
        catalog = self.context.catalog
        is_null = catalog.column(self.column).is_(exp.null())
        # A member is required only where its struct is there at all.
        holder = catalog.holder(self.column)
        return exp.and_(is_null, catalog.column(holder).is_(exp.null()).not_()) if holder else is_null

    def count(self) -> Measurement[Any]:
        catalog = self.context.catalog
        if catalog.holder(self.column):
            return super().count()
        # Unlike a condition on each row, an engine can answer this from its statistics.
        nulls = count_where() - exp.Count(this=catalog.column(self.column))
        return TableAggregate(self.table, nulls, self.judged_rows)

    def judge(self, results: Results) -> Verdict:
        hint = "Ask the table's producer to fill the column, or drop `required`."
        return self.verdict(results, self.fault, expected="no NULL", hint=hint)
