"""What the runs of past days would have said, under today's contracts and with today's rows."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cache, partial
from typing import Any, NamedTuple

from semantic_contracts.advance import advance
from semantic_contracts.evaluate import evaluate_rules, plan_rules
from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.measure.aggregates import MetricValues
from semantic_contracts.measure.planner import Measurement, Planner, Progress, Results
from semantic_contracts.model.context import Context
from semantic_contracts.model.state import RunState, Step
from semantic_contracts.model.view import DataView
from semantic_contracts.rules import rule_classes
from semantic_contracts.rules.columns.value_set import ValueSetRule
from semantic_contracts.rules.periodic import PeriodicRule
from semantic_contracts.rules.rows import ColumnRule
from semantic_contracts.time.periods import Period, Periods, Window
from semantic_contracts.watch.table import WatchedTable
from semantic_metrics.spec.grains import Grain

_LEAST_READ_AHEAD = 128
_BY_PERIOD = [rule for rule in rule_classes() if issubclass(rule, PeriodicRule)]
_ON_ROWS = [rule for rule in rule_classes() if issubclass(rule, ColumnRule | ValueSetRule)]


class ReplayedDay(NamedTuple):
    day: date
    """The last complete day of that run."""
    opened: list[Finding]
    """With those that changed in substance."""
    resolved: list[Finding]


class _OneListener:
    def listeners(self, finding: Finding) -> Sequence[str]:
        return ("replay",)

    def passes_to_resolve(self, finding: Finding) -> int:
        return 1


class _ReadingAhead(Planner):
    """Reads a metric's periods once for all the days, and gives each day's run its part of them."""

    def __init__(self, planner: Planner, context: Context, days: int) -> None:
        vars(self).update(vars(planner))
        self._context, self._days = context, days

    def measure(self, needs: Iterable[Measurement[Any]], progress: Progress | None = None) -> Results:
        wide = {need: self._widened(need) for need in needs if need not in self._taken}
        results = super().measure(wide.values())
        for need, whole in wide.items():
            found = self._taken[whole]
            if isinstance(need, MetricValues) and need.periods and isinstance(found, list):
                first, last = need.periods.first, need.periods.last
                found = [point for point in found if first <= point.period <= last]
            self._taken[need] = found
        return results

    def _widened(self, need: Measurement[Any]) -> Measurement[Any]:
        if not (isinstance(need, MetricValues) and need.periods and need.view is None):
            return need
        grain, now, zone = need.periods.grain, self._context.now, self._context.zone
        first = Period.holding(now - timedelta(days=self._days + 1), grain, zone)
        span = Periods.between(first, Period.holding(now, grain, zone))
        # By powers of two, so that stretches of slightly different lengths are one.
        wide = span.with_history(max(1 << need.periods.count.bit_length(), _LEAST_READ_AHEAD))
        return replace(need, periods=wide) if wide.first <= need.periods.first else need


def replay(
    context: Context,
    planner_of: Callable[[DataView], Planner],
    days: int,
    progress: Progress | None = None,
    kinds: Collection[Kind] = (),
) -> Iterator[ReplayedDay]:
    """Each run is made at the same time of day as `context`'s. The first knows of no earlier one.

    `kinds` limits it to these of the rules that judge periods.
    """
    local, last = context.now.astimezone(context.zone), context.today - timedelta(days=1)
    moments = [
        (local - timedelta(days=back)).astimezone(context.now.tzinfo) for back in reversed(range(days))
    ]
    context = replace(context, replayed=(last - timedelta(days=days + 7), last))
    planner, state = _ReadingAhead(planner_of(context.view), context, days), RunState()
    on_rows = {} if kinds else _first_breaches(context, planner_of, moments)
    for done, moment in enumerate(moments):
        # A table's totals are today's, so earlier ones would show nothing.
        then = replace(
            context, view=replace(context.view, as_of=moment), baselines=replace(state.baselines, loads={})
        )
        day = then.today - timedelta(days=1)
        if progress:
            progress(done, days, day.isoformat())
        evaluation = evaluate_rules(then, plan_rules(then, _BY_PERIOD, kinds), planner, with_causes=True)
        state, steps = advance(state, replace(evaluation, definitions=None), _OneListener())
        told = [step for step in steps if step.listeners]
        opened = [*on_rows.get(done, ()), *(step.finding for step in told if not step.step.is_end)]
        yield ReplayedDay(day, opened, [step.finding for step in told if step.step == Step.RESOLVED])


def _first_breaches(
    context: Context, planner_of: Callable[[DataView], Planner], moments: Sequence[datetime]
) -> dict[int, list[Finding]]:
    """A rule on rows that fails today is tried on the rows up to earlier days, to find its first."""

    @cache
    def findings(place: int, table: str) -> dict[str, Finding]:
        view, watched = replace(context.view, as_of=moments[place]), WatchedTable(context, table)
        if watched.clock:
            later = watched.clock.within(
                Window(Period.holding(moments[place], Grain.DAY, context.zone).begins)
            )
            view = view.overriding(table, watched.edited(without=later))
        then = replace(context, view=view)
        rules = [rule for rule in plan_rules(then, _ON_ROWS) if rule.table == table]
        return {each.id: each for each in evaluate_rules(then, rules, planner_of(view)).findings}

    def has(table: str, id: str, place: int) -> bool:
        return id in findings(place, table)

    first: dict[int, list[Finding]] = defaultdict(list)
    for finding in evaluate_rules(context, plan_rules(context, _ON_ROWS), planner_of(context.view)).findings:
        if finding.about and finding.level != Status.ERROR:
            place = bisect_left(
                range(len(moments) - 1), True, key=partial(has, finding.about.table, finding.id)
            )
            first[place].append(findings(place, finding.about.table).get(finding.id, finding))
        else:
            first[0].append(finding)
    return first
