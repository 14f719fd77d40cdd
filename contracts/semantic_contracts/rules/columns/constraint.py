"""Each value meets its column's constraints, and each row its table's conditions. NULL breaks none."""

import re
from collections.abc import Iterator, Set
from decimal import Decimal
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.findings import Kind, Subject
from semantic_contracts.measure.aggregates import OwnQuery, TableAggregate, count_where, first_value
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.column_contracts import RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.rows import RowRule, ValueRule
from semantic_contracts.spec.column_types import keeps_type
from semantic_contracts.spec.conditions import (
    parse_condition,
    parse_constraint,
    parse_query,
    with_single_precision,
)
from semantic_contracts.spec.dataset import Condition
from semantic_contracts.wording import json_value, limits, number
from semantic_lineage.core.errors import EvaluationError

_COMPARISONS = (
    exp.GT,
    exp.GTE,
    exp.LT,
    exp.LTE,
    exp.Between,
    exp.And,
    exp.Not,
    exp.Paren,
    exp.Neg,
    exp.Literal,
    exp.Column,
    exp.Identifier,
)
_RANK_NAN_HIGHEST = ("duckdb", "postgres", "redshift", "snowflake", "spark", "databricks")
"""There it would meet any lower bound."""
_NAN = re.compile(r"nan\b", re.IGNORECASE)
_HINT = "Ask the table's producer. If some such rows are normal, set a `tolerance`."


class ConstraintRule(ValueRule):
    kind = Kind.CONSTRAINT
    keys = ("constraints",)

    @property
    def fault(self) -> str:
        return f"breaks `{' and '.join(self.declared.rules.constraints)}`"

    def offends(self) -> exp.Expr:
        column, rules = self.context.catalog.column(self.column), self.declared.rules
        dialect = self.context.models.dialect
        if (
            isinstance(column, exp.JSONExtractScalar)
            and rules.type
            and keeps_type("number", rules.type, dialect)
        ):
            column = exp.cast(column, "double")  # A member of JSON is read as text.
        holds = exp.and_(*(parse_constraint(written, column, dialect) for written in rules.constraints))
        is_float = self.context.catalog.family(self.column) == "float"
        return self._float_offends(holds, column) if is_float else exp.not_(holds)

    def _float_offends(self, holds: exp.Expr, column: exp.Expr) -> exp.Expr:
        catalog = self.context.catalog
        if catalog.is_single_precision(self.column):
            holds = with_single_precision(holds, column)
        is_bounded = holds.find(exp.GT, exp.GTE, exp.LT, exp.LTE)
        speaks_of_nan = any(map(_NAN.search, self.declared.rules.constraints))
        if is_bounded and not speaks_of_nan and catalog.dialect in _RANK_NAN_HIGHEST:
            return exp.or_(exp.not_(holds), column.eq(exp.cast(exp.Literal.string("NaN"), "double")))
        return exp.not_(holds)

    def count(self) -> Measurement[Any]:
        offends = self.offends()
        compares_only = all(isinstance(part, _COMPARISONS) for part in offends.walk())
        if compares_only and self.table in self.context.catalog.with_statistics and not self.scope.is_partial:
            return TableAggregate(self.table, count_where(), offends)  # A filter skips the clean blocks.
        return super().count()

    def judge(self, results: Results) -> Verdict:
        expected = " and ".join(self.declared.rules.constraints)
        return self.verdict(results, self.fault, expected=expected, hint=_HINT)


class ConditionRule(RowRule):
    kind = Kind.CONSTRAINT

    condition: Condition

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for dataset, level in context.datasets(cls.kind):
            for condition in dataset.conditions:
                yield cls(
                    context,
                    Subject.of(dataset.dataset),
                    level,
                    condition.location() or dataset.location("conditions"),
                    variant=condition.name or " ".join((condition.sql or condition.query or "").split()),
                    scope=RowSelection() if condition.query else RowSelection.of(condition, dataset),
                    condition=condition,
                )

    @property
    def fault(self) -> str:
        return "" if self.condition.query else f"breaks `{self.variant}`"

    def offends(self) -> exp.Expr:
        return exp.not_(parse_condition(self.condition.sql or "", self.context.models.dialect))

    def reads(self) -> Set[str]:
        """A query can name any table."""
        return {self.table, *(self.context.models if self.condition.query else ())}

    @property
    def whole_table_terms(self) -> str:
        condition = self.condition
        return f"{condition.query} {condition.min} {condition.max}" if condition.query else ""

    def count(self) -> Measurement[Any]:
        if not self.condition.query:
            return super().count()
        self.context.catalog.columns(self.table)
        query = parse_query(self.condition.query, self.table, self.context.models.dialect)
        return OwnQuery(self.table, query, first_value)

    def judge(self, results: Results) -> Verdict:
        condition = self.condition
        if not condition.query:
            return self.verdict(results, self.fault, expected=condition.sql, hint=_HINT)
        value = json_value(results[self.count()])
        if isinstance(value, str):
            raise EvaluationError(f"the query of `{self.variant}` must give a number")
        if value is not None and condition.holds(Decimal(str(+value))):
            return Verdict(note=f"{self.variant} is {number(value)}")
        seen, expected = "no value" if value is None else number(value), limits(condition.min, condition.max)
        return self.breach(
            f"{self.table} breaks `{self.variant}`: it gives {seen}",
            expected=expected,
            seen=seen,
            observed={"value": value},
        )
