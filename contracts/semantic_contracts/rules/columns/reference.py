"""Every value of a column occurs in the column that it refers to, as often as its cardinality allows."""

from collections.abc import Iterator, Sequence, Set
from typing import Self

from sqlglot import exp

from semantic_contracts.findings import Kind
from semantic_contracts.measure.aggregates import Offences, OwnQuery, count_where, offenders
from semantic_contracts.measure.bitmaps import orphans_by_bitmap, suits_bitmaps
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.catalog import read
from semantic_contracts.model.column_contracts import ColumnContract, RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.columns.unique import KeyRule
from semantic_contracts.rules.rows import ColumnRule
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import ColumnName, did_you_mean

_COMPARABLE = ({"integer", "decimal", "float"}, {"date", "timestamp", "timestamptz"})


class ReferenceRule(ColumnRule):
    kind = Kind.REFERENCE
    keys = ("references",)

    @classmethod
    def variant_of(cls, declared: ColumnContract) -> str:
        return str(declared.rules.references).lower() + declared.variant()

    @property
    def parent(self) -> ColumnName:
        return self.context.column_name(*self.declared.rules.parent)

    def offends(self) -> exp.Expr:
        key = self._comparable(self._parent_key())
        keys = read(self.parent.table).select(key).where(key.is_(exp.null()).not_())
        column = self.context.catalog.column(self.column)
        return exp.and_(column.is_(exp.null()).not_(), self._comparable(column).isin(query=keys).not_())

    def reads(self) -> Set[str]:
        return {self.table, self.parent.table}

    @property
    def whole_table_terms(self) -> str:
        return "" if self.window else f"{self.parent} {self.scope.where} {self.scope.tolerance}"

    def examples(self) -> tuple[OwnQuery[Offences], Sequence[ColumnName]]:
        return self.count(), [self.column, self.parent]

    def count(self) -> OwnQuery[Offences]:
        column = self.context.catalog.column(self.column)
        ends, parent_key = (self.column, self.parent), self._parent_key()
        if suits_bitmaps(self.context.catalog, *ends) and not self.scope.is_partial:
            return offenders(self.table, orphans_by_bitmap(self.context.catalog, *ends))
        # Grouping first looks each value up once.
        children = (
            read(self.table)
            .select(column.as_("value"), count_where().as_("row_count"))
            .where(exp.and_(column.is_(exp.null()).not_(), self.judged_rows))
            .group_by(column.copy())
        )
        parents = read(self.parent.table).select(parent_key.as_("value"))
        child, parent = exp.column("value", "children"), exp.column("value", "parents")
        orphans = (
            exp.select(child, exp.column("row_count", "children"))
            .from_(children.subquery("children"))
            .join(
                parents.subquery("parents"),
                on=self._comparable(child).eq(self._comparable(parent)),
                join_type="left",
            )
            .where(parent.is_(exp.null()))
        )
        return offenders(self.table, orphans)

    def judge(self, results: Results) -> Verdict:
        return self.verdict(
            results,
            f"has no match in {self.parent}",
            results[self.count()].rows,
            expected=f"a value of {self.parent}",
            hint=f"See whether {self.parent.table} loaded late, or lost rows.",
        )

    def _parent_key(self) -> exp.Expr:
        catalog = self.context.catalog
        if not catalog.has(self.parent):
            hint = did_you_mean(self.parent.column, catalog.schemas.get(self.parent.table, ()))
            raise EvaluationError(
                f"it refers to {self.parent}, which is missing" + (f"; {hint}" if hint else "")
            )
        return catalog.column(self.parent)

    def _comparable(self, value: exp.Expr) -> exp.Expr:
        """Unlike types are compared as text, since an engine's own cast fails on the first odd value."""
        families = {self.context.catalog.family(name) for name in (self.column, self.parent)}
        are_alike = len(families) == 1 or any(families <= alike for alike in _COMPARABLE)
        return value.copy() if are_alike else exp.cast(value, "text")


class CardinalityRule(KeyRule):
    """`many_to_one`: many rows here, to one row there."""

    kind = Kind.CARDINALITY

    relation: str

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for declared in context.column_contracts:
            if declared.rules.cardinality and (level := declared.level(cls.kind)):
                here, _, there = declared.rules.cardinality.split("_")
                parent = context.column_name(*declared.rules.parent)
                for count, column in ((here, declared.column), (there, parent)):
                    if count == "one":
                        yield cls(
                            context,
                            declared.subject,
                            level,
                            declared.location("cardinality"),
                            variant=str(column),
                            scope=RowSelection(tolerance=declared.scope.tolerance),
                            columns=(column,),
                            relation=f"{declared.rules.cardinality} to {declared.rules.references}",
                        )

    def judge(self, results: Results) -> Verdict:
        fault = f"is {self.relation}, but {self.variant} repeats a value"
        return self.judge_key(
            results, fault, expected=f"each {self.variant} once", hint="A join on it multiplies rows."
        )
