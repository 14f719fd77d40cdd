"""A mark is something that never happened in a table's history, with a way to tell what it does."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from sqlglot import exp

from semantic_contracts.findings import Subject, Symptom
from semantic_contracts.stats.unusual import Share
from semantic_lineage.core.names import ColumnName


@dataclass(frozen=True, eq=False)
class Mark:
    subject: Subject
    symptom: Symptom
    text: str
    edit: Callable[[], exp.Query] | None
    """Gives the table with the fault undone. None where that cannot be had."""
    healthy_day: date | None = None
    """Lost rows and lost keys cannot be put back. `edit` then does the same harm to this day instead."""
    scale: float = 1
    """The share of the edit's effect that the fault has."""
    is_relative: bool = False
    """It is a move in a figure that always moves, and that other rows going missing would move too."""
    may_be_early: bool = False
    """Rows that are still arriving or maturing look the same."""
    joined_to: str = ""
    """The table in which its keys find no match."""
    segment: ColumnName | None = None
    """The column that tells the missing rows from the rest."""

    @property
    def is_exact(self) -> bool:
        """Whether `edit` undoes just this fault, so that its effect is no estimate."""
        return self.edit is not None and not self.healthy_day and self.scale == 1


def percent(share: Share | float) -> str:
    value = share.value if isinstance(share, Share) else share
    return f"{value:.1%}" if 0 < value < 0.095 or 0.995 < value < 1 else f"{value:.0%}"


def against(usual: float) -> str:
    return f"against {percent(usual) if usual >= 0.0005 else 'none'} usually"
