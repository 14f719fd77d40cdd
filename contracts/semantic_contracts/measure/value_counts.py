"""How often each value of a column occurs, and which comparisons it meets."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, Self

from sqlglot import exp

from semantic_contracts.measure.aggregates import count_where
from semantic_contracts.measure.planner import Measurement, Rows
from semantic_contracts.model.baselines import WITHHELD, Label
from semantic_contracts.model.catalog import read
from semantic_contracts.time.columns import TimeColumn, as_instant
from semantic_contracts.wording import clip
from semantic_lineage.analysis.comparisons import VALUE, applied
from semantic_lineage.core.errors import EvaluationError

MOST_VALUES = 100
_SAMPLE_ROWS = 5000
_MOST_ROWS_BY_DAY = 500_000
_FIGURES = ("all_rows", "new_rows", "latest_rows", "earliest", "newest")
NULL: Label = "null"


def label(value: str | None) -> Label:
    return json.dumps(None if value is None else clip(value), ensure_ascii=False)


class ValueCounts(NamedTuple):
    rows: Counter[Label]
    new: Counter[Label]
    """Rows after the watermark."""
    latest: Counter[Label]
    """Rows after the day before the watermark."""
    matches: dict[str, set[Label]]
    first_seen: dict[Label, datetime]
    newest: datetime | None


@dataclass(frozen=True)
class CountValues(Measurement[ValueCounts | None]):
    """None for no rows or too many values. The comparisons are evaluated once for each value."""

    column: exp.Expr
    tests: tuple[tuple[str, exp.Expr], ...]
    clock: TimeColumn | None
    watermark: datetime | None
    now: datetime
    is_known_small: bool
    shares_a_scan: bool = False
    """With the others of its table, for an engine on which reading is dearer than grouping."""

    @property
    def shared_by(self) -> Hashable:
        return self.name if self.shares_a_scan else self

    @classmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[ValueCounts | None]:
        found, start = [], 1
        for place, counting in enumerate(batch):
            stop = start + 1 + len(_FIGURES) + len(counting.tests)
            own, start = [row[start:stop] for row in rows if row[0] == place], stop
            is_small = own and sum(row[0] is not None for row in own) <= MOST_VALUES
            found.append(counting._read(own) if is_small else None)
        return found

    @classmethod
    def query(cls, batch: Sequence[Self]) -> exp.Query:
        first = batch[0]
        if len(batch) > 1:
            return cls._shared_query(batch)
        grouped = read(first.name).select(*first._grouped(0, first.column)).group_by(first.column.copy())
        if not (first.is_known_small or first.shares_a_scan):
            grouped = grouped.where(first._looks_small())
        return exp.select("0", *first._results(0)).from_(grouped.subquery("counts")).limit(MOST_VALUES + 2)

    @classmethod
    def _shared_query(cls, batch: Sequence[Self]) -> exp.Query:
        """Each row is counted once for each census, with the other censuses' columns blanked."""
        place = exp.column("census_place")
        places = exp.union(
            *(exp.select(exp.convert(n).as_(place.name)) for n in range(len(batch))), distinct=False
        )
        keys = [exp.case().when(place.eq(n), counting.column) for n, counting in enumerate(batch)]
        grouped = (
            read(batch[0].name)
            .join(places.subquery("places"), join_type="cross")
            .select(
                place, *(part for n, counting in enumerate(batch) for part in counting._grouped(n, keys[n]))
            )
            .group_by(place, *keys)
        )
        rank = exp.Window(
            this=exp.RowNumber(), partition_by=[place.copy()], order=exp.Order(expressions=[place.asc()])
        )
        ranked = exp.select("*", rank.as_("value_rank")).from_(grouped.subquery("counts"))
        results = (part for n, counting in enumerate(batch) for part in counting._results(n))
        return (
            exp.select(place, *results)
            .from_(ranked.subquery("ranked"))
            .where(f"value_rank <= {MOST_VALUES + 2}")
        )

    def _looks_small(self) -> exp.Expr:
        """A glance at the first rows spares grouping a large table by a key."""
        sample = read(self.name).select(self.column.as_(VALUE.name)).limit(_SAMPLE_ROWS)
        distinct = exp.select(exp.Count(this=exp.Distinct(expressions=[VALUE.copy()])))
        return distinct.from_(sample.subquery("glance")).subquery() <= MOST_VALUES

    def _grouped(self, place: int, key: exp.Expr) -> list[exp.Expr]:
        return [each.as_(f"{name}_{place}") for name, each in {"value": key, **self._figures()}.items()]

    def _results(self, place: int) -> list[exp.Expr]:
        value, figures = exp.column(f"value_{place}"), self._figures()
        return [
            exp.cast(value, "text"),
            *(exp.column(f"{name}_{place}") if name in figures else exp.null() for name in _FIGURES),
            *(exp.case().when(applied(test, value), "1").else_("0") for _, test in self.tests),
        ]

    def _figures(self) -> dict[str, exp.Expr]:
        figures: dict[str, exp.Expr] = {"all_rows": count_where()}
        if self.clock:
            figures |= {
                "earliest": exp.Min(this=self.clock.value.copy()),
                "newest": self.clock.latest(self.now),
            }
        if self.clock and self.watermark:
            figures["new_rows"] = count_where(self.clock.after(self.watermark))
            figures["latest_rows"] = count_where(self.clock.after(self.watermark - timedelta(days=1)))
        return figures

    def of_days(self, days: Mapping[str, Sequence[Sequence[Any]]]) -> ValueCounts | None:
        """From the rows of `CountValuesByDay`. One with no figures is of a day before the watermark."""
        by_value: dict[Any, list[Any]] = {}
        for day, rows in sorted(days.items()):
            for value, count, outcomes, *figures in rows:
                known = by_value.setdefault(value, [value, 0, 0, 0, None, None, *outcomes])
                new, latest, earliest, newest = figures or (0, 0, day, day)
                known[1:6] = (
                    known[1] + count,
                    known[2] + (new or 0),
                    known[3] + (latest or 0),
                    known[4] or earliest,
                    newest or known[5],
                )
        for known in by_value.values():
            known[4:6] = (
                date.fromisoformat(each) if each and isinstance(each, str) else each for each in known[4:6]
            )
        is_small = by_value and len(by_value.keys() - {None}) <= MOST_VALUES
        return self._read(list(map(tuple, by_value.values()))) if is_small else None

    def _read(self, rows: list[tuple[Any, ...]]) -> ValueCounts:
        counts = ValueCounts(
            Counter(), Counter(), Counter(), {mark: set() for mark, _ in self.tests}, {}, None
        )
        moments = []
        for value, count, new, latest, earliest, newest, *outcomes in rows:
            name = label(value)
            counts.rows[name] += count
            counts.new[name] += new or 0
            counts.latest[name] += latest or 0
            for (mark, _), matches in zip(self.tests, outcomes, strict=True):
                if matches:
                    counts.matches[mark].add(name)
            if self.clock and isinstance(earliest, date):
                counts.first_seen[name] = as_instant(earliest, self.clock.zone)
            if self.clock and isinstance(newest, date):
                moments.append(as_instant(newest, self.clock.zone))
        return counts._replace(newest=max(moments, default=None))


