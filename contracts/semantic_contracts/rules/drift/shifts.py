"""Compares a column's values with its baseline. The manual gives the thresholds."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from semantic_contracts.measure.value_counts import NULL, ValueCounts
from semantic_contracts.model.baselines import Label, ValueBaseline

FEWEST_ROWS = 30
_COLLAPSED = 0.35
_MATERIAL = {"all": 0.05, "new": 0.10, "latest": 0.10}
_FEWEST_OF_A_NEW_VALUE = 5
_THINNED = 0.7
_SURPRISE = 9  # About one chance in ten thousand.


class View(NamedTuple):
    """Some of the column's rows, and how many of each value the baseline would put among them."""

    name: Literal["all", "new", "latest"]
    counts: Counter[Label]
    expected: dict[Label, float]

    def share(self, value: Label) -> float:
        return self.counts[value] / (self.counts.total() or 1)

    def expected_share(self, value: Label) -> float:
        return self.expected.get(value, 0) / (self.counts.total() or 1)

    def gain(self, value: Label) -> float:
        return self.counts[value] - self.expected.get(value, 0)


@dataclass(frozen=True)
class Shift:
    view: View
    collapsed: list[Label]
    arrived: list[Label]
    renamed: dict[Label, Label]
    doubtful: list[Label]
    """Low, but in too few rows to be sure."""

    def __bool__(self) -> bool:
        return bool(self.collapsed or self.arrived or self.renamed)


def new_rows(baseline: ValueBaseline, counts: ValueCounts, *, is_event_time: bool) -> Counter[Label]:
    """By their time where it can be trusted. A load time cannot if it makes old rows look new."""
    growth = counts.rows - baseline.rows
    if counts.newest and (is_event_time or counts.new.total() < counts.rows.total() / 2):
        return +counts.new if counts.new.total() >= FEWEST_ROWS or not growth else growth
    return growth if counts.rows.total() > baseline.rows.total() else Counter()


def shifts(
    baseline: ValueBaseline,
    counts: ValueCounts,
    relied_on: Collection[Label],
    declared: Collection[Label],
    *,
    is_event_time: bool,
) -> list[Shift]:
    """One for each view: the whole table first, since a rewrite of history shows best there."""
    views = [
        View(
            "all",
            counts.rows,
            {value: baseline.share(value) * counts.rows.total() for value in baseline.rows},
        )
    ]
    new = new_rows(baseline, counts, is_event_time=is_event_time)
    is_new = new.total() >= FEWEST_ROWS and counts.rows.total() - baseline.rows.total() >= new.total() / 2
    recent = new if is_new or counts.new.total() >= FEWEST_ROWS else counts.latest
    if recent.total() >= FEWEST_ROWS and (is_new or is_event_time):
        expected = {value: baseline.share_of_new_rows(value) * recent.total() for value in baseline.rows}
        views.append(View("new" if recent is new else "latest", recent, expected))
    # Where no metric is counted by this table's time, a few odd new rows move none. A rename still will.
    found = [
        _shift(view, baseline, counts, relied_on, declared, is_event_time or view.name == "all")
        for view in views
    ]
    # While the baseline waits, its sound days thin out a rename in the latest one.
    if is_event_time and recent is new and FEWEST_ROWS <= counts.latest.total() < _THINNED * new.total():
        expected = {
            value: baseline.share_of_new_rows(value) * counts.latest.total() for value in baseline.rows
        }
        latest = _shift(View("latest", counts.latest, expected), baseline, counts, relied_on, declared, True)
        renamed = {old: heir for old, heir in latest.renamed.items() if not baseline.rows[heir]}
        found.append(Shift(latest.view, [], [], renamed, []))
    return found


