"""What the rules that count offending rows have in common."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from semantic_contracts.findings import Detail
from semantic_contracts.measure.aggregates import TableAggregate, count_where
from semantic_contracts.measure.offenders import Offenders
from semantic_contracts.measure.planner import Measured, Measurement
from semantic_contracts.model.catalog import read
from semantic_contracts.model.column_contracts import RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.spec.conditions import parse_condition
from semantic_contracts.time.clocks import find_load_time
from semantic_contracts.wording import counted
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import ColumnName


def rows_in(context: Context, table: str, scope: RowSelection) -> exp.Expr | None:
    """The condition for the rows that a rule judges. None for all."""
    conditions = [parse_condition(where, context.metrics.definitions.models.dialect) for where in scope.where]
    if scope.window:
        load_time = find_load_time(table, context.catalog, context.zone)
        if load_time is None:
            raise EvaluationError(f"`window` needs a `loaded_at_field` on {table}")
        conditions.append(load_time.since(context.now - scope.window))
    return exp.and_(*conditions) if conditions else None


def is_tolerated(
    context: Context, table: str, scope: RowSelection, offending: int, measured: Measured
) -> bool:
    if not offending or scope.tolerance is None:
        return not offending
    judged = (
        measured[TableAggregate(table, count_where(), rows_in(context, table, scope))]
        if scope.tolerance.percent
        else 0
    )
    return scope.tolerance.allows(offending, judged)


@dataclass(frozen=True, kw_only=True, eq=False)
class RowRule(Rule):
    scope: RowSelection

    @property
    def table(self) -> str:
        return self.subject.table if isinstance(self.subject, ColumnName) else self.subject

    def offends(self) -> exp.Expr:
        """True for each row that breaks the rule."""
        raise NotImplementedError

    def needs(self) -> Sequence[Measurement[Any]]:
        self.context.catalog.columns(self.table)
        return [
            TableAggregate(
                self.table, count_where(self.offends()), rows_in(self.context, self.table, self.scope)
            )
        ]

    def bad_rows(self) -> exp.Select:
        return read(self.table).where(exp.and_(self.offends(), rows_in(self.context, self.table, self.scope)))

    def verdict(
        self, measured: Measured, rows: int, fault: str, examples: Offenders | None = None, **details: Any
    ) -> Verdict:
        """`fault` completes "SUBJECT … in 3 rows"."""
        if is_tolerated(self.context, self.table, self.scope, rows, measured):
            return Verdict(note=f"{fault} in {counted(rows, 'row')}, which is tolerated" if rows else "")
        seen, observed = "", dict[str, Any]()
        with suppress(EvaluationError):  # The breach stands without its examples.
            if examples:
                seen, observed = measured[examples].shown(self.context)
        sql = self.context.catalog.sql(self.bad_rows().select("*"))
        beyond = f", where {self.scope.tolerance} may" if self.scope.tolerance else ""
        return self.breach(
            f"{self.subject} {fault} in {counted(rows, 'row')}{beyond}",
            seen=seen,
            observed=observed | {"rows": rows, "sql": sql},
            details=(Detail("rows", sql),),
            **details,
        )

    def offending_values(self, column: ColumnName) -> Offenders:
        value = self.context.catalog.column(column)
        counts = (
            self.bad_rows().select(value.as_("value"), count_where().as_("row_count")).group_by(value.copy())
        )
        return Offenders((column,), counts)