@dataclass(frozen=True)
class CountValuesByDay(Measurement[dict[str, list[list[Any]]]]):
    """For each day and value: its rows, which comparisons it meets, and its other figures."""

    counting: CountValues
    where: exp.Expr | None

    @classmethod
    def query(cls, batch: Sequence[Self]) -> exp.Query:
        counting, where = batch[0].counting, batch[0].where
        assert counting.clock
        day, column = counting.clock.day, counting.column.copy()
        grouped = (
            read(counting.name).select(day.as_("on_day"), *counting._grouped(0, column)).group_by(day, column)
        )
        grouped = grouped.where(where or (None if counting.is_known_small else counting._looks_small()))
        return (
            exp.select("on_day", *counting._results(0))
            .from_(grouped.subquery("counts"))
            .limit(_MOST_ROWS_BY_DAY)
        )

    @classmethod
    def read(cls, batch: Sequence[Self], rows: Rows) -> list[dict[str, list[list[Any]]]]:
        if len(rows) == _MOST_ROWS_BY_DAY:
            raise EvaluationError("it has too many values to count them by day")
        days = defaultdict(list)
        for day, value, count, new, latest, earliest, newest, *outcomes in rows:
            days[day.isoformat() if day else ""].append(
                [value, count, outcomes, new, latest, earliest, newest]
            )
        return [days]


def anonymous(counts: ValueCounts) -> ValueCounts:
    """Personal values are told apart only by the comparisons that they meet."""
    names = {
        name: label(WITHHELD + " ".join(sorted(m for m, met in counts.matches.items() if name in met)))
        for name in counts.rows
    }

    def merged(rows: Counter[Label]) -> Counter[Label]:
        return sum((Counter({names[name]: count}) for name, count in rows.items()), Counter())

    matches = {mark: {names[name] for name in met} for mark, met in counts.matches.items()}
    return ValueCounts(
        merged(counts.rows), merged(counts.new), merged(counts.latest), matches, {}, counts.newest
    )
