"""The queries of the watch. Each gives a few rows for every day of a stretch, however large the table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple, Self

from sqlglot import exp

from semantic_contracts.measure.aggregates import count_where, finite
from semantic_contracts.measure.bitmaps import may_repeat, suits_bitmaps
from semantic_contracts.measure.planner import Measurement, Rows
from semantic_contracts.model.catalog import read
from semantic_contracts.time.columns import TimeColumn
from semantic_contracts.watch.table import ROWS, WatchedTable, total
from semantic_lineage.analysis.comparisons import Key
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName

Totals = Mapping[str, Any]
"""Numbers, but for the times of a day's first and last load."""
HISTORY = 56
"""How many earlier days a day is compared with."""
COMMONEST, _COMMONEST_NUMBERS = 120, 20


@dataclass
class Values:
    """One day's values of a column, as text, or of something computed from it."""

    commonest: dict[Any, Totals] = field(default_factory=dict)
    """NULL is always among them, if it occurs."""
    others: float = 0
    """The rows of the rest."""
    newcomers: list[Totals] = field(default_factory=list)

    @cached_property
    def new(self) -> Totals:
        """The totals of the values that no earlier day of the stretch had."""
        names = self.newcomers[0] if self.newcomers else ()
        return {name: sum(each[name] for each in self.newcomers) for name in names}

    def rows(self, value: Any) -> float:
        return self._rows.get(value, 0)

    @cached_property
    def most_rows(self) -> float:
        """Of any one value but NULL."""
        return max((rows for value, rows in self._rows.items() if value is not None), default=0)

    @cached_property
    def _rows(self) -> dict[Any, float]:
        return {value: totals[ROWS] for value, totals in self.commonest.items()}


@dataclass(frozen=True)
class _Daily(Measurement[Any]):
    """Compared by what it asks, since its tree is large."""

    asks: tuple[object, ...]
    tree: exp.Query = field(compare=False)
    totals: Sequence[str] = field(compare=False)
    readings: "Readings" = field(compare=False)

    def over(self, stretch: "Stretch") -> "_Daily":
        """The same, for other days."""
        return next(
            each for each in self.readings.over(stretch).over_all_days if each.asks[1:] == self.asks[1:]
        )

    @classmethod
    def query(cls, batch: Sequence[Self]) -> exp.Query:
        return batch[0].tree

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.totals)}

    def named(self, cells: Sequence[Any]) -> Totals:
        return _Cells(self._places, cells)


class _Cells(Mapping[str, Any]):
    """Most of a result is never looked at, so a cell is converted when it is."""

    __slots__ = ("_cells", "_places")

    def __init__(self, places: Mapping[str, int], cells: Sequence[Any]) -> None:
        self._places, self._cells = places, cells

    def __getitem__(self, name: str) -> Any:
        cell = self._cells[self._places[name]]
        return cell if isinstance(cell, int | date) else finite(cell) or 0

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class DailyTotals(_Daily):
    @classmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[dict[date, Totals]]:
        return [{day: dict(batch[0].named(cells)) for day, *cells in rows}]


class DailyValues(_Daily):
    @classmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[dict[date, Values]]:
        days: dict[date, Values] = defaultdict(Values)
        for day, value, is_common, is_new, *cells in rows:
            totals = batch[0].named(cells)
            if is_common:
                days[day].commonest[value] = totals
            else:
                days[day].others += totals[ROWS]
            if is_new and not (is_common and value is None):
                days[day].newcomers.append(totals)
        return [dict(days)]


class Stretch(NamedTuple):
    first: date
    last: date


