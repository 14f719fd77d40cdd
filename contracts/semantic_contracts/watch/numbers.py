"""Marks in a column of numbers: another sign or another scale, in all rows or in some."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from statistics import median
from typing import NamedTuple

from sqlglot import exp

from semantic_contracts.findings import Symptom
from semantic_contracts.stats.unusual import FEWEST_DAYS, Share, spread
from semantic_contracts.watch.day import Day
from semantic_contracts.watch.marks import Mark, against, percent
from semantic_contracts.watch.readings import Totals, Values
from semantic_contracts.watch.table import total
from semantic_contracts.watch.values import is_explained, new_share
from semantic_contracts.wording import number
from semantic_lineage.core.names import ColumnName

_UNITS = (10, 12, 60, 100, 1000, 1024, 3600, 1_000_000)
_LEAST_FACTOR, _LEAST_FACTOR_IN_A_SEGMENT = 1.05, 1.4
_LEAST_FACTOR_IN_FEW_ROWS = 5
_LEAST_FACTOR_AROUND_ZERO = 40
_FEWEST_ROWS = 5


class Sizes(NamedTuple):
    """The mean and the deviation of the logs of some numbers' sizes. Another unit moves only the first."""

    rows: float
    mean: float
    deviation: float

    @classmethod
    def of(cls, totals: Totals, column: ColumnName) -> "Sizes":
        if not (rows := totals.get(total("sized", column), 0)):
            return cls(0, 0, 0)
        mean = totals[total("log", column)] / rows
        return cls(rows, mean, math.sqrt(max(totals.get(total("square", column), 0) / rows - mean**2, 0)))


def negatives(column: ColumnName, totals: Totals) -> Share:
    return Share(totals.get(total("negative", column), 0), totals.get(total("sized", column), 0))


def signs(day: Day, column: ColumnName) -> Iterator[Mark]:
    is_mostly_negative = day.usual(lambda each: negatives(column, day.totals[each])) > 0.5

    def odd(totals: Totals) -> Share:
        return negatives(column, totals).rest if is_mostly_negative else negatives(column, totals)

    def share(each: date) -> Share:
        return odd(day.totals[each])

    seen, usual, value = share(day.date), day.usual(share), day.table.value(column)
    # Where both signs are common, their shares move for honest reasons. Only a mirror image counts.
    is_mirrored = abs(seen.value - (1 - usual)) < 0.15 * (1 - 2 * usual) and not _is_resized(day, column)
    if (usual < 0.1 or is_mirrored) and day.has_risen(share, 0.004) and not is_explained(day, column, odd):
        text = f"{column} is {'positive' if is_mostly_negative else 'negative'} in {percent(seen)} of rows"
        rows = None if is_mirrored else value > 0 if is_mostly_negative else value < 0
        scale = 1 if is_mirrored else 1 - usual / seen.value
        yield day.undone(
            column, Symptom.SIGN, f"{text} {day.when}, {against(usual)}", rows, -value, scale=scale
        )


def _is_resized(day: Day, column: ColumnName) -> bool:
    past = [Sizes.of(day.totals[each], column).mean for each in day.earlier]
    return abs(Sizes.of(day.totals[day.date], column).mean - median(past)) > 3 * spread(past) + 0.01


class _Shift(NamedTuple):
    log: float
    rows: float
    keeps_shape: bool


