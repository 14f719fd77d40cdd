"""A metric's value stays inside its range."""

import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from decimal import Decimal
from statistics import mean, median
from typing import Any, NamedTuple, Self

from semantic_contracts.findings import MAX_VALUES, Kind, Subject, digest
from semantic_contracts.measure.aggregates import MetricValues, Point, figure
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.baselines import Baselines, VanishedGroups
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Move, Rule, Verdict, judged
from semantic_contracts.rules.metrics.by_period import ByPeriodRule
from semantic_contracts.rules.metrics.vanished_groups import LOOK_BACK, find_vanished
from semantic_contracts.spec.metric import ValueRange
from semantic_contracts.time.periods import Period, Periods
from semantic_contracts.wording import clip, exact, json_value, listed, number, quoted
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

_FLOAT_NOISE = 1e-12


class Breach(NamedTuple):
    period: Period | None
    point: Point


class RangeRule(Rule):
    """How a value is held to a range, and how a breach is worded."""

    kind = Kind.VALUE_RANGE

    bounds: ValueRange

    def outside(self, period: Period | None, points: list[Point]) -> list[Breach]:
        """No rows give no value, which is the worst case and must not vanish."""
        empty = None if self.bounds.group_by else self.context.layer.empty_value(self.metric)
        points = sorted(points, key=lambda point: repr(point.group)) or [Point(None, (), empty)]
        return [Breach(period, point) for point in points if not self._holds(point.value)]

    def kept(self, period: Period | None, points: list[Point]) -> Verdict:
        if self.bounds.group_by:
            return Verdict()
        value = figure(points[0].value if points else self.context.layer.empty_value(self.metric))
        when = period.phrase if period else "over all data"
        return Verdict(note="" if value is None else f"{number(value)} {when}", values=judged(value, period))

    def breached(self, breaches: list[Breach], usual: float | None = None) -> Verdict:
        """The first breach is the one that is told and explained."""
        if self.bounds.group_by:
            safe = self._without_personal_labels([breach.point for breach in breaches])
            breaches = [breach._replace(point=point) for breach, point in zip(breaches, safe, strict=True)]
        first, entries = breaches[0], [self._entry(breach) for breach in breaches[:MAX_VALUES]]
        observed: dict[str, Any] = dict(entries[0])
        if self.bounds.group_by:
            observed = {"groups": entries, "count": len(breaches)}
        elif self.bounds.periods > 1 or entries[1:]:
            observed["periods"] = entries
        others = f" (and {len(breaches) - 1:,} more)" if breaches[1:] else ""
        groups = {digest(repr(breach.point.group)) for breach in breaches}
        low, high = self.bounds.min, self.bounds.max
        bounds = [bound for bound in (low, high) if bound is not None]
        value, usual = figure(first.point.value), float(mean(bounds)) if usual is None else usual
        latest = (figure(each.point.value) for each in breaches if each.period == first.period)
        finding = self.finding(
            f"{self.metric} {self._headline(first)}{others}",
            expected=self.bounds.phrase,
            seen=listed(f"{self._value(breach.point)}{self._where(breach)}" for breach in breaches),
            observed=observed
            | {
                "grain": self.bounds.grain and self.bounds.grain.value,
                "min": figure(low),
                "max": figure(high),
            },
            hint="Look at what changed upstream. If such values are normal, move the range.",
            alert=self.bounds.alert_on_breach,
            substance=frozenset(groups if len(groups) <= MAX_VALUES else {"many groups"}),
            distance=max((_distance(each, usual) for each in latest), key=abs),
        )
        move = Move(
            first.period.alone if first.period else None, value, None if self.bounds.group_by else usual
        )
        return Verdict((finding,), move=move, values=self.kept(first.period, [first.point]).values)

    def _holds(self, value: object) -> bool:
        if figure(value) is None:
            return False
        # Through text, so that the float 0.4 and the decimal 0.40 are both on the bound `0.4`.
        written, low, high = Decimal(str(value)), self.bounds.min, self.bounds.max
        is_inside = (low is None or written >= low) and (high is None or written <= high)
        return is_inside or any(_is_on(value, bound) for bound in (low, high) if bound is not None)

    def _without_personal_labels(self, points: list[Point]) -> list[Point]:
        origins = self.context.metrics.definitions.origins_of_groups(self.metric, self.bounds.group_by)
        groups = self.context.redactor.groups(origins, [point.group for point in points])
        return [point._replace(group=group) for point, group in zip(points, groups, strict=True)]

    def _entry(self, breach: Breach) -> dict[str, Any]:
        labels = (json_value(label) for label in breach.point.group)
        group = zip(self.bounds.group_by, labels, strict=False)
        entry = {name: clip(label) if isinstance(label, str) else label for name, label in group}
        if breach.period:
            entry["period"] = breach.period.iso
        return entry | {"value": figure(breach.point.value)}

    def _headline(self, breach: Breach) -> str:
        if figure(breach.point.value) is None:
            return f"has no value{self._where(breach)}"
        if self.bounds.min is not None and Decimal(str(breach.point.value)) < self.bounds.min:
            side = f"below its minimum of {exact(self.bounds.min)}"
        else:
            side = f"above its maximum of {exact(self.bounds.max or 0)}"
        return f"is {self._value(breach.point)}{self._where(breach)}, {side}"

    def _value(self, point: Point) -> str:
        value = figure(point.value)
        if value is None:
            return "no value"
        rounds_into_range = self._holds(Decimal(number(value).replace(",", "")))
        return exact(point.value) if rounds_into_range else number(value)

    def _where(self, breach: Breach) -> str:
        labels = zip(self.bounds.group_by, breach.point.group, strict=False)
        group = ", ".join(f"{name} {quoted(label)}" for name, label in labels)
        return (f" for {group}" if group else "") + (f" {breach.period.phrase}" if breach.period else "")


