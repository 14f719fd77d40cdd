"""From a metric's record and today's values to its next record, and the revisions between them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from semantic_contracts.findings import Evidence
from semantic_contracts.model.ledger import Load, MetricRecord, Revision, Values, month_of, typical_month
from semantic_contracts.rules.ledger.months import (
    DEFAULT_SHARE,
    LOADS_KEPT,
    Month,
    comparable_months,
    is_same,
    remembered,
    usual_revision,
)
from semantic_contracts.spec.metric import Restatement

_WHILE_LEARNING = 0.1
_LOADS_TO_LEARN = 3
_AS_AWAITED = 0.1
"""How near a rebuilt month must come to what the edited SQL gave, as a share of the way there."""


@dataclass
class Revising:
    before: MetricRecord
    today: MetricRecord
    """With the values that were just read, and with what is known of the latest edit."""
    at: datetime
    terms: Restatement | None
    """None where the ledger is only kept."""
    explain: Callable[[Month, float], Evidence | None]

    restated: list[Month] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)
    _reported: dict[str, float | None] = field(default_factory=dict)
    _reasons: dict[str, Evidence | None] = field(default_factory=dict)
    _arrived: set[str] = field(default_factory=set)
    """The months that now show the latest edit."""
    _steps: dict[str, Load] = field(default_factory=dict)

    def record(self) -> MetricRecord:
        last, now, held = self.before.values, self.today.values, self.before.reported
        for month in self.months:
            if any(period in held or last.get(period) != now.get(period) for period in month.periods):
                self._revise(month)
        before, loads, reported_loads = self.before, list(self.before.loads), list(self.before.reported_loads)
        if any(not is_same(before.values.get(period), value) for period, value in self.today.values.items()):
            told = {month.name for month in self.restated}
            loads.append(_largest(step for month, step in self._steps.items() if month not in told))
            reported_loads += [_largest(self._steps.values())] if told & self._steps.keys() else []
        # The months that were not held to anything in this run stay as they stand.
        left = before.reasons.keys() - {month.name for month in self.months if month.is_closed and self.terms}
        kept = {period: value for period, value in before.reported.items() if month_of(period) in left}
        awaited = self.today.awaited.items()
        return replace(
            self.today,
            reported=kept | self._reported,
            reasons={month: before.reasons[month] for month in left} | self._reasons,
            awaited={period: value for period, value in awaited if month_of(period) not in self._arrived},
            loads=remembered(loads),
            reported_loads=reported_loads[-LOADS_KEPT:] if self.restated or left else (),
        )

    @cached_property
    def months(self) -> list[Month]:
        return list(comparable_months(self.before, self.today.values, self.today.closed_before))

    @property
    def held(self) -> Values:
        """What the closed months are held to."""
        return {**self.today.values, **self._reported}

    def allowed(self, month: Month) -> float:
        """As a share of the month."""
        if self.terms and self.terms.percent is not None:
            return self.terms.percent / 100
        if month.name in self.before.reasons:  # Neither a long wait nor inexperience brings it back.
            return max(DEFAULT_SHARE, self._usual(month) / self._days)
        return max(_WHILE_LEARNING if self._is_learning else DEFAULT_SHARE, self._usual(month))

    def _revise(self, month: Month) -> None:
        last, now = self.before.values, self.today.values
        step = month.move(last, now)
        is_edit = bool(step) and self._shows_edit(month)
        evidence = self.explain(month, abs(step)) if step and not is_edit else None
        is_restated = month.is_closed and self.terms is not None and self._hold(month, step, is_edit)
        if is_restated:
            self.restated.append(month)
            earlier = self.before.reasons.get(month.name)
            # A small later step does not explain why it is out.
            is_new = month.name not in self.before.reasons or abs(step) > max(
                self.allowed(month), DEFAULT_SHARE
            )
            self._reasons[month.name] = (evidence or earlier) if is_new else earlier
        # A month that is whole and still open is revised as a whole, not by its closed days too.
        if step and not (month.through and any(each.month == month.start for each in self.revisions)):
            reason = self.today.edit if is_edit else evidence.text if evidence else "no reason could be told"
            is_usual = not (is_edit or is_restated or month.name in self.before.reasons)
            figures = month.figure(last), month.figure(now)
            is_usual = is_usual and abs(step) <= max(DEFAULT_SHARE, self._usual(month))
            self.revisions.append(Revision(self.at, month.start, *figures, reason, month.through, is_usual))

    def _hold(self, month: Month, step: float, is_edit: bool) -> bool:
        """Settles what a closed month is held to, and says whether it is too far from that."""
        last, now, stands = self.before.values, self.today.values, month.name in self.before.reasons
        held = {period: self.before.reported.get(period, last.get(period)) for period in month.periods}
        if step and not is_edit and abs(month.move(held, now)) >= abs(month.move(held, last)):
            self._steps[month.name] = Load(
                abs(month.move(last, now, self._typical)) / self._days, self._age(month)
            )
        is_new_history = month.name < self._first_month
        is_learned = self._is_learned and self._is_learning and abs(step) < _WHILE_LEARNING
        if not stands and (is_edit or is_new_history or (step and is_learned)):
            return False
        # What a month is held to follows usual moves, and any edit but one that brings it back.
        is_back = abs(month.move(held, now)) <= self.allowed(month)
        if (is_edit and not is_back) or (
            step and abs(month.move(last, now, self._typical)) <= self._usual(month)
        ):
            moves = {period: (now.get(period) or 0) - (last.get(period) or 0) for period in held}
            held = {period: (value or 0) + moves[period] for period, value in held.items()}
        is_restated = abs(month.move(held, now)) > self.allowed(month)
        # Small moves are remembered, so that they add up. Those of days are let go when their month closes.
        if is_restated or not (month.through and month.name < month_of(self.today.closed_before.isoformat())):
            self._reported |= {key: value for key, value in held.items() if not is_same(value, now.get(key))}
        return is_restated

    def _shows_edit(self, month: Month) -> bool:
        if self.today.is_edited_since(self.before):
            return True
        awaited = {**self.today.values, **self.today.awaited}
        way, left = month.move(awaited, self.before.values), month.move(awaited, self.today.values)
        is_awaited = any(period in self.today.awaited for period in month.periods)
        if has_arrived := is_awaited and abs(left) <= _AS_AWAITED * abs(way):
            self._arrived.add(month.name)
        return has_arrived

    def _usual(self, month: Month) -> float:
        usual = self._usual_load
        return usual.size * self._days if self._is_learned and self._age(month) <= usual.reach else 0

    def _age(self, month: Month) -> int:
        today = self.today.read_on
        return (today.year - month.start.year) * 12 + today.month - month.start.month

    @property
    def _is_learned(self) -> bool:
        """Whether the limit is, and is not the contract's."""
        return not self.terms or self.terms.percent is None

    @property
    def _is_learning(self) -> bool:
        return len(self.before.loads) + 1 < _LOADS_TO_LEARN

    @property
    def _days(self) -> int:
        return max((self.today.read_on - self.before.read_on).days, 1)

    @cached_property
    def _usual_load(self) -> Load:
        return usual_revision(self.before.loads)

    @cached_property
    def _typical(self) -> float:
        return typical_month(self.before.values)

    @cached_property
    def _first_month(self) -> str:
        """No number was reported for an earlier one."""
        return min(map(month_of, (*self.before.values, *self.before.reported)), default="9999")


def _largest(steps: Iterable[Load]) -> Load:
    return Load(*map(max, zip(Load(0, 0), *steps, strict=True)))
