"""Freshness limits, from the gaps between each source's loads."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

from semantic.commands.init.draft import Clause, Draft
from semantic.commands.init.measurements import recent_loads
from semantic_contracts.measure.ages import CLOCK_SKEW, Age
from semantic_contracts.measure.aggregates import OwnQuery
from semantic_contracts.measure.planner import Measurement, Planner, Results
from semantic_contracts.model.context import Context
from semantic_contracts.time.columns import as_instant
from semantic_contracts.wording import span
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.trace.trace import Trace

_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
_DAILY_LIMIT = 36
_LIMITS = (2, 3, 4, 6, 8, 12, 18, 24, _DAILY_LIMIT, 48, 72, 96, 120, 168, 264, 336)
_RECENT = timedelta(days=60)
_FEWEST_GAPS = 4


class LoadSchedule(NamedTuple):
    hours: int | None
    """None where no limit can be given."""
    evidence: str
    settle: int = 0
    """The hours after midnight by which a day's first load has usually come."""


def measure_schedules(context: Context, planner: Planner) -> dict[str, LoadSchedule]:
    tables = sorted({table for trace in context.metrics.traces(context.selected) for table in trace.tables})
    needs: list[Measurement[Any]] = []
    for table in tables:
        with passed_over(EvaluationError):
            if Age(context, table).can_be_told:
                needs += [*Age(context, table).needs(), *_loads(context, table)]
    planner.measure(needs)
    schedules = planner.settle([partial(_schedule, context, table) for table in tables])
    return dict(zip(tables, schedules, strict=True))


def propose_freshness(context: Context, schedules: dict[str, LoadSchedule], draft: Draft) -> None:
    for trace in context.metrics.traces(context.selected):
        facts = {table: context.catalog.facts_of(table) for table in sorted(trace.tables)}
        open_to_us = {
            table: schedules[table]
            for table, known in facts.items()
            if not (known.freshness_exempt or known.is_seed or known.freshness_limits)
        }
        for table, schedule in open_to_us.items():
            if schedule.hours is None:
                draft.note(table, f"no freshness limit: {schedule.evidence}")
        if any(known.freshness_limits for known in facts.values()):
            # A metric's own limit would replace the ones that the team gave dbt.
            draft.clauses += [_exception(trace.name, *each) for each in open_to_us.items() if each[1].hours]
        else:
            draft.clauses += _limits(context, trace, open_to_us)


def _limits(context: Context, trace: Trace, schedules: dict[str, LoadSchedule]) -> list[Clause]:
    limited = [(schedule.hours, table) for table, schedule in schedules.items() if schedule.hours]
    if not limited:
        return []
    hours, strictest = min(limited)
    evidence = f"{strictest}: {schedules[strictest].evidence}"
    if trace.models & context.catalog.built and hours < _DAILY_LIMIT:
        # The limit covers built models too, and nothing records how often those are built.
        hours, evidence = _DAILY_LIMIT, "assumes that the models are built daily"
    others = (_exception(trace.name, *each) for each in schedules.items() if each[1].hours != hours)
    return [Clause(trace.name, "freshness_sla_hours", hours, evidence), *others]


def _exception(metric: str, table: str, schedule: LoadSchedule) -> Clause:
    return Clause(metric, "freshness_exceptions", schedule.hours, schedule.evidence, table=table)


def _loads(context: Context, table: str) -> list[OwnQuery[list[Any]]]:
    load = None if context.catalog.facts_of(table).loaded_at_query else context.clock(table).load
    return [recent_loads(table, load, context.now + CLOCK_SKEW)] if load else []


def _schedule(context: Context, table: str, results: Results) -> LoadSchedule:
    try:
        if not Age(context, table).can_be_told:
            return LoadSchedule(None, "it has no load time; set its `loaded_at_field`")
        last = Age(context, table).last_load(results)
        times = sorted(
            as_instant(at, context.zone) for need in _loads(context, table) for at in results[need]
        )
    except EvaluationError:
        return LoadSchedule(None, "its load time cannot be read; check its `loaded_at_field`")
    if last.at is None:
        return LoadSchedule(None, last.remark)

    age = max(context.now - last.at, timedelta())
    recent = [time for time in times if last.at - time <= _RECENT]
    if len(recent) <= _FEWEST_GAPS:
        return _guessed(age)
    gaps = sorted(later - earlier for earlier, later in pairwise(recent))
    # In a long record the one longest gap may be an outage, which the limit is there to catch.
    longest = gaps[-2] if len(gaps) >= 20 else gaps[-1]
    usual = timedelta(seconds=median(gap.total_seconds() for gap in gaps))
    hours = next((limit for limit in _LIMITS if limit * _HOUR >= longest * 1.4), None)
    if hours is None:
        return LoadSchedule(None, f"it rarely loads, with gaps of {span(longest)}")
    if age > hours * _HOUR:
        return LoadSchedule(None, f"last loaded {span(age)} ago; {hours} hours would fit its earlier loads")
    evidence = f"loads come every {span(usual)}" + (
        f", or up to {span(longest)}" if longest > usual * 1.1 else ""
    )
    local = [time.astimezone(context.zone) for time in recent]
    return LoadSchedule(hours, evidence, _settle(local) if usual <= _DAY + _HOUR else 0)


def _guessed(age: timedelta) -> LoadSchedule:
    """For a table that is replaced whole, or a file: it keeps no record of earlier loads."""
    for pace, period, hours in (("daily", _DAY + 2 * _HOUR, _DAILY_LIMIT), ("weekly", 7 * _DAY, 264)):
        if age <= period:
            return LoadSchedule(hours, f"{span(age)} old, with few loads on record; assumes {pace} loads")
    return LoadSchedule(None, f"last loaded {span(age)} ago")


def _settle(times: Sequence[datetime]) -> int:
    firsts = {time.date(): time.hour + time.minute / 60 for time in reversed(times)}
    del firsts[times[0].date()]  # The record may start in the middle of that day.
    hours = sorted(firsts.values())
    return math.ceil(hours[len(hours) * 9 // 10]) if len(hours) >= _FEWEST_GAPS else 0