def _shift(
    view: View,
    baseline: ValueBaseline,
    counts: ValueCounts,
    relied_on: Collection[Label],
    declared: Collection[Label],
    weighs_alone: bool,
) -> Shift:
    def is_missed(value: Label) -> bool:
        """A status that rows reach later is rare among new rows, but older rows keep moving into it."""
        growth = counts.rows[value] - baseline.rows[value]
        return growth - view.counts[value] < 0.1 * view.expected[value] if view.name == "new" else growth < 0

    def took_the_rows(old: Label, heir: Label) -> bool:
        """When rows are lost rather than renamed, the share of every other value rises alike."""
        others = view.expected.keys() - {old, heir, *collapsed}
        usual = sum(view.expected[value] for value in others)
        if usual >= FEWEST_ROWS / 2:
            rise = sum(view.counts[value] for value in others) / usual
            return view.counts[heir] - rise * view.expected.get(heir, 0) >= -view.gain(old) / 2
        lost = baseline.rows[old] - counts.rows[old]
        return counts.rows[heir] - baseline.rows[heir] >= lost / 2

    falling = [value for value in sorted(relied_on) if view.gain(value) < 0 and is_missed(value)]
    low = [value for value in falling if view.counts[value] <= _COLLAPSED * view.expected[value]]
    collapsed = [value for value in low if _surprise(view.counts[value], view.expected[value]) >= _SURPRISE]
    strangers = [
        value for value in view.counts if value != NULL and not baseline.knows(value) and view.gain(value) > 0
    ]
    arrived = [
        value
        for value in strangers
        if value not in declared
        and view.gain(value) >= max(_MATERIAL[view.name] * view.counts.total(), _FEWEST_OF_A_NEW_VALUE)
    ]

    renamed: dict[Label, Label] = {}
    for old in sorted(falling, key=view.gain):
        heirs = [
            value
            for value in (view.counts if old in collapsed else strangers)
            if value not in (NULL, *renamed.values()) and (value in strangers or took_the_rows(old, value))
        ]
        heir = min(heirs, key=lambda value: abs(view.gain(value) + view.gain(old)), default=None)
        # Among a few new rows, a rare value may well be commoner than usual while another is rarer.
        is_slight = heir in baseline.rows and old not in collapsed and heir not in arrived
        is_chance = view.name != "all" and (is_slight or view.expected[old] < _FEWEST_OF_A_NEW_VALUE)
        if (
            heir
            and not is_chance
            and _is_rename(view, old, heir, is_certain=old in collapsed or heir in arrived)
        ):
            renamed[old] = heir
    if not weighs_alone:
        renamed = {old: new for old, new in renamed.items() if not _takes_from_all(view, new)}
        renamed = {old: new for old, new in renamed.items() if old in collapsed or not baseline.rows[new]}
        collapsed, arrived = (
            [v for v in collapsed if v in renamed],
            [v for v in arrived if v in renamed.values()],
        )
    return Shift(view, collapsed, arrived, renamed, [value for value in low if value not in collapsed])


def _is_rename(view: View, old: Label, new: Label, *, is_certain: bool) -> bool:
    """One's loss matches the other's gain. A value that merely joins takes a little from every other."""
    loss, gain = -view.gain(old), view.gain(new)
    noise = 0 if view.name == "all" else 2.5 * math.sqrt(view.expected[old])
    matches = abs(loss - gain) <= min(max(0.3 * gain, noise), 0.6 * max(gain, loss))
    if not matches or loss < 0.15 * view.expected[old]:
        return False
    has_vanished = not view.counts[old] and (view.name == "all" or gain >= _FEWEST_OF_A_NEW_VALUE)
    return is_certain or has_vanished or _surprise(view.counts[old], view.expected[old]) >= _SURPRISE * 2 / 3


def _takes_from_all(view: View, value: Label) -> bool:
    return view.share(value) > 0.95 and len(view.expected) > 2


def _surprise(count: float, expected: float) -> float:
    """Minus the log of a bound on the chance of so low a Poisson count."""
    return expected - count + (count * math.log(count / expected) if count else 0)
