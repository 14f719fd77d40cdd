"""The values that a metric's SQL names keep occurring. It needs no configuration."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

from sqlglot import exp

from semantic_contracts.findings import Kind, Status, Subject
from semantic_contracts.measure.aggregates import DailyAggregate, count_where
from semantic_contracts.measure.planner import Results
from semantic_contracts.measure.value_counts import NULL, CountValues, ValueCounts, anonymous, label
from semantic_contracts.model.assumptions import lenient
from semantic_contracts.model.baselines import Baselines, Label, ValueBaseline
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.drift.finding import Drift, drift_finding
from semantic_contracts.rules.drift.shifts import FEWEST_ROWS, Shift, View, new_rows, shifts
from semantic_contracts.time.columns import TimeColumn
from semantic_contracts.time.periods import Window
from semantic_lineage.analysis.comparisons import Comparison
from semantic_lineage.core.errors import EvaluationError

_MOST_OF_A_DAY = timedelta(hours=18)
_LONGEST_WAIT = timedelta(days=14)
_LATE = timedelta(days=7)
_LOOK_BACK = timedelta(days=35)
_TELLING_COUNT = 5


class SemanticDriftRule(Rule):
    kind = Kind.SEMANTIC_DRIFT

    makers: Mapping[str, list[tuple[str, Comparison]]]
    """By the mark of each comparison: the metrics that make it."""

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        contracts, catalog = context.metrics.contracts, context.catalog
        for column, by_mark in sorted(context.metrics.assumptions.comparisons.items()):
            watching = {
                mark: [maker for maker in makers if contracts[maker[0]].level(cls.kind)]
                for mark, makers in by_mark.items()
            }
            makers = {mark: makers for mark, makers in watching.items() if makers}
            is_selected = any(metric in context.selected for each in makers.values() for metric, _ in each)
            # Times and measurements take new values all the time.
            if is_selected and (
                not catalog.has(column) or catalog.family(column) in ("text", "integer", "boolean", "other")
            ):
                yield cls(context, Subject.of(column), Status.WARN, makers=makers)

    def needs(self) -> list[CountValues]:
        return [self._counting(self._baseline.watermark if self._baseline else None)]

    def judge(self, results: Results) -> Verdict:
        try:
            counts = results[self.needs()[0]]
        except EvaluationError as error:
            # Nobody asked for this rule, so nobody is alerted because it could not run.
            return Verdict(note=str(error), skipped=True)
        if counts is None:
            return Verdict(note="it has no rows, or too many values to watch", skipped=True)
        is_personal = not self.context.redactor.allows([self.column], counts.rows)
        counts = anonymous(counts) if is_personal else counts

        baseline, shift, must_wait = self._baseline, None, False
        if baseline and is_personal == baseline.is_anonymous:
            shift, must_wait = self._shift(baseline, counts, results)
        elif not is_personal:
            baseline, shift = None, self._earlier_rename(counts, results)
        accepted = self._baseline.accepted if self._baseline else frozenset()
        unmatched = [
            mark
            for mark, makers in self.makers.items()
            if not counts.matches[mark]
            and mark not in accepted
            and any(made.must_match for _, made in makers)
        ]

        today = self._today(baseline, counts, accepted)
        if not shift and not unmatched:
            if must_wait and baseline:  # Only the comparisons are brought up to date.
                today = replace(
                    baseline,
                    matches={mark: baseline.matches.get(mark, met) for mark, met in counts.matches.items()},
                )
            return Verdict(baselines=Baselines(values={str(self.subject): today}))
        drift = Drift(self.column, self.makers, counts, baseline, shift, unmatched, is_personal)
        finding = drift_finding(self, drift, results)
        newcomers = {*shift.arrived, *shift.renamed.values()} if shift else set()
        recent = shift.view.counts if shift and shift.view.name != "all" else today.recent
        if_accepted = replace(today, recent=recent, accepted=accepted | newcomers | set(unmatched))
        return Verdict((finding,), offer=Baselines(values={str(self.subject): if_accepted}))

    def _shift(
        self, baseline: ValueBaseline, counts: ValueCounts, results: Results
    ) -> tuple[Shift | None, bool]:
        """What shifted, and whether the baseline should stand until more rows have come."""
        # A comparison that was edited since has been thought about, and starts afresh.
        relied_on = {value for mark in self.makers for value in baseline.matches.get(mark, ())} - {NULL}
        named = {value for met in counts.matches.values() for value in met}
        found = shifts(baseline, counts, relied_on, self._declared | named, is_event_time=self._is_event_time)
        span = (
            (counts.newest - baseline.watermark)
            if counts.newest and baseline.watermark
            else self.context.now - baseline.at
        )
        is_unsure = span < _MOST_OF_A_DAY or any(shift.doubtful for shift in found)
        for shift in sorted(found, key=lambda shift: -len(shift.renamed)):
            mended = [
                old for old, new in shift.renamed.items() if self._is_mended(old, new, baseline, counts)
            ]
            excused = [
                value
                for value in shift.collapsed
                if (value not in shift.renamed or baseline.knows(shift.renamed[value]))
                and self._is_usual(value, shift, baseline, span, results)
            ]
            is_unsure = is_unsure or bool(excused)
            rest = replace(
                shift,
                collapsed=[value for value in shift.collapsed if value not in mended + excused],
                arrived=[value for value in shift.arrived if value not in map(shift.renamed.get, mended)],
                renamed={old: new for old, new in shift.renamed.items() if old not in mended + excused},
            )
            if mended and not rest:
                return None, False
            if rest and relied_on:
                return rest, True
        has_few = new_rows(baseline, counts, is_event_time=self._is_event_time).total() < FEWEST_ROWS
        return None, (is_unsure or has_few) and self.context.now - baseline.at < _LONGEST_WAIT

    def _is_mended(self, old: Label, new: Label, baseline: ValueBaseline, counts: ValueCounts) -> bool:
        """Whether every metric that named the old value now names the new one too."""

        def naming(value: Label, matches: Mapping[str, set[Label]], marks: list[str]) -> set[str]:
            return {
                metric for mark in marks if value in matches.get(mark, ()) for metric, _ in self.makers[mark]
            }

        still_old = [mark for mark in self.makers if new not in counts.matches[mark]]
        edited = [mark for mark in self.makers if mark not in baseline.matches]
        return naming(old, baseline.matches, still_old) <= naming(new, counts.matches, edited)

    def _is_usual(
        self, value: Label, shift: Shift, baseline: ValueBaseline, span: timedelta, results: Results
    ) -> bool:
        """Whether the value has been as rare before: a shop that closes on Sundays has not drifted."""
        if shift.view.name != "new":
            return False
        if span < _MOST_OF_A_DAY and baseline.watermark and span:
            return True  # A few hours, such as a night, need not look like a day.
        if not (self._clock and baseline.watermark):
            return False
        text = exp.cast(self.context.catalog.column(self.column), "text")
        totals = count_where(), count_where(text.eq(exp.Literal.string(json.loads(value) or "")))
        before = Window(baseline.watermark - _LOOK_BACK, baseline.watermark)
        needs = [DailyAggregate(self.table, self._clock, each, self._clock.within(before)) for each in totals]
        rows, with_it = results.all(needs)
        days = [(rows[day], with_it[day]) for day in rows]
        # Over a week, a value that still occurs needs to have been as rare less often than one that is gone.
        often = 0.25 if shift.view.counts[value] else 0.5
        return _share_as_rare(days, value, shift.view) > (often if span >= timedelta(days=7) else 0)

    def _earlier_rename(self, counts: ValueCounts, results: Results) -> Shift | None:
        """With no baseline, the rows from before a stray value first occurred stand in for one."""
        strays = self._strays(counts) if self._is_event_time else []
        if not strays:
            return None
        first = min(counts.first_seen[value] for value in strays)
        split = results[self._counting(first - timedelta(microseconds=1))]
        if split is None or (split.rows - split.new).total() < FEWEST_ROWS:
            return None
        earlier = ValueBaseline(at=self.context.now, rows=split.rows - split.new, matches=split.matches)
        relied_on = {value for met in split.matches.values() for value in met}
        for shift in shifts(
            earlier, split, relied_on & earlier.rows.keys(), self._declared, is_event_time=True
        ):
            # Nobody said that the stray is wrong, so only a value that has ceased to occur speaks against it.
            renamed = {
                old: new
                for old, new in shift.renamed.items()
                if self._declared or (new in strays and old in shift.collapsed)
            }
            if renamed:
                return replace(shift, collapsed=[], renamed=renamed)
        return None

    def _strays(self, counts: ValueCounts) -> list[Label]:
        """The values outside the declared set; or else the commonest late-comer that no metric names."""
        if self._declared:
            return list(counts.first_seen.keys() - self._declared - {NULL})
        named = {NULL, *(value for met in counts.matches.values() for value in met)}
        start = min(counts.first_seen.values(), default=self.context.now)
        late = [
            value
            for value, first in counts.first_seen.items()
            if value not in named and first - start >= _LATE and counts.rows[value] >= FEWEST_ROWS
        ]
        return sorted(late, key=lambda value: -counts.rows[value])[:1]

    def _today(
        self, baseline: ValueBaseline | None, counts: ValueCounts, accepted: frozenset[str]
    ) -> ValueBaseline:
        today = ValueBaseline(
            at=self.context.now,
            rows=counts.rows,
            matches=counts.matches,
            watermark=counts.newest,
            accepted=accepted,
        )
        if baseline is None:
            return today
        new = new_rows(baseline, counts, is_event_time=self._is_event_time)
        return replace(today, recent=new if new.total() >= FEWEST_ROWS else baseline.recent)

    def _counting(self, watermark: datetime | None) -> CountValues:
        tests = tuple((mark, lenient(makers[0][1].test)) for mark, makers in self.makers.items())
        catalog, now, is_known_small = (
            self.context.catalog,
            self.context.now,
            bool(self._baseline or watermark),
        )
        column = catalog.column(self.column)
        return CountValues(
            self.table, column, tests, self._clock, watermark, now, is_known_small, catalog.bills_by_scan
        )

    @property
    def _is_event_time(self) -> bool:
        return bool(self._clock and self._clock.is_event_time)

    @cached_property
    def _clock(self) -> TimeColumn | None:
        return self.context.clock(self.table).rows

    @property
    def _baseline(self) -> ValueBaseline | None:
        return self.context.baselines.values.get(str(self.subject))

    @cached_property
    def _declared(self) -> set[Label]:
        sets = (
            values
            for p in self.context.all_column_contracts
            if p.column == self.column
            for values in p.rules.value_sets.values()
        )
        return {label(value) for values in sets for value in values}


def _share_as_rare(days: Iterable[tuple[Any, ...]], value: Label, view: View) -> float:
    """Of the days, each with its rows and the value's. A single one may have been an incident."""
    telling = [count / rows for rows, count in days if rows * view.expected_share(value) >= _TELLING_COUNT]
    as_rare = sum(share <= (view.share(value) * 3 + view.expected_share(value)) / 4 for share in telling)
    return as_rare / len(telling) if as_rare > 1 else 0
