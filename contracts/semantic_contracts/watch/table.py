"""What is watched in a source: its time, its keys, its joins and the columns that metrics read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

from sqlglot import exp

from semantic_contracts.measure.aggregates import count_where
from semantic_contracts.model.assumptions import lenient
from semantic_contracts.model.catalog import read
from semantic_contracts.model.context import Context
from semantic_contracts.time.columns import TimeColumn
from semantic_contracts.time.periods import Window
from semantic_lineage.analysis.comparisons import Key, applied
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName

ROWS = "rows"
Total = Literal["filled", "negative", "sized", "sum", "log", "square", "least", "most"]
"""Of a column. `sized` counts the numbers other than zero; the last four are of the logs of their sizes."""

_IDENTIFIER = re.compile(r"(^|_)(id|key|code|number|no|uuid)$", re.IGNORECASE)
_NUMBERS = ("integer", "decimal", "float")
_LABELS = ("text", "integer", "boolean")
_TIMES = ("date", "timestamp", "timestamptz")
_LARGEST = exp.Literal.number("1e100")
_TIME = "watched_at"


def total(kind: Total, column: ColumnName) -> str:
    return f"{kind} {column.column}"


@dataclass(frozen=True, eq=False)
class WatchedTable:
    context: Context
    name: str

    @cached_property
    def columns(self) -> list[ColumnName]:
        """Those that some metric reads."""
        read = self.context.metrics.source_columns.get(self.name, ())
        return sorted(filter(self.context.catalog.has, read))

    @cached_property
    def numbers(self) -> list[ColumnName]:
        """Measurements, as opposed to codes and keys."""
        return [
            column
            for column in self.columns
            if self.family(column) in _NUMBERS
            and not (self.is_identifier(column) or column == self.time_column)
            and not (self.family(column) == "integer" and self._is_code(column))
        ]

    @cached_property
    def labels(self) -> list[ColumnName]:
        """Categories and foreign keys."""
        others = {*self.numbers, *(key[0] for key in self.keys if len(key) == 1), self.time_column}
        return [column for column in self.columns if self.family(column) in _LABELS and column not in others]

    @cached_property
    def unread_labels(self) -> list[ColumnName]:
        """A column that no metric reads may still say why another is empty."""
        return [
            column
            for column in self._stored
            if self.family(column) in ("text", "boolean")
            and not (column in self.columns or self.is_identifier(column))
        ]

    @cached_property
    def keys(self) -> list[tuple[ColumnName, ...]]:
        """What may tell its rows apart. Its history says whether it does. Failing all else, the whole row."""
        stem = self.name.rpartition(".")[2].lower()
        names = {"id", *(f"{each}_id" for each in (stem, stem[:-1], stem[:-2], f"{stem[:-3]}y"))}
        named = [(column,) for column in self._stored if column.column.lower() in names]
        declared = [key for key in self._entities if all(map(self.context.catalog.has, key))]
        is_plain = named or any(len(key) == 1 and self.is_identifier(key[0]) for key in declared)
        return list(dict.fromkeys([*declared, *named, *([] if is_plain else [self.whole_row])]))

    @cached_property
    def whole_row(self) -> tuple[ColumnName, ...]:
        load = (self.context.clock(self.name).load_column or "").lower()
        plain = (*_NUMBERS, *_LABELS, *_TIMES)
        return tuple(
            column
            for column in self._stored
            if self.family(column) in plain and (column.column.lower() != load or column == self.time_column)
        )

    @cached_property
    def content(self) -> tuple[ColumnName, ...]:
        """What metrics read of a row, which a load that comes twice repeats even if it makes new keys."""
        read = tuple(
            column for column in self.columns if (column,) not in self.keys and column in self.whole_row
        )
        return read if len(read) > 2 and self.whole_row not in self.keys else ()

    @cached_property
    def serial(self) -> ColumnName | None:
        """A key that may count up with the rows, so that a gap in it shows a loss."""
        return next((key[0] for key in self.keys if len(key) == 1 and self.family(key[0]) == "integer"), None)

    @cached_property
    def joins(self) -> list[tuple[Key, Key]]:
        """Each with this table's side first."""
        pairs = (pair for each in self.context.metrics.assumptions.joins.values() for pair in each)
        both_ways = dict.fromkeys(way for one, other in pairs for way in ((one, other), (other, one)))
        return [
            (own, other)
            for own, other in both_ways
            if own.column.table == self.name
            and all(self.context.catalog.has(key.column) for key in (own, other))
        ]

    @cached_property
    def join_keys(self) -> list[tuple[Key, ...]]:
        """What other tables look its rows up by: each column alone, and those of one join together."""
        by_table: dict[str, dict[Key, None]] = {}
        for own, other in self.joins:
            by_table.setdefault(other.column.table, {})[own] = None
        return list(dict.fromkeys([*((own,) for own, _ in self.joins), *map(tuple, by_table.values())]))

    @cached_property
    def time_column(self) -> ColumnName | None:
        """The one that the most metrics are counted by."""
        dated = [column for each in self.context.metrics.assumptions.dated_by.values() for column in each]
        own = sorted({column for column in dated if column.table == self.name and self._time_of(column)})
        return max(own, key=dated.count, default=None)

    @cached_property
    def clock(self) -> TimeColumn | None:
        """Of the rows that `rows` gives. An order's items take their time from the order."""
        if self.time_column:
            return self._time_of(self.time_column)
        if self._header and (clock := self._header[0].clock):
            return TimeColumn(_TIME, exp.column(_TIME), exp.column(_TIME), clock.family, clock.zone, True)
        return None

    @cached_property
    def totals(self) -> Mapping[str, exp.Expr]:
        totals = {ROWS: count_where()}
        for column in self.columns:
            totals[total("filled", column)] = exp.Count(this=self.value(column))
        for column in self.numbers:
            number = exp.cast(self.value(column), "double")
            # NaN and infinity fail this test, and so spoil no sum.
            is_sized = exp.and_(exp.Abs(this=number.copy()) > 0, exp.Abs(this=number.copy()) < _LARGEST)
            log = exp.case().when(is_sized, exp.Ln(this=exp.Abs(this=number.copy())))
            totals |= {
                total("negative", column): count_where(number < 0),
                total("sized", column): count_where(is_sized),
                total("sum", column): exp.Sum(this=exp.case().when(is_sized, number)),
                total("log", column): exp.Sum(this=log),
                total("square", column): exp.Sum(this=log * log),
                total("least", column): exp.Min(this=log.copy()),
                total("most", column): exp.Max(this=log.copy()),
            }
        return totals

    def rows(self) -> exp.Select:
        """The start of a query over it."""
        if self.time_column or not (self._header and self._header[0].clock):
            return read(self.name)
        header, own, other = self._header
        assert header.clock
        times = header.rows().select(
            header.key_value(other).as_("watched_key"), exp.Min(this=header.clock.value.copy()).as_(_TIME)
        )
        matches = self.key_value(own).eq(exp.column("watched_key"))
        grouped = times.group_by(header.key_value(other)).subquery("header")
        return read(self.name).join(grouped, on=matches, join_type="left")

    def on(self, day: date, last: date | None = None) -> exp.Expr:
        """The condition for the rows of a day, or of the days from it to `last`."""
        assert self.clock
        return self.clock.within(Window.of_days(day, last or day, self.context.zone))

    def edited(
        self, changes: Mapping[ColumnName, exp.Expr] | None = None, without: exp.Expr | None = None
    ) -> exp.Select:
        """The table with other values in some columns, or without some rows."""
        new = {self.value(column).name: value for column, value in (changes or {}).items()}
        query = self.rows().select(
            *(
                exp.alias_(new.get(name) or exp.column(name, quoted=True), name, quoted=True)
                for name in self.context.catalog.columns(self.name)
            )
        )
        return query if without is None else query.where(exp.case().when(without, "0").else_("1").eq(1))

    def replacing(self, column: ColumnName, where: exp.Expr | None, value: exp.Expr) -> exp.Select:
        return self.edited(
            {column: exp.case().when(where, value).else_(self.value(column)) if where else value}
        )

    def without_repeats(self, key: Sequence[exp.Expr], where: exp.Expr | None = None) -> exp.Select:
        order = exp.Order(expressions=[exp.Ordered(this=(self.clock.value if self.clock else key[0]).copy())])
        # Some engines partition by no float.
        parts = [exp.cast(each, "text") for each in key]
        place = exp.Window(this=exp.RowNumber(), partition_by=parts, order=order)
        is_surplus = exp.and_(place > 1, exp.or_(*(each.is_(exp.null()).not_() for each in key)), where)
        marked = self.edited().select(exp.case().when(is_surplus, "1").else_("0").as_("is_surplus"))
        names = (exp.column(name, quoted=True) for name in self.context.catalog.columns(self.name))
        return exp.select(*names).from_(marked.subquery("marked")).where(exp.column("is_surplus").eq(0))

    def value(self, column: ColumnName) -> exp.Expr:
        return self.context.catalog.column(column)

    def key_value(self, key: Key) -> exp.Expr:
        return applied(lenient(key.form), self.context.catalog.column(key.column))

    def literal(self, column: ColumnName, text: str) -> exp.Expr:
        value: exp.Expr = exp.Literal.string(text)
        if self.family(column) == "text":
            return value
        return exp.cast(value, self.context.catalog.type_of(column), dialect=self.context.catalog.dialect)

    def holds(self, column: ColumnName, text: str | None) -> exp.Expr:
        value = self.value(column)
        return value.is_(exp.null()) if text is None else exp.cast(value, "text").eq(exp.Literal.string(text))

    def family(self, column: ColumnName) -> str:
        return self.context.catalog.family(column)

    def is_identifier(self, column: ColumnName) -> bool:
        return bool(_IDENTIFIER.search(column.column)) or any(own.column == column for own, _ in self.joins)

    def _is_code(self, column: ColumnName) -> bool:
        """SQL that only leaves out zero, as in `quantity <> 0`, does not make a number a code."""
        by_mark = self.context.metrics.assumptions.comparisons.get(column, {})
        tests = (makers[0][1].test for makers in by_mark.values())
        return any(literal.name != "0" for test in tests for literal in test.find_all(exp.Literal))

    def _time_of(self, column: ColumnName) -> TimeColumn | None:
        """Text and numbers are read as the models read them."""
        if not self.context.catalog.has(column):
            return None
        stored, family = self.value(column), self.family(column)
        if family in _TIMES:
            return TimeColumn(column.column, stored, stored, family, self.context.zone, True)
        if form := self.context.metrics.assumptions.time_forms.get(column):
            value = exp.cast(applied(lenient(form), stored), "date")
            return TimeColumn(column.column, stored, value, "date", self.context.zone, True)
        return None

    @cached_property
    def _header(self) -> tuple["WatchedTable", Key, Key] | None:
        """A table with a time, whose own key this one is joined to."""
        for own, other in self.joins:
            header = WatchedTable(self.context, other.column.table)
            if header.time_column and (other.column,) in header.keys:
                return header, own, other
        return None

    @cached_property
    def _stored(self) -> list[ColumnName]:
        return [self.context.column_name(self.name, name) for name in self.context.catalog.columns(self.name)]

    @property
    def _entities(self) -> Iterator[tuple[ColumnName, ...]]:
        with passed_over(EvaluationError):
            for origins in self.context.metrics.primary_keys:
                own = tuple(sorted(column for column in origins if column.table == self.name))
                yield from [own] if own else ()
