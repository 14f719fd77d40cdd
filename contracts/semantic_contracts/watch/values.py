"""Marks in a column's values: NULLs, defaults, and keys that find no match."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from functools import partial

from sqlglot import exp

from semantic_contracts.findings import Symptom
from semantic_contracts.stats.unusual import Share
from semantic_contracts.watch.day import Day
from semantic_contracts.watch.marks import Mark, against, percent
from semantic_contracts.watch.readings import Totals, Values
from semantic_contracts.watch.table import ROWS, total
from semantic_lineage.core.names import ColumnName

_DEFAULT = re.compile(
    r"(0+|-1|-?9{3,}|-99)(\.0*)?|\s*|-|\?|n/?a|null|none|nan|-?inf(inity)?|unknown|undefined", re.I
)
_LEAST_SHARE = 0.01
_LEAST_NEW = 0.03
_NEARLY_ALL = 0.95
_WARM_UP = 14
_MOST_UNREAD_LABELS = 8


def nulls(day: Day, column: ColumnName) -> Iterator[Mark]:
    def empty(totals: Totals) -> Share:
        return Share(totals[ROWS] - totals[total("filled", column)], totals[ROWS])

    def share(each: date) -> Share:
        return empty(day.totals[each])

    is_all = (
        not share(day.date).rest.part
        and day.rows() >= 30
        and max(share(each).value for each in day.earlier) < 0.9
    )
    is_odd = (is_all or day.has_risen(share, _LEAST_SHARE)) and not day.is_filling_in(share)
    if is_odd and not is_explained(day, column, empty):
        seen, usual = share(day.date), day.usual(share)
        text = f"{column} is NULL in {percent(seen)} of rows {day.when}, {against(usual)}"
        yield from _filled_in(day, column, Symptom.NULLS, text, None, seen.value, usual)


def is_explained(day: Day, column: ColumnName, part: Callable[[Totals], Share]) -> bool:
    """Whether another column says why: a cancelled flight has no delay, and a refund's amount is negative.

    It does if such rows have always been mostly under a few of its values, and still are.
    """
    others = [label for label in day.table.labels if label != column]
    if not any(part(day.totals[each]).part for each in day.earlier):
        return False
    for labels in (others, day.table.unread_labels[:_MOST_UNREAD_LABELS]):
        needs = list(map(day.readings.counts_under, labels))
        day.results.require(needs)
        if any(_explains(day, day.values(need), part) for need in needs if day.is_category(need)):
            return True
    return False


def _explains(day: Day, on: Callable[[date], Values], part: Callable[[Totals], Share]) -> bool:
    parts, wholes = Counter[object](), Counter[object]()
    for each in day.earlier:
        for value, totals in on(each).commonest.items():
            parts[value] += int(part(totals).part)
            wholes[value] += int(part(totals).whole)
    overall = parts.total() / max(wholes.total(), 1)
    natural = {value for value in parts if parts[value] > min(3 * overall, (1 + overall) / 2) * wholes[value]}

    def elsewhere(each: date) -> Share:
        rest = [part(totals) for value, totals in on(each).commonest.items() if value not in natural]
        return Share(sum(share.part for share in rest), sum(share.whole for share in rest))

    is_mostly_there = sum(parts[value] for value in natural) >= 0.5 * parts.total()
    return is_mostly_there and not day.has_risen(elsewhere, _LEAST_SHARE)


def placeholders(day: Day, column: ColumnName) -> Iterator[Mark]:
    need = day.readings.values[column]
    on, is_category = day.values(need), column not in day.table.numbers and day.is_category(need)

    def largest(each: date) -> Share:
        return Share(on(each).most_rows, day.rows(each))

    for value in on(day.date).commonest:

        def share(each: date, value: str = value) -> Share:
            if _is_zero(day, column, value):
                return _zeros(column, day.totals[each])
            return Share(on(each).rows(value), day.rows(each))

        def at_most(each: date, share: Callable[[date], Share] = share) -> Share:
            """A value that was not among a day's commonest may have been just below them."""
            is_unseen = on(each).others and not share(each).part
            least = min(map(on(each).rows, on(each).commonest.keys() - {None})) if is_unseen else 0
            return Share(share(each).part or least, day.rows(each))

        if value is None or share(day.date).value < _LEAST_SHARE:
            continue
        if _DEFAULT.fullmatch(value) and not (is_category and value.strip("0.-1") == "" and day.usual(share)):
            is_odd = day.has_risen(at_most, _LEAST_SHARE if not day.usual(share) else 0.05)
        else:  # Any value may be a default, if it takes more rows than one ever did.
            is_most = not is_category and share(day.date) == largest(day.date)
            is_odd = is_most and day.has_risen(largest, 0.1) and day.has_risen(share, 0.1)
            # Where most values are new every day, as invoice numbers are, it is one huge order.
            is_fleeting = (
                is_odd and day.usual(lambda each: Share(on(each).new.get(ROWS, 0), day.rows(each))) > 0.5
            )
            is_odd = is_odd and not (
                is_fleeting and share(day.date).value < 0.9 and column not in day.table.numbers
            )
        if not is_odd and _is_ceiling(day, column, value):
            is_odd = day.has_risen(share, _LEAST_NEW)
        is_odd = is_odd and not day.is_filling_in(share)
        if is_odd and not (
            _is_zero(day, column, value) and is_explained(day, column, partial(_zeros, column))
        ):
            seen, usual = share(day.date), day.usual(share)
            text = f"{column} is {day.shown(column, value)} in {percent(seen)} of rows {day.when}"
            text += f", {against(usual)}"
            yield from _filled_in(day, column, Symptom.PLACEHOLDER, text, value, seen.value, usual)


