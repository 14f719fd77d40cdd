"""Marks in the hours of a day: rows that are moved in time, and hours that have none."""

import cmath
import math
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from statistics import median

from sqlglot import exp

from semantic_contracts.findings import Subject, Symptom
from semantic_contracts.stats.unusual import Share, record
from semantic_contracts.time.periods import Window
from semantic_contracts.watch.day import Day
from semantic_contracts.watch.marks import Mark, percent
from semantic_contracts.wording import counted

_HOURS = range(24)
_ANGLES = [hour * math.pi / 12 for hour in _HOURS]
_LEAST_LOST = 0.04
_ENOUGH_ROWS = 10
_FEWEST_ROWS_FOR_HOURS = 30


def moved_in_time(day: Day) -> Iterator[Mark]:
    table, column = day.table, day.table.time_column
    if not (day.readings.hours and column and table.clock) or day.rows() < _FEWEST_ROWS_FOR_HOURS:
        return
    on, clock = day.values(day.readings.hours), table.clock
    shapes = {each: _shape([on(each).rows(hour) for hour in _HOURS]) for each in (*day.earlier, day.date)}

    def at_midnight(each: date) -> Share:
        return Share(on(each).rows(0), day.rows(each))

    if day.has_risen(at_midnight, 0.5):
        text = (
            f"{column} is in the hour after midnight in {percent(at_midnight(day.date))} of rows {day.when}"
        )
        date_alone = exp.cast(clock.day, clock.family)
        yield day.redone(column, Symptom.PLACEHOLDER, text, date_alone, at_midnight(day.date).value)
        return
    like = day.peers
    usual = [sum(shapes[each][hour] for each in like) / len(like) for hour in _HOURS]

    def misfit(each: date, hours: int = 0) -> float:
        """The share of its rows that are not where they usually are, once moved back by these hours."""
        tried = [[shapes[each][(hour + hours) % 24] for hour in _HOURS]]
        if hours > 0:
            spilt = [
                on(each + timedelta(days=(hour + hours) // 24)).rows((hour + hours) % 24) for hour in _HOURS
            ]
            tried.append(_shape(spilt))
        return min(
            sum(abs(one - other) for one, other in zip(shape, usual, strict=True)) / 2 for shape in tried
        )

    hours = min(range(-11, 13), key=lambda hours: (misfit(day.date, hours), abs(hours)))
    ordinary = median(map(misfit, like))
    is_odd = misfit(day.date) > max(3 * ordinary, 0.06, 1.5 * record(1, list(map(misfit, like))))
    fits_well = is_odd and misfit(day.date, hours) < misfit(day.date) * 0.4

    # Where the shape of a day is uneven or flat, its middle tells. Lost hours would also narrow it.
    if not fits_well and (middle := _centre(usual)):
        centres = {each: _centre(shape) for each, shape in shapes.items()}
        offsets = {each: cmath.phase(centre / middle) * 12 / math.pi for each, centre in centres.items()}
        widths = {each: 1 - abs(centre) for each, centre in centres.items()}
        is_as_wide = 0.6 < widths[day.date] / max(median(widths[each] for each in like), 1e-9) < 1.7
        if is_as_wide and day.is_outside(offsets.__getitem__, 0.75, 0, day.earlier):
            hours = round(offsets[day.date] - median(offsets[each] for each in like))
            fits_well = misfit(day.date, hours) < min(misfit(day.date) * 0.8, 2 * ordinary)
    if hours and fits_well:
        way, length = "later" if hours > 0 else "earlier", timedelta(hours=hours)
        whole = Window.of_days(day.date, day.date, clock.zone)
        assert whole.start and whole.end
        moved = clock.within(
            Window(whole.start + min(length, timedelta()), whole.end + max(length, timedelta()))
        )
        back = table.value(column) - exp.Interval(this=exp.Literal.string(hours), unit=exp.var("HOUR"))
        text = f"{column} is {counted(abs(hours), 'hour')} {way} than usual {day.when}"
        text += ", which looks like another time zone"
        yield Mark(Subject.of(column), Symptom.TIME_SHIFT, text, lambda: table.replacing(column, moved, back))


def _shape(rows: Sequence[float]) -> list[float]:
    """By the roots of the hours' rows, so that one huge order does not give a day its shape."""
    roots = list(map(math.sqrt, rows))
    whole = sum(roots) or 1
    return [root / whole for root in roots]


def _centre(shares: Sequence[float]) -> complex:
    """On a clock's face: its angle is the middle of the rows, and its length how near to it they are."""
    return sum(map(cmath.rect, shares, _ANGLES), 0j)


def missing_hours(day: Day) -> Iterator[Mark]:
    if not day.readings.hours:
        return
    on, like = day.values(day.readings.hours), day.peers
    runs: list[list[int]] = [[]]
    for hour in _HOURS:
        runs += [[]] if on(day.date).rows(hour) else []
        runs[-1] += [] if on(day.date).rows(hour) else [hour]

    def shares(hours: list[int]) -> list[float]:
        return [sum(map(on(each).rows, hours)) / day.rows(each) for each in like]

    if not (like and on(day.date).commonest) or not (hours := max(runs, key=lambda run: median(shares(run)))):
        return
    usual = median(shares(hours))

    def elsewhere(each: date) -> Share:
        return Share(day.rows(each) - sum(map(on(each).rows, hours)), day.rows(each))

    is_never_so = day.has_risen(elsewhere, _LEAST_LOST) or (usual > 0.5 and min(shares(hours)) > usual / 2)
    if is_never_so and usual * day.usual_rows >= _ENOUGH_ROWS and day.lacks(usual):
        busy = [hour for hour in hours if any(on(each).rows(hour) for each in like)]
        text = f"{day.table.name} has no rows from {busy[0]:02}:00 to {busy[-1] + 1:02}:00 {day.when}"
        text += f", when it usually has {percent(usual)} of them"
        yield day.lost(text, day.readings.hour.between(hours[0], hours[-1]))
