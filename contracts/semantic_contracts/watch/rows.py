"""Marks in a day's rows as a whole: rows that are missing, repeated or moved in time."""

import cmath
import math
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from statistics import median

from sqlglot import exp

from semantic_contracts.findings import Subject, Symptom
from semantic_contracts.stats.unusual import Share, record
from semantic_contracts.time.periods import Window
from semantic_contracts.watch.day import Day
from semantic_contracts.watch.marks import Mark, against, percent
from semantic_contracts.watch.table import ROWS
from semantic_contracts.wording import counted, listed

_HOURS = range(24)
_LEAST_SHARE = 0.01
_LEAST_LOST = 0.04
_FAR_FEWER = 0.7
_ENOUGH_ROWS = 10
_FEWEST_ROWS_FOR_HOURS = 30


def no_rows(day: Day) -> Iterator[Mark]:
    """A day on which such days have rows. A first run may come upon an outage that is days old."""
    before = [each for each in day.calendar if each <= day.earlier[-1]]
    if len(day.calendar) - len(before) > 14:
        return
    like = [each for each in day.like if each <= day.earlier[-1]]
    is_regular = day.usual_rows >= _ENOUGH_ROWS and sum(each in day.totals for each in like) >= 0.7 * len(
        like
    )
    if is_regular or (len(before) >= 14 and before == day.earlier):
        yield day.lost(
            f"{day.table.name} has no rows {day.when}, against about {day.usual_rows:,.0f} usually"
        )


def repeats(day: Day) -> Iterator[Mark]:
    table = day.table
    for key, need in day.readings.repeats.items():
        found = day.optional(need) or {}

        def surplus(each: date, found: dict[date, dict[str, float]] = found) -> Share:
            return Share(min(found.get(each, {}).get("surplus", 0), day.rows(each)), day.rows(each))

        if day.usual(surplus) < 0.2 and day.has_risen(
            surplus, _LEAST_LOST if key == table.content else _LEAST_SHARE / 2
        ):
            what = (
                "another row"
                if key in (table.whole_row, table.content)
                else f"its {listed(each.column for each in key)}"
            )
            count, parts = surplus(day.date), [table.value(column) for column in key]
            text = f"{table.name} repeats {what} in {counted(int(count.part), 'row')} {day.when}"
            text += f": {percent(count)} of them, {against(day.usual(surplus))}"
            yield Mark(
                Subject(table.name), Symptom.DUPLICATES, text, partial(table.without_repeats, parts, day.here)
            )


def moved_in_time(day: Day) -> Iterator[Mark]:
    table, column = day.table, day.table.time_column
    if not (day.readings.hours and column and table.clock) or day.rows() < _FEWEST_ROWS_FOR_HOURS:
        return
    on, clock = day.values(day.readings.hours), table.clock
    # By the roots of its hours' rows, so that one huge order does not give a day its shape.
    roots = {each: [math.sqrt(on(each).rows(hour)) for hour in _HOURS] for each in (*day.earlier, day.date)}
    shapes = {each: [root / (sum(hours) or 1) for root in hours] for each, hours in roots.items()}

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
        return sum(abs(shapes[each][(hour + hours) % 24] - usual[hour]) for hour in _HOURS) / 2

    hours = min(range(-11, 13), key=lambda hours: (misfit(day.date, hours), abs(hours)))
    ordinary = median(map(misfit, like))
    is_odd = misfit(day.date) > max(3 * ordinary, 0.1, 1.5 * record(1, list(map(misfit, like))))
    fits_well = is_odd and misfit(day.date, hours) < misfit(day.date) * 0.4

    # Where the shape of a day is uneven or flat, its middle tells. Lost hours would also narrow it.
    centres = (
        {each: _centre(shape) / _centre(usual) for each, shape in shapes.items()} if _centre(usual) else {}
    )
    if centres and not fits_well:
        offsets = {each: cmath.phase(centre) * 12 / math.pi for each, centre in centres.items()}
        widths = {each: 1 - abs(_centre(shape)) for each, shape in shapes.items()}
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


def _centre(shares: Sequence[float]) -> complex:
    """On a clock's face: its angle is the middle of the rows, and its length how near to it they are."""
    return sum((cmath.rect(share, hour * math.pi / 12) for hour, share in enumerate(shares)), 0j)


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


def holes(day: Day, on: date | None = None) -> float:
    """How many numbers are skipped within a day's run of the table's key."""
    totals = day.totals.get(on or day.date, {})
    return max(totals["highest"] - totals["lowest"] + 1 - totals[ROWS], 0) if "highest" in totals else 0


def gaps(day: Day) -> Iterator[Mark]:
    """A quiet day leaves no holes in a key that counts up. Lost rows do."""
    if not (serial := day.table.serial):
        return

    def skipped(each: date) -> Share:
        return Share(holes(day, each), holes(day, each) + day.rows(each))

    seen = skipped(day.date)
    if day.usual(skipped) < 0.5 and day.has_risen(skipped, _LEAST_LOST) and day.usual_rows:
        share = 1 - seen.rest.value / (1 - day.usual(skipped))
        # A sequence may also jump, but then the day has all its rows.
        as_is, if_whole = (math.log(day.rows() / day.usual_rows / kept) for kept in (1, 1 - share))
        if abs(if_whole) < abs(as_is) + day.noise_of_rows:
            text = f"{day.table.name} lacks {percent(seen)} of the run of {serial.column} {day.when}"
            some = exp.Mod(this=day.table.value(serial), expression=exp.Literal.number(97)) < round(
                97 * share
            )
            yield day.lost(f"{text}, {against(day.usual(skipped))}", some)


def few_rows(day: Day) -> Iterator[Mark]:
    """With no other mark, only a day that is far below any other counts. A third in a row is a new level."""
    if all(0 < day.rows(day.date - timedelta(days=back)) < day.usual_rows * _FAR_FEWER for back in (1, 2)):
        return
    lowest = min([day.rows(each) for each in day.like if each in day.totals] or [0])
    if day.usual_rows >= 3 * _ENOUGH_ROWS and day.rows() < min(day.usual_rows * _FAR_FEWER, lowest * 0.85):
        noise = math.hypot(day.noise_of_rows, 1 / math.sqrt(day.usual_rows))
        if math.log(day.usual_rows / day.rows()) > day.budget.deviations * noise:
            text = f"{day.table.name} has {counted(int(day.rows()), 'row')} {day.when}"
            yield day.lost(
                f"{text}, against about {day.usual_rows:,.0f} usually", scale=1 - day.rows() / day.usual_rows
            )
