"""What the rules that judge periods have in common: none is left out, and a broken one is not forgotten."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import ClassVar

from semantic_contracts.findings import Detail, Ending, Finding, Outcome, Status, is_much_further
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.baselines import Accepted, Baselines, BrokenPeriod, JudgedPeriods
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.time.periods import Period, Periods
from semantic_contracts.wording import counted, listed

RETIRED_AFTER = timedelta(days=30)
BEFORE_THE_UPGRADE = "every rule"
"""The record of when an earlier release last ran, which stands in until a whole run has been made."""
_MOST_PERIODS = 2000


class PeriodicRule(Rule):
    """In its methods, `within` is what is read with a period, so that neighbours share a query."""

    forgives: ClassVar[bool] = False
    """Whether a broken period with no fault behind it ends when a newer one passes."""
    traced_back: ClassVar[int] = 90
    """Over how many earlier periods the start of a break is looked for."""

    revisits: ClassVar[int] = 0
    """How many of the periods before the last are judged again, since a later load may spoil them."""

    last: Period
    count: int = 1
    """How many of the latest periods each run judges, however recent the run before it."""

    def breaks(self, period: Period, within: Periods, results: Results) -> bool | None:
        """None where it cannot be told."""
        raise NotImplementedError

    def verdict(self, broken: Mapping[Period, Periods], results: Results) -> Verdict:
        """One finding for these periods, which are oldest first. With none, what the last period shows."""
        raise NotImplementedError

    def has_data(self, period: Period, within: Periods, results: Results) -> bool:
        """Whether it or an earlier period has any. The time before a table's first row is not broken."""
        return True

    def is_back(self, odd: Period, results: Results) -> bool:
        """Whether the last period is as things were before this one."""
        return True

    def is_known(self, period: Period) -> bool:
        """Whether a break in it has been reported, or will be by this run."""
        return period >= self.due[0] or period in self.remembered or period.iso in self.record.accepted

    @cached_property
    def due(self) -> list[Period]:
        """Those that have ended since the last run, and the latest ones."""
        latest = self.last.with_earlier(self.count)
        if not self.record.through or self.context.is_ahead:
            return latest
        first = self._named(self.record.first or self.record.through).previous
        again = self.last.with_earlier(1 if self.context.replayed else self.revisits + 1, first)
        new = self.last.with_earlier(_MOST_PERIODS, self._named(self.record.through))
        return max(latest, again, new, key=len)

    @cached_property
    def stretches(self) -> list[Periods]:
        """What the due periods are read in and, where there are any, the older ones that are broken."""
        older = [each for period in self.remembered if period < self.due[0] for each in (period, period.next)]
        return [Periods.between(each[0], each[-1]) for each in (self.due, older) if each]

    def judge(self, results: Results) -> Verdict:
        results.require(self.needs())
        judged = {
            period: self.breaks(period, self._within(period), results)
            for period in sorted({*self.due, *self.remembered})
        }
        # A period that was in line with a broken one may not be now that the other is mended.
        for period in (each.next for each in self.remembered if judged[each] is False and each < self.due[0]):
            judged[period] = self.breaks(period, self._within(period), results)
        judged = dict(sorted(judged.items()))
        broken = [period for period in judged if judged[period] and not self._is_excused(period, results)]
        ended, ending = self._ended(broken, judged[self.last] is False, results)
        broken = [period for period in broken if period not in ended]
        left = {period.iso: None for period in ended}
        # A longer `settle` may put off a period that is known to be broken.
        known = {
            self._named(iso): each
            for iso, each in self.record.broken.items()
            if each.found_at <= self.context.now
        }
        unknown = {period: each for period, each in known.items() if judged.get(period) is None}
        unknown = {period: each for period, each in unknown.items() if not self._is_too_old(period)}

        verdict = self.verdict({period: self._within(period) for period in broken}, results)
        entries = self._entries(broken, results)
        record = self._recorded(entries | unknown, left, self.record.first or self._first(results).iso)
        verdict = replace(verdict, baselines=verdict.baselines.updated(record), ending=ending)
        if broken:
            return self._remembering(verdict, entries, judged, results)
        if unknown:
            return replace(verdict, note=f"{_names(list(unknown))} cannot be judged now", skipped=True)
        verdict = replace(verdict, findings=(), move=None, skipped=verdict.skipped and not self.remembered)
        return replace(verdict, note=self._note(verdict.note, judged))

    def _ended(
        self, broken: list[Period], passes: bool, results: Results
    ) -> tuple[list[Period], Ending | None]:
        """`passes` says whether the last period does."""
        if expired := list(filter(self._is_too_old, broken)):
            text = f"{self.subject} was never mended for {_names(expired)}, and is no longer checked there"
            return expired, Ending(Outcome.NEVER_MENDED, text)
        known = {period: self.remembered[period] for period in broken if period in self.remembered}
        odd = [period for period, each in known.items() if not each.has_fault and self._is_past(period)]
        if not (self.forgives and passes and odd):
            return [], None
        how = "is back to normal" if self.is_back(odd[0], results) else "has settled at a new level"
        text = f"{self.subject} {how} {self.last.phrase}. "
        text += f"The odd {self.last.grain}{'s stand' if odd[1:] else ' stands'}: {_names(odd)}"
        return odd, Ending(Outcome.STANDS, text)

    def _remembering(
        self,
        verdict: Verdict,
        entries: dict[Period, BrokenPeriod],
        judged: Mapping[Period, bool | None],
        results: Results,
    ) -> Verdict:
        [finding], broken = verdict.findings, list(entries)
        new = [period for period in broken if period not in self.remembered]
        after_a_pass = [period for period in new if period.previous not in entries and self.record.through]
        remedy = verdict.remedy or f"If it was real, run {self.accept_command}."
        finding = replace(
            finding,
            periods=tuple(period.iso for period in broken),
            since=entries[broken[0]].since,
            substance=finding.substance.union(f"broke {period.iso}" for period in after_a_pass[-1:]),
            hint=f"{finding.hint} {remedy}",
        )
        if all(map(self._is_past, broken)) and judged[self.last] is not None:
            finding = _as_past(finding, self.last)
        # Only a period that is still among the latest is judged again once it is accepted.
        latest = (
            period for period in broken if period >= self.due[-min(self.count + self.revisits, len(self.due))]
        )
        seen = dict.fromkeys(finding.periods) | {each.iso: self._seen(each, results) for each in latest}
        record = verdict.baselines.periods[self.key.name]
        faulty = {each.iso: replace(entries[each], has_fault=True) for each in (*new, broken[-1])}
        if_faulty = replace(record, broken={**record.broken, **faulty})
        if_accepted = replace(record, broken={}, accepted={**record.accepted, **seen})
        return replace(
            verdict,
            findings=(finding,),
            offer=verdict.offer.updated(Baselines(periods={self.key.name: if_accepted})),
            remedy=remedy,
            if_faulty=Baselines(periods={self.key.name: if_faulty}),
        )

    def _entries(self, broken: Sequence[Period], results: Results) -> dict[Period, BrokenPeriod]:
        entries: dict[Period, BrokenPeriod] = {}
        for period in broken:
            earlier = entries.get(period.previous)
            known = self.remembered.get(period)
            if earlier:
                since = earlier.since
            elif known and period.previous not in self.remembered:
                since = known.since
            else:
                since = self._start_of_break(period, results).iso
            entries[period] = replace(
                known or BrokenPeriod(self.context.now, self.last.iso, since), since=since
            )
        return entries

    def before(self, period: Period) -> Periods:
        return period.previous.alone.with_history(self.traced_back - 1)

    def _start_of_break(self, period: Period, results: Results) -> Period:
        within = self.before(period)
        for _ in range(self.traced_back):
            earlier = period.previous
            is_open = earlier.iso not in self.record.accepted and self.has_data(earlier, within, results)
            if not (is_open and self.breaks(earlier, within, results)):
                break
            period = earlier
        return period

    def _is_excused(self, period: Period, results: Results) -> bool:
        """An acceptance covers what the owner saw: not another group, nor a value twice as far out."""
        if (seen := self.record.accepted.get(period.iso)) is None:
            return period.iso in self.record.accepted
        now = self._seen(period, results)
        return now.substance <= seen.substance and not is_much_further(now.distance, seen.distance)

    def _seen(self, period: Period, results: Results) -> Accepted:
        [finding] = self.verdict({period: self._within(period)}, results).findings
        return Accepted(finding.distance, finding.substance)

    def _is_past(self, period: Period) -> bool:
        """Whether a newer period has become due since a run found it broken."""
        known = self.remembered.get(period)
        is_latest = period >= self.due[-self.count]
        return known is not None and not is_latest and self._named(known.found_with) < self.last

    def _is_too_old(self, period: Period) -> bool:
        if self.context.is_ahead or not self._is_past(period):
            return False
        return self.context.now - self.remembered[period].found_at >= RETIRED_AFTER

    def _note(self, note: str, judged: Mapping[Period, bool | None]) -> str:
        if accepted := [period for period in judged if judged[period] and period.iso in self.record.accepted]:
            return f"{_names(accepted)} was accepted as real"
        through, first = self.record.through, self.due[0]
        if through and len(self.due) == _MOST_PERIODS and self._named(through) < first.previous:
            return f"only the last {counted(_MOST_PERIODS, first.grain)} since the last run were judged"
        return note

    def _first(self, results: Results) -> Period:
        """A first run tells of no old break, but later ones revisit the periods that it found sound."""
        first, oldest = self.due[0], self.last.with_earlier(self.revisits + 1)[0]
        while first > oldest and self.breaks(first.previous, self.stretches[0], results) is False:
            first = first.previous
        return first

    def _recorded(
        self, broken: Mapping[Period, BrokenPeriod], left: Mapping[str, None], first: str
    ) -> Baselines:
        oldest = min(self.due[0].previous.begins, self.context.now - RETIRED_AFTER)
        accepted = {iso: at for iso, at in self.record.accepted.items() if self._named(iso).begins >= oldest}
        entries = {period.iso: broken[period] for period in sorted(broken)}
        record = JudgedPeriods(self.last.iso, entries, {**accepted, **left}, first)
        return Baselines(periods={self.key.name: record})

    def _within(self, period: Period) -> Periods:
        return self.stretches[0 if period >= self.due[0] else -1]

    def _named(self, iso: str) -> Period:
        return Period.named(iso, self.last.grain, self.last.zone)

    @cached_property
    def record(self) -> JudgedPeriods:
        records = self.context.baselines.periods
        if (
            self.key.name in records
            or not (upgrade := records.get(BEFORE_THE_UPGRADE))
            or not upgrade.through
        ):
            return records.get(self.key.name) or JudgedPeriods()
        return JudgedPeriods(self._named(upgrade.through).previous.iso)

    @cached_property
    def remembered(self) -> dict[Period, BrokenPeriod]:
        """Oldest first. A look back leaves out those that had yet to happen."""
        named = {self._named(iso): each for iso, each in self.record.broken.items()}
        return {period: named[period] for period in sorted(named) if period <= self.last}


def _as_past(finding: Finding, last: Period) -> Finding:
    note = Detail("later", f"it is right again {last.phrase}, and this has not been mended")
    return replace(finding, level=Status.WARN, is_past=True, details=(*finding.details, note))


def _names(periods: Sequence[Period]) -> str:
    return listed(period.iso for period in periods)
