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

    rows = [["metric or table", "value", "trend", "checks"]]
    for name, every in history.readings.items():
        if readings := every[-_LONGEST_TREND:]:
            value = "" if readings[-1].value is None else number(readings[-1].value)
            rows.append(
                [name, value, _sparkline(readings), "".join(_MARKS[each.status] for each in readings)]
            )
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


def _sparkline(readings: Sequence[Reading]) -> str:
    values = [each.value for each in readings if each.value is not None] or [0.0]
    low, span = min(values), max(values) - min(values)

    def bar(value: float) -> str:
        return _BARS[round((value - low) / span * (len(_BARS) - 1)) if span else len(_BARS) // 2]

    return "".join(" " if each.value is None else bar(each.value) for each in readings)
