"""Past runs and each metric's trend, for a terminal."""

from collections.abc import Iterator, Sequence

from semantic.commands.history import Event, History, Reading
from semantic.render.lines import BLANK, Line, Span, table, wrapped
from semantic_contracts.findings import Status
from semantic_contracts.wording import counted, instant, number

_BARS = "▁▂▃▄▅▆▇█"
_MARKS = {Status.PASS: ".", Status.WARN: "w", Status.FAIL: "F", Status.ERROR: "E"}
_RUNS_LISTED = 10
_REVISIONS_LISTED = 40
_LONGEST_TREND = 30


def history_lines(history: History, width: int, *, with_events: bool) -> Iterator[Line]:
    rows = [["checked", "status", "passed", "adherence"]]
    for run in history.runs[-_RUNS_LISTED:]:
        share = "" if run.adherence is None else f"{run.adherence:.0%}"
        rows.append(
            [instant(run.at), run.status, f"{run.counts[Status.PASS]} of {run.counts.total()}", share]
        )
    yield from table(rows, frozenset({2, 3}))

    rows = [["metric or table", "value", "of", "trend", "checks"]]
    for name, every in history.readings.items():
        readings = every[-_LONGEST_TREND:]
        marks = "".join(_MARKS[each.status] for each in readings)
        for place, (of, values) in enumerate(_series(readings).items()):
            last = next((number(value) for value in reversed(values) if value is not None), "")
            rows.append(["" if place else name, last, of, _sparkline(values), "" if place else marks])
    yield from [BLANK, *table(rows, frozenset({1}))]
    yield [Span("Oldest first: . passed, w warned, F failed, E could not be checked.", "dim")]

    for name, events in history.events.items() if with_events else ():
        revisions = history.revisions[name]
        shown = [
            *events,
            *(Event(each.at, "revised", each.phrase) for each in revisions[-_REVISIONS_LISTED:]),
        ]
        if shown:
            yield from [BLANK, [Span(name, "bold")]]
        for event in sorted(shown, key=lambda event: event.at):
            yield from wrapped([Span(f"  {instant(event.at)}  {event.what:<8}  ", "dim")], event.text, width)
        if earlier := len(revisions[:-_REVISIONS_LISTED]):
            yield [Span(f"  `--format json` also has {counted(earlier, 'earlier revision')}.", "dim")]


def _series(readings: Sequence[Reading]) -> dict[str, list[float | None]]:
    """One for each grain, since a day's value and that of all data are no trend."""
    by_grain = [{each.grain: each.value for each in reading.values} for reading in readings]
    grains = dict.fromkeys(grain for values in by_grain for grain in values)
    if readings and not grains:
        return {"": [each.value for each in readings]}
    return {
        f"the last {grain}" if grain else "all data": [each.get(grain) for each in by_grain]
        for grain in grains
    }


def _sparkline(values: Sequence[float | None]) -> str:
    known = [value for value in values if value is not None] or [0.0]
    low, span = min(known), max(known) - min(known)

    def bar(value: float) -> str:
        return _BARS[round((value - low) / span * (len(_BARS) - 1)) if span else len(_BARS) // 2]

    return "".join(" " if value is None else bar(value) for value in values)
