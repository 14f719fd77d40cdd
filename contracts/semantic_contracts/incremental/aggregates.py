"""How each kind of measurement of a table is put together from its days."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

from sqlglot import exp

from semantic_contracts.incremental.spans import ALL, FIRST, Span
from semantic_contracts.incremental.tables import DatedTable, key_of
from semantic_contracts.measure.aggregates import DailyAggregate, TableAggregate
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.measure.value_counts import CountValues, CountValuesByDay, ValueCounts
from semantic_contracts.model.scans import NO_DAY, Partitions
from semantic_contracts.time.columns import TimeColumn
from semantic_contracts.time.periods import Window
from semantic_contracts.watch.readings import DailyTotals, DailyValues, Readings, Stretch, Totals, Values
from semantic_contracts.watch.whole import Surplus
from semantic_lineage.core.names import ColumnName

Recall = Callable[[Results], Any]
"""Gives a measurement's result, and asks for what it must read. It raises EvaluationError where it cannot."""
_VARYING = (exp.Query, exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentDatetime, exp.Rand)


def recall_of(need: Measurement[Any], table: DatedTable) -> Recall | None:
    """None for a measurement that is taken as in any run."""
    match need:
        case TableAggregate(latest_of=TimeColumn() as clock) if table.load and clock.name == table.load.name:
            return partial(_latest, need, table)
        case TableAggregate() if _can_be_kept(need, table):
            return partial(_total, need, table)
        case DailyAggregate() if need.clock == table.clock and _can_be_kept(need, table):
            return partial(table.totals, need.expression, need.where)
        case CountValues() if need.clock == table.clock and _allows(table, need.column):
            return partial(_value_counts, need, table)
        case DailyTotals() | DailyValues() if _is_watched_alike(need.readings, table):
            return partial(_watched, need, table)
        case Surplus():
            return partial(_surplus, need, table)
    return None


def _adds_up(expression: exp.Expr) -> bool:
    if isinstance(expression, exp.Add | exp.Sub):
        return _adds_up(expression.left) and _adds_up(expression.right)
    return isinstance(expression, exp.Count | exp.Sum) and not isinstance(expression.this, exp.Distinct)


def _can_be_kept(need: TableAggregate | DailyAggregate, table: DatedTable) -> bool:
    """The sum of a day with one row is that row's value, which may be personal."""
    is_steady = not any(each.find(*_VARYING) for each in (need.expression, need.where) if each)
    sums = need.expression.find_all(exp.Sum)
    return is_steady and _adds_up(need.expression) and all(_allows(table, each) for each in sums)


def _allows(table: DatedTable, expression: exp.Expr, values: Iterable[object] = ()) -> bool:
    columns = [table.context.column_name(table.name, each.name) for each in expression.find_all(exp.Column)]
    return table.context.redactor.allows(columns, values)


def _total(need: TableAggregate, table: DatedTable, results: Results) -> Any:
    parts = [each for each in table.totals(need.expression, need.where, results).values() if each is not None]
    return sum(parts) if parts or not need.expression.find(exp.Sum) else None


def _latest(need: TableAggregate, table: DatedTable, results: Results) -> Any:
    """The latest load is no earlier than the one that the last run saw, unless its rows are gone."""
    if table.load and table.scan and table.scan.loaded_through:
        recent = table.load.within(Window(start=table.scan.loaded_through))
        if (found := results[replace(need, where=exp.and_(need.where, recent))]) is not None:
            return found
    return results[need]


def _surplus(need: Surplus, table: DatedTable, results: Results) -> Any:
    """A key that was unique is taken to be so until a closed day changes. The open days are watched."""
    key = key_of(need.tree)
    kept = table.earlier(key)
    surplus = 0 if kept and not table.changed_since(kept.read_at, results) else results[need]
    if not surplus:
        table.keep(key, {})
    return surplus


