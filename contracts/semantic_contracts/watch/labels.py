"""Marks in a column of categories: values that are respelt, renamed, swapped or gone."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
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


@dataclass(frozen=True)
class _Categories:
    day: Day
    on: Callable[[date], Values]

    def share(self, value: str) -> Callable[[date], Share]:
        return lambda each: Share(self.on(each).rows(value), self.day.rows(each))

    def gain(self, value: str) -> float:
        return self.share(value)(self.day.date).value - self.usual.get(value, 0)

    @cached_property
    def today(self) -> list[str]:
        return [value for value in self.on(self.day.date).commonest if value is not None]

    @cached_property
    def usual(self) -> dict[str, float]:
        """The share of each earlier value, with those that occur on the most days last."""
        days = Counter(value for each in self.day.earlier for value in self.on(each).commonest)
        known = (value for value, _ in days.most_common()[::-1] if value is not None)
        return {value: self.day.usual(self.share(value), self.day.peers) for value in known}

    @cached_property
    def risen(self) -> list[str]:
        return [value for value in self.today if self.day.has_risen(self.share(value), _LEAST_SHARE / 2)]

    @cached_property
    def gone(self) -> list[str]:
        return [value for value in self.usual if _has_vanished(self.day, self.share(value), self.day.peers)]

    def respelt(self) -> dict[str, str]:
        """The old value of each new one, as are those of `renamed`."""
        strangers = [value for value in self.risen if not self.usual.get(value)]
        known = {_spelling(value): value for value in self.usual if value not in strangers}
        return {new: known[_spelling(new)] for new in strangers if _spelling(new) in known}

    def renamed(self, news: Iterable[str]) -> Iterator[tuple[str, str]]:
        """One value has gained what another has lost."""
        day, usual, gain = self.day, self.usual, self.gain
        for new in sorted(news, key=lambda value: (-gain(value), value)) if usual else ():
            old = min(sorted(usual), key=lambda value: abs(gain(value) + gain(new)))
            is_matched = old != new and abs(gain(old) + gain(new)) <= 0.4 * gain(new)
            is_stranger = not usual.get(new) and gain(new) >= _LEAST_NEW and self._is_closed
            if is_stranger and not is_matched:  # The loss may hide in the swings of the largest value.
                old = max(usual, key=usual.__getitem__)
                is_matched = usual[old] > 0.8 and gain(old) < 0
            if not is_matched:
                continue
            is_swapped = self._is_swapped(new, old)
            is_heir = is_stranger and not _is_added(day, gain(new))
            if is_heir or is_swapped or (old in self.gone and not _is_short(day, usual[old])):
                yield new, old
                if is_swapped and usual.get(new) and old not in self.gone:
                    yield old, new

    def _is_swapped(self, new: str, old: str) -> bool:
        gain, share = self.gain(new), self.share(new)(self.day.date).value
        is_in_its_place = gain > 0.1 and abs(share - self.usual[old]) < 0.1 * gain
        return is_in_its_place and self.day.has_risen(lambda each: self.share(old)(each).rest, 0.1)

    @cached_property
    def _is_closed(self) -> bool:
        """Where values come and go, as countries do, one is a new name only if another has ceased."""

        def irregular(each: date) -> Share:
            values = self.on(each)
            rare = (value for value in values.commonest if value is not None and not self.usual.get(value))
            return Share(sum(map(values.rows, rare)), self.day.rows(each))

        return self.day.usual(irregular) < _LEAST_SHARE / 2 and self.day.has_risen(irregular, _LEAST_NEW)


def other_values(day: Day, column: ColumnName) -> Iterator[Mark]:
    need = day.readings.values[column]
    if not day.is_category(need):
        yield from () if day.table.is_identifier(column) else _many_new(day, column)
        return
    values = _Categories(day, day.values(need))
    renamed, gone = values.respelt(), values.gone
    if (values.risen or gone) and _is_advancing(day, values.on, values.usual):
        gone = []
    else:
        renamed |= values.renamed(set(values.risen) - renamed.keys())
    if renamed:
        yield _renaming(day, column, values, renamed)
    elif gone and day.lacks(sum(values.usual[value] for value in gone)):
        yield _lost(day, column, {value: values.usual[value] for value in gone})
    elif gone and values.today:
        table, old = day.table, max(gone, key=values.usual.__getitem__)
        heir = table.literal(column, max(values.today, key=values.gain))
        merged = exp.case().when(exp.or_(*(table.holds(column, each) for each in gone)), heir)
        text = f"{column} is {day.shown(column, old)} in no row {day.when}, {against(values.usual[old])}"
        yield day.redone(
            column, Symptom.VALUE_CHANGE, text, merged.else_(table.value(column)), 1, may_be_early=True
        )


def _renaming(day: Day, column: ColumnName, values: _Categories, renamed: Mapping[str, str]) -> Mark:
    table, restored, new = day.table, exp.case(), max(renamed, key=values.gain)
    for each, old in renamed.items():
        restored = restored.when(table.holds(column, each), table.literal(column, old))
    text = f"{column} has {day.shown(column, new)} in place of {day.shown(column, renamed[new])}"
    text += f" in {percent(sum(max(values.gain(each), 0) for each in renamed))} of rows {day.when}"
    value, is_known = restored.else_(table.value(column)), bool(values.usual.get(new))
    return day.undone(column, Symptom.VALUE_CHANGE, text, None, value, may_be_early=is_known)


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
    are_many = are_many and lost > 0.05 and lost * day.rows() > 10 * len(absent)
    if (is_certain or are_many) and day.lacks(lost):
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
