"""`why` and `replay`, for a terminal."""

from collections.abc import Iterator

from semantic.commands.replay import Replay
from semantic.commands.why import Explanation
from semantic.render.lines import BLANK, Line, Span, wrapped
from semantic.render.text import STYLES
from semantic.results.incidents import incidents
from semantic_contracts.wording import counted, listed, number


def why_lines(found: Explanation, width: int) -> Iterator[Line]:
    seen = "has no value" if found.value is None else f"is {number(found.value)}"
    text = f"{found.metric} {seen} {found.when}"
    if found.expected is None:
        text += ". It has too little history to say what was to be expected."
    else:
        share = (found.value - found.expected) / abs(found.expected) if found.expected and found.value else 0
        text += f", where about {number(found.expected)} was expected" + (
            f" ({share:+.0%})." if share else "."
        )
    yield from wrapped([], text, width, "bold")
    for each in found.evidence:
        share_text = "" if each.explains is None else f" It explains {each.explains:.0%} of the move."
        yield from wrapped([Span(f"  {each.symptom:<14}", "dim")], f"{each.text}.{share_text}", width)
    if not found.evidence:
        yield [Span("  Nothing stands out in its sources, its SQL or its segments.")]


def replay_lines(replay: Replay, width: int) -> Iterator[Line]:
    for day, opened, resolved in replay.days:
        for incident in incidents(opened):
            lead = [Span(f"{day}  ", "dim"), Span(f"{incident.level:<9}", STYLES[incident.level])]
            yield from wrapped(lead, incident.title, width)
            kinds = listed(dict.fromkeys(finding.kind.value for finding in incident.findings))
            yield from wrapped([Span(" " * 21)], f"{kinds}; {listed(incident.metrics)}", width, "dim")
        if resolved:
            ended = listed(f"{finding.kind} of {finding.subject}" for finding in resolved)
            yield from wrapped([Span(f"{day}  ", "dim"), Span("resolved ", "green")], ended, width)
    loud = sum(bool(day.opened) for day in replay.days)
    yield from [BLANK] * bool(loud)
    runs = counted(len(replay.days), "daily run")
    yield from wrapped(
        [], f"{loud or 'None'} of {runs} would have alerted. Nothing was recorded or sent.", width, "bold"
    )
