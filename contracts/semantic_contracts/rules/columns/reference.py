"""Every value of a column occurs in the column that it refers to, as often as its cardinality allows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from sqlglot import exp

from semantic_contracts.findings import Kind
from semantic_contracts.measure.aggregates import count_where
from semantic_contracts.measure.bitmaps import orphans_by_bitmap, suits_bitmaps
from semantic_contracts.measure.offenders import Offenders
from semantic_contracts.measure.planner import Measured
from semantic_contracts.model.catalog import read
from semantic_contracts.model.column_contracts import ColumnContract, RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.columns.unique import KeyRule
from semantic_contracts.rules.rows import RowRule, rows_in
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import ColumnName, did_you_mean

_COMPARABLE = ({"integer", "decimal", "float"}, {"date", "timestamp", "timestamptz"})


@dataclass(frozen=True, kw_only=True, eq=False)
class ReferenceRule(RowRule):
    kind = Kind.REFERENCE

    subject: ColumnName
    parent: ColumnName

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for promise in context.promises:
            if promise.rules.references and (level := promise.level(cls.kind)):
                yield cls(
                    context=context,
                    subject=promise.column,
                    variant=promise.rules.references.lower() + promise.variant(),
                    level=level,
                    location=promise.location("references"),
                    scope=promise.scope,
                    parent=_parent(context, promise),
                )

    def offends(self) -> exp.Expr:
        key = self._comparable(self._parent_key())
        keys = read(self.parent.table).select(key).where(key.is_(exp.null()).not_())
        column = self.context.catalog.column(self.subject)
        return exp.and_(column.is_(exp.null()).not_(), self._comparable(column).isin(query=keys).not_())

    def needs(self) -> list[Offenders]:
        column = self.context.catalog.column(self.subject)
        ends, parent_key = (self.subject, self.parent), self._parent_key()
        if suits_bitmaps(self.context.catalog, *ends) and not self.scope.is_partial:
            return [Offenders(ends, orphans_by_bitmap(self.context.catalog, *ends))]
        # Grouping first looks each value up once.
        children = (
            read(self.table)
            .select(column.as_("value"), count_where().as_("row_count"))
            .where(exp.and_(column.is_(exp.null()).not_(), rows_in(self.context, self.table, self.scope)))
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
        return [Offenders(ends, orphans)]

    def judge(self, measured: Measured) -> Verdict:
        [orphans] = self.needs()
        return self.verdict(
            measured,
            measured[orphans].rows,
            f"has no match in {self.parent}",
            orphans,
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
        families = {self.context.catalog.family(name) for name in (self.subject, self.parent)}
        are_alike = len(families) == 1 or any(families <= alike for alike in _COMPARABLE)
        return value.copy() if are_alike else exp.cast(value, "text")


@dataclass(frozen=True, kw_only=True, eq=False)
class CardinalityRule(KeyRule):
    """`many_to_one`: many rows here, to one row there."""

    kind = Kind.CARDINALITY

    relation: str

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for promise in context.promises:
            if promise.rules.cardinality and (level := promise.level(cls.kind)):
                here, _, there = promise.rules.cardinality.split("_")
                for count, column in ((here, promise.column), (there, _parent(context, promise))):
                    if count == "one":
                        yield cls(
                            context=context,
                            subject=promise.column,
                            variant=str(column),
                            level=level,
                            location=promise.location("cardinality"),
                            scope=RowSelection(tolerance=promise.scope.tolerance),
                            columns=(column,),
                            relation=f"{promise.rules.cardinality} to {promise.rules.references}",
                        )

    def judge(self, measured: Measured) -> Verdict:
        fault = f"is {self.relation}, but {self.variant} repeats a value"
        return self.judge_key(
            measured, fault, expected=f"each {self.variant} once", hint="A join on it multiplies rows."
        )


def _parent(context: Context, promise: ColumnContract) -> ColumnName:
    table, _, key = (promise.rules.references or "").rpartition(".")
    return context.column_name(table, key)
