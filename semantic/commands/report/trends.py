"""A metric's charts as data: its values from the ledger, beside what its contract allows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

from semantic.commands.history import Reading
from semantic.results.impacts import group_named
from semantic.results.labels import Labels
from semantic.state.ledger import Versions
from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.measure.aggregates import figure
from semantic_contracts.model.ledger import MetricRecord, Revision, is_month
from semantic_contracts.spec.metric import MetricContract, ValueRange
from semantic_contracts.stats.forecast import Band, TooLittleHistoryError, forecast, rhythm_of
from semantic_lineage.core.logs import passed_over
from semantic_metrics.spec.grains import Grain, shift

_DAY = timedelta(days=1)
_USUAL_PERCENT = 10
_LEAST_REVISION = 0.005


@dataclass(frozen=True)
class Trend:
    """What chart.js draws. Periods are named by their starts."""

    title: str
    grain: str
    """`check` where each point is a run."""
    is_rate: bool
    values: Sequence[float | None]
    periods: Sequence[str]
    """Of each value. By the day, only of the first."""
    bands: Sequence[Mapping[str, Any]] = ()
    """Each has a `label`, and `low` and `high`, a `percent` of the value before, or limits by `period`."""
    broken: Sequence[tuple[str, str]] = ()
    """From one period up to another, which is not included."""
    first_reported: Mapping[str, float | None] = field(default_factory=dict)
    """For the periods that were revised."""
    groups: Sequence[tuple[str, float | None, str]] = ()
    """Those that broke a range, each with its period and its name."""
    is_first_partial: bool = False


@dataclass(frozen=True)
class Trends:
    metric: str
    contract: MetricContract
    record: MetricRecord | None
    days: Mapping[str, Versions]
    readings: Sequence[Reading]
    revisions: Sequence[Revision]
    findings: Sequence[Finding]
    labels: Labels
    days_forecast: int

    def all(self) -> list[Trend]:
        """First comes the grain that its contract judges."""
        grains = [each.grain for each in self.contract.value_rules]
        others = (grain for grain in dict.fromkeys(grains) if grain not in (Grain.DAY, Grain.MONTH))
        trends = [self._by_day(), self._by_month(), *map(self._by_check, others)]
        is_monthly = Grain.MONTH in grains and Grain.DAY not in grains
        return sorted(
            (each for each in trends if each and any(value is not None for value in each.values)),
            key=lambda each: not (is_monthly and each.grain == Grain.MONTH),
        )

    @property
    def expected_last(self) -> Band | None:
        return self._expected(len(self._day_values) - 1)

    def _by_day(self) -> Trend | None:
        if not (values := self._day_values):
            return None
        bands = self._bands(Grain.DAY)
        if not bands and self.metric in self.labels.rates:  # A rate has one scale for a day and for a month.
            ranges = (each for each in self.contract.value_range if not each.group_by)
            bands = [
                self._band([each], f" each {each.grain}" if each.grain else " over all data")
                for each in ranges
            ][:1]
        if not bands or any(each.grain == Grain.DAY for each in self.contract.anomaly):
            latest = range(len(values))[::-1][: self.days_forecast]
            limits = {
                str(self._first_day + place * _DAY): [_short(band.low), _short(band.high)]
                for place in latest
                if (band := self._expected(place))
            }
            bands += [{"label": "Expected from its history", "periods": limits}] * bool(limits)
        return self._trend(
            "By day",
            Grain.DAY,
            values,
            [self._first_day.isoformat()],
            bands=bands,
            first_reported=_revised({day: (each[0][1], each[-1][1]) for day, each in self.days.items()}),
        )

    def _by_month(self) -> Trend | None:
        if self.record is None or not (known := sorted(filter(is_month, self.record.values))):
            return None
        starts = [datetime.fromisoformat(f"{known[0]}-01")]
        while (following := shift(starts[-1], Grain.MONTH, 1)).date() < self.record.read_on.replace(day=1):
            starts.append(following)
        values = {f"{start:%Y-%m-%d}": self.record.values.get(f"{start:%Y-%m}") for start in starts}
        first = {each.month.isoformat(): each.was for each in reversed(self.revisions) if not each.through}
        return self._trend(
            "By month",
            Grain.MONTH,
            list(values.values()),
            list(values),
            bands=self._bands(Grain.MONTH),
            first_reported=_revised({month: (was, values.get(month)) for month, was in first.items()}),
            is_first_partial=bool(self.days) and self._first_day.day > 1 and min(self.days)[:7] == known[0],
        )

    def _by_check(self, grain: Grain | None) -> Trend:
        """The ledger has only days and months, so other periods are drawn as the runs judged them."""
        judged = {
            each.period or reading.at.isoformat()[:19]: each.value
            for reading in self.readings
            for each in reading.values
            if each.grain == grain
        }
        periods = sorted(judged)
        title = f"By {grain}" if grain else "Over all data"
        values = [judged[period] for period in periods]
        return self._trend(title, grain or "check", values, periods, bands=self._bands(grain))

    def _trend(
        self, title: str, grain: str, values: Sequence[float | None], periods: Sequence[str], **more: Any
    ) -> Trend:
        own = [each for each in self.findings if each.observed.get("grain") == grain]
        groups = [
            (entry["period"], entry["value"], group_named(entry))
            for finding in own
            for entry in finding.observed.get("groups", ())
        ]
        broken = [span for finding in self.findings for span in self._broken(finding, grain)]
        is_rate, short = self.metric in self.labels.rates, list(map(_short, values))
        return Trend(title, grain, is_rate, short, periods, broken=broken, groups=groups, **more)

    def _broken(self, finding: Finding, drawn: str) -> Iterator[tuple[str, str]]:
        """On the chart of its own grain and, unless it is a restatement, on that of the days."""
        is_restated = finding.kind == Kind.RESTATEMENT
        grain = Grain.MONTH if is_restated else Grain(finding.observed.get("grain") or Grain.DAY)
        if finding.level == Status.ERROR or (drawn != grain and (drawn != Grain.DAY or is_restated)):
            return
        if finding.kind == Kind.FRESHNESS and finding.since:
            yield finding.since, str(date.max)
        for place, period in enumerate(finding.periods):
            start = (not place and finding.since) or period
            end = shift(datetime.fromisoformat(period).replace(tzinfo=None), grain, 1)
            yield start[:10] if drawn == Grain.DAY else start, end.isoformat()

    def _bands(self, grain: Grain | None) -> list[Mapping[str, Any]]:
        bands = [self._band(ranges) for ranges in [self._ranges(grain)] if ranges]
        bands += [
            self._band([each], f" for each {each.group_by[0].rpartition('__')[2]}")
            for each in self.contract.value_range
            if grain and each.grain == grain and each.group_by
        ]
        return bands + [
            {"label": f"Within {each.percent:g}% of the {grain} before", "percent": each.percent}
            for each in self.contract.max_change
            if each.grain == grain
        ]

    def _ranges(self, grain: Grain | None) -> list[ValueRange]:
        return [each for each in self.contract.value_range if each.grain == grain and not each.group_by]

    def _band(self, ranges: Sequence[ValueRange], scope: str = "") -> Mapping[str, Any]:
        low = figure(max((each.min for each in ranges if each.min is not None), default=None))
        high = figure(min((each.max for each in ranges if each.max is not None), default=None))
        return {
            "label": f"Allowed{scope}: {self.labels.limits(self.metric, low, high)}",
            "low": low,
            "high": high,
        }

    def _expected(self, place: int) -> Band | None:
        floors = [each.min_change_percent for each in self.contract.anomaly if each.grain == Grain.DAY]
        history = self._day_values[max(place - rhythm_of(Grain.DAY).history, 0) : max(place, 0)]
        with passed_over(TooLittleHistoryError):
            return forecast(history, Grain.DAY, min(floors, default=_USUAL_PERCENT))
        return None

    @cached_property
    def _first_day(self) -> date:
        return date.fromisoformat(min(self.days))

    @cached_property
    def _day_values(self) -> list[float | None]:
        if not (self.days and self.record):
            return []
        values = {day: versions[-1][1] for day, versions in self.days.items()}
        last = self.record.read_on - _DAY
        # A run with only some kinds of rule keeps no ledger, and its verdict must still match the chart.
        for reading in self.readings[-1:]:
            for each in (each for each in reading.values if each.grain == Grain.DAY and each.period):
                assert each.period
                values[each.period], last = each.value, max(last, date.fromisoformat(each.period))
        return [values.get(str(self._first_day + n * _DAY)) for n in range((last - self._first_day).days + 1)]


def _short(value: float | None) -> float | None:
    if value is None:
        return None
    return round(value) if abs(value) >= 1e5 or value == int(value) else float(f"{value:.5g}")


def _revised(figures: Mapping[str, tuple[float | None, float | None]]) -> dict[str, float | None]:
    return {
        period: _short(was)
        for period, (was, now) in figures.items()
        if abs((now or 0) - (was or 0)) > _LEAST_REVISION * abs(was or 0)
    }
