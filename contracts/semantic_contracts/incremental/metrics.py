"""One metric between full scans: its closed periods are those that an earlier run read."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from typing import Any

from semantic_contracts.findings import digest
from semantic_contracts.incremental.spans import LAST, Span, merged, spans_of, stale, to_keep
from semantic_contracts.incremental.tables import DatedTable
from semantic_contracts.measure.aggregates import MetricValues, Point, figure
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.model.scans import NO_DAY, MetricScan, Partitions
from semantic_contracts.time.periods import Periods
from semantic_metrics.spec.grains import Grain, shift, truncate

BUILD_LAG = timedelta(days=2)
"""A change to a source or to the SQL may take this long to reach a built model."""
_ALL_DAYS = 60 * 365
_DAYS_AHEAD = timedelta(days=366)


@dataclass(eq=False)
class DatedMetric:
    context: Context
    name: str
    tables: Sequence[DatedTable]
    """Those whose days are the metric's."""
    first_open: str
    logic: str
    edited_at: datetime | None
    earlier: Mapping[str, Partitions]
    kept: dict[str, Partitions] = field(default_factory=dict)
    _wanted: dict[tuple[str, Grain], Span] = field(default_factory=dict)
    _parts: dict[tuple[str, Grain], dict[str, Any]] = field(default_factory=dict)

    def expect(self, need: MetricValues) -> None:
        """All that a run's rules ask of a grain is read as one stretch."""
        span, series = self._span(need), (need.name, self._periods(need).grain)
        known = self._wanted.get(series, span)
        self._wanted[series] = Span(min(span.start, known.start), max(span.end, known.end))

    def covers(self, need: MetricValues) -> bool:
        span, known = self._span(need), self._wanted.get((need.name, self._periods(need).grain))
        return bool(known and known.start <= span.start and span.end <= known.end)

    def points(self, need: MetricValues, results: Results) -> list[Point]:
        start, end = self._span(need)
        parts = self._series(need, results)
        return [
            Point(datetime.fromisoformat(period), (), value)
            for period in sorted(parts)
            if start <= period < end
            for value in parts[period]
        ]

    def total(self, need: MetricValues, results: Results) -> float | None:
        """Over all data, of a sum or a count: its days, and what rows on no day added in the last scan."""
        key = f"{need.name} undated"
        kept = self.earlier.get(key)
        is_known = kept is not None and NO_DAY not in self._changed(kept, results)
        results.require([*self._lacking(need, results), *[need] * (not is_known)])
        days = [value for each in self._series(need, results).values() for value in each if value is not None]
        dated = sum(days) if all(isinstance(each, int) for each in days) else math.fsum(days)
        if kept and is_known:
            self.kept[key] = replace(kept, read_at=self.context.now)
            undated: float | None = kept.parts
            return dated + (undated or 0) if days else undated
        whole = next((figure(point.value) for point in results[need]), None)
        rest = whole and (0 if math.isclose(whole, dated, rel_tol=1e-12) else whole - dated)
        self.kept[key] = Partitions(self.context.now, NO_DAY, NO_DAY, rest)
        return whole

    def after(self, is_whole: bool) -> MetricScan:
        return MetricScan(
            logic=self.logic,
            edited_at=self.edited_at,
            tables={table.name: table.scanned_at for table in self.tables},
            results=self.kept if is_whole else {**self.earlier, **self.kept},
        )

    def _series(self, need: MetricValues, results: Results) -> dict[str, Any]:
        grain = self._periods(need).grain
        series, key = (need.name, grain), f"{need.name} {grain}"
        if series not in self._parts:
            fresh = []
            for points in results.all(self._lacking(need, results)):
                fresh.append(defaultdict[str, list[Any]](list))
                for point in points:
                    fresh[-1][_named(point.period or datetime.min)].append(figure(point.value))
            wanted, spans = self._wanted[series], self._stale(need, results)
            self._parts[series] = merged(self.earlier.get(key), wanted, spans, fresh)
            self.kept[key] = to_keep(
                self._parts[series], wanted, self._start(self.first_open, grain), self.context.now
            )
        return self._parts[series]

    def _lacking(self, need: MetricValues, results: Results) -> list[MetricValues]:
        grain, zone = self._periods(need).grain, self.context.zone

        def periods(span: Span) -> Periods:
            first, end = map(datetime.fromisoformat, span)
            return Periods.of(grain, first, shift(end, grain, -1), zone)

        return [replace(need, periods=periods(span)) for span in self._stale(need, results)]

    def _stale(self, need: MetricValues, results: Results) -> list[Span]:
        grain = self._periods(need).grain
        kept, wanted = self.earlier.get(f"{need.name} {grain}"), self._wanted[need.name, grain]
        changed = []
        for start, end in spans_of(self._changed(kept, results) - {NO_DAY}) if kept else ():
            # A model may move a row across midnight, by converting its time.
            first, last = (date.fromisoformat(start) - timedelta(days=1)).isoformat(), self._start(end, grain)
            following = shift(
                datetime.fromisoformat(last), max(grain, Grain.DAY, key=lambda each: each.rank), 1
            )
            is_carried_on = not self.context.layer.is_of_own_period(self.name)
            changed.append(Span(self._start(first, grain), LAST if is_carried_on else _named(following)))
        is_unplaced = any(table.has_unplaced_changes for table in self.tables)
        return stale(None if is_unplaced else kept, wanted, changed, self._start(self.first_open, grain))

    def _changed(self, kept: Partitions, results: Results) -> set[str]:
        lag = BUILD_LAG if self.context.built_models_read_by(self.name) else timedelta()
        results.require(need for table in self.tables if not table.is_surveyed for need in table.needs())
        return set[str]().union(*(table.changed_since(kept.read_at - lag, results) for table in self.tables))

    def _periods(self, need: MetricValues) -> Periods:
        last = datetime.combine(self.context.today + _DAYS_AHEAD, time())
        return need.periods or Periods(Grain.DAY, last, self.context.zone, _ALL_DAYS)

    def _span(self, need: MetricValues) -> Span:
        periods = self._periods(need)
        return Span(_named(periods.first), _named(shift(periods.last, periods.grain, 1)))

    @staticmethod
    def _start(day: str, grain: Grain) -> str:
        return _named(truncate(datetime.fromisoformat(day), grain))


def _named(start: datetime) -> str:
    """A day by its date, which sorts before its hours."""
    return start.isoformat().removesuffix("T00:00:00")


def logic_of(context: Context, metric: str) -> str:
    """All that decides its values but the rows. Seeds and hooks are not in its fingerprint."""
    definitions, trace = context.metrics.definitions, context.metrics.trace(metric)
    inputs = definitions.inputs.to_json(sorted(trace.tables | trace.models)) | {"environment": None}
    built = sorted(context.built_models_read_by(metric))
    return digest(trace.fingerprint, str(context.zone), *built, json.dumps(inputs, sort_keys=True))
