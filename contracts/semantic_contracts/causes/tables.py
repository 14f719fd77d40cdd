"""What in a metric's sources may have moved it: faults, which are undone, and honest changes."""

import math
from collections.abc import Callable, Iterator, Mapping
from datetime import date

from semantic_contracts.causes.suspect import Suspect, days_of, share_of
from semantic_contracts.findings import Symptom
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Move
from semantic_contracts.stats.unusual import Share
from semantic_contracts.watch.builds import stale_model
from semantic_contracts.watch.day import Day
from semantic_contracts.watch.effects import Effect, effects, period_of
from semantic_contracts.watch.marks import Mark, against, percent
from semantic_contracts.watch.readings import Stretch, Values
from semantic_contracts.watch.watch import Watch
from semantic_contracts.wording import counted
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

_MOST_DAYS = 35
_MOST_MARKS = 8


def faults(
    context: Context, watched: Mapping[str, Watch], metric: str, move: Move, results: Results
) -> Iterator[Suspect]:
    trace, days = context.metrics.trace(metric), days_of(context, move)[-_MOST_DAYS:]
    period = move.period or (
        period_of(context, metric, days[-1]) if context.layer.needs_time(metric) else None
    )
    for watch in (watched[table] for table in sorted(trace.tables & watched.keys())):
        found: dict[tuple[str, Symptom], Suspect] = {}
        with passed_over(EvaluationError):
            marks = [
                mark
                for mark in _marks(watch, watch.stretch(days[0], days[-1]), days, results)
                if _is_read(mark, context, metric)
            ]
            for mark in marks[:_MOST_MARKS]:
                explains = share_of(move, effects(context, mark, {metric: period}, results)[metric])
                suspect = Suspect(
                    str(mark.subject), mark.symptom, mark.text, explains, 0.6, joined_to=mark.joined_to
                )
                # The days of a week or a month each have a part in its move.
                if (earlier := found.get(suspect[:2])) and earlier.explains is not None:
                    suspect = earlier._replace(explains=min(earlier.explains + (explains or 0), 1))
                found[suspect[:2]] = suspect
        yield from found.values()
    if period and context.catalog.built & trace.models:
        for model, effect in stale_model(context, [metric], period, results).values():
            text = f"{model} holds other rows {period.phrase()} than its SQL now gives"
            yield Suspect(model, Symptom.STALE_BUILD, text, share_of(move, effect), 0.6)


def _marks(watch: Watch, stretch: Stretch, days: list[date], results: Results) -> Iterator[Mark]:
    """A rewrite of all of a table's days shows only in its totals."""
    now = watch.marks_now(stretch, results)
    is_undated = any(mark.subject.name == watch.table.time_column for mark in now)
    for day in days if watch.table.clock else ():
        is_whole = day < watch.table.context.today and not is_undated
        marks = watch.marks_on(day, stretch, results) or ()
        yield from (mark for mark in marks if is_whole or mark.symptom != Symptom.MISSING_ROWS)
    yield from now
    if watch.has_days(stretch, results):
        yield from (mark for mark in watch.whole.marks(results) if mark.symptom != Symptom.FAN_OUT)


def _is_read(mark: Mark, context: Context, metric: str) -> bool:
    return metric in context.metrics.reading(mark.subject.name)


def honest_changes(
    context: Context, watched: Mapping[str, Watch], metric: str, move: Move, results: Results
) -> Iterator[Suspect]:
    """More or fewer rows, or another mix of the values that the metric names."""
    days = days_of(context, move)
    if (move.period and not move.period.is_of_whole_days) or len(days) > _MOST_DAYS:
        return
    when = move.period.phrase() if move.period else f"on {days[0]}"
    for table in sorted(
        {column.table for column in context.metrics.assumptions.dated_by[metric]} & watched.keys()
    ):
        with passed_over(EvaluationError):
            watch = watched[table]
            seen = (
                [watch.day(day, watch.stretch(days[0], days[-1]), results) for day in days]
                if watch.table.clock
                else []
            )
            if seen and all(day.has_history for day in seen):
                yield from _volume(seen, move, when)
                yield from _shares(seen[0], metric) if len(seen) == 1 and seen[0].rows() else ()


def _volume(days: list[Day], move: Move, when: str) -> Iterator[Suspect]:
    rows, usual = sum(day.rows() for day in days), sum(day.usual_rows for day in days)
    if rows and usual and move.value and abs(math.log(rows / usual)) > max(0.1, days[0].noise_of_rows):
        # As if the metric went with the number of rows. One that does not has moved by another amount.
        effect = Effect(move.value, move.value * usual / rows)
        is_in_step = move.expected is None or abs(effect.change) < 2 * abs(move.value - move.expected)
        text = (
            f"{days[0].table.name} has {counted(int(rows), 'row')} {when}, against about {usual:,.0f} usually"
        )
        if is_in_step and move.period:
            yield Suspect(days[0].table.name, Symptom.VOLUME, text, share_of(move, effect), 0.4)


def _shares(day: Day, metric: str) -> Iterator[Suspect]:
    context = day.table.context
    for column in day.table.labels:
        makers = context.metrics.assumptions.comparisons.get(column, {}).values()
        is_named = (
            any(name == metric for each in makers for name, _ in each)
            or day.table.family(column) == "boolean"
        )
        need = day.readings.values[column]
        if not (is_named and column in context.metrics.trace(metric).sources and day.is_category(need)):
            continue
        on = day.values(need)
        for value in on(day.date).commonest:

            def share(each: date, value: str = value, on: Callable[[date], Values] = on) -> Share:
                return Share(on(each).rows(value), day.rows(each))

            if day.has_risen(share, 0.05):
                text = (
                    f"{column} is {day.shown(column, value)} in {percent(share(day.date))} of rows {day.when}"
                )
                yield Suspect(str(column), Symptom.SHARE, f"{text}, {against(day.usual(share))}", None, 0.45)
                break