class OverallRangeRule(RangeRule):
    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        return (cls(context, **terms) for terms in _declared(context) if not terms["bounds"].grain)

    @property
    def whole_table_terms(self) -> str:
        return (
            self.bounds.phrase if self.bounds.group_by or not self.context.layer.adds_up(self.metric) else ""
        )

    def needs(self) -> list[MetricValues]:
        self.context.require_computable(self.metric)
        return [MetricValues(self.metric, self.context.layer, None, self.bounds.group_by)]

    def judge(self, results: Results) -> Verdict:
        points = results[self.needs()[0]]
        breaches = self.outside(None, points)
        return self.breached(breaches) if breaches else self.kept(None, points)


class PeriodRangeRule(RangeRule, ByPeriodRule):
    _vanished_by: dict[Period, VanishedGroups] = field(default_factory=dict)

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for terms in _declared(context):
            if (bounds := terms["bounds"]).grain:
                last = context.last_period(bounds.grain, bounds.settle)
                yield cls(context, **terms, last=last, count=bounds.periods)

    def need(self, within: Periods) -> MetricValues:
        periods = within.with_history(LOOK_BACK) if self._misses_groups else within
        return MetricValues(self.metric, self.context.layer, periods, self.bounds.group_by)

    def breaks(self, period: Period, within: Periods, results: Results) -> bool | None:
        points = self._points(period, within, results)
        return None if points is None else bool(self.outside(period, points))

    def verdict(self, broken: Mapping[Period, Periods], results: Results) -> Verdict:
        breaches = [
            breach
            for period, within in reversed(list(broken.items()))
            for breach in self.outside(period, self._points(period, within, results) or [])
        ]
        points = self._points(self.last, self.stretches[0], results)
        verdict = self.untold(self.last) if points is None else self.kept(self.last, points)
        if breaches:
            breached = self.breached(breaches, self._usual(min(broken), results))
            verdict = (
                breached if max(broken) >= self.due[-self.count] else replace(breached, values=verdict.values)
            )
        if not self._misses_groups:
            return verdict
        vanished = self._vanished(self.last, self.stretches[0], results)
        if verdict.findings and vanished.groups:
            remedy = f"If a group is gone for good, run {self.accept_command}."
            gone = VanishedGroups(accepted=vanished.accepted.union(vanished.groups))
            offer = Baselines(vanished={self.baseline_name: gone})
            verdict = replace(verdict, offer=offer, remedy=remedy)
        return replace(verdict, baselines=Baselines(vanished={self.baseline_name: vanished}))

    def _usual(self, period: Period, results: Results) -> float | None:
        """The middle of the values before a break that kept the range."""
        with passed_over(EvaluationError):
            points = [] if self.bounds.group_by else results[self.need(self.before(period))]
            if kept := [float(point.value) for point in points if self._holds(point.value)]:
                return median(kept)
        return None

    def _points(self, period: Period, within: Periods, results: Results) -> list[Point] | None:
        points = self.series.points(period, self.need(within), results)
        # A period with no rows at all is one breach, not one for each group.
        if not (points and self._misses_groups):
            return points
        empty, vanished = self.context.layer.empty_value(self.metric), self._vanished(period, within, results)
        return points + [Point(period.start, group, empty) for group in vanished.groups.values()]

    def _vanished(self, period: Period, within: Periods, results: Results) -> VanishedGroups:
        if period not in self._vanished_by:
            # The due periods are judged in order, and each passes on what it misses.
            earlier = self._vanished_by.get(period.previous) if period > self.due[0] else None
            earlier = earlier or self.context.baselines.vanished.get(self.baseline_name) or VanishedGroups()
            found, read = (
                self.series.by_start(self.need(within), results),
                period.alone.with_history(LOOK_BACK),
            )
            points = [point for start in read.starts for point in found.get(start, ())]
            self._vanished_by[period] = find_vanished(points, earlier, self._without_personal_labels)
        return self._vanished_by[period]

    @property
    def _misses_groups(self) -> bool:
        """Not by the hour, where a shop that closes at night would vanish."""
        is_daily_or_longer = self.last.alone.is_of_whole_days
        return bool(is_daily_or_longer and self.bounds.group_by and self.bounds.min is not None)


