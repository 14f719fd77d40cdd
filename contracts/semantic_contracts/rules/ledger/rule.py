"""A closed month stays as it was recorded, or its owner hears what changed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any, Self

from semantic_contracts.findings import MAX_VALUES, Detail, Evidence, Kind, Status, Subject
from semantic_contracts.measure.aggregates import MetricValues, figure
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.measure.profiles import plan_profiles
from semantic_contracts.model.baselines import Baselines
from semantic_contracts.model.context import Context
from semantic_contracts.model.differences import changes_to
from semantic_contracts.model.ledger import AN_EDIT, Entry, MetricRecord, Revision, Values, is_month, month_of
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.ledger.months import Month, comparable_months, days_of, is_same, remembered
from semantic_contracts.rules.ledger.reasons import Sources
from semantic_contracts.rules.ledger.revising import Revising
from semantic_contracts.rules.lineage.change import headline
from semantic_contracts.spec.metric import Restatement
from semantic_contracts.time.periods import Periods
from semantic_contracts.wording import counted, json_value, listed, span
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_metrics.spec.grains import Grain

_MONTHS_READ = 50 * 12
_DAYS_FIRST_READ = timedelta(days=800)
_MOVED_MONTHS_KEPT = 12
_DEFAULT_TERMS = Restatement()


class RestatementRule(Rule):
    kind = Kind.RESTATEMENT

    terms: Restatement | None
    """None where nothing is asked of the metric's past, and its ledger is only kept."""
    sources: Sources

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        # Rows that are not published, and models as they will be built, are no part of the ledger.
        traces = () if context.view.overrides else context.metrics.traces(context.selected)
        metrics = [trace.name for trace in traces if context.catalog.recomputed.isdisjoint(trace.models)]
        contracts, terms = context.metrics.contracts, dict[str, Restatement]()
        for metric in metrics:
            own = contracts[metric].restatement
            if contracts[metric].level(cls.kind) and (own or context.watches):
                terms[metric] = own or _DEFAULT_TERMS
        longest = max((each.after for each in terms.values()), default=timedelta())
        sources = Sources(
            context, plan_profiles(context, list(terms)), _first_day(_first_open(context, longest))
        )
        for metric in metrics:
            own = contracts[metric].restatement
            yield cls(
                context,
                Subject(metric=metric),
                contracts[metric].level(cls.kind) or Status.WARN,
                own.location() if own else context.metrics.location(metric),
                metric=metric,
                terms=terms.get(metric),
                sources=sources,
            )

    @property
    def is_listed(self) -> bool:
        return self.terms is not None

    def needs(self) -> Sequence[Measurement[Any]]:
        self.context.require_computable(self.metric)
        return [*self._readings, *self.sources.needs(self.metric)] if self._readings else []

    def judge(self, results: Results) -> Verdict:
        if not self._readings:
            return Verdict(note=f"it has no value by the month, only by the {self._grain}", skipped=True)
        results.require(self.needs())
        points = (point for need in self._readings for point in results[need])
        if any(isinstance(json_value(point.value), str | bool) for point in points):
            return Verdict(note="its value is not a number", skipped=True)
        today, before = self._read_today(results), self._before
        tables = Baselines(tables=self.sources.records(self.metric, results))
        if before is None:
            note = f"no ledger yet; this run records {counted(sum(map(is_month, today.values)), 'month')}"
            return Verdict(
                note=note, baselines=tables.updated(self._kept(today)), entry=Entry(_days(today.values))
            )

        def explain(month: Month, move: float) -> Evidence | None:
            return self.sources.reason(self.metric, month, move, results)

        revising = Revising(before, today, self.context.now, self.terms, explain)
        record = revising.record()
        entry = Entry(self._changed_days(before, today, revising.revisions, results), revising.revisions)
        verdict = self._restated(revising, record) if revising.restated else Verdict()
        return replace(verdict, baselines=tables.updated(self._kept(record)), entry=entry)

    def _restated(self, revising: Revising, record: MetricRecord) -> Verdict:
        assert self.terms
        held, now, months = revising.held, record.values, revising.restated
        worst_first = sorted(months, key=lambda month: -abs(month.move(held, now)))
        evidence = {each.subject: each for month in worst_first[::-1] if (each := record.reasons[month.name])}
        reasons = list(evidence.values())[::-1][:3]
        others = f" (and {counted(len(months) - 1, 'more month')})" if months[1:] else ""
        limit = f"within {revising.allowed(worst_first[0]) * 100:.3g}% of what was recorded"
        entries = [
            {"month": month.start.isoformat(), "was": month.figure(held), "is": month.figure(now)}
            | ({"through": month.through.isoformat()} if month.through else {})
            for month in months[-3 * MAX_VALUES :]
        ]
        details = [Detail("also" if place else "cause", each.text) for place, each in enumerate(reasons)]
        finding = self.finding(
            f"{self.metric} was restated: {worst_first[0].phrase(held, now)}{others}",
            expected=f"{limit}, from {span(self.terms.after)} after a day's end",
            seen=listed(month.phrase(held, now) for month in months) if others else "",
            observed={"months": entries},
            periods=tuple(month.start.isoformat() for month in months),
            since=months[0].start.isoformat(),
            causes=tuple(each.subject for each in reasons),
            evidence=tuple(reasons),
            details=tuple(details or [Detail("cause", "nothing in its sources' totals explains it")]),
            hint=f"If it is a correction, run {self.accept_command}.",
            substance=frozenset(month.name for month in months),
            distance=worst_first[0].move(held, now),
        )
        loads = remembered([*record.loads, *record.reported_loads])
        accepted = replace(record, reported={}, reasons={}, loads=loads, reported_loads=())
        return Verdict((finding,), offer=self._kept(accepted))

    def _read_today(self, results: Results) -> MetricRecord:
        context, before = self.context, self._before
        today = MetricRecord(
            read_on=context.today,
            closed_before=self._first_open,
            logic=f"{context.metrics.definitions.trace(self.metric).fingerprint} {context.zone}",
            definitions=f"{context.metrics.definitions.id[:16]} {context.zone}",
            values=_values(self._readings, results),
        )
        if before is None:
            return today
        if not today.is_edited_since(before):
            return replace(today, awaited=before.awaited, edit=before.edit, moved=before.moved)
        awaited = self._awaited(today.values, results)
        edited = {**today.values, **awaited}
        months = comparable_months(before, edited, self._first_open)
        # Several edits may await one approval, which is for their effect together.
        was = dict(before.values)
        if self._was_unapproved(before):
            was |= {month: figures[0] for month, figures in before.moved.items()}
        moved = {
            each.name: (each.figure(was), each.figure(edited))
            for each in months
            if not each.through and each.move(was, edited)
        }
        latest = dict(list(moved.items())[-_MOVED_MONTHS_KEPT:])
        return replace(today, awaited=awaited, edit=self._edit(before, today), moved=latest)

    def _was_unapproved(self, before: MetricRecord) -> bool:
        with passed_over(EvaluationError):
            if before.moved and (approved := self.context.approved.get(self.metric)):
                return approved.trace(self.metric).fingerprint != before.logic.split()[0]
        return False

    def _awaited(self, values: Values, results: Results) -> Values:
        """An edit reaches a built model with its next build, which may come long after this run."""
        with passed_over(EvaluationError):
            if self.context.built_models_read_by(self.metric):
                view = self.context.view.recomputing(self.context.metrics.trace(self.metric).models)
                computed = _values([replace(need, view=view) for need in self._readings], results)
                periods = sorted({*values, *computed})
                return {
                    key: computed.get(key)
                    for key in periods
                    if not is_same(computed.get(key), values.get(key))
                }
        return {}

    def _edit(self, before: MetricRecord, today: MetricRecord) -> str:
        if before.logic.split()[0] == today.logic.split()[0]:
            return f"the time zone was changed to {self.context.zone}"
        context, changes = self.context, []
        with passed_over(EvaluationError):
            if approved := context.approved.get(self.metric):
                changes = changes_to(self.metric, (), approved, context.metrics.definitions)
        return f"{AN_EDIT}{listed(map(headline, changes), most=3) or 'its SQL is as it was approved again'}"

    def _changed_days(
        self, before: MetricRecord, today: MetricRecord, revisions: Sequence[Revision], results: Results
    ) -> Values:
        """The days of a long closed month are read again only when the month has moved."""
        old, new = _days(before.values), _days(today.values)
        changed = {day: new.get(day) for day in {*old, *new} if old.get(day) != new.get(day)}
        changed = {day: value for day, value in changed.items() if day >= self._first_day_read.isoformat()}
        older = [f"{each.month:%Y-%m}" for each in revisions if each.month < self._first_day_read]
        if older and self._has_days:
            with passed_over(EvaluationError):
                again = _values([self._in_months(min(older), max(older))], results)
                changed |= {day: again.get(day) for month in older for day in days_of(month)}
        return changed

    def _kept(self, record: MetricRecord) -> Baselines:
        first, held = _first_day(record.closed_before).isoformat(), _months_by_days(record)
        values = {
            period: value
            for period, value in record.values.items()
            if is_month(period) or period >= first or month_of(period) in held
        }
        return Baselines(metrics={self.metric: replace(record, values=values)})

    @cached_property
    def _readings(self) -> list[MetricValues]:
        """Months are computed as such, since distinct counts, medians and ratios do not add up."""
        if self._grain.rank > Grain.MONTH.rank:
            return []
        months = MetricValues(
            self.metric, self.context.layer, self.context.periods(Grain.MONTH, _MONTHS_READ)
        )
        yesterday = self.context.today - timedelta(days=1)
        # Older months that are held by their days are read apart, so that all metrics still share the rest.
        held = _months_by_days(self._before) if self._before else set()
        older = sorted(month for month in held if month < month_of(self._first_day_read.isoformat()))
        days = [
            self._by_day(self._first_day_read, yesterday),
            *(self._in_months(each, each) for each in older),
        ]
        return [months, *days] if self._has_days else [months]

    def _in_months(self, first: str, last: str) -> MetricValues:
        return self._by_day(date.fromisoformat(days_of(first)[0]), date.fromisoformat(days_of(last)[-1]))

    def _by_day(self, first: date, last: date) -> MetricValues:
        days = Periods(Grain.DAY, datetime.combine(last, time()), self.context.zone, (last - first).days + 1)
        return MetricValues(self.metric, self.context.layer, days)

    @cached_property
    def _first_day_read(self) -> date:
        if (before := self._before) is None:
            return _first_day(self._first_open - _DAYS_FIRST_READ)
        return _first_day(min(before.closed_before, self._first_open))

    @property
    def _before(self) -> MetricRecord | None:
        return self.context.baselines.metrics.get(self.metric)

    @cached_property
    def _first_open(self) -> date:
        """A longer `after` opens no day again while a month stands restated."""
        first, before = _first_open(self.context, (self.terms or _DEFAULT_TERMS).after), self._before
        is_held = before and before.reasons and before.read_on <= self.context.today
        return max(first, before.closed_before) if before and is_held else first

    @cached_property
    def _grain(self) -> Grain:
        return Grain(self.context.layer.time_grain(self.metric))

    @property
    def _has_days(self) -> bool:
        return self._grain.rank <= Grain.DAY.rank


def _first_open(context: Context, after: timedelta) -> date:
    return (context.now - after).astimezone(context.zone).date()


def _first_day(first_open: date) -> date:
    """Of those that are kept at hand: from the last closed month, which shows whether days add up."""
    return (first_open.replace(day=1) - timedelta(days=1)).replace(day=1)


def _months_by_days(record: MetricRecord) -> set[str]:
    return {month_of(period) for period in record.reported if not is_month(period)}


def _values(needs: Sequence[MetricValues], results: Results) -> Values:
    """In order, so that the same values are stored as the same text however the engine returns them."""
    values = {
        f"{point.period:%Y-%m}" if need.periods.grain == Grain.MONTH else f"{point.period:%Y-%m-%d}": value
        for need, points in zip(needs, results.all(needs), strict=True)
        for point in points
        if need.periods and (value := figure(point.value)) is not None
    }
    return dict(sorted(values.items()))


def _days(values: Values) -> Values:
    return {period: value for period, value in values.items() if not is_month(period)}