@dataclass(frozen=True, eq=False)
class Readings:
    table: WatchedTable
    stretch: Stretch
    _others: dict[Stretch, "Readings"] = field(default_factory=dict)

    def over(self, stretch: Stretch) -> "Readings":
        if stretch not in self._others:
            self._others[stretch] = self if stretch == self.stretch else Readings(self.table, stretch)
        return self._others[stretch]

    @cached_property
    def first_needs(self) -> list[_Daily]:
        return [*self._whole_stretch, *map(self.latest_repeats, self.repeats)]

    @property
    def over_all_days(self) -> list[_Daily]:
        return [*self._whole_stretch, *self.repeats.values()]

    @cached_property
    def _whole_stretch(self) -> list[_Daily]:
        optional = (*self.matches.values(), *self.sizes.values(), *filter(None, [self.hours]))
        return [self.totals, *self.values.values(), *optional]

    def latest_repeats(self, key: tuple[ColumnName, ...], day: date | None = None) -> DailyTotals:
        """A key that holds the time repeats within a day, so the earlier days can wait until it does."""
        first = self.stretch.first + timedelta(days=HISTORY)
        if self.table.time_column not in key or not first <= (day or self.stretch.last) <= self.stretch.last:
            return self.repeats[key]
        return self.over(self.stretch._replace(first=first)).repeats[key]

    def needs_of(self, subject: ColumnName | str) -> list[_Daily]:
        """Those beyond the totals that show a fault in this column, or in the table's rows."""
        if not isinstance(subject, ColumnName):
            return [*map(self.latest_repeats, self.repeats), *filter(None, [self.hours])]
        joins = (need for (own, _), need in self.matches.items() if own.column == subject)
        return [*filter(None, (self.values.get(subject), self.sizes.get(subject))), *joins]

    @cached_property
    def totals(self) -> DailyTotals:
        table, totals = self.table, dict(self.table.totals)
        if table.serial:
            serial = table.value(table.serial)
            totals |= {"lowest": exp.Min(this=serial), "highest": exp.Max(this=serial.copy())}
        with passed_over(EvaluationError):
            if (load := table.context.clock(table.name).load) and load.name != self._clock.name:
                totals |= {
                    "first load": exp.Min(this=load.value.copy()),
                    "last load": exp.Max(this=load.value.copy()),
                }
        query = self._rows(self._clock.day, *totals.values()).group_by(self._clock.day)
        return DailyTotals(table.name, (self.stretch, "totals"), query, list(totals), self)

    @cached_property
    def values(self) -> dict[ColumnName, DailyValues]:
        """An identifier's values are seldom few enough to be segments, so at first they are only counted."""
        table, values = self.table, {}
        for column in table.labels:
            is_counted = table.is_identifier(column)
            values[column] = (
                self._values("values", column, {ROWS: count_where()})
                if is_counted
                else self.sizes_under(column)
            )
        for column in table.numbers:
            own = {name: table.totals[name] for name in (ROWS, total("sized", column), total("log", column))}
            values[column] = self._values("values", column, own)
        return values

    def sizes_under(self, label: ColumnName) -> DailyValues:
        """Of all the table's numbers, so that the label's values serve as segments."""
        totals = {
            name: each for name, each in self.table.totals.items() if not name.startswith(("sum ", "filled "))
        }
        return self._values("sizes under" if self.table.is_identifier(label) else "values", label, totals)

    def counts_under(self, column: ColumnName) -> DailyValues:
        """Of the NULLs, zeros and signs in every column. It is read only when one of them is in doubt."""
        counts = (ROWS, "filled ", "negative ", "sized ")
        return self._values(
            "counts",
            column,
            {name: each for name, each in self.table.totals.items() if name.startswith(counts)},
        )

    @cached_property
    def sizes(self) -> dict[ColumnName, DailyValues]:
        """By the power of two that each number reaches."""
        sizes = {}
        for column in self.table.numbers:
            log = self.table.totals[total("log", column)].this
            power = exp.cast(exp.Floor(this=exp.paren(log) / exp.Ln(this=exp.Literal.number(2))), "int")
            sizes[column] = self._counts(("sizes", column), power)
        return sizes

    @cached_property
    def hours(self) -> DailyValues | None:
        if self._clock.family == "date":
            return None
        # Rows that are moved to a later time spill into the next day.
        return self._counts(("hours",), exp.cast(self.hour, "int"), self.stretch.last + timedelta(days=1))

    @property
    def hour(self) -> exp.Expr:
        return exp.Extract(this=exp.var("HOUR"), expression=self._clock.value.copy())

    @cached_property
    def repeats(self) -> dict[tuple[ColumnName, ...], DailyTotals]:
        """A key's surplus rows count for the last day that has it."""
        repeats = {}
        for key in filter(None, (*self.table.keys, self.table.content)):
            parts = [self.table.value(column) for column in key]
            groups = self._rows(exp.Max(this=self._clock.day).as_("on_day"), count_where().as_("copies"))
            groups = groups.where(exp.or_(*(part.is_(exp.null()).not_() for part in parts)))
            if len(key) == 1 and self.table.time_column and suits_bitmaps(self.table.context.catalog, *key):
                groups = groups.where(
                    may_repeat(self.table.context.catalog, key[0], self.table.on(*self.stretch))
                )
            repeated = groups.group_by(*parts).having(count_where() > 1).subquery("repeated")
            query = exp.select("on_day", "sum(copies - 1)").from_(repeated).group_by("on_day")
            repeats[key] = DailyTotals(
                self.table.name, (self.stretch, "repeats", key), query, ["surplus"], self
            )
        return repeats

    @cached_property
    def matches(self) -> dict[tuple[Key, Key], DailyTotals]:
        """For the keys that it looks other tables up by. Its own key need not be in them."""
        table, matches = self.table, {}
        for own, other in (pair for pair in table.joins if (pair[0].column,) not in table.keys):
            ours = self._rows(self._clock.day.as_("on_day"), table.key_value(own).as_("own_key"))
            theirs = read(other.column.table).select(table.key_value(other).as_("other_key")).distinct()
            query = (
                exp.select("on_day", "count(own_key)", "count(other_key)")
                .from_(ours.subquery("ours"))
                .join(theirs.subquery("theirs"), on="own_key = other_key", join_type="left")
                .group_by("on_day")
            )
            matches[own, other] = DailyTotals(
                table.name, (self.stretch, own, other), query, ["keys", "found"], self
            )
        return matches

    def _counts(self, asks: tuple[object, ...], value: exp.Expr, last: date | None = None) -> DailyValues:
        rows = self._rows(self._clock.day.as_("on_day"), value.as_("held"), last=last).subquery("each_row")
        query = exp.select("on_day", "held", "1", "0", "count(*)").from_(rows).group_by("on_day", "held")
        return DailyValues(self.table.name, (self.stretch, *asks), query, [ROWS], self)

    def _values(self, asks: str, column: ColumnName, totals: Mapping[str, exp.Expr]) -> DailyValues:
        value = self.table.value(column)
        # Ranking numbers is quicker than ranking their text.
        held = value.copy() if self.table.family(column) == "integer" else exp.cast(value, "text")
        day, names = self._clock.day, [f"total_{place}" for place in range(len(totals))]
        aliased = (each.as_(name) for each, name in zip(totals.values(), names, strict=True))
        counts = self._rows(day.as_("on_day"), held.as_("held"), *aliased)
        most = _COMMONEST_NUMBERS if column in self.table.numbers else COMMONEST
        place = "row_number() over (partition by on_day order by held is null desc, total_0 desc, held)"
        ranked = exp.select(
            "on_day",
            "held",
            f"case when {place} <= {most} then 1 else 0 end as is_common",
            "case when min(on_day) over (partition by held) = on_day then 1 else 0 end as is_new",
            *map(exp.column, names),
        ).from_(counts.group_by(day, value, copy=False).subquery("counts", copy=False), copy=False)
        kept = "case when is_common = 1 then cast(held as text) end"
        query = exp.select("on_day", kept, "is_common", "is_new", *map(_sum_of, names))
        query = query.group_by("on_day", kept, "is_common", "is_new").from_(
            ranked.subquery("ranked", copy=False)
        )
        return DailyValues(self.table.name, (self.stretch, asks, column), query, list(totals), self)

    def _rows(self, *selected: exp.Expr, last: date | None = None) -> exp.Select:
        rows = self.table.rows().where(
            self.table.on(self.stretch.first, last or self.stretch.last), copy=False
        )
        return rows.select(*(each.copy() for each in selected), copy=False)

    @property
    def _clock(self) -> TimeColumn:
        assert self.table.clock
        return self.table.clock


def _sum_of(name: str) -> exp.Expr:
    return exp.Sum(this=exp.column(name))
