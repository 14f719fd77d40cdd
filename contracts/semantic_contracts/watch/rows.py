"""Marks in a day's rows as a whole: rows that are missing or repeated."""

import math
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial

from sqlglot import exp

from semantic_contracts.findings import Subject, Symptom
from semantic_contracts.stats.unusual import Share
from semantic_contracts.watch.day import Day
from semantic_contracts.watch.marks import Mark, against, percent
from semantic_contracts.watch.table import ROWS
from semantic_contracts.wording import counted, listed

_LEAST_SHARE = 0.01
_LEAST_LOST = 0.04
_FAR_FEWER = 0.7
_ENOUGH_ROWS = 10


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
        if day.date not in (day.optional(day.readings.latest_repeats(key, day.date)) or {}):
            continue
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