def _shift(day: Day, column: ColumnName, totals: Callable[[date], Totals], least: float) -> _Shift | None:
    """How far these rows' sizes are from the usual, if that is further than they have ever been."""
    today = Sizes.of(totals(day.date), column)
    if today.rows < _FEWEST_ROWS:
        return None
    # Most segments are as they were a few weeks ago, which spares going through all their days.
    lately = [then.mean for each in day.peers[-5:] if (then := Sizes.of(totals(each), column)).rows]
    if len(lately) == 5 and abs(today.mean - median(lately)) < 0.8 * math.log(least):
        return None
    sizes = {each: Sizes.of(totals(each), column) for each in (*day.earlier, day.date)}
    days = [each for each in day.earlier if sizes[each].rows >= _FEWEST_ROWS / 2]
    # A day with a handful of such rows says little of a day with hundreds.
    comparable = [each for each in days if sizes[each].rows >= today.rows / 4]
    days = comparable if len(comparable) >= 2 * FEWEST_DAYS else days
    deviations = [sizes[each].deviation for each in days] or [0]
    noise = median(deviations) / math.sqrt(today.rows)
    if not day.is_outside(lambda each: sizes[each].mean, math.log(least), noise, days):
        return None
    log = today.mean - median(sizes[each].mean for each in days)
    signed = [negatives(column, totals(each)).value for each in days]
    keeps_signs = abs(negatives(column, totals(day.date)).value - median(signed)) <= 3 * spread(signed) + 0.02
    keeps_width = (
        abs(today.deviation - median(deviations)) <= 3 * max(spread(deviations), noise) + abs(log) / 10
    )
    # Larger orders leave the smallest as small as ever. Another unit takes the whole range along.
    edge = total("least" if log > 0 else "most", column)
    edges = [totals(each)[edge] for each in days]
    moves_edge = (totals(day.date)[edge] - median(edges)) / log > 0.7 - 2 * spread(edges) / abs(log)
    # A quantity that is often on either side of zero, such as a delay, swells on a bad day.
    is_plausible = not 0.1 < median(signed) < 0.9 or abs(log) > math.log(_LEAST_FACTOR_AROUND_ZERO)
    return _Shift(log, today.rows, keeps_signs and keeps_width and moves_edge and is_plausible)


def scales(day: Day, column: ColumnName) -> Iterator[Mark]:
    """The best account comes first: all rows, then one segment, then rows that nothing else sets apart."""
    whole = _shift(day, column, day.totals.__getitem__, _LEAST_FACTOR)
    if whole and whole.keeps_shape:
        yield _rescaled(day, column, whole.log, "", None)
    yield from _in_a_segment(day, column)
    yield from _at_new_values(day, column)
    yield from _out_of_range(day, column)
    has_one_sign = not 0.02 < day.usual(lambda each: negatives(column, day.totals[each])) < 0.98
    if whole and has_one_sign and abs(whole.log) > 2 * math.log(_LEAST_FACTOR):
        past = [Sizes.of(day.totals[each], column).mean for each in day.earlier]
        if abs(whole.log) > 2 * day.budget.deviations * spread(past):
            yield replace(_rescaled(day, column, whole.log, "", None), symptom=Symptom.OTHER)


def _in_a_segment(day: Day, column: ColumnName) -> Iterator[Mark]:
    found = []
    for label in day.table.labels:
        need = day.readings.values[label]
        on, is_category = day.values(need), day.is_category(need)
        segments = [value for value in on(day.date).commonest if is_category or value is None]
        if segments and day.table.is_identifier(label):
            on = day.values(day.readings.sizes_under(label))
        for value in segments:

            def totals(each: date, value: str = value, on: Callable[[date], Values] = on) -> Totals:
                return on(each).commonest.get(value, {})

            # One that is there only now and then is a different customer each time.
            is_regular = sum(on(each).rows(value) > 0 for each in day.peers) >= 0.85 * len(day.peers)
            least = (
                _LEAST_FACTOR_IN_A_SEGMENT if on(day.date).rows(value) >= 30 else _LEAST_FACTOR_IN_FEW_ROWS
            )
            shift = _shift(day, column, totals, least) if is_regular else None
            if shift and shift.keeps_shape and not _are_other_rows(day, column, totals, shift.log):
                found.append((shift, label, value))
    if found:
        shift, label, value = max(found, key=lambda each: each[0].rows * each[0].log ** 2)
        where = f" where {label.column} is {day.shown(label, value)}"
        yield _rescaled(day, column, shift.log, where, day.table.holds(label, value))


