"""Each value meets its column's constraints, and each row its table's conditions. NULL breaks none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.findings import Kind
from semantic_contracts.measure.aggregates import Scalar, TableAggregate, count_where
from semantic_contracts.measure.planner import Measured, Measurement
from semantic_contracts.model.column_contracts import RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.rows import RowRule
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
from semantic_lineage.core.names import ColumnName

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


@dataclass(frozen=True, kw_only=True, eq=False)
class ConstraintRule(RowRule):
    kind = Kind.CONSTRAINT

    subject: ColumnName
    constraints: tuple[str, ...]
    promised_type: str | None

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for promise in context.promises:
            if promise.rules.constraints and (level := promise.level(cls.kind)):
                yield cls(
                    context=context,
                    subject=promise.column,
                    variant=promise.variant("constraints"),
                    level=level,
                    location=promise.location("constraints"),
                    scope=promise.scope,
                    constraints=promise.rules.constraints,
                    promised_type=promise.rules.type,
                )

    def offends(self) -> exp.Expr:
        column, dialect = (
            self.context.catalog.column(self.subject),
            self.context.metrics.definitions.models.dialect,
        )
        if (
            isinstance(column, exp.JSONExtractScalar)
            and self.promised_type
            and keeps_type("number", self.promised_type, dialect)
        ):
            column = exp.cast(column, "double")  # A member of JSON is read as text.
        holds = exp.and_(*(parse_constraint(written, column, dialect) for written in self.constraints))
        is_float = self.context.catalog.family(self.subject) == "float"
        return self._float_offends(holds, column) if is_float else exp.not_(holds)

    def _float_offends(self, holds: exp.Expr, column: exp.Expr) -> exp.Expr:
        catalog = self.context.catalog
        if catalog.is_single_precision(self.subject):
            holds = with_single_precision(holds, column)
        is_bounded = holds.find(exp.GT, exp.GTE, exp.LT, exp.LTE)
        speaks_of_nan = any(map(_NAN.search, self.constraints))
        if is_bounded and not speaks_of_nan and catalog.dialect in _RANK_NAN_HIGHEST:
            return exp.or_(exp.not_(holds), column.eq(exp.cast(exp.Literal.string("NaN"), "double")))
        return exp.not_(holds)

    def needs(self) -> Sequence[Measurement[Any]]:
        offends = self.offends()
        compares_only = all(isinstance(part, _COMPARISONS) for part in offends.walk())
        if compares_only and self.table in self.context.catalog.with_statistics and not self.scope.is_partial:
            return [
                TableAggregate(self.table, count_where(), offends)
            ]  # A filter skips the blocks that are clean.
        return super().needs()

    def judge(self, measured: Measured) -> Verdict:
        expected, rows = " and ".join(self.constraints), measured[self.needs()[0]]
        return self.verdict(
            measured,
            rows,
            f"breaks `{expected}`",
            self.offending_values(self.subject) if rows else None,
            expected=expected,
            hint=_HINT,
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class ConditionRule(RowRule):
    kind = Kind.CONSTRAINT

    condition: Condition

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for dataset, level in context.datasets(cls.kind):
            for condition in dataset.conditions:
                yield cls(
                    context=context,
                    subject=dataset.dataset,
                    variant=condition.name or " ".join((condition.sql or condition.query or "").split()),
                    level=level,
                    location=condition.location() or dataset.location("conditions"),
                    scope=RowSelection.of(condition, dataset),
                    condition=condition,
                )

    def offends(self) -> exp.Expr:
        return exp.not_(
            parse_condition(self.condition.sql or "", self.context.metrics.definitions.models.dialect)
        )

    def judge(self, measured: Measured) -> Verdict:
        condition, fault = self.condition, f"breaks `{self.variant}`"
        if not condition.query:
            return self.verdict(
                measured, measured[super().needs()[0]], fault, expected=condition.sql, hint=_HINT
            )
        self.context.catalog.columns(self.table)
        query = parse_query(condition.query, self.table, self.context.metrics.definitions.models.dialect)
        value = json_value(measured[Scalar(self.table, query)])
        if isinstance(value, str):
            raise EvaluationError(f"the query of `{self.variant}` must give a number")
        if value is not None and condition.holds(Decimal(str(+value))):
            return Verdict(note=f"{self.variant} is {number(value)}")
        seen, expected = "no value" if value is None else number(value), limits(condition.min, condition.max)
        return self.breach(
            f"{self.table} {fault}: it gives {seen}", expected=expected, seen=seen, observed={"value": value}
        )

    def needs(self) -> list[Measurement[Any]]:
        return [] if self.condition.query else list(super().needs())
