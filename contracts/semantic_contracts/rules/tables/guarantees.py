"""A contracted table's guarantees: its volume, its freshness and its retention."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import Self

from sqlglot import exp

from semantic_contracts.findings import Kind, Status, Subject
from semantic_contracts.measure.ages import Age
from semantic_contracts.measure.aggregates import TableAggregate, count_where
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.column_contracts import RowSelection
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.columns.unique import guaranteed_keys
from semantic_contracts.rules.rows import RowRule
from semantic_contracts.rules.tables.freshness import FreshnessRule
from semantic_contracts.spec import guarantees
from semantic_contracts.spec.fields import Range
from semantic_contracts.time.periods import Window
from semantic_contracts.wording import counted, instant, limits, span
from semantic_lineage.core.errors import EvaluationError

_NO_LOAD_TIME = "nothing tells when its rows were loaded; set `loaded_at_field` in its contract"


class VolumeRule(Rule):
    kind = Kind.VOLUME

    bounds: Range

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for dataset, level in context.datasets(cls.kind):
            if bounds := dataset.guarantees.row_count:
                yield cls(context, Subject.of(dataset.dataset), level, bounds.location(), bounds=bounds)

    def needs(self) -> list[TableAggregate]:
        self.context.catalog.columns(self.table)
        return [TableAggregate(self.table, count_where())]

    def judge(self, results: Results) -> Verdict:
        rows, expected = results[self.needs()[0]], limits(self.bounds.min, self.bounds.max)
        if self.bounds.holds(rows):
            return Verdict(note=counted(rows, "row"))
        return self.breach(
            f"{self.subject} has {counted(rows, 'row')}, where it should have {expected}",
            expected=f"{expected} rows",
            observed={"rows": rows},
            hint=f"Look at the job that loads {self.subject}.",
        )


class DatasetFreshnessRule(FreshnessRule):
    expected: str = ""

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for dataset, level in context.datasets(cls.kind):
            prose = dataset.guarantees.freshness or ""
            limit, expected = guarantees.age_limit(prose), ""
            if deadline := guarantees.deadline(prose):
                local = context.now.astimezone(deadline.zone or context.zone)
                due = datetime.combine(
                    local.date() - timedelta(days=local.time() < deadline.at), deadline.at, local.tzinfo
                )
                # The load that was last due is the one of that day, however early it came.
                limit = context.now - datetime.combine(due.date(), time(), due.tzinfo)
                expected = f"a load on {due:%Y-%m-%d}, due at {instant(due)}"
            if limit is not None:
                location = dataset.guarantees.location("freshness")
                yield cls(
                    context, Subject.of(dataset.dataset), level, location, limit=limit, expected=expected
                )

    @property
    def expectation(self) -> str:
        return self.expected or super().expectation

    def judge(self, results: Results) -> Verdict:
        age = Age(self.context, self.table)
        if not age.can_be_told:
            raise EvaluationError(_NO_LOAD_TIME)
        return self.verdict(age.last_load(results))


class RetentionRule(RowRule):
    kind = Kind.RETENTION

    limit: timedelta

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for dataset, level in context.datasets(cls.kind):
            if limit := guarantees.retention(dataset.guarantees.retention or ""):
                location = dataset.guarantees.location("retention")
                yield cls(
                    context, Subject.of(dataset.dataset), level, location, scope=RowSelection(), limit=limit
                )

    def offends(self) -> exp.Expr:
        if (load := self.context.clock(self.table).load) is None:
            raise EvaluationError(_NO_LOAD_TIME)
        return load.within(Window(end=self.context.now - self.limit))

    def count(self) -> TableAggregate:
        """As a filter, so that only the oldest partitions are read."""
        return TableAggregate(self.table, count_where(), self.offends())

    def judge(self, results: Results) -> Verdict:
        fault, hint = f"is older than {span(self.limit)}", "Look at the job that deletes old rows."
        return self.verdict(results, fault, expected="no older row", hint=hint)


class UntestableRule(Rule):
    """Nothing in a contract is ignored silently."""

    kind = Kind.CONSTRAINT

    promised: Kind
    reason: str

    @property
    def own_kind(self) -> Kind:
        return self.promised

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for dataset, _ in context.datasets():
            written, table = dataset.guarantees, dataset.dataset
            is_fresh = written.freshness and (
                guarantees.age_limit(written.freshness) or guarantees.deadline(written.freshness)
            )
            prose = (
                (Kind.FRESHNESS, written.freshness, is_fresh, "`4 hours` or `by 06:00 daily`"),
                (
                    Kind.RETENTION,
                    written.retention,
                    guarantees.retention(written.retention or ""),
                    "`90 days`",
                ),
                (Kind.UNIQUE, written.uniqueness, guaranteed_keys(context, dataset), "a list of its columns"),
            )
            skipped = [
                (kind, Subject(table), f'"{text}" has no plain meaning; to have it checked, write {form}')
                for kind, text, meaning, form in prose
                if text and not meaning
            ]
            skipped += [
                (u.kind, Subject(table, (u.field or "").lower()), u.reason) for u in dataset.unchecked
            ]
            for kind, subject, reason in skipped:
                yield cls(context, subject, Status.WARN, variant=reason, promised=kind, reason=reason)

    def judge(self, results: Results) -> Verdict:
        return Verdict(note=self.reason, skipped=True)
