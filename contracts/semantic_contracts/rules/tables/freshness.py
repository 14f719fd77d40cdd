"""The sources behind a metric were loaded recently enough."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any, Self

from semantic_contracts.findings import Kind, Status, Subject
from semantic_contracts.measure.ages import Age, LastLoad
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.wording import instant, span
from semantic_lineage.core.errors import EvaluationError


class FreshnessRule(Rule):
    kind = Kind.FRESHNESS

    limit: timedelta

    @property
    def expectation(self) -> str:
        return f"a load in the last {span(self.limit)}"

    def needs(self) -> Sequence[Measurement[Any]]:
        age = Age(self.context, self.table)
        return age.needs() if age.can_be_told else ()

    def is_recent(self, load: LastLoad) -> bool:
        return load.at is not None and self.context.now - load.at <= self.limit

    def verdict(self, load: LastLoad, hint: str = "") -> Verdict:
        observed: dict[str, Any] = {"limit_hours": self.limit / timedelta(hours=1)}
        seen = load.remark
        if load.at:
            age, remark = max(self.context.now - load.at, timedelta()), load.remark and f", {load.remark}"
            if self.is_recent(load):
                return Verdict(note=f"{span(age)} old, within {span(self.limit)}{remark}")
            seen = f"last loaded {span(age)} ago, at {instant(load.at.astimezone(self.context.zone))}{remark}"
            observed |= {"age_hours": round(age / timedelta(hours=1), 2), "loaded_at": load.at.isoformat()}
        return self.breach(
            f"{self.subject} is stale: {seen}",
            expected=self.expectation,
            seen=seen,
            observed=observed,
            since=(load.at + self.limit).astimezone(self.context.zone).date().isoformat()
            if load.at
            else None,
            hint=hint or f"Look at the job that loads {self.subject}.",
        )


class SourceFreshnessRule(FreshnessRule):
    is_dbts: bool = False
    """The limit is the source's own `freshness`, which applies to metrics that set none."""

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        traces = context.metrics.traces(context.selected)
        rules = [
            rule
            for trace in traces
            for table in trace.tables
            for rule in cls._for(context, trace.name, table)
        ]
        # A table's findings merge into the first, which should state the strictest limit.
        return iter(sorted(rules, key=lambda rule: (rule.subject, rule.limit)))

    @classmethod
    def _for(cls, context: Context, metric: str, table: str) -> Iterator[Self]:
        contract, facts = context.metrics.contracts[metric], context.catalog.facts_of(table)
        is_exempt = facts.freshness_exempt or facts.is_seed
        if is_exempt and table not in contract.freshness_exceptions:
            return
        if contract.limits_age_of(table):
            limit, location = contract.age_limit(table)
            limits, is_dbts = {Status.WARN: limit}, False
        else:
            limits, location, is_dbts = dict(facts.freshness_limits), facts.location, True
        for default, limit in limits.items():
            if limit and (level := contract.level(cls.kind, default)):
                yield cls(
                    context, Subject.of(table), level, location, metric=metric, limit=limit, is_dbts=is_dbts
                )

    def judge(self, results: Results) -> Verdict:
        age = Age(self.context, self.table)
        if age.can_be_told:
            return self.verdict(age.last_load(results))
        reason = "nothing tells its age; set `loaded_at_field` on the source"
        if self.is_dbts:  # dbt passes over such a table too, and no contract asked for it.
            return Verdict(note=reason, skipped=True)
        raise EvaluationError(f"{reason}, or exempt it with `freshness_exceptions: {{{self.subject}: off}}`")