def _value_counts(need: CountValues, table: DatedTable, results: Results) -> ValueCounts | None:
    key = key_of("values", need.column, *(test for _, test in need.tests))
    if (kept := table.earlier(key)) and kept.parts is None:
        table.kept[key] = kept
        return None
    # The rows that are new to the rule are told apart by their exact time, so all their days are read.
    newest = (
        need.watermark.astimezone(table.clock.zone).date() - timedelta(days=1) if need.watermark else None
    )
    parts = table.parts(
        key,
        ALL,
        lambda span: CountValuesByDay(need.name, need, table.within(span)),
        results,
        first_open=newest.isoformat() if newest else FIRST,
    )
    counts = need.of_days(parts)
    if counts is None and table.rows(results):
        table.kept[key] = Partitions(table.context.now, NO_DAY, NO_DAY, None)
    elif counts and _allows(table, need.column, counts.rows):
        table.keep(key, {day: [row[:3] for row in rows] for day, rows in parts.items()})
    return counts


def _is_watched_alike(readings: Readings, table: DatedTable) -> bool:
    watched, is_latest = readings.table, readings.stretch.last >= table.context.today - timedelta(days=1)
    is_alike = watched.clock is not None and watched.clock.value == table.clock.value
    return is_latest and is_alike and table.context.redactor.allows(watched.numbers)


def _watched(need: DailyTotals | DailyValues, table: DatedTable, results: Results) -> dict[date, Any]:
    stretch, key = need.readings.stretch, key_of(repr(need.asks[1:]), *need.totals)
    wanted = Span.of_days(stretch.first, stretch.last + timedelta(days=1))  # The hours reach one day further.
    kept = table.earlier(key)
    if kept and kept.parts is None:
        table.kept[key] = kept
        return dict(results[need])

    def over(span: Span) -> Measurement[Any]:
        first, last = date.fromisoformat(span.start), date.fromisoformat(span.end) - timedelta(days=1)
        return need.over(Stretch(first, min(last, stretch.last)))

    parts = table.parts(key, wanted, over, results, partial(_as_json, need))
    if isinstance(need, DailyValues) and not _can_keep_values(need, parts, table):
        table.kept[key] = Partitions(table.context.now, NO_DAY, NO_DAY, None)
        return dict(results[need])
    table.keep(key, parts, wanted)
    return _from_json(need, parts)


def _can_keep_values(need: DailyValues, parts: Mapping[str, Any], table: DatedTable) -> bool:
    """Which of a column's rare values are new cannot be told from its commonest."""
    column = need.asks[-1]
    if need.asks[1] != "values" or not isinstance(column, ColumnName):
        return True
    is_whole = not any(others for others, _ in parts.values())
    values = {value for _, commonest in parts.values() for value, _ in commonest}
    return is_whole and table.context.redactor.allows([column], values)


def _as_json(need: DailyTotals | DailyValues, days: Mapping[date, Any]) -> dict[str, Any]:
    def cells(totals: Totals) -> list[Any]:
        return [each.isoformat() if isinstance(each, date) else each for each in totals.values()]

    if isinstance(need, DailyTotals):
        return {day.isoformat(): cells(totals) for day, totals in days.items()}
    return {
        day.isoformat(): [values.others, [[value, cells(each)] for value, each in values.commonest.items()]]
        for day, values in days.items()
    }


def _from_json(need: DailyTotals | DailyValues, parts: Mapping[str, Any]) -> dict[date, Any]:
    days: dict[date, Any] = {}
    seen: set[Any] = {None}
    for day, part in sorted(parts.items()):
        if isinstance(need, DailyTotals):
            cells = (datetime.fromisoformat(each) if isinstance(each, str) else each for each in part)
            days[date.fromisoformat(day)] = dict(zip(need.totals, cells, strict=True))
            continue
        commonest = {value: need.named(each) for value, each in part[1]}
        newcomers = [each for value, each in commonest.items() if value not in seen]
        days[date.fromisoformat(day)] = Values(commonest, part[0], newcomers)
        seen.update(commonest)
    return days
