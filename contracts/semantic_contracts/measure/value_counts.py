"""How often each value of a column occurs, and which comparisons it meets."""

import json
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, Self

from sqlglot import exp

from semantic_contracts.measure.aggregates import count_where
from semantic_contracts.measure.planner import Execute, Measurement
from semantic_contracts.model.catalog import read
from semantic_contracts.model.row_times import RowTime
from semantic_contracts.time.clocks import as_instant
from semantic_contracts.wording import clip
from semantic_lineage.analysis.comparisons import VALUE, applied

MOST_VALUES = 100
_SAMPLE_ROWS = 5000
_FIGURES = ("all_rows", "new_rows", "latest_rows", "earliest", "newest")
Label = str
"""A value as JSON text, so that NULL differs from every string."""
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
    """None for a column of too many values. The comparisons are evaluated once for each value."""

    table: str
    column: exp.Expr
    tests: tuple[tuple[str, exp.Expr], ...]
    clock: RowTime | None
    watermark: datetime | None
    now: datetime
    is_known_small: bool
    shares_a_scan: bool = False
    """With the others of its table, for an engine on which reading is dearer than grouping."""

    @property
    def label(self) -> str:
        return self.table

    @property
    def shared_by(self) -> Hashable:
        return self.table if self.shares_a_scan else self

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[ValueCounts | None]:
        *glances, query = cls.queries(batch)
        if any(execute(glance)[0][0] > MOST_VALUES for glance in glances):
            return [None]
        rows, tallies, start = execute(query), [], 1
        for place, census in enumerate(batch):
            stop = start + 1 + len(_FIGURES) + len(census.tests)
            own, start = [row[start:stop] for row in rows if row[0] == place], stop
            tallies.append(
                None if sum(row[0] is not None for row in own) > MOST_VALUES else census._read(own)
            )
        return tallies

    @classmethod
    def queries(cls, batch: Sequence[Self]) -> list[exp.Query]:
        first = batch[0]
        if len(batch) > 1:
            return [cls._shared_query(batch)]
        grouped = read(first.table).select(*first._grouped(0, first.column)).group_by(first.column.copy())
        query = exp.select("0", *first._results(0)).from_(grouped.subquery("counts")).limit(MOST_VALUES + 2)
        if first.is_known_small or first.shares_a_scan:
            return [query]
        # A glance at the first rows spares grouping a large table by a key.
        sample = read(first.table).select(first.column.as_(VALUE.name)).limit(_SAMPLE_ROWS).subquery("glance")
        return [exp.select(exp.Count(this=exp.Distinct(expressions=[VALUE.copy()]))).from_(sample), query]

    @classmethod
    def _shared_query(cls, batch: Sequence[Self]) -> exp.Query:
        """Each row is counted once for each census, with the other censuses' columns blanked."""
        place = exp.column("census_place")
        places = exp.union(
            *(exp.select(exp.convert(n).as_(place.name)) for n in range(len(batch))), distinct=False
        )
        keys = [exp.case().when(place.eq(n), census.column) for n, census in enumerate(batch)]
        grouped = (
            read(batch[0].table)
            .join(places.subquery("places"), join_type="cross")
            .select(place, *(part for n, census in enumerate(batch) for part in census._grouped(n, keys[n])))
            .group_by(place, *keys)
        )
        rank = exp.Window(
            this=exp.RowNumber(), partition_by=[place.copy()], order=exp.Order(expressions=[place.asc()])
        )
        ranked = exp.select("*", rank.as_("value_rank")).from_(grouped.subquery("counts"))
        results = (part for n, census in enumerate(batch) for part in census._results(n))
        return (
            exp.select(place, *results)
            .from_(ranked.subquery("ranked"))
            .where(f"value_rank <= {MOST_VALUES + 2}")
        )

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
            time = self.clock.time
            figures["earliest"] = exp.Min(this=time.value.copy())
            figures["newest"] = exp.Max(
                this=exp.case().when(time.value <= time.literal(self.now), time.value)
            )
            if self.watermark:
                figures["new_rows"] = count_where(time.value > time.literal(self.watermark))
                figures["latest_rows"] = count_where(
                    time.value > time.literal(self.watermark - timedelta(days=1))
                )
        return figures

    def _read(self, rows: list[tuple[Any, ...]]) -> ValueCounts:
        tally = ValueCounts(
            Counter(), Counter(), Counter(), {mark: set() for mark, _ in self.tests}, {}, None
        )
        moments = []
        for value, count, new, latest, earliest, newest, *outcomes in rows:
            name = label(value)
            tally.rows[name] += count
            tally.new[name] += new or 0
            tally.latest[name] += latest or 0
            for (mark, _), matches in zip(self.tests, outcomes, strict=True):
                if matches:
                    tally.matches[mark].add(name)
            if self.clock and isinstance(earliest, date):
                tally.first_seen[name] = as_instant(earliest, self.clock.time.zone)
            if self.clock and isinstance(newest, date):
                moments.append(as_instant(newest, self.clock.time.zone))
        return tally._replace(newest=max(moments, default=None))


def anonymous(tally: ValueCounts) -> ValueCounts:
    """Personal values are told apart only by the comparisons that they meet."""
    names = {
        name: label("withheld " + " ".join(sorted(m for m, met in tally.matches.items() if name in met)))
        for name in tally.rows
    }

    def merged(counts: Counter[Label]) -> Counter[Label]:
        return sum((Counter({names[name]: count}) for name, count in counts.items()), Counter())

    matches = {mark: {names[name] for name in met} for mark, met in tally.matches.items()}
    return ValueCounts(merged(tally.rows), merged(tally.new), merged(tally.latest), matches, {}, tally.newest)
