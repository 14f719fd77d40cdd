"""A new column may be personal until someone says otherwise, and personal data stays out of dimensions."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.findings import Finding, Kind, Status, Subject
from semantic_contracts.measure.aggregates import OwnQuery, first_column
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.catalog import read
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.spec.fields import PiiClass
from semantic_contracts.time.periods import Window
from semantic_contracts.wording import listed
from semantic_lineage.core.errors import Location
from semantic_lineage.core.names import ColumnName

SAMPLE_ROWS = 1000
_RECENT = timedelta(days=2)


def sample(context: Context, column: ColumnName, rows: exp.Expr | None = None) -> OwnQuery[list[Any]]:
    """Values for the program's eyes only."""
    value = context.catalog.column(column)
    query = read(column.table).select(value).where(exp.and_(value.is_(exp.null()).not_(), rows))
    return OwnQuery(column.table, query.limit(SAMPLE_ROWS), first_column)


def _level(context: Context, table: str) -> Status | None:
    dataset = context.metrics.datasets.get(table)
    return dataset.level(Kind.PII) if dataset else Status.WARN


class NewColumnRule(Rule):
    """The columns that a table has when it is first seen are not new. Nobody is asked about them all."""

    kind = Kind.PII
    reads_rows = False

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for table in sorted(context.metrics.watched_tables):
            if context.is_selected(table) and (level := _level(context, table)):
                yield cls(context, Subject.of(table), level, context.catalog.facts_of(table).location)

    def judge(self, results: Results) -> Verdict:
        context, table = self.context, self.table
        if table not in context.catalog.schemas:
            return Verdict(note="it is not in the warehouse", skipped=True)
        columns = [context.column_name(table, name) for name in context.catalog.schemas[table]]
        new = [column for column in columns if context.metrics.classes.is_new(column, context.baselines)]
        known = [column.column.lower() for column in columns if column not in new]
        # A name that was dropped stays known, so that undoing a mistaken drop asks nobody again.
        remembered = sorted({*known, *context.baselines.columns.get(table, ())})
        return Verdict(
            tuple(map(self._unclassified, new)), baselines=Baselines(columns={table: tuple(remembered)})
        )

    def _unclassified(self, column: ColumnName) -> Finding:
        from semantic_contracts.pii.suggestions import suggest_class

        suggestion = suggest_class(column.table, column.column)
        guess = f" It may be {suggestion.pii_class}, {suggestion.reason}." if suggestion else ""
        return self.finding(
            f"{column} is new and has no class, so it counts as personal data",
            subject=Subject.of(column),
            observed={"type": self.context.catalog.type_of(column)},
            hint=f"Class it with `semantic pii classify {column} CLASS`.{guess}",
        )


class PiiClassRule(Rule):
    """Only values, never names, contradict a class."""

    kind = Kind.PII

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        classes, catalog = context.metrics.classes, context.catalog
        harmless = {
            context.column_name(*c.column): c
            for c in context.metrics.pii_tags
            if c.pii_class == PiiClass.NONE
        }
        for column, tag in harmless.items():
            holds_text = catalog.has(column) and catalog.family(column) in ("text", "other")
            level = _level(context, column.table)
            if holds_text and level and context.is_selected(column.table) and not classes.personal(column):
                yield cls(context, Subject.of(column), level, tag.location)

    @property
    def whole_table_terms(self) -> str:
        """An engine that bills by the byte bills a sample as the whole column."""
        return "a sample" if self.context.catalog.bills_by_scan else ""

    def needs(self) -> list[OwnQuery[list[Any]]]:
        """A table's first rows are its oldest, and a producer's change shows in its newest."""
        clock = self.context.clock(self.table).rows
        recent = [clock.within(Window(start=self.context.now - _RECENT))] if clock else []
        return [sample(self.context, self.column, rows) for rows in (None, *recent)]

    def judge(self, results: Results) -> Verdict:
        from semantic_contracts.pii.suggestions import contradicts_none

        for need in self.needs():
            if reason := contradicts_none(results[need]):
                hint = "Ask the table's producer, or give the column another class."
                return self.breach(f"{self.subject} is classed `none`, but {reason}", hint=hint)
        return Verdict()


class PiiDimensionRule(Rule):
    """Anyone who can query a metric can list a dimension's values."""

    kind = Kind.PII
    reads_rows = False

    dimensions: dict[str, Location | None]
    pii_class: PiiClass

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        metrics = context.metrics
        personal = {
            context.column_name(*c.column): c.pii_class
            for c in metrics.pii_tags
            if c.pii_class != PiiClass.NONE
        }
        for column, pii_class in personal.items():
            if context.is_selected(column.table) and (level := _level(context, column.table)):
                dimensions = metrics.dimensions_fed_by(column)
                location = next(iter(dimensions.values()), None)
                yield cls(
                    context,
                    Subject.of(column),
                    level,
                    location,
                    variant="dimension",
                    dimensions=dimensions,
                    pii_class=pii_class,
                )

    def judge(self, results: Results) -> Verdict:
        if not self.dimensions:
            return Verdict(note="it reaches no dimension")
        metrics = self.context.metrics
        certain = metrics.dimensions_fed_by(self.column, certainly=True)
        if not certain:
            return Verdict(note="a model between it and the dimensions cannot be traced", skipped=True)
        return self.breach(
            f"{self.subject} is {self.pii_class}, and reaches the dimension {listed(certain)}",
            observed={"dimensions": list(certain)},
            hint="Remove the dimension, or compute it from something that is not personal.",
            substance=frozenset(certain),
        )
