"""What may have moved a metric."""

from datetime import date, timedelta
from typing import NamedTuple

from semantic_contracts.findings import Evidence, Symptom
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Move
from semantic_contracts.watch.effects import Effect


class Suspect(NamedTuple):
    subject: str
    symptom: Symptom
    text: str
    explains: float | None = None
    """The share of the move that goes when it is undone. None where it cannot be."""
    weight: float = 0.5
    """From 0 to 1. It orders those that cannot be undone, and those that explain as much as each other."""
    is_finding: bool = False
    joined_to: str = ""
    """The table in which its keys find no match."""

    @property
    def evidence(self) -> Evidence:
        explains = None if self.explains is None else round(self.explains, 2)
        return Evidence(self.subject, self.symptom, self.text, self.is_finding, explains)


def share_of(move: Move, effect: Effect | None) -> float | None:
    """Sizes are compared as shares of the value, since a move may be known only as a factor."""
    if effect is None:
        return None
    if move.expected is None or move.expected == (move.value or 0):
        return None if effect.is_material else 0
    scale = effect.value / move.value if effect.value and move.value else 1
    return min(max(effect.change / (((move.value or 0) - move.expected) * scale), 0), 1)


def days_of(context: Context, move: Move) -> list[date]:
    """A move over all data is looked for in the last complete day."""
    if move.period is None:
        return [context.today - timedelta(days=1)]
    first, last = move.period.last.date(), (move.period.end - timedelta(microseconds=1)).date()
    return [first + timedelta(days=step) for step in range((last - first).days + 1)]
