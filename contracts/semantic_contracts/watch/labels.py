"""Marks in a column of categories: values that are respelt, renamed, swapped or gone."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from statistics import median

from sqlglot import exp

from semantic_contracts.findings import Symptom
from semantic_contracts.stats.unusual import Share, surprise
from semantic_contracts.watch.day import Day
from semantic_contracts.watch.marks import Mark, against, percent
from semantic_contracts.watch.readings import Values
from semantic_contracts.watch.table import ROWS
from semantic_contracts.watch.values import new_share
from semantic_contracts.wording import listed
from semantic_lineage.core.names import ColumnName

_LEAST_SHARE = 0.01
_LEAST_NEW = 0.03
_LONGEST_ABSENCE = 14


def other_values(day: Day, column: ColumnName) -> Iterator[Mark]:
    need, table = day.readings.values[column], day.table
    if not day.is_category(need):
        yield from () if table.is_identifier(column) else _many_new(day, column)
        return
    on = day.values(need)
    today = [value for value in on(day.date).commonest if value is not None]
    days_with = Counter(value for each in day.earlier for value in on(each).commonest if value is not None)

    def share(value: str) -> Callable[[date], Share]:
        return lambda each: Share(on(each).rows(value), day.rows(each))

    def rest(value: str) -> Callable[[date], Share]:
        return lambda each: share(value)(each).rest

    like = day.peers
    usual = {value: day.usual(share(value), like) for value in days_with}
    gain = {value: share(value)(day.date).value - usual.get(value, 0) for value in {*today, *usual}}
    risen = [value for value in today if day.has_risen(share(value), _LEAST_SHARE / 2)]
    strangers = [value for value in risen if not usual.get(value)]
    by_spelling = {
        _spelling(value): value for value, _ in days_with.most_common()[::-1] if value not in strangers
    }
    renamed = {new: by_spelling[_spelling(new)] for new in strangers if _spelling(new) in by_spelling}
    gone = [value for value in usual if _has_vanished(day, share(value), like)]

    if (risen or gone) and _is_advancing(day, on, usual):
        risen, gone = [], []

    def irregular(each: date) -> Share:
        values = (value for value in on(each).commonest if value is not None and not usual.get(value))
        return Share(sum(map(on(each).rows, values)), day.rows(each))

    # Where values come and go, as countries do, one is a new name only if another has ceased.
    is_closed = day.usual(irregular) < _LEAST_SHARE / 2 and day.has_risen(irregular, _LEAST_NEW)
    for new in sorted(set(risen) - renamed.keys(), key=lambda value: (-gain[value], value)):
        old = min(sorted(usual), key=lambda value: abs(gain[value] + gain[new]), default=new)
        is_matched = old != new and abs(gain[old] + gain[new]) <= 0.4 * gain[new]
        if new in strangers and is_closed and gain[new] >= _LEAST_NEW and not is_matched:
            # The loss may hide in the swings of the largest value.
            old = max(usual, key=usual.__getitem__)
            is_matched = usual[old] > 0.8 and gain[old] < 0
        is_heir = new in strangers and is_closed and gain[new] >= _LEAST_NEW and not _is_added(day, gain[new])
        is_swapped = is_matched and abs(share(new)(day.date).value - usual[old]) < 0.1 * gain[new]
        is_swapped = is_swapped and gain[new] > 0.1 and day.has_risen(rest(old), 0.1)
        if is_matched and (is_heir or is_swapped or (old in gone and not _is_short(day, usual[old]))):
            renamed |= {new: old} | (
                {old: new} if is_swapped and new not in strangers and old not in gone else {}
            )

    if renamed:
        new = max(renamed, key=gain.__getitem__)
        text = f"{column} has {day.shown(column, new)} in place of {day.shown(column, renamed[new])}"
        restored = exp.case()
        for each, old in renamed.items():
            restored = restored.when(table.holds(column, each), table.literal(column, old))
        text += f" in {percent(sum(max(gain[each], 0) for each in renamed))} of rows {day.when}"
        is_known = new not in strangers
        value = restored.else_(table.value(column))
        yield day.undone(column, Symptom.VALUE_CHANGE, text, None, value, may_be_early=is_known)
    elif gone:
        old = max(gone, key=usual.__getitem__)
        if day.lacks(sum(usual[value] for value in gone)):
            yield _lost(day, column, {value: usual[value] for value in gone})
        elif today:
            heir = table.literal(column, max(today, key=gain.__getitem__))
            value = exp.case().when(exp.or_(*(table.holds(column, each) for each in gone)), heir)
            text = f"{column} is {day.shown(column, old)} in no row {day.when}, {against(usual[old])}"
            yield day.redone(
                column, Symptom.VALUE_CHANGE, text, value.else_(table.value(column)), 1, may_be_early=True
            )


def _is_advancing(day: Day, on: Callable[[date], Values], usual: Mapping[str, float]) -> bool:
    """A status that moves on as rows grow older makes the newest days unlike the rest and each other."""

    def distance(one: Mapping[str, float], other: Mapping[str, float]) -> float:
        return sum(abs(one.get(value, 0) - other.get(value, 0)) for value in {*one, *other}) / 2

    mixes = [_mix(on(each)) for each in day.newest]
    if not mixes:
        return False
    ordinary = median(distance(_mix(on(each)), usual) for each in day.earlier)
    moves = distance(mixes[0], usual), distance(mixes[1], usual), distance(mixes[0], mixes[1])
    # A fault that began during the day before leaves that day halfway, and the one before it as usual.
    is_between = moves[1] + moves[2] < 1.1 * moves[0] and distance(mixes[2], usual) < 3 * ordinary + 0.02
    return min(moves) > 3 * ordinary + 0.02 and not is_between


def _mix(values: Values) -> dict[str, float]:
    rows = sum(map(values.rows, values.commonest)) or 1
    return {value: values.rows(value) / rows for value in values.commonest}


def regulars_gone(day: Day, column: ColumnName) -> Iterator[Mark]:
    """Of a column with many values, such as shops: a large one is absent, or many small ones are."""
    on = day.values(day.readings.values[column])
    if not (today := on(day.date)).commonest:
        return
    regulars = set.intersection(*(set(on(each).commonest) for each in day.earlier)) - {None}
    unseen = min(totals[ROWS] for totals in today.commonest.values()) / day.rows() if today.others else 0
    absent, is_certain = {}, False
    for value in regulars - today.commonest.keys():

        def share(each: date, value: str = value) -> Share:
            return Share(on(each).rows(value), day.rows(each))

        if (usual := day.usual(share, day.peers)) > 2 * unseen:
            absent[value] = usual
            is_certain = is_certain or _has_vanished(day, share, day.peers)
    count, by_chance = Share(len(absent), len(regulars)), 1 / len(day.earlier)
    are_many = count.value > by_chance and surprise(count, by_chance) > day.budget.surprise / 2
    lost = sum(absent.values())
    # On a quiet day the small ones are absent by chance.
    if (is_certain or (are_many and lost > 0.05 and lost * day.rows() > 10 * len(absent))) and day.lacks(
        lost
    ):
        is_category = day.is_category(day.readings.values[column])
        if not (is_category and _is_advancing(day, on, _mix(on(day.earlier[0])))):
            yield _lost(day, column, absent)


def _lost(day: Day, column: ColumnName, shares: Mapping[str, float]) -> Mark:
    values = sorted(shares, key=lambda value: (-shares[value], value))
    names = listed(dict.fromkeys(day.shown(column, value) for value in values), most=3)
    text = f"{day.table.name} has no rows {day.when} whose {column.column} is {names}"
    text += f", which are usually {percent(sum(shares.values()))} of them"
    rows = exp.or_(*(day.table.holds(column, value) for value in values))
    return replace(day.lost(text, rows), segment=column)


def _spelling(value: str) -> str:
    return re.sub(r"[\W_]", "", value.casefold()).lstrip("0") or value


def _has_vanished(day: Day, share: Callable[[date], Share], like: list[date]) -> bool:
    usual, seen = day.usual(share, like), share(day.date)
    if seen.value > usual / 50 or usual < _LEAST_SHARE:
        return False
    present = [each for each in day.earlier if share(each).part]
    lately = [each for each in day.earlier if each <= present[-1]]
    is_regular = len(present) >= 0.97 * len(lately) and len(day.earlier) - len(lately) <= _LONGEST_ABSENCE
    lowest = sorted(share(each).value for each in present)[len(present) // 20]
    return is_regular and lowest > usual / 4 and surprise(seen, lowest) > day.budget.surprise


def _is_added(day: Day, share: float) -> bool:
    """Whether the day surely has this share of rows more than usual, as when a new shop opens."""
    return share > 4 * day.noise_of_rows and day.rows() * (1 - share / 2) > day.usual_rows


def _is_short(day: Day, share: float) -> bool:
    return day.rows() < day.usual_rows * (1 - share / 2) and share > 2 * day.noise_of_rows


def _many_new(day: Day, column: ColumnName) -> Iterator[Mark]:
    if (share := new_share(day, column)) and (seen := share(day.date)).value >= 0.1:
        text = f"{column} has values that it never had in {percent(seen)} of rows {day.when}"
        yield day.redone(column, Symptom.VALUE_CHANGE, text, exp.null(), seen.value)
