"""The values that a metric's SQL names keep occurring. It needs no configuration."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

from sqlglot import exp

from semantic_contracts.findings import Kind, Status
from semantic_contracts.measure.aggregates import ByDay, count_where
from semantic_contracts.measure.planner import Measured
from semantic_contracts.measure.value_counts import NULL, CountValues, Label, ValueCounts, anonymous, label
from semantic_contracts.model.assumptions import lenient
from semantic_contracts.model.context import Context
from semantic_contracts.model.redaction import may_show
from semantic_contracts.model.row_times import RowTime, find_row_time
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.drift.baseline import ValueBaseline
from semantic_contracts.rules.drift.finding import Drift, tell
from semantic_contracts.rules.drift.shifts import FEWEST_ROWS, Shift, View, new_rows, shifts
from semantic_lineage.analysis.comparisons import Comparison
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import ColumnName

_MOST_OF_A_DAY = timedelta(hours=18)
_LONGEST_WAIT = timedelta(days=14)
_LATE = timedelta(days=7)


@dataclass(frozen=True, kw_only=True, eq=False)
class SemanticDriftRule(Rule):
    kind = Kind.SEMANTIC_DRIFT

    subject: ColumnName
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
                yield cls(context=context, subject=column, level=Status.WARN, makers=makers)

    def needs(self) -> list[CountValues]:
        return [self._census(self._normal.watermark if self._normal else None)]

    def judge(self, measured: Measured) -> Verdict:
        try:
            tally = measured[self.needs()[0]]
        except EvaluationError as error:
            # Nobody asked for this rule, so nobody is alerted because it could not run.
            return Verdict(note=str(error), skipped=True)
        if tally is None or not tally.rows:
            return Verdict(
                note="it has no rows" if tally else "it has too many values to watch", skipped=True
            )
        is_personal = not may_show(self.context, [self.subject], tally.rows)
        tally = anonymous(tally) if is_personal else tally

        normal, shift, must_wait = self._normal, None, False
        if normal and is_personal == any(name.startswith('"withheld ') for name in normal.rows):
            shift, must_wait = self._shift(normal, tally, measured)
        elif not is_personal:
            normal, shift = None, self._earlier_rename(tally, measured)
        accepted = self._normal.accepted if self._normal else frozenset()
        unmatched = [
            mark
            for mark, makers in self.makers.items()
            if not tally.matches[mark] and mark not in accepted and any(made.must_match for _, made in makers)
        ]

        today = self._today(normal, tally, accepted)
        if not shift and not unmatched:
            if must_wait and normal:  # Only the comparisons are brought up to date.
                today = replace(
                    normal,
                    matches={mark: normal.matches.get(mark, met) for mark, met in tally.matches.items()},
                )
            return Verdict(normals={self._key: today.to_json()})
        finding = tell(
            self,
            Drift(self.subject, self.makers, tally, normal, shift, unmatched, self._declared, is_personal),
            measured,
        )
        newcomers = {*shift.arrived, *shift.renamed.values()} if shift else set()
        recent = shift.view.counts if shift and shift.view.name != "all" else today.recent
        if_accepted = replace(today, recent=recent, accepted=accepted | newcomers | set(unmatched))
        return Verdict((finding,), acceptable={self._key: if_accepted.to_json()})

    def _shift(
        self, normal: ValueBaseline, tally: ValueCounts, measured: Measured
    ) -> tuple[Shift | None, bool]:
        """What shifted, and whether the normal should stand until more rows have come."""
        # A comparison that was edited since has been thought about, and starts afresh.
        relied_on = {value for mark in self.makers for value in normal.matches.get(mark, ())} - {NULL}
        named = {value for met in tally.matches.values() for value in met}
        found = shifts(normal, tally, relied_on, self._declared | named, is_event_time=self._is_event_time)
        span = (
            (tally.newest - normal.watermark)
            if tally.newest and normal.watermark
            else self.context.now - normal.at
        )
        is_unsure = span < _MOST_OF_A_DAY or any(shift.doubtful for shift in found)
        for shift in sorted(found, key=lambda shift: -len(shift.renamed)):
            mended = [old for old, new in shift.renamed.items() if self._is_mended(old, new, normal, tally)]
            excused = [
                value
                for value in shift.collapsed
                if (value not in shift.renamed or normal.knows(shift.renamed[value]))
                and self._is_usual(value, shift, normal, span, measured)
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
        has_few = new_rows(normal, tally, is_event_time=self._is_event_time).total() < FEWEST_ROWS
        return None, (is_unsure or has_few) and self.context.now - normal.at < _LONGEST_WAIT

    def _is_mended(self, old: Label, new: Label, normal: ValueBaseline, tally: ValueCounts) -> bool:
        """Whether every metric that named the old value now names the new one too."""

        def naming(value: Label, matches: Mapping[str, set[Label]], marks: list[str]) -> set[str]:
            return {
                metric for mark in marks if value in matches.get(mark, ()) for metric, _ in self.makers[mark]
            }

        still_old = [mark for mark in self.makers if new not in tally.matches[mark]]
        edited = [mark for mark in self.makers if mark not in normal.matches]
        return naming(old, normal.matches, still_old) <= naming(new, tally.matches, edited)

    def _is_usual(
        self, value: Label, shift: Shift, normal: ValueBaseline, span: timedelta, measured: Measured
    ) -> bool:
        if shift.view.name != "new":
            return False
        if span < _MOST_OF_A_DAY and normal.watermark and span:
            return True  # A few hours, such as a night, need not look like a day.
        if not (self._clock and normal.watermark):
            return False
        share = days_as_rare(
            self.context, measured, self.subject, self._clock, normal.watermark, value, shift.view
        )
        return share > (0.5 if span >= timedelta(days=7) else 0)

    def _earlier_rename(self, tally: ValueCounts, measured: Measured) -> Shift | None:
        """With no normal, the rows from before a stray value first occurred stand in for one."""
        strays = self._strays(tally) if self._is_event_time else []
        if not strays:
            return None
        first = min(tally.first_seen[value] for value in strays)
        split = measured[self._census(first - timedelta(microseconds=1))]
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

    def _strays(self, tally: ValueCounts) -> list[Label]:
        """The values outside the declared set; or else the commonest late-comer that no metric names."""
        if self._declared:
            return list(tally.first_seen.keys() - self._declared - {NULL})
        named = {NULL, *(value for met in tally.matches.values() for value in met)}
        start = min(tally.first_seen.values(), default=self.context.now)
        late = [
            value
            for value, first in tally.first_seen.items()
            if value not in named and first - start >= _LATE and tally.rows[value] >= FEWEST_ROWS
        ]
        return sorted(late, key=lambda value: -tally.rows[value])[:1]

    def _today(
        self, normal: ValueBaseline | None, tally: ValueCounts, accepted: frozenset[str]
    ) -> ValueBaseline:
        today = ValueBaseline(
            at=self.context.now,
            rows=tally.rows,
            matches=tally.matches,
            watermark=tally.newest,
            accepted=accepted,
        )
        if normal is None:
            return today
        new = new_rows(normal, tally, is_event_time=self._is_event_time)
        return replace(today, recent=new if new.total() >= FEWEST_ROWS else normal.recent)

    def _census(self, watermark: datetime | None) -> CountValues:
        tests = tuple((mark, lenient(makers[0][1].test)) for mark, makers in self.makers.items())
        column, is_known_small = self.context.catalog.column(self.subject), bool(self._normal or watermark)
        return CountValues(
            self.subject.table,
            column,
            tests,
            self._clock,
            watermark,
            self.context.now,
            is_known_small,
            self.context.catalog.bills_by_scan,
        )

    @property
    def _key(self) -> str:
        return f"values of {self.subject}"

    @property
    def _is_event_time(self) -> bool:
        return bool(self._clock and self._clock.is_event_time)

    @cached_property
    def _clock(self) -> RowTime | None:
        return find_row_time(self.context, self.subject.table)

    @cached_property
    def _normal(self) -> ValueBaseline | None:
        stored = self.context.normals.get(self._key)
        return ValueBaseline.from_json(stored) if stored else None

    @cached_property
    def _declared(self) -> set[Label]:
        sets = (
            values
            for p in self.context.all_promises
            if p.column == self.subject
            for values in p.value_sets.values()
        )
        return {label(value) for values in sets for value in values}


_LOOK_BACK = timedelta(days=35)
_TELLING_COUNT = 5


def days_as_rare(
    context: Context,
    measured: Measured,
    column: ColumnName,
    clock: RowTime,
    until: datetime,
    value: Label,
    view: View,
) -> float:
    """The share of recent days on which it was. One such day does not count: it may have been an incident."""
    is_value = exp.cast(context.catalog.column(column), "text").eq(
        exp.Literal.string(json.loads(value) or "")
    )
    days = measured[
        ByDay(column.table, clock, until - _LOOK_BACK, until, (count_where(), count_where(is_value)))
    ]
    telling = [
        count / rows for rows, count in days.values() if rows * view.expected_share(value) >= _TELLING_COUNT
    ]
    as_rare = sum(share <= (view.share(value) * 3 + view.expected_share(value)) / 4 for share in telling)
    return as_rare / len(telling) if as_rare > 1 else 0
