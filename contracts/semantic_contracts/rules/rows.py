"""What the rules that count offending rows have in common."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any, ClassVar, Self

from sqlglot import exp

from semantic_contracts.findings import Detail
from semantic_contracts.measure.aggregates import Offences, OwnQuery, TableAggregate, count_where, offenders
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.catalog import read
from semantic_contracts.model.column_contracts import ColumnContract, RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import RecordTest, Rule, Verdict
from semantic_contracts.spec.conditions import parse_condition
from semantic_contracts.time.periods import Window
from semantic_contracts.wording import counted
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName


def rows_in(context: Context, table: str, scope: RowSelection) -> exp.Expr | None:
    """The condition for the rows that a rule judges. None for all."""
    conditions = [parse_condition(where, context.models.dialect) for where in scope.where]
    if scope.window:
        if (load := context.clock(table).load) is None:
            raise EvaluationError(f"`window` needs a `loaded_at_field` on {table}")
        start = context.now - scope.window
        conditions.append(load.within(Window(start=min(start, context.rows_since or start))))
    return exp.and_(*conditions) if conditions else None


def record_test(context: Context, scope: RowSelection, fault: str, offends: exp.Expr) -> RecordTest:
    """A record that is arriving lies in every window."""
    return RecordTest(fault, exp.and_(offends, rows_in(context, "", RowSelection(scope.where))))


def tolerance_needs(context: Context, table: str, scope: RowSelection) -> list[TableAggregate]:
    """The count of all the rows that are judged, where a share of them may offend."""
    is_share = scope.tolerance and scope.tolerance.percent
    return [TableAggregate(table, count_where(), rows_in(context, table, scope))] if is_share else []


def is_tolerated(context: Context, table: str, scope: RowSelection, offending: int, results: Results) -> bool:
    if not offending or scope.tolerance is None:
        return not offending
    return scope.tolerance.allows(offending, sum(results.all(tolerance_needs(context, table, scope))))


class RowRule(Rule):
    scope: RowSelection

    def offends(self) -> exp.Expr:
        """True for each row that breaks the rule."""
        raise NotImplementedError

    @property
    def fault(self) -> str:
        """What is wrong with an offending row, where that needs no other row to tell."""
        return ""

    def record_tests(self) -> Sequence[RecordTest]:
        return [record_test(self.context, self.scope, self.fault, self.offends())] if self.fault else ()

    def count(self) -> Measurement[Any]:
        """Of the offending rows."""
        self.context.catalog.columns(self.table)
        return TableAggregate(self.table, count_where(self.offends()), self.judged_rows)

    def needs(self) -> Sequence[Measurement[Any]]:
        return [self.count(), *tolerance_needs(self.context, self.table, self.scope)]

    def offences(self) -> Sequence[TableAggregate]:
        with passed_over(EvaluationError):
            return [each for each in [self.count()] if isinstance(each, TableAggregate)]
        return ()

    @property
    def window(self) -> timedelta | None:
        return self.scope.window

    @property
    def judged_rows(self) -> exp.Expr | None:
        return rows_in(self.context, self.table, self.scope)

    def bad_rows(self) -> exp.Select:
        return read(self.table).where(exp.and_(self.offends(), self.judged_rows))

    def examples(self) -> tuple[OwnQuery[Offences], Sequence[ColumnName]] | None:
        """Some offending values, and the columns that they come from."""
        return None

    def verdict(self, results: Results, fault: str, rows: int | None = None, **details: Any) -> Verdict:
        """`fault` completes "SUBJECT … in 3 rows"."""
        rows = results[self.count()] if rows is None else rows
        if is_tolerated(self.context, self.table, self.scope, rows, results):
            return Verdict(note=f"{fault} in {counted(rows, 'row')}, which is tolerated" if rows else "")
        seen, observed = "", dict[str, Any]()
        with passed_over(EvaluationError):  # The breach stands without its examples.
            if examples := self.examples():
                found = results[examples[0]]
                seen, observed, _ = self.context.redactor.counts(examples[1], found.commonest, found.distinct)
        sql = self.context.catalog.sql(self.bad_rows().select("*"))
        beyond = f", where {self.scope.tolerance} may" if self.scope.tolerance else ""
        return self.breach(
            f"{self.subject} {fault} in {counted(rows, 'row')}{beyond}",
            seen=seen,
            observed=observed | {"rows": rows, "sql": sql},
            details=(Detail("rows", sql),),
            **details,
        )


class ColumnRule(RowRule):
    """One rule for each column whose contract has any of `keys`."""

    keys: ClassVar[tuple[str, ...]]
    declared: ColumnContract

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for declared in context.column_contracts:
            values = {key: getattr(declared.rules, key) for key in cls.keys}
            given = [key for key, value in values.items() if value is not False and value not in (None, ())]
            if given and (level := declared.level(cls.kind)):
                place, variant, scope = declared.location(given[0]), cls.variant_of(declared), declared.scope
                yield cls(
                    context, declared.subject, level, place, variant=variant, scope=scope, declared=declared
                )

    @classmethod
    def variant_of(cls, declared: ColumnContract) -> str:
        return declared.variant(*cls.keys)


class ValueRule(ColumnRule):
    """A rule that each of a column's values keeps or breaks alone."""

    def examples(self) -> tuple[OwnQuery[Offences], Sequence[ColumnName]]:
        value = self.context.catalog.column(self.column)
        counts = self.bad_rows().select(value.as_("value"), count_where().as_("row_count"))
        return offenders(self.table, counts.group_by(value.copy())), [self.column]
