"""How often each value of a column occurs, and which comparisons it meets."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, Self

from sqlglot import exp

from semantic_contracts.catalog import read
from semantic_contracts.load_times import as_instant
from semantic_contracts.measurements import count_where
from semantic_contracts.planner import Execute, Measurement
from semantic_contracts.row_times import RowTime
from semantic_contracts.wording import clip
from semantic_lineage.comparisons import VALUE

MOST_VALUES = 100
_SAMPLE_ROWS = 5000
Label = str
"""A value as JSON text, so that NULL differs from every string."""
NULL: Label = "null"


def label(value: str | None) -> Label:
    return json.dumps(None if value is None else clip(value), ensure_ascii=False)


class Tally(NamedTuple):
    rows: Counter[Label]
    new: Counter[Label]
    """Rows after the watermark."""
    latest: Counter[Label]
    """Rows after the day before the watermark."""
    matches: dict[str, set[Label]]
    first_seen: dict[Label, datetime]
    newest: datetime | None


@dataclass(frozen=True)
class Census(Measurement[Tally | None]):
    """None for a column of too many values. The comparisons are evaluated once for each value."""

    table: str
    column: exp.Expr
    tests: tuple[tuple[str, exp.Expr], ...]
    clock: RowTime | None
    watermark: datetime | None
    now: datetime
    is_known_small: bool

    @property
    def label(self) -> str:
        return self.table

    @classmethod
    def take(cls, batch: Sequence[Self], execute: Execute) -> list[Tally | None]:
        return [census._take(execute) for census in batch]

    def _take(self, execute: Execute) -> Tally | None:
        if not self.is_known_small:
            # A glance at the first rows spares grouping a large table by a key.
            sample = (
                read(self.table).select(self.column.as_(VALUE.name)).limit(_SAMPLE_ROWS).subquery("sample")
            )
            distinct = exp.Count(this=exp.Distinct(expressions=[VALUE.copy()]))
            if execute(exp.select(distinct).from_(sample))[0][0] > MOST_VALUES:
                return None
        rows = execute(self._query())
        return None if sum(row[0] is not None for row in rows) > MOST_VALUES else self._read(rows)

    def _query(self) -> exp.Select:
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
        named = (figure.as_(name) for name, figure in figures.items())
        grouped = read(self.table).select(self.column.as_(VALUE.name), *named).group_by(self.column.copy())
        wanted = ("all_rows", "new_rows", "latest_rows", "earliest", "newest")
        columns = (exp.column(name) if name in figures else exp.null() for name in wanted)
        outcomes = (exp.case().when(test, "1").else_("0") for _, test in self.tests)
        return (
            exp.select(exp.cast(VALUE, "text"), *columns, *outcomes)
            .from_(grouped.subquery("counts"))
            .limit(MOST_VALUES + 2)
        )

    def _read(self, rows: list[tuple[Any, ...]]) -> Tally:
        tally = Tally(Counter(), Counter(), Counter(), {mark: set() for mark, _ in self.tests}, {}, None)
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


def anonymous(tally: Tally) -> Tally:
    """Personal values are told apart only by the comparisons that they meet."""
    names = {
        name: label("withheld " + " ".join(sorted(m for m, met in tally.matches.items() if name in met)))
        for name in tally.rows
    }

    def merged(counts: Counter[Label]) -> Counter[Label]:
        return sum((Counter({names[name]: count}) for name, count in counts.items()), Counter())

    matches = {mark: {names[name] for name in met} for mark, met in tally.matches.items()}
    return Tally(merged(tally.rows), merged(tally.new), merged(tally.latest), matches, {}, tally.newest)
