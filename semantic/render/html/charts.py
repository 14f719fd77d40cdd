"""A trend's geometry, in percent of its frame, so that one drawing fits every screen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from semantic.commands.report.trends import Sample

_GRID_LINES = 4
_MOST_DOTS = 16
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e4, "k"))


@dataclass(frozen=True)
class Chart:
    samples: Sequence[Sample]
    bottom: float
    top: float
    step: float

    @classmethod
    def of(cls, samples: Sequence[Sample], *, with_band: bool = True) -> "Chart":
        figures = [each.value for each in samples if each.value is not None] or [0.0]
        low, high = min(figures), max(figures)
        # A bound far from the data, such as a ceiling that is only there for safety, would flatten the line.
        reach = 3 * max(high - low, abs(high), abs(low)) or math.inf
        bounds = (
            bound for each in samples for bound in (each.low, each.high) if with_band and bound is not None
        )
        figures += [bound for bound in bounds if low - reach <= bound <= high + reach]
        low, high = min(figures), max(figures)
        margin = (high - low) * 0.04 or abs(high) * 0.1 or 1
        low, high = (max(low - margin, 0) if low >= 0 else low - margin), high + margin
        rough = (high - low) / _GRID_LINES
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 2.5, 5, 10, 20) if unit * times >= rough)
        return cls(samples, math.floor(low / step) * step, math.ceil(high / step) * step, step)

    def x(self, at: int) -> float:
        return round(100 * at / (len(self.samples) - 1), 2) if len(self.samples) > 1 else 50

    def y(self, value: float) -> float:
        return round(min(max(100 * (self.top - value) / (self.top - self.bottom), 0), 100), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        size, suffix = next((each for each in _SUFFIXES if self.step >= each[0] / 2), (1, ""))
        size = 1e3 if suffix == "k" else size
        values = (self.bottom + n * self.step for n in range(round((self.top - self.bottom) / self.step) + 1))
        return [
            (self.y(value), f"{round(value / size, 12) + 0:,.10g}{suffix if value else ''}")
            for value in values
        ]

    @property
    def line(self) -> str:
        """Broken where there is no value."""
        runs = groupby(enumerate(self.samples), key=lambda pair: pair[1].value is not None)
        return "".join(
            "M" + "L".join(f"{self.x(at)} {self.y(each.value or 0)}" for at, each in run) + "h0"
            for has_value, run in runs
            if has_value
        )

    @property
    def band(self) -> str:
        known = [
            (self.x(at), each)
            for at, each in enumerate(self.samples)
            if (each.low, each.high) != (None, None)
        ]
        if len(known) == len(self.samples) and len({(each.low, each.high) for _, each in known}) == 1:
            known = [(0, known[0][1]), (100, known[0][1])]
        elif len(known) == 1:
            known = [(97, known[0][1]), (101, known[0][1])]
        above = [f"{x} {0 if each.high is None else self.y(each.high)}" for x, each in known]
        below = [f"{x} {100 if each.low is None else self.y(each.low)}" for x, each in reversed(known)]
        return "M" + "L".join([*above, *below]) + "Z" if known else ""

    def dots(self, *, breaches: bool) -> str:
        """A line of no length with round ends stays round however the frame is stretched."""
        return "".join(
            f"M{self.x(at)} {self.y(each.value)}h0"
            for at, each in enumerate(self.samples)
            if each.value is not None
            and each.is_breach == breaches
            and (breaches or len(self.samples) <= _MOST_DOTS)
        )
