"""A deprecated field's migration window: nobody reads it after its date, and its heir agrees with it."""

from collections.abc import Iterator
from typing import Self

from sqlglot import exp

from semantic_contracts.findings import Kind, Status
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.column_contracts import ColumnContract
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.rows import RowRule
from semantic_contracts.spec.dataset import DatasetField, Deprecation
from semantic_contracts.wording import counted, listed
from semantic_lineage.core.names import ColumnName


def _deprecated(context: Context) -> Iterator[tuple[ColumnContract, Deprecation, Status]]:
    for declared in context.column_contracts:
        terms = declared.rules.deprecated if isinstance(declared.rules, DatasetField) else None
        if terms and (level := declared.level(Kind.DEPRECATION)):
            yield declared, terms, level


class DeprecationRule(Rule):
    kind = Kind.DEPRECATION
    reads_rows = False

    terms: Deprecation

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for declared, terms, level in _deprecated(context):
            yield cls(context, declared.subject, level, declared.location("deprecated"), terms=terms)

    def judge(self, results: Results) -> Verdict:
        readers, last_day = self.context.metrics.reading(self.column), self.terms.remove_after
        if not readers:
            return Verdict(note="no metric reads it")
        days = None if last_day is None else (last_day - self.context.today).days
        if days is None:
            window = "is deprecated"
        elif days < 0:
            window = f"was due for removal after {last_day}, {counted(-days, 'day')} ago"
        else:
            window = f"will be removed after {last_day}, with {counted(days, 'day')} left"
        advice = f"Read {self.terms.replaced_by} instead." if self.terms.replaced_by else "Stop reading it."
        return self.breach(
            f"{self.subject} {window}, and is still read by {listed(readers, most=3)}",
            level=Status.FAIL if days is not None and days < 0 else self.level,
            observed={"days_left": days, "replaced_by": self.terms.replaced_by},
            hint=f"{self.terms.reason} {advice}".strip(),
        )


class DualWriteRule(RowRule):
    """In the rows that have both. Older rows may lack the new column, and newer ones the old."""

    kind = Kind.DEPRECATION

    heir: ColumnName

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for declared, terms, level in _deprecated(context):
            heir = context.column_name(declared.column.table, terms.replaced_by or "")
            if context.catalog.has(heir) and context.catalog.has(declared.column):
                yield cls(
                    context,
                    declared.subject,
                    level,
                    declared.location("deprecated"),
                    variant="dual write",
                    scope=declared.scope,
                    heir=heir,
                )

    @property
    def fault(self) -> str:
        return f"disagrees with {self.heir.column}, which replaces it"

    def offends(self) -> exp.Expr:
        catalog = self.context.catalog
        old, new = catalog.column(self.column), catalog.column(self.heir)
        are_alike = (catalog.family(self.column) == "text") == (catalog.family(self.heir) == "text")
        return old.neq(new) if are_alike else exp.cast(old, "text").neq(exp.cast(new, "text"))

    def judge(self, results: Results) -> Verdict:
        reading = self.context.metrics.reading
        return self.verdict(
            results,
            f"{self.fault},",
            metrics=tuple(dict.fromkeys((*reading(self.column), *reading(self.heir)))),
            hint="Mend the dual write before anyone switches: their numbers would change.",
        )
