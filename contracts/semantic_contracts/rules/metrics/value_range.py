"""A metric's value stays inside its range."""

import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, Self

from semantic_contracts.findings import MAX_VALUES, Kind, Subject, digest
from semantic_contracts.measure.aggregates import MetricValues, Point, figure
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.baselines import Baselines, VanishedGroups
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Move, Rule, Verdict
from semantic_contracts.rules.metrics.vanished_groups import find_vanished, with_history
from semantic_contracts.spec.metric import ValueRange
from semantic_contracts.time.periods import Periods
from semantic_contracts.wording import clip, exact, json_value, listed, number, quoted

_FLOAT_NOISE = 1e-12


class ValueRangeRule(Rule):
    kind = Kind.VALUE_RANGE

    bounds: ValueRange
    periods: Periods | None

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric, contract, level in context.contracts(cls.kind):
            for bounds, variant in _variants(contract.value_range):
                grain = bounds.grain
                yield cls(
                    context,
                    Subject(metric=metric),
                    level,
                    bounds.location(),
                    metric=metric,
                    variant=variant,
                    bounds=bounds,
                    periods=context.periods(grain, bounds.periods, bounds.settle) if grain else None,
                )

    def needs(self) -> list[MetricValues]:
        self.context.require_computable(self.metric)
        periods = with_history(self.periods) if self.periods and self._misses_groups else self.periods
        return [MetricValues(self.metric, self.context.layer, periods, self.bounds.group_by)]

    @property
    def _misses_groups(self) -> bool:
        """Not by the hour, where a shop that closes at night would vanish."""
        is_daily_or_longer = self.periods and self.periods.is_of_whole_days
        return bool(is_daily_or_longer and self.bounds.group_by and self.bounds.min is not None)

    def judge(self, results: Results) -> Verdict:
        points = results[self.needs()[0]]
        if not self._misses_groups:
            return self._verdict(points)
        earlier = self.context.baselines.vanished.get(self.baseline_name) or VanishedGroups()
        vanished = find_vanished(points, earlier, self._without_personal_labels)
        verdict = self._verdict(self._with_vanished_groups(points, vanished))
        if verdict.findings and vanished.groups:
            [finding] = verdict.findings
            hint = f"{finding.hint} If a group is gone for good, run {self.accept_command}."
            gone = VanishedGroups(accepted=vanished.accepted.union(vanished.groups))
            offer = Baselines(vanished={self.baseline_name: gone})
            verdict = replace(verdict, findings=(replace(finding, hint=hint),), offer=offer)
        return replace(verdict, baselines=Baselines(vanished={self.baseline_name: vanished}))

    def _verdict(self, points: list[Point]) -> Verdict:
        points = self._with_empty_periods(points)
        breaches = [point for point in points if not self._holds(point.value)]
        judged = (breaches or points)[0]
        values = () if self.bounds.group_by else (figure(judged.value),)
        if not breaches:
            return Verdict(values=values)

        if self.bounds.group_by:
            breaches = self._without_personal_labels(breaches)
        observed: dict[str, Any] = self._entry(breaches[0])
        if self.bounds.group_by:
            observed = {
                "groups": [self._entry(point) for point in breaches[:MAX_VALUES]],
                "count": len(breaches),
            }
        elif self.bounds.periods > 1:
            observed["periods"] = [self._entry(point) for point in breaches[:MAX_VALUES]]
        others = f" (and {len(breaches) - 1:,} more)"
        groups = {digest(repr(point.group)) for point in breaches}
        finding = self.finding(
            f"{self.metric} {self._headline(breaches[0])}" + (others if len(breaches) > 1 else ""),
            expected=self.bounds.phrase,
            seen=listed(f"{self._value(point)}{self._where(point)}" for point in breaches),
            observed=observed,
            hint="Look at what changed upstream. If the value is right, move the range.",
            alert=self.bounds.alert_on_breach,
            substance=frozenset(groups if len(groups) <= MAX_VALUES else {"many groups"}),
        )
        return Verdict((finding,), move=self._move(breaches[0]), values=values)

    def _move(self, point: Point) -> Move:
        value, bounds = figure(point.value), [b for b in (self.bounds.min, self.bounds.max) if b is not None]
        period = self.periods.only(point.period) if self.periods and point.period else None
        return Move(period, value, float(sum(bounds) / len(bounds)))

    def _with_vanished_groups(self, points: list[Point], vanished: VanishedGroups) -> list[Point]:
        """A period with no rows at all is one breach, not one for each group."""
        latest = [point.period for point in points if self.periods and point.period == self.periods.last][:1]
        empty = self.context.layer.empty_value(self.metric)
        return points + [Point(start, group, empty) for start in latest for group in vanished.groups.values()]

    def _with_empty_periods(self, points: list[Point]) -> list[Point]:
        """Latest first. A period without rows has no value, which is the worst case and must not vanish."""
        layer = self.context.layer
        starts = reversed(self.periods.starts) if self.periods else [None]
        return [
            point
            for start in starts
            for point in sorted((p for p in points if p.period == start), key=lambda p: repr(p.group))
            or [Point(start, (), None if self.bounds.group_by else layer.empty_value(self.metric))]
        ]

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

    def _entry(self, point: Point) -> dict[str, Any]:
        labels = (json_value(label) for label in point.group)
        group = zip(self.bounds.group_by, labels, strict=False)
        entry = {name: clip(label) if isinstance(label, str) else label for name, label in group}
        if self.periods and point.period:
            entry["period"] = self.periods.iso(point.period)
        return entry | {"value": figure(point.value)}

    def _headline(self, point: Point) -> str:
        if figure(point.value) is None:
            return f"has no value{self._where(point)}"
        if self.bounds.min is not None and Decimal(str(point.value)) < self.bounds.min:
            side = f"below its minimum of {exact(self.bounds.min)}"
        else:
            side = f"above its maximum of {exact(self.bounds.max or 0)}"
        return f"is {self._value(point)}{self._where(point)}, {side}"

    def _value(self, point: Point) -> str:
        value = figure(point.value)
        if value is None:
            return "no value"
        rounds_into_range = self._holds(Decimal(number(value).replace(",", "")))
        return exact(point.value) if rounds_into_range else number(value)

    def _where(self, point: Point) -> str:
        labels = zip(self.bounds.group_by, point.group, strict=False)
        group = ", ".join(f"{name} {quoted(label)}" for name, label in labels)
        period = self.periods.phrase(point.period) if self.periods and point.period else ""
        return (f" for {group}" if group else "") + (f" {period}" if period else "")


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
