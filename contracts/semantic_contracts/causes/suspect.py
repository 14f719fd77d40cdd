import math
from typing import NamedTuple

from semantic_lineage.core.names import ColumnName


class Suspect(NamedTuple):
    subject: ColumnName | str
    evidence: str
    weight: float
    """How telling this kind of evidence is, from 0 to 1."""
    size: float = 10
    """The log of the factor by which it could move a metric. A small change cannot explain a large move."""
    thinned: str = ""
    """The table that it shows to lack rows, which a late load would explain."""

    def score(self, move: float) -> float:
        """`move` is the log of the factor by which the metric moved. A change of that size stands out."""
        fits = abs(self.size - move) < 0.35 * move
        return self.weight * math.sqrt(min(1.0, self.size / (0.5 * min(move, 1)))) + 0.15 * fits