def _is_ceiling(day: Day, column: ColumnName, value: str) -> bool:
    """Whether it is the largest number of a day, and earlier days went well beyond it."""
    if column not in day.table.numbers or not (size := abs(float(value))):
        return False
    most = total("most", column)
    is_largest = math.isclose(math.log(size), day.totals[day.date][most], abs_tol=1e-6)
    return is_largest and all(day.totals[each][most] > math.log(size) + 0.1 for each in day.peers)


def _is_zero(day: Day, column: ColumnName, value: str) -> bool:
    return column in day.table.numbers and float(value) == 0


def _zeros(column: ColumnName, totals: Totals) -> Share:
    return Share(totals[total("filled", column)] - totals[total("sized", column)], totals[ROWS])


def _filled_in(
    day: Day, column: ColumnName, symptom: Symptom, text: str, value: str | None, seen: float, usual: float
) -> Iterator[Mark]:
    """A usual number takes the place of this value. A label has none, so a healthy day loses some."""
    traits = {"is_relative": usual > _LEAST_SHARE, "may_be_early": True}
    if column not in day.table.numbers or seen > _NEARLY_ALL:
        lost = (
            exp.null()
            if value is None or column not in day.table.numbers
            else day.table.literal(column, value)
        )
        yield day.redone(column, symptom, text, lost, (seen - usual) / (1 - usual), **traits)
        return
    totals, rows = day.totals[day.healthy_day], day.table.holds(column, value)
    mean = totals[total("sum", column)] / (totals[total("sized", column)] or 1)
    # A metric may only ask whether a number is under a limit, and the mean be over it, as no value is.
    for stand_in in (mean, min(math.exp(totals[total("least", column)]), abs(mean))):
        number = exp.Literal.number(f"{stand_in:.6f}")
        yield day.undone(column, symptom, text, rows, number, scale=1 - usual / seen, **traits)


def new_share(day: Day, column: ColumnName) -> Callable[[date], Share] | None:
    """Of the rows whose value is new. None unless the day has more of them than any before it."""
    on = day.values(day.readings.values[column])

    def share(each: date) -> Share:
        return Share(on(each).new.get(ROWS, 0), day.rows(each))

    days = day.earlier[min(_WARM_UP, len(day.earlier) // 2) :]
    is_telling = day.usual(share, days) < (0.6 if share(day.date).value > 0.9 else 0.1)
    return share if is_telling and day.has_risen(share, 0.05, days) else None


def lost_matches(day: Day) -> Iterator[Mark]:
    for (own, other), need in day.readings.matches.items():
        if not (found := day.optional(need)):
            continue

        def share(each: date, found: dict[date, Totals] = found) -> Share:
            return Share(found[each]["found"], found[each]["keys"]).rest

        if day.has_risen(share, _LEAST_SHARE) and not day.is_filling_in(share):
            seen, usual = share(day.date), day.usual(share)
            text = f"{own.column} has no match in {other.column} in {percent(seen)} of rows {day.when}"
            scale, is_relative = (seen.value - usual) / (1 - usual), usual > _LEAST_SHARE
            mark = day.redone(
                own.column, Symptom.LOST_MATCHES, f"{text}, {against(usual)}", exp.null(), scale
            )
            yield replace(mark, is_relative=is_relative, may_be_early=True, joined_to=other.column.table)