def _declared(context: Context) -> Iterator[dict[str, Any]]:
    for metric, contract, level in context.contracts(Kind.VALUE_RANGE):
        for bounds, variant in _variants(contract.value_range):
            yield {
                "subject": Subject(metric=metric),
                "level": level,
                "location": bounds.location(),
                "metric": metric,
                "variant": variant,
                "bounds": bounds,
            }


def _distance(value: float | None, usual: float) -> float:
    """Where `usual` is a lone bound, a value just beyond it must not double with every wobble."""
    distance = (value or 0) - usual
    return math.copysign(max(abs(distance), abs(usual) / 10), distance)


def _variants(ranges: Sequence[ValueRange]) -> Iterator[tuple[ValueRange, str]]:
    """Names that survive reordering the list and moving a bound: neither makes a breach a new problem."""

    def scope(bounds: ValueRange) -> str:
        return " ".join((bounds.grain or "all", *bounds.group_by, "max" if bounds.min is None else "min"))

    for bounds in ranges:
        alike = sorted(f"{other.min} {other.max}" for other in ranges if scope(other) == scope(bounds))
        yield bounds, f"{scope(bounds)} {alike.index(f'{bounds.min} {bounds.max}')}"


def _is_on(value: object, bound: Decimal) -> bool:
    """But for the rounding of a float: in its last digits, or as single precision stores the bound."""
    if not isinstance(value, float):
        return False
    is_stored_bound = not value.is_integer() and value == array("f", [float(bound)])[0]
    return is_stored_bound or math.isclose(value, bound, rel_tol=_FLOAT_NOISE)
