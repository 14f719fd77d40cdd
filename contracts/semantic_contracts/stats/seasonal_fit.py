"""Weighted least squares of a series on its seasons and a trend, with outliers and level shifts set apart."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import itemgetter, mul, truediv
from statistics import median
from typing import NamedTuple

Column = list[float]
"""An entry for each period of the history that has a value, and a last one for the period to predict."""

# What a term must gain, in variances. An outlier or a shift is the best of many tries, so it needs more.
_PRICE_OF_EVENT = 15.0
_PRICE_OF_CURVE = 7.0
_MOST_TERMS = 10
_FEWEST_DEGREES = 5
_MEDIAN_SQUARE_OF_NORMAL = 0.455
_ROUNDING = 1e-9


class Fit(NamedTuple):
    expected: float
    error: float
    """The standard error of the next value: its noise, and what the fit itself may be off by."""
    degrees: int
    cost: float
    """Minus twice the log likelihood, plus the price of each added term. Lower is better."""


class Shape(NamedTuple):
    """One guess at how a series is made."""

    swing: Column
    """How strongly each period follows the trend: all alike, or in proportion to its season."""
    jump: Column
    """Likewise, how strongly it follows a level shift."""
    noise: Column
    """The size of each period's noise, up to a common factor."""


class SeasonalFit:
    """Columns are divided by the noise and kept orthonormal, so that adding a term needs no new solution."""

    def __init__(self, times: Sequence[int], values: Sequence[float], season: int, shape: Shape) -> None:
        """`times` ends with the period to predict, so it is one longer than `values`."""
        self._times, self._noise, self._count = times, shape.noise, len(values)
        self._phases = [time % season for time in times]
        self._swing = list(map(truediv, shape.swing, shape.noise))
        self._jump = list(map(truediv, shape.jump, shape.noise))
        weights = dict.fromkeys(self._phases, 0.0)
        for phase, noise in zip(self._phases[:-1], shape.noise, strict=False):
            weights[phase] += noise**-2
        # The seasons' columns do not overlap, so one list holds them all.
        self._seasons = [
            1 / noise / math.sqrt(weights[phase])
            for phase, noise in zip(self._phases, shape.noise, strict=True)
        ]
        self._degrees = self._count - len(weights)
        self._terms: list[Column] = []
        self._price = 0.0
        self._shifts: set[int] = set()
        scaled = [value / noise for value, noise in zip([*values, 0.0], shape.noise, strict=True)]
        self._least_variance = (_ROUNDING * median(map(abs, scaled))) ** 2 or _ROUNDING**2
        self._residuals = self._unexplained(scaled)
        self._add([swing * time for swing, time in zip(self._swing, times, strict=True)])

    def best(self, shift_lasts: int) -> Fit:
        """A level shift counts towards the prediction once it is `shift_lasts` periods old."""
        best = self._fit()
        while len(self._terms) <= _MOST_TERMS and self._degrees > _FEWEST_DEGREES:
            # Outliers hide each other from the plain variance. The median says whether to look further.
            typical = median(residual**2 for residual in self._residuals[:-1]) / _MEDIAN_SQUARE_OF_NORMAL
            variance = max(min(typical, self._variance()), self._least_variance)
            candidates = [
                (gain / variance - price, price, column) for gain, price, column in self._offers(shift_lasts)
            ]
            worth, price, column = max(candidates, key=itemgetter(0))
            if worth <= 0:
                break
            self._add(column)
            if column[-1] and price == _PRICE_OF_EVENT:
                self._shifts.add(next(index for index, entry in enumerate(column) if entry))
            # With few values to spare, chance alone makes a term look better.
            self._price += price * self._count / self._degrees
            best = min(best, self._fit(), key=lambda fit: fit.cost)
        return best

    def _offers(self, shift_lasts: int) -> Iterator[tuple[float, float, Column]]:
        """The best term of each kind, with the sum of squares that it would explain and its price."""
        gain, at = max(self._outlier_gains())
        yield gain, _PRICE_OF_EVENT, [float(index == at) for index in range(self._count + 1)]

        gain, at = max(self._shift_gains())
        has_lasted = self._times[-1] - self._times[at] >= shift_lasts
        yield gain, _PRICE_OF_EVENT, [*[0.0] * at, *self._jump[at:-1], self._jump[-1] * has_lasted]

        curves = [[swing * time**2 for swing, time in zip(self._swing, self._times, strict=True)]]
        for at in self._shifts:  # A shift that scales the level scales the slope too.
            since = (max(time - self._times[at], 0) for time in self._times)
            curves.append(list(map(mul, self._swing, since)))
        for curve in curves:
            rest = self._unexplained(curve)
            gain = _gain(_dot(rest, self._residuals), _dot(rest, rest), _dot(curve, curve))
            yield gain, _PRICE_OF_CURVE, curve

    def _outlier_gains(self) -> Iterator[tuple[float, int]]:
        rows = zip(self._residuals[:-1], self._seasons, *self._terms, strict=False)
        for index, (residual, *entries) in enumerate(rows):
            yield _gain(residual, 1 - math.hypot(*entries) ** 2, 1), index

    def _shift_gains(self) -> Iterator[tuple[float, int]]:
        """Every possible start in one pass, by running sums from the end."""
        jumps = self._jump[-2::-1]
        sums = [accumulate(map(mul, jumps, column[-2::-1])) for column in (self._residuals, *self._terms)]
        by_phase = dict.fromkeys(self._phases, 0.0)
        whole = seasonal = 0.0
        for index, jump, overlap, *known in zip(reversed(range(self._count)), jumps, *sums, strict=True):
            before = by_phase[self._phases[index]]
            after = by_phase[self._phases[index]] = before + jump * self._seasons[index]
            seasonal += after**2 - before**2
            whole += jump**2
            yield _gain(overlap, whole - seasonal - math.hypot(*known) ** 2, whole), index

    def _unexplained(self, column: Column) -> Column:
        overlaps = dict.fromkeys(self._phases, 0.0)
        for phase, overlap in zip(self._phases[:-1], map(mul, column, self._seasons), strict=False):
            overlaps[phase] += overlap
        entries = zip(column, self._phases, self._seasons, strict=True)
        column = [entry - overlaps[phase] * season for entry, phase, season in entries]
        for term in self._terms:
            column = _without(column, term)
        return column

    def _add(self, column: Column) -> None:
        rest = self._unexplained(column)
        if length := math.sqrt(_dot(rest, rest)):
            self._terms.append([entry / length for entry in rest])
            self._residuals = _without(self._residuals, self._terms[-1])
            self._degrees -= 1

    def _variance(self) -> float:
        return max(_dot(self._residuals, self._residuals) / self._degrees, self._least_variance)

    def _fit(self) -> Fit:
        variance, noise = self._variance(), self._noise[-1]
        leverage = sum(column[-1] ** 2 for column in (self._seasons, *self._terms))
        misfit = self._count * math.log(variance * self._degrees) + 2 * sum(map(math.log, self._noise[:-1]))
        return Fit(
            # The period to predict went in as zero, so its residual is minus the prediction.
            expected=-self._residuals[-1] * noise,
            error=math.sqrt(variance * (1 + leverage)) * noise,
            degrees=self._degrees,
            cost=misfit + self._price,
        )


def _dot(left: Column, right: Column) -> float:
    """Over the history only."""
    return float(sum(map(mul, left[:-1], right)))


def _without(column: Column, term: Column) -> Column:
    overlap = _dot(column, term)
    return [entry - overlap * part for entry, part in zip(column, term, strict=True)]


def _gain(overlap: float, new: float, whole: float) -> float:
    """`new` is the part of a column's squared length, `whole`, that the fit does not hold already."""
    return overlap**2 / new if new > _ROUNDING * whole else 0.0
