"""Which periods of a stored result must be read again, and how the two are put together."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import Any, NamedTuple, Self

from semantic_contracts.model.scans import NO_DAY, Partitions
from semantic_contracts.time.periods import Window

FIRST, LAST = "0001-01-01", "9999-12-31"
"""For a side that is open. Periods are named by their starts, and ISO 8601 sorts as text."""
_BRIDGED = timedelta(days=3)
_MOST_SPANS = 8


class Span(NamedTuple):
    start: str
    end: str
    """It is not in the span."""

    @classmethod
    def of_days(cls, first: date, last: date) -> Self:
        return cls(first.isoformat(), (last + timedelta(days=1)).isoformat())

    def window(self, zone: tzinfo) -> Window:
        """Of whole days."""
        start, end = (
            None if day in (NO_DAY, FIRST, LAST) else datetime.combine(date.fromisoformat(day), time(), zone)
            for day in self
        )
        return Window(start, end)


ALL = Span(NO_DAY, LAST)
UNDATED = Span(NO_DAY, FIRST)


def spans_of(days: Iterable[str]) -> list[Span]:
    """As few queries as will do: near days share one, and so do the nearest of very many."""
    days = set(days)
    known = sorted(map(date.fromisoformat, days - {NO_DAY}))
    gaps = sorted(((later - earlier, later) for earlier, later in pairwise(known)), reverse=True)
    starts = {later for gap, later in gaps[: _MOST_SPANS - 1] if gap > _BRIDGED}
    groups: list[list[date]] = []
    for day in known:
        if day in starts or not groups:
            groups.append([])
        groups[-1].append(day)
    return [UNDATED] * (NO_DAY in days) + [Span.of_days(group[0], group[-1]) for group in groups]


def stale(kept: Partitions | None, wanted: Span, changed: Iterable[Span], first_open: str) -> list[Span]:
    """The parts of `wanted` that are not kept, have changed, or are still open."""
    if kept is None:
        return [wanted]
    lacking = [Span(wanted.start, kept.since), *changed, Span(min(kept.before, first_open), wanted.end)]
    joined: list[Span] = []
    for start, end in sorted(
        Span(max(each.start, wanted.start), min(each.end, wanted.end)) for each in lacking
    ):
        if start < end and joined and start <= joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(end, joined[-1].end))
        elif start < end:
            joined.append(Span(start, end))
    return joined


def merged(
    kept: Partitions | None, wanted: Span, spans: Sequence[Span], fresh: Sequence[Mapping[str, Any]]
) -> dict[str, Any]:
    parts = dict(kept.parts) if kept else {}
    for start, end in (Span(NO_DAY, wanted.start), Span(wanted.end, LAST), *spans):
        for period in [period for period in parts if start <= period < end] if start < end else ():
            del parts[period]
    for (start, end), read in zip(spans, fresh, strict=True):
        parts |= {period: each for period, each in read.items() if start <= period < end}
    return parts


def to_keep(parts: Mapping[str, Any], wanted: Span, first_open: str, now: datetime) -> Partitions:
    before = min(first_open, wanted.end)
    return Partitions(
        now, wanted.start, before, {period: each for period, each in parts.items() if period < before}
    )
