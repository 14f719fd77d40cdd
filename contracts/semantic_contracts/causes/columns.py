"""What changed in one source table: its volume, and its columns' nulls, units and shares."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from statistics import median

from sqlglot import exp

from semantic_contracts.causes.suspect import Suspect
from semantic_contracts.causes.windows import FEWEST_DAYS, Window, log_ratio, spread
from semantic_contracts.measure.aggregates import ByDay, TableAggregate, count_where
from semantic_contracts.measure.planner import Measured
from semantic_contracts.measure.profiles import ROWS, Feature, Profile, Totals, finite
from semantic_contracts.model.row_times import RowTime
from semantic_contracts.wording import counted, number
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.names import ColumnName, find_name

_SMALLEST_CHANGE = 0.12
_DEVIATIONS = 4
_SINCE = "since its metrics were last healthy"


def table_suspects(profile: Profile, window: Window, measured: Measured) -> list[Suspect]:
    """Evidence from the broken period is preferred to that from totals, which dilute it."""
    dated: list[Suspect] = []
    if clock := profile.clock:
        with suppress(EvaluationError):
            start, end = window.bounds(profile.context, clock)
            rows = measured[ByDay(profile.table, clock, start, end, tuple(profile.aggregates.values()))]
            days = {
                day: dict(zip(profile.aggregates, map(finite, row), strict=True)) for day, row in rows.items()
            }
            dated += _against_earlier_days(profile, window.on(clock, days), days, measured)
    totals = _against_earlier_profile(profile, profile.taken(measured)["all"])
    return [*dated, *(suspect for suspect in totals if all(suspect.subject != own.subject for own in dated))]


def _against_earlier_profile(profile: Profile, now: Totals) -> Iterator[Suspect]:
    earlier = profile.earlier.get("all", {})
    before, after = earlier.get(ROWS), now.get(ROWS)
    if not before or after is None:
        return
    if not 0.95 < after / before < 1.4:
        evidence = f"{profile.table} went from {before:,.0f} to {counted(int(after), 'row')} {_SINCE}"
        yield Suspect(
            profile.table, evidence, 0.74, log_ratio(after, before), profile.table if after < before else ""
        )
    for feature in profile.features:
        old, new = feature.parts(earlier), feature.parts(now)
        if not (old and new):
            continue
        yield from _changed(feature, old[0] / old[1], new[0] / new[1], 0, _SINCE)
        added = new[1] - old[1]
        # Where no time tells the new rows, the difference of the totals does.
        if added >= 30 and not (profile.clock and profile.clock.is_event_time):
            value, usual = (new[0] - old[0]) / added, old[0] / old[1]
            noise = (abs(usual) if feature.kind == "mean" else 0.5) / math.sqrt(added)
            if feature.kind == "mean" or 0 <= value <= 1:
                yield from _changed(feature, usual, value, noise, "in its new rows")


def _against_earlier_days(
    profile: Profile, window: Window, days: Mapping[date, Totals], measured: Measured
) -> Iterator[Suspect]:
    earlier = {day: totals for day, totals in days.items() if day < window.first}
    if len(earlier) < FEWEST_DAYS:
        return
    during = [totals for day, totals in days.items() if window.holds(day)]
    yield from _volume(profile, window, {day: totals[ROWS] or 0 for day, totals in days.items()}, measured)
    for feature in profile.features:
        usual = [total / count for total, count in filter(None, map(feature.parts, earlier.values()))]
        parts = list(filter(None, map(feature.parts, during)))
        if len(usual) < FEWEST_DAYS or not parts:
            continue
        count = sum(count for _, count in parts)
        value, level = sum(total for total, _ in parts) / count, median(usual)
        sampling = (
            0 if feature.kind in ("mean", "key") else math.sqrt(max(level * (1 - level), 1 / count) / count)
        )
        noise = max(spread(usual) / math.sqrt(min(window.days, 4)), sampling)
        # The youngest rows always differ where statuses advance, so a healthy run's last day has a say.
        if (young := feature.parts(profile.earlier.get("day", {}))) and window.days == 1:
            if abs(value - young[0] / young[1]) < _DEVIATIONS * noise:
                continue
            level = young[0] / young[1] if abs(level - young[0] / young[1]) > _DEVIATIONS * noise else level
        yield from _changed(feature, level, value, noise, window.phrase)


def _volume(
    profile: Profile, window: Window, rows: Mapping[date, float], measured: Measured
) -> Iterator[Suspect]:
    def usual(day: date) -> float:
        weeks = (day - window.first).days // 7
        like = (day - timedelta(weeks=weeks + back) for back in range(1, 5))
        return median([rows.get(other, 0) for other in like if other >= min(rows)] or [0])

    days = [window.first + timedelta(days=step) for step in range(window.days)]
    count, expected = sum(rows.get(day, 0) for day in days), sum(map(usual, days))
    steps = [
        math.log(n / rows[day - timedelta(7)])
        for day, n in rows.items()
        if day < window.first and rows.get(day - timedelta(7))
    ]
    noise = spread(steps) / math.sqrt(2) if steps else 0.1
    if expected and log_ratio(count, expected) > max(_SMALLEST_CHANGE, 3 * noise):
        evidence = f"{profile.table} has {counted(int(count), 'row')} {window.phrase}"
        evidence += f", against about {expected:,.0f} usually"
        if (
            profile.clock
            and count < expected
            and (undated := _undated(profile, profile.clock, expected - count, measured))
        ):
            name = profile.clock.time.name
            column = ColumnName(
                profile.table, find_name(name, (each.column for each in profile.columns)) or name
            )
            evidence = f"{column} is NULL in {counted(undated, 'row')}, so {evidence}"
            yield Suspect(column, evidence, 0.86, log_ratio(count, expected))
            return
        yield Suspect(
            profile.table,
            evidence,
            0.74,
            log_ratio(count, expected),
            profile.table if count < expected else "",
        )


def _undated(profile: Profile, clock: RowTime, shortfall: float, measured: Measured) -> int:
    """How many rows have no time, where that explains a shortfall: they are there, but on no day."""
    need = TableAggregate(profile.table, count_where(clock.time.value.copy().is_(exp.null())))
    measured.take([need])
    undated = int(measured[need] or 0)
    for feature in profile.features:
        is_clock = feature.kind == "filled" and feature.column.column.lower() == clock.time.name.lower()
        if is_clock and (before := feature.parts(profile.earlier.get("all", {}))):
            filled, rows = before
            return undated if undated - (rows - filled) >= shortfall / 2 else 0
    # With no earlier run to tell that they are new, only a like number links them to the shortfall.
    return undated if shortfall / 2 <= undated <= shortfall * 2 else 0


def _changed(feature: Feature, before: float, after: float, noise: float, when: str) -> Iterator[Suspect]:
    column, size = feature.column, log_ratio(after, before)
    if abs(after - before) <= _DEVIATIONS * noise or feature.kind == "key":
        return
    if feature.kind == "mean":
        if size > _SMALLEST_CHANGE:
            evidence = f"{column} averages {number(after)} {when}, against {number(before)} before"
            yield Suspect(column, evidence + _unit_remark(before, after), 0.84, size)
    elif abs(after - before) < 0.05:
        return
    elif feature.kind == "filled":
        size = max(size, log_ratio(1 - after, 1 - before) / 4)
        yield Suspect(
            column,
            f"{column} is NULL in {1 - after:.0%} of rows {when}, against {1 - before:.0%} before",
            0.86,
            size,
        )
    elif (size := max(size, log_ratio(1 - after, 1 - before))) > _SMALLEST_CHANGE:
        what = "is true" if feature.kind == "true" else f"matches {feature.test}"
        yield Suspect(
            column, f"{column} {what} in {after:.0%} of rows {when}, against {before:.0%} before", 0.73, size
        )


def _unit_remark(before: float, after: float) -> str:
    if before * after <= 0:
        return ""
    factor = max(after / before, before / after)
    for unit in (10, 60, 100, 1000, 3600, 1_000_000):
        if log_ratio(factor, unit) < 0.2:
            direction = "more" if abs(after) > abs(before) else "less"
            return f": about {unit:,} times {direction}, which looks like a change of unit"
    return ""
