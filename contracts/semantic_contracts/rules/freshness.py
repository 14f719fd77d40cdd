"""The tables behind a metric were loaded recently enough."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from sqlglot import exp

from semantic_contracts.context import Context
from semantic_contracts.findings import Kind, Status
from semantic_contracts.load_times import USUAL_LOAD_COLUMNS, LoadTime, find_load_time
from semantic_contracts.measurements import Aggregate, count_where
from semantic_contracts.metric_contract import MetricContract
from semantic_contracts.planner import Measured
from semantic_contracts.rule import Rule, Verdict
from semantic_contracts.wording import counted, instant, span
from semantic_lineage.names import ColumnName
from semantic_lineage.problems import EvaluationError

CLOCK_SKEW = timedelta(minutes=5)


@dataclass(frozen=True, kw_only=True, eq=False)
class Freshness(Rule):
    kind = Kind.FRESHNESS

    subject: str
    limit: timedelta

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        rules = []
        for trace in context.metrics.traces(context.selected):
            contract = context.metrics.contracts[trace.name]
            level = contract.level(cls.kind, Status.WARN)
            dated = {model for model in trace.models & context.catalog.built if _has_age(context, model)}
            for table in sorted(trace.tables | dated):
                if level and (hours := _hours_allowed(context, contract, table)):
                    key = (
                        "freshness_exceptions"
                        if table in contract.freshness_exceptions
                        else "freshness_sla_hours"
                    )
                    rules.append(
                        cls(
                            context=context,
                            subject=table,
                            metric=trace.name,
                            level=level,
                            location=contract.location(key),
                            limit=timedelta(hours=hours),
                        )
                    )
        # A table's findings merge into the first, which should state the strictest limit.
        return iter(sorted(rules, key=lambda rule: (rule.subject, rule.limit)))

    def needs(self) -> list[Aggregate]:
        load_time = self._load_time()
        if load_time is None:
            return [Aggregate(self.subject, count_where())]
        not_ahead = load_time.value <= load_time.literal(self.context.now + CLOCK_SKEW)
        aggregates = (
            count_where(),
            exp.Count(this=load_time.stored.copy()),
            exp.Count(this=load_time.value.copy()),
            count_where(not_ahead),
            exp.Max(this=exp.case().when(not_ahead, load_time.value)),
        )
        return [Aggregate(self.subject, aggregate) for aggregate in aggregates]

    def judge(self, measured: Measured) -> Verdict:
        load_time = self._load_time()
        rows, *times = (measured[need] for need in self.needs())
        if not rows:
            return self._stale("it has no rows", rows=0)
        if load_time is None:
            return self._judge_age(self.context.catalog.file_times[self.subject], "its file was written")

        stamped, readable, not_ahead, latest = times
        if readable < stamped:
            raise EvaluationError(
                f"{self.subject}.{load_time.name} is not an ISO 8601 time "
                f"in {counted(stamped - readable, 'row')}; "
                "set `loaded_at_field` to an expression that parses it"
            )
        if not stamped:
            return self._stale(f"none of its {counted(rows, 'row')} has a {load_time.name}", rows=rows)
        future = f"ignoring {counted(stamped - not_ahead, 'row')} dated in the future"
        if latest is None:
            return self._stale(f"it has no load time, {future}", rows=rows)
        return self._judge_age(
            load_time.instant(latest), "last loaded", future if not_ahead < stamped else ""
        )

    def _load_time(self) -> LoadTime | None:
        load_time = find_load_time(self.subject, self.context.catalog, self.context.zone)
        if load_time is None and self.subject not in self.context.catalog.file_times:
            raise EvaluationError(
                "nothing tells its age; set `loaded_at_field` on the source, "
                f"or exempt it with `freshness_exceptions: {{{self.subject}: off}}`"
            )
        return load_time

    def _judge_age(self, loaded_at: datetime, event: str, caveat: str = "") -> Verdict:
        age = max(self.context.now - loaded_at, timedelta())
        if age <= self.limit:
            return Verdict(
                note=", ".join(filter(None, (f"{span(age)} old, within {span(self.limit)}", caveat)))
            )
        seen = f"{event} {span(age)} ago, at {instant(loaded_at.astimezone(self.context.zone))}"
        hours = round(age / timedelta(hours=1), 2)
        return self._stale(
            f"{seen}, {caveat}" if caveat else seen, age_hours=hours, loaded_at=loaded_at.isoformat()
        )

    def _stale(self, seen: str, **observed: object) -> Verdict:
        return self.breach(
            f"{self.subject} is stale: {seen}",
            expected=f"a load in the last {span(self.limit)}",
            seen=seen,
            observed={**observed, "limit_hours": self.limit / timedelta(hours=1)},
            hint=f"Look at the job that loads {self.subject}.",
        )


def _has_age(context: Context, model: str) -> bool:
    catalog = context.catalog
    declared = catalog.facts_of(model).loaded_at_field and model in catalog.schemas
    return bool(declared) or any(catalog.has(ColumnName(model, name)) for name in USUAL_LOAD_COLUMNS)


def _hours_allowed(context: Context, contract: MetricContract, table: str) -> float | None:
    if table in contract.freshness_exceptions:
        return contract.freshness_exceptions[table]
    return None if context.catalog.facts_of(table).freshness_exempt else contract.freshness_sla_hours
