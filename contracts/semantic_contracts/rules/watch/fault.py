"""A source shows the mark of a broken pipeline, and that moves a metric."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple, Self

from semantic_contracts.findings import Detail, Evidence, Kind, Status, Symptom
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.baselines import Baselines, Settling
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Verdict
from semantic_contracts.rules.periodic import PeriodicRule
from semantic_contracts.time.periods import Period, Periods
from semantic_contracts.watch.day import REVISITED
from semantic_contracts.watch.effects import Effect, effects, period_of
from semantic_contracts.watch.marks import Mark
from semantic_contracts.watch.readings import Stretch
from semantic_contracts.watch.watch import Watch, watches
from semantic_contracts.wording import number
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_metrics.spec.grains import Grain

_HOLIDAYS = " If it was a holiday, `holidays` in semantic.yml keeps the next one quiet."
_MOST_EFFECTS_TOLD = 3
_SETTLING_IS_FORGOTTEN = timedelta(days=14)


class Fault(NamedTuple):
    mark: Mark
    effects: Mapping[str, Effect | None]
    """For the metrics that it moves, or may move."""


def fault_details(moved: Mapping[str, Effect | None], when: str, is_estimate: bool = False) -> list[Detail]:
    known = sorted(
        ((name, each) for name, each in moved.items() if each), key=lambda pair: -abs(pair[1].share)
    )
    details, about = [], "about " if is_estimate else ""
    for name, (value, without) in known[:_MOST_EFFECTS_TOLD]:
        right = "have no value" if without is None else f"be {about}{number(without)}"
        seen = "where it has none" if value is None else f"not {number(value)}"
        details.append(Detail("cost", f"{name} would {right}{when}, {seen}"))
    return details


class DataFaultRule(PeriodicRule):
    """One for each source, and one for each of its columns that a metric reads."""

    kind = Kind.DATA_FAULT
    revisits = REVISITED
    traced_back = 14

    watch: Watch
    metrics: tuple[str, ...]
    peers: Sequence["DataFaultRule"]
    """All of the run's."""
    _faults: dict[tuple[Period, Mark], Fault] = field(default_factory=dict)

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        selected, contracts = set(context.selected), context.metrics.contracts
        last, rules = context.last_period(Grain.DAY), list[Self]()
        for watch in watches(context).values() if context.watches else ():
            for subject in watch.subjects:
                metrics = tuple(
                    name for name in context.metrics.reading(subject.name) if contracts[name].level(cls.kind)
                )
                if not selected.isdisjoint(metrics):
                    place = context.catalog.facts_of(subject.table).location
                    rule = cls(
                        context,
                        subject,
                        Status.WARN,
                        place,
                        last=last,
                        watch=watch,
                        metrics=metrics,
                        peers=rules,
                    )
                    rules.append(rule)
        return iter(rules)

    def needs(self) -> Sequence[Measurement[Any]]:
        return [need for within in self.stretches for need in self.watch.needs(self._days(within))]

    def judge(self, results: Results) -> Verdict:
        verdict = super().judge(results)
        record = replace(verdict.baselines.periods[self.key.name], settling=self._settling(results))
        verdict = replace(verdict, baselines=Baselines(periods={self.key.name: record}))
        marks = self.watch.marks_now(self._latest, results)
        if not any(
            self._fault(self.last, mark, results).effects for mark in marks if mark.subject == self.subject
        ):
            return verdict
        # The table's totals stand still while they show a fault, so that it never becomes normal by lasting.
        held = Baselines(loads={self.table: self.context.baselines.loads.get(self.table, ())})
        accepted = Baselines(loads={self.table: [self.watch.whole.totals(results)]})
        return replace(
            verdict, baselines=verdict.baselines.updated(held), offer=verdict.offer.updated(accepted)
        )

    def breaks(self, period: Period, within: Periods, results: Results) -> bool | None:
        marks = self._marks(period, within, results)
        if marks is None or (
            (fault := self._first_fault(period, within, results)) and self._is_early(period, fault, results)
        ):
            return None
        return fault is not None

    def verdict(self, broken: Mapping[Period, Periods], results: Results) -> Verdict:
        if not broken:
            doubt = self._doubt(results)
            return Verdict(note=doubt, skipped=bool(doubt))
        faults = [fault for each in broken.items() if (fault := self._first_fault(*each, results))]
        (mark, moved), last = faults[-1], max(broken)
        moving = {metric for fault in faults for metric in fault.effects}
        is_of_a_day = mark not in self.watch.marks_now(self._latest, results)
        more = f" (and {len(broken) - 1:,} more)" if len(broken) > 1 and is_of_a_day else ""
        largest = max((each.share for each in moved.values() if each), key=abs, default=None)
        moved = {**moved, **self._with_other_faults(last, faults[-1], results)}
        when = f" {last.phrase}" if self.watch.has_days(self._latest, results) else ""
        observed: dict[str, Any] = {"period": last.iso} if is_of_a_day else {}
        observed |= {"segment": str(mark.segment)} if mark.segment else {}
        observed["effects"] = {name: each._asdict() for name, each in moved.items() if each and mark.edit}
        observed |= {"effects_on": last.iso} if when and observed["effects"] else {}
        return self.breach(
            mark.text + more,
            metrics=tuple(metric for metric in self.metrics if metric in moving),
            evidence=(
                Evidence(str(self.subject), mark.symptom, mark.text, explains=1.0 if mark.edit else None),
            ),
            observed=observed,
            details=tuple(fault_details(moved, when, not mark.is_exact) if mark.edit else ()),
            hint=f"Look at the job that loads {self.table}."
            + (_HOLIDAYS if mark.symptom == Symptom.MISSING_ROWS and is_of_a_day else ""),
            substance=frozenset({mark.symptom.value}),
            distance=largest,
        )

    def before(self, period: Period) -> Periods:
        """The days before a break are read with it."""
        return self._within(period)

    def _with_other_faults(self, period: Period, fault: Fault, results: Results) -> dict[str, Effect]:
        """A load that comes twice doubles orders and their items. Neither alone gives the right value."""
        others: dict[str, Fault] = {}
        for peer in self.peers if fault.mark.is_exact else ():
            if peer.table not in (self.table, *others) and peer.is_known(period):
                with passed_over(EvaluationError):
                    other = peer._first_fault(period, peer._within(period), results)
                    if other and other.mark.is_exact and other.effects.keys() & fault.effects.keys():
                        others[peer.table] = other
        shared = [name for name in fault.effects if any(name in each.effects for each in others.values())]
        if not shared:
            return {}
        marks = [each.mark for each in others.values()]
        found = effects(self.context, fault.mark, self._periods(shared, period, results), results, marks)
        return {name: effect for name, effect in found.items() if effect}

    def _doubt(self, results: Results) -> str:
        """Why it cannot pass, though it found nothing."""
        if reason := self.watch.unread(self.subject, self._latest, results):
            return f"it could be watched only in part: {reason}"
        if self._marks(self.last, self.stretches[0], results) is None:
            return "it has too little history"
        is_early = self.breaks(self.last, self.stretches[0], results) is None
        return f"its rows {self.last.phrase} are still settling" if is_early else ""

    def _marks(self, period: Period, within: Periods, results: Results) -> list[Mark] | None:
        watch, days = self.watch, self._days(within)
        is_current = period == self.last or period in self.remembered
        now = watch.marks_now(self._latest, results) if is_current else []
        daily = watch.marks_on(period.start.date(), days, results) if watch.table.clock else []
        if any(mark.subject.name == watch.table.time_column for mark in now):
            # The rows that the day lacks are there, on no day.
            daily = [mark for mark in daily or () if mark.symptom != Symptom.MISSING_ROWS]
        own = [mark for mark in (*now, *(daily or ())) if mark.subject == self.subject]
        is_compared = is_current and bool(self.context.baselines.loads.get(self.table))
        return own if own or daily is not None or is_compared else None

    def _first_fault(self, period: Period, within: Periods, results: Results) -> Fault | None:
        faults = (self._fault(period, mark, results) for mark in self._marks(period, within, results) or ())
        return next((fault for fault in faults if fault.effects), None)

    def _fault(self, period: Period, mark: Mark, results: Results) -> Fault:
        context = self.context
        period = self.last if mark in self.watch.marks_now(self._latest, results) else period
        if (period, mark) not in self._faults:
            found = effects(context, mark, self._periods(self.metrics, period, results), results)
            moved = {name: each for name, each in found.items() if each is None or each.is_material}
            self._faults[period, mark] = Fault(mark, moved)
        return self._faults[period, mark]

    def _periods(self, metrics: Sequence[str], period: Period, results: Results) -> dict[str, Periods | None]:
        """A fault in a table without days is measured over all data."""
        context, is_dated = self.context, self.watch.has_days(self._latest, results)
        return {
            metric: period_of(context, metric, period.start.date())
            if is_dated or context.layer.needs_time(metric)
            else None
            for metric in metrics
        }

    def _is_early(self, period: Period, fault: Fault, results: Results) -> bool:
        if not fault.mark.may_be_early or period < self.due[0]:
            return False
        day = period.start.date()
        if fault.mark.symptom == Symptom.MISSING_ROWS and self.watch.is_loading(
            self.watch.day(day, self._latest, results)
        ):
            return True
        settling = self._settling(results)
        return settling is not None and (self.last.start.date() - day).days < settling.days

    def _settling(self, results: Results) -> Settling | None:
        """It is learned when the newest days look broken again, just as the ones before them come right."""
        known, looks_early = self.record.settling, 0
        for period in self.last.with_earlier(self.revisits + 1)[::-1]:
            fault = self._first_fault(period, self.stretches[0], results)
            if not (fault and fault.mark.may_be_early):
                found = self.remembered.get(period)
                was_newest = found is not None and not fault and found.found_with == period.iso
                if looks_early and was_newest and looks_early > (known.days if known else 0):
                    known = Settling(looks_early, self.last.iso)
                break
            looks_early += 1
        if known and looks_early:
            return known._replace(seen=self.last.iso)
        is_recent = known and self.last.start.date() - date.fromisoformat(known.seen) < _SETTLING_IS_FORGOTTEN
        return known if is_recent else None

    @cached_property
    def _latest(self) -> Stretch:
        return self._days(self.stretches[0])

    def _days(self, within: Periods) -> Stretch:
        return self.watch.stretch(within.first.date(), within.last.date())
