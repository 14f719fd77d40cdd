"""What changed in one source table: its volume, and its columns' nulls, units and shares."""

import math
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from statistics import median

from sqlglot import exp

from semantic_contracts.causes.suspect import FEWEST_DAYS, BrokenDays, Suspect, log_ratio, spread
from semantic_contracts.findings import Symptom
from semantic_contracts.measure.aggregates import TableAggregate, by_day, count_where
from semantic_contracts.measure.planner import Results
from semantic_contracts.measure.profiles import ROWS, Feature, Profile, finite
from semantic_contracts.model.baselines import Totals
from semantic_contracts.time.columns import TimeColumn
from semantic_contracts.wording import counted, number
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName, find_name

_SMALLEST_CHANGE = 0.12
_DEVIATIONS = 4
_SINCE = "since its metrics were last healthy"


def table_suspects(profile: Profile, broken: BrokenDays, results: Results) -> list[Suspect]:
    """Evidence from the broken period is preferred to that from totals, which dilute it."""
    dated: list[Suspect] = []
    if clock := profile.clock:
        with passed_over(EvaluationError):
            window = broken.with_history(profile.context, clock)
            rows = results[by_day(profile.table, clock, window, profile.aggregates.values())]
            days = {
                day: dict(zip(profile.aggregates, map(finite, row), strict=True)) for day, row in rows.items()
            }
            dated += _against_earlier_days(profile, broken.on(clock, days), days, results)
    totals = _against_earlier_profile(profile, profile.taken(results).all)
    return [*dated, *(suspect for suspect in totals if all(suspect.subject != own.subject for own in dated))]


def _against_earlier_profile(profile: Profile, now: Totals) -> Iterator[Suspect]:
    earlier = profile.earlier.all
    before, after = earlier.get(ROWS), now.get(ROWS)
    if not before or after is None:
        return
    if not 0.95 < after / before < 1.4:
        evidence = f"{profile.table} went from {before:,.0f} to {counted(int(after), 'row')} {_SINCE}"
        yield _of_volume(profile.table, evidence, after, before)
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
    profile: Profile, broken: BrokenDays, days: Mapping[date, Totals], results: Results
) -> Iterator[Suspect]:
    earlier = {day: totals for day, totals in days.items() if day < broken.first}
    if len(earlier) < FEWEST_DAYS:
        return
    during = [totals for day, totals in days.items() if broken.holds(day)]
    yield from _volume(profile, broken, {day: totals[ROWS] or 0 for day, totals in days.items()}, results)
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
        noise = max(spread(usual) / math.sqrt(min(broken.days, 4)), sampling)
        # The youngest rows always differ where statuses advance, so a healthy run's last day has a say.
        if (young := feature.parts(profile.earlier.day)) and broken.days == 1:
            if abs(value - young[0] / young[1]) < _DEVIATIONS * noise:
                continue
            level = young[0] / young[1] if abs(level - young[0] / young[1]) > _DEVIATIONS * noise else level
        yield from _changed(feature, level, value, noise, broken.phrase)


def _volume(
    profile: Profile, broken: BrokenDays, rows: Mapping[date, float], results: Results
) -> Iterator[Suspect]:
    def usual(day: date) -> float:
        weeks = (day - broken.first).days // 7
        like = (day - timedelta(weeks=weeks + back) for back in range(1, 5))
        return median([rows.get(other, 0) for other in like if other >= min(rows)] or [0])

    days = [broken.first + timedelta(days=step) for step in range(broken.days)]
    count, expected = sum(rows.get(day, 0) for day in days), sum(map(usual, days))
    steps = [
        math.log(n / rows[day - timedelta(7)])
        for day, n in rows.items()
        if day < broken.first and rows.get(day - timedelta(7))
    ]
    noise = spread(steps) / math.sqrt(2) if steps else 0.1
    if expected and log_ratio(count, expected) > max(_SMALLEST_CHANGE, 3 * noise):
        evidence = f"{profile.table} has {counted(int(count), 'row')} {broken.phrase}"
        evidence += f", against about {expected:,.0f} usually"
        if (
            profile.clock
            and count < expected
            and (undated := _undated(profile, profile.clock, expected - count, results))
        ):
            name = profile.clock.name
            column = ColumnName(
                profile.table, find_name(name, (each.column for each in profile.columns)) or name
            )
            evidence = f"{column} is NULL in {counted(undated, 'row')}, so {evidence}"
            yield Suspect(column, Symptom.NULLS, evidence, 0.86, log_ratio(count, expected))
            return
        yield _of_volume(profile.table, evidence, count, expected)


def _of_volume(table: str, evidence: str, rows: float, usual: float) -> Suspect:
    symptom, thinned = (Symptom.MISSING_ROWS, table) if rows < usual else (Symptom.VOLUME, "")
    return Suspect(table, symptom, evidence, 0.74, log_ratio(rows, usual), thinned)


def _undated(profile: Profile, clock: TimeColumn, shortfall: float, results: Results) -> int:
    """How many rows have no time, where that explains a shortfall: they are there, but on no day."""
    need = TableAggregate(profile.table, count_where(clock.value.copy().is_(exp.null())))
    undated = int(results[need] or 0)
    for feature in profile.features:
        is_clock = feature.kind == "filled" and feature.column.column.lower() == clock.name.lower()
        if is_clock and (before := feature.parts(profile.earlier.all)):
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
            remark = _unit_remark(before, after)
            yield Suspect(column, Symptom.UNIT if remark else Symptom.OTHER, evidence + remark, 0.84, size)
    elif abs(after - before) < 0.05:
        return
    elif feature.kind == "filled":
        size = max(size, log_ratio(1 - after, 1 - before) / 4)
        evidence = f"{column} is NULL in {1 - after:.0%} of rows {when}, against {1 - before:.0%} before"
        yield Suspect(column, Symptom.NULLS, evidence, 0.86, size)
    elif (size := max(size, log_ratio(1 - after, 1 - before))) > _SMALLEST_CHANGE:
        what = "is true" if feature.kind == "true" else f"matches {feature.test}"
        evidence = f"{column} {what} in {after:.0%} of rows {when}, against {before:.0%} before"
        yield Suspect(column, Symptom.SHARE, evidence, 0.73, size)


def _unit_remark(before: float, after: float) -> str:
    if before * after <= 0:
        return ""
    factor = max(after / before, before / after)
    for unit in (10, 60, 100, 1000, 3600, 1_000_000):
        if log_ratio(factor, unit) < 0.2:
            direction = "more" if abs(after) > abs(before) else "less"
            return f": about {unit:,} times {direction}, which looks like a change of unit"
    return ""
