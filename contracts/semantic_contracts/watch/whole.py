"""Marks in a table as a whole, against its totals in earlier runs. A lookup table has no days to compare."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

from sqlglot import exp

from semantic_contracts.findings import Subject, Symptom
from semantic_contracts.measure.aggregates import OwnQuery, TableAggregate, count_where, finite, first_value
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.measure.profiles import Feature, Profile
from semantic_contracts.model.catalog import read
from semantic_contracts.stats.unusual import Budget, Share
from semantic_contracts.watch.marks import Mark, percent
from semantic_contracts.watch.numbers import Sizes, factor_of, times
from semantic_contracts.watch.readings import Totals
from semantic_contracts.watch.table import ROWS, WatchedTable, total
from semantic_contracts.wording import counted, listed
from semantic_lineage.analysis.comparisons import VALUE, Key
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName

_LOADS_KEPT = 14
UNDATED = "undated"
_EARLIEST, _FURTHEST_AHEAD = date(1971, 1, 1), timedelta(days=60)
_LEAST_SHARE = 0.05
_LEAST_FACTOR = 1.4
_LEAST_LOST = 0.3
_BEFORE = "at the last sound run"


class Surplus(OwnQuery[Any]):
    """The rows that repeat a key."""


@dataclass(frozen=True, eq=False)
class Whole:
    table: WatchedTable
    budget: Budget

    @cached_property
    def needs(self) -> dict[str, Measurement[Any]]:
        """The logs of a table with days are left out: they would be taken of all its history in every run."""
        table = self.table
        costly = ("square ", "least ", "most ", *(["log "] if table.clock else []))
        totals = {name: each for name, each in table.totals.items() if not name.startswith(costly)}
        totals |= {each.name: each.total for each in self._features}
        if table.clock and table.time_column:
            totals[UNDATED] = count_where() - count_where(self._is_dated)
        needs: dict[str, Measurement[Any]] = {
            name: TableAggregate(table.name, each) for name, each in totals.items()
        }
        for key in self._looked_up_by:
            needs[_name(key)] = self._surplus([table.key_value(part) for part in key])
        return needs

    def totals(self, results: Results) -> dict[str, float]:
        results.require(self.needs.values())
        totals = {ROWS: float(results[self.needs[ROWS]])}
        for name, need in self.needs.items():
            with passed_over(EvaluationError):
                totals[name] = finite(results[need]) or 0
        return totals

    def loads(self, results: Results) -> list[Mapping[str, float]]:
        """The totals of the sound runs, with this one's. Runs between two loads add nothing."""
        past, now = list(self._past), self.totals(results)
        counts = (name for name in now if not name.startswith(("sum", "log", "key")))
        is_same = past and all(past[-1].get(name) == now[name] for name in counts)
        return [*(past[:-1] if is_same else past), now][-_LOADS_KEPT:]

    def marks(self, results: Results) -> Iterator[Mark]:
        now = self.totals(results)
        yield from self._fewer_rows(now)
        if now[ROWS]:
            yield from self._repeats(now, results)
            for column in self.table.columns:
                yield from self._changed(column, now)
            yield from self._remapped(now)

    def undated(self, results: Results, shortfalls: Sequence[float]) -> Iterator[Mark]:
        """Rows that are on no day. `shortfalls` are estimates of what the suspect days lack."""
        table, count = self.table, self.totals(results).get(UNDATED, 0)
        if not (count and table.clock and table.time_column):
            return
        column, past = table.time_column, [each[UNDATED] for each in self._past if UNDATED in each]
        steps = [later - earlier for earlier, later in pairwise(past)]
        added = count - past[-1] if past else count
        # With no earlier run to tell that they are new, only a like number links them to the last day.
        is_linked = any(lack / 2 <= added <= lack * 2 for lack in shortfalls)
        is_new = added > 3 * max([0, *steps]) if steps or past == [0] else is_linked
        if is_new and added >= 3:
            now, filled = self.totals(results), total("filled", column)
            empty = (
                now[ROWS]
                - now[filled]
                - (self._past[-1][ROWS] - self._past[-1].get(filled, 0) if past else 0)
            )
            symptom = Symptom.NULLS if empty > added / 2 else Symptom.PLACEHOLDER
            what = "NULL" if symptom == Symptom.NULLS else "a default such as 1970, or far ahead,"
            text = f"{column} is {what} in {counted(int(added), 'row')}, which are on no day"
            noon = datetime.combine(table.context.today - timedelta(days=1), time(12))
            on_no_day = exp.case().when(self._is_dated, "0").else_("1").eq(1)
            value = table.literal(column, f"{noon.date()}" if table.family(column) == "date" else f"{noon}")
            edit = (
                partial(table.replacing, column, on_no_day, value)
                if table.clock.value == table.clock.stored
                else None
            )
            yield Mark(Subject.of(column), symptom, text, edit, scale=added / count)

    def _fewer_rows(self, now: Totals) -> Iterator[Mark]:
        if not (past := [each[ROWS] for each in self._past]) or not past[-1]:
            return
        lost = 1 - now[ROWS] / past[-1]
        worst = max((1 - later / earlier for earlier, later in pairwise(past) if earlier), default=0)
        if lost >= max(_LEAST_LOST, min(2 * worst, 1)) and worst < 1 and (past[-1] >= 10 or lost == 1):
            text = (
                f"{self.table.name} has {counted(int(now[ROWS]), 'row')}, against {past[-1]:,.0f} {_BEFORE}"
            )
            yield Mark(Subject(self.table.name), Symptom.MISSING_ROWS, text, None, scale=lost)

    def _repeats(self, now: Totals, results: Results) -> Iterator[Mark]:
        table = self.table
        for key in (key for key in self._looked_up_by if now.get(_name(key))):
            surplus, past = now[_name(key)], [each for each in self._past if _name(key) in each]
            if past:
                before = max(each[_name(key)] / (each[ROWS] or 1) for each in past)
                is_new = before < 0.02 and surplus / now[ROWS] > 3 * before
            else:  # Only rows that are the same all through cannot be meant.
                copies = results[self._surplus([table.value(column) for column in table.whole_row])]
                is_new = (copies or 0) >= 0.9 * surplus
            if is_new:
                column, parts = key[0].column, [table.key_value(part) for part in key]
                name = listed(str(part.column) for part in key)
                text = f"{name} repeats a key in {counted(int(surplus), 'row')}"
                is_joined = any(own.column == column for own, _ in table.joins)
                text += ", which multiplies the rows joined to it" if is_joined else ""
                subject, symptom = (
                    (Subject.of(column), Symptom.FAN_OUT)
                    if is_joined
                    else (Subject(table.name), Symptom.DUPLICATES)
                )
                yield Mark(subject, symptom, text, partial(table.without_repeats, parts))

    def _changed(self, column: ColumnName, now: Totals) -> Iterator[Mark]:
        table, subject, filled = self.table, Subject.of(column), total("filled", column)
        past = [each for each in self._past if each.get(filled) and each[ROWS]]
        if not past or filled not in now:
            return
        value, last = table.value(column), past[-1]
        empty = [Share(each[filled], each[ROWS]).rest for each in (*past, now)]
        if self._has_risen(empty):
            text = f"{column} is NULL in {percent(empty[-1])} of all rows, {_against(empty[-2])}"
            edit = None
            if column in table.numbers and total("sum", column) in last:
                mean = exp.Literal.number(f"{last[total('sum', column)] / last[filled]:.6f}")
                edit = partial(table.replacing, column, value.is_(exp.null()), mean)
            yield Mark(subject, Symptom.NULLS, text, edit, scale=1 - empty[-2].value / empty[-1].value)
        if (
            column not in table.numbers
            or not now[filled]
            or total("sum", column) not in now.keys() & last.keys()
        ):
            return
        zeros = [
            Share(each.get(total("sized", column), each[filled]), each[filled]).rest for each in (*past, now)
        ]
        if total("sized", column) in last and self._has_risen(zeros):
            text = f"{column} is 0 in {percent(zeros[-1])} of all rows, {_against(zeros[-2])}"
            mean = exp.Literal.number(
                f"{last[total('sum', column)] / (last[total('sized', column)] or 1):.6f}"
            )
            edit = partial(table.replacing, column, value.eq(0), mean)
            yield Mark(subject, Symptom.PLACEHOLDER, text, edit, scale=1 - zeros[-2].value / zeros[-1].value)
        signs = [Share(each.get(total("negative", column), 0), each[filled]) for each in (*past, now)]
        if signs[-2].value < 0.1 and self._has_risen(signs):
            text = f"{column} is negative in {percent(signs[-1])} of all rows, {_against(signs[-2])}"
            yield Mark(subject, Symptom.SIGN, text, partial(table.replacing, column, value < 0, -value))
        *before, size = (self._size(column, each) for each in (*past, now))
        known = [each for each in before if each is not None]
        if (
            size is not None
            and known
            and self.budget.is_outside(size, known, math.log(_LEAST_FACTOR), 0, len(known))
        ):
            log = size - known[-1]
            restored = exp.cast(value, "double") / exp.Literal.number(f"{factor_of(log):.6g}")
            text = f"{column} is {times(log)} its size {_BEFORE}, over all rows"
            yield Mark(subject, Symptom.UNIT, text, partial(table.replacing, column, None, restored))

    def _remapped(self, now: Totals) -> Iterator[Mark]:
        for feature in self._features:
            shares = [Share(*parts) for each in (*self._past, now) if (parts := feature.parts(each))]
            if len(shares) < 2 or not feature.parts(now):
                continue
            column, (before, after) = feature.column, shares[-2:]
            if feature.kind == "key":
                # A table that grows has larger keys, but not by more than it grew.
                change = abs(after.value / before.value - 1) if before.value else 0
                if change > 0.05 + abs(after.whole / before.whole - 1):
                    text = (
                        f"{column} holds other keys than {_BEFORE}, so rows no longer find their match in it"
                    )
                    yield Mark(Subject.of(column), Symptom.LOST_MATCHES, text, None)
            elif self._has_risen(shares) or self._has_risen([each.rest for each in shares]):
                what = "is true" if feature.kind == "true" else f"matches {feature.test}"
                text = f"{column} {what} in {percent(after)} of all rows, {_against(before)}"
                yield Mark(Subject.of(column), Symptom.REMAPPED, text, None)

    @property
    def _is_dated(self) -> exp.Expr:
        context = self.table.context
        last = (context.replayed[1] if context.replayed else context.today) + _FURTHEST_AHEAD
        # The start of a month, so that the test stays the same for as long as its counts are kept.
        return self.table.on(_EARLIEST, last.replace(day=1))

    @cached_property
    def _features(self) -> list[Feature]:
        """Only a table without days pays for comparing text in all its rows."""
        table = self.table
        profile = Profile(
            table.context, table.name, table.columns, frozenset(own.column for own, _ in table.joins)
        )
        kinds = ("true", "key") if table.clock else ("true", "key", "matching")
        return [feature for feature in profile.features if feature.kind in kinds]

    def _size(self, column: ColumnName, totals: Totals) -> float | None:
        if not self.table.clock:
            return sizes.mean if (sizes := Sizes.of(totals, column)).rows else None
        mean = totals.get(total("sum", column), 0) / totals[total("filled", column)]
        return math.log(abs(mean)) if mean else None

    def _has_risen(self, shares: Sequence[Share]) -> bool:
        return self.budget.has_risen(shares[-1], shares[:-1], _LEAST_SHARE, len(shares))

    def _surplus(self, parts: Sequence[exp.Expr]) -> Surplus:
        filled = read(self.table.name).where(exp.or_(*(part.is_(exp.null()).not_() for part in parts)))
        groups = filled.select(count_where().as_("copies")).group_by(*parts).having(count_where() > 1)
        return Surplus(
            self.table.name, exp.select("sum(copies - 1)").from_(groups.subquery("repeated")), first_value
        )

    @cached_property
    def _looked_up_by(self) -> list[tuple[Key, ...]]:
        """A table with days has its own key watched in each of them, and its other keys are not unique."""
        table = self.table
        if table.clock:
            return [key for key in table.join_keys if tuple(part.column for part in key) in table.keys]
        own = (tuple(Key(column, VALUE) for column in key) for key in table.keys if key != table.whole_row)
        return list(dict.fromkeys([*table.join_keys, *own]))

    @property
    def _past(self) -> Sequence[Mapping[str, float]]:
        return self.table.context.baselines.loads.get(self.table.name, ())


def _against(share: Share) -> str:
    return f"against {percent(share)} {_BEFORE}"


def _name(key: Sequence[Key]) -> str:
    return f"surplus {' '.join(part.column.column for part in key)}"