def _are_other_rows(day: Day, column: ColumnName, totals: Callable[[date], Totals], log: float) -> bool:
    """Whether their other numbers moved too, and not by the same factor: a bulk order has lower prices."""
    for other in (other for other in day.table.numbers if other != column):
        past = [sizes.mean for each in day.earlier if (sizes := Sizes.of(totals(each), other)).rows]
        if past and (today := Sizes.of(totals(day.date), other)).rows:
            move = today.mean - median(past)
            if abs(move) > max(3 * spread(past), abs(log) / 5) and abs(move - log) > abs(log) / 4:
                return True
    return False


def _at_new_values(day: Day, column: ColumnName) -> Iterator[Mark]:
    """Prices and distances keep to a list, so even a slight factor gives values that were never seen."""
    if not (share := new_share(day, column)) or (seen := share(day.date)).value < 0.08:
        return
    new = Sizes.of(day.values(day.readings.values[column])(day.date).new, column)
    log = new.mean - median(Sizes.of(day.totals[each], column).mean for each in day.earlier)
    if new.rows and (seen.value > 0.5 or day.usual(share) < 0.005):
        text = f"{column} has values that it never had in {percent(seen)} of rows {day.when}"
        factor = exp.Literal.number(f"{math.exp(log):.6g}")
        yield day.redone(
            column, Symptom.UNIT, text + _remark(log), day.table.value(column) * factor, seen.value
        )


def _out_of_range(day: Day, column: ColumnName) -> Iterator[Mark]:
    on = day.values(day.readings.sizes[column])
    powers = sorted(power for power in on(day.date).commonest if power is not None)
    days_with = Counter(power for each in day.earlier for power in on(each).commonest if power is not None)
    everyday = [power for power, count in days_with.items() if count > len(day.earlier) / 3]
    if not (powers and everyday):
        return
    # A tail that is longer than usual starts next to the everyday sizes. Another unit leaves a gap.
    for odd in ([p for p in powers if p > max(everyday) + 1], [p for p in powers if p < min(everyday) - 1]):

        def share(each: date, odd: list[int] = odd) -> Share:
            return Share(sum(map(on(each).rows, odd)), day.rows(each))

        if odd and share(day.date).part >= _FEWEST_ROWS and day.has_risen(share, 0.01):
            typical = sum((power + 0.5) * on(day.date).rows(power) for power in odd) / share(day.date).part
            log = typical * math.log(2) - median(
                Sizes.of(day.totals[each], column).mean for each in day.earlier
            )
            size, low, high = exp.Abs(this=day.table.value(column)), 2.0 ** odd[0], 2.0 ** (odd[-1] + 1)
            where = f" in {percent(share(day.date))} of rows"
            yield _rescaled(day, column, log, where, exp.and_(size >= low, size < high))


def _rescaled(day: Day, column: ColumnName, log: float, where: str, rows: exp.Expr | None) -> Mark:
    value = exp.cast(day.table.value(column), "double") / exp.Literal.number(f"{factor_of(log):.6g}")
    text = f"{column} is {times(log)} its usual size{where} {day.when}"
    text += "" if factor_of(log) == math.exp(log) else ", which looks like a change of unit"
    return day.undone(column, Symptom.UNIT, text, rows, value, is_relative=abs(log) < math.log(2))


def _remark(log: float) -> str:
    return f", and they are {times(log)} its usual size" if abs(log) > math.log(_LEAST_FACTOR) else ""


def factor_of(log: float) -> float:
    """A well-known one, where it is near."""
    unit = next((unit for unit in _UNITS if abs(abs(log) - math.log(unit)) < 0.08), None)
    return math.exp(log) if unit is None else unit if log > 0 else 1 / unit


def times(log: float) -> str:
    factor = factor_of(log)
    if factor <= 0.1:
        return f"about 1/{number(float(f'{1 / factor:.3g}'))} of"
    return f"about {number(float(f'{factor:.3g}'))} times"
