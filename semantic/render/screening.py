"""What `screen` prints."""

from collections.abc import Iterator

from semantic.commands.ingestion.screen import Screening
from semantic.render.lines import Line, Span, wrapped
from semantic.render.text import notification_lines
from semantic_contracts.wording import counted


def screening_lines(screening: Screening, width: int) -> Iterator[Line]:
    accepted, rejected = len(screening.accepted), len(screening.rejected)
    yield from wrapped(
        [], f"Accepted {counted(accepted, 'record')}, and rejected {rejected:,}.", width, "bold"
    )
    for reason, count in screening.reasons.items():
        yield from wrapped([Span(f"{count:>7,}  ")], reason, width)
    for each in screening.not_checked:
        yield from wrapped([Span("Not checked: ")], f"`{each.kind}` of {each.subject}: {each.message}", width)
    yield from notification_lines(screening.notifications, width)
    for error in screening.errors:
        yield from wrapped([], error, width, "red")
