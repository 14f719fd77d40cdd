"""The bounds that a series suggests: room for seasons, growth and noise, but none for a halving."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from statistics import median
from typing import NamedTuple

_ROOM = 0.25
_JUST_OVER_HALF = 0.56  # Still over half after it is rounded down to two digits.
_SIGMAS_PER_MAD = 1.4826
# The lowest of a few dozen values is about two deviations down, so this puts the bound near four.
_SIGMAS_OF_ROOM = 1.75


class ProposedRange(NamedTuple):
    low: Decimal
    high: Decimal
    lowest: float
    highest: float
    outliers: int = 0
    """How many values were set aside as past incidents."""


def band_of(series: Sequence[float], season: int = 1) -> ProposedRange | None:
    """Oldest first. None where the series is so unsteady that its band would hide a halving."""
    if median(series) < 0 and max(series) <= 0:
        mirror = band_of([-value for value in series], season)
        return mirror and ProposedRange(
            -mirror.high, -mirror.low, -mirror.highest, -mirror.lowest, mirror.outliers
        )
    steps = [abs(later - earlier) for earlier, later in zip(series, series[season:], strict=False)]
    noise = _SIGMAS_OF_ROOM * _SIGMAS_PER_MAD * median(steps) / math.sqrt(2)
    values = _without_incidents(series, noise)
    lowest, highest = min(values), max(values)
    seen = (lowest, highest, len(series) - len(values))
    if lowest < 0:  # It swings around zero, as a growth rate does, so half of it means nothing.
        room = max(noise, 2 * _ROOM * (highest - lowest))
        return ProposedRange(rounded_down(lowest - room), rounded_up(highest + room), *seen)

    stretch = max(len(values) // 3 // season, 1) * season
    earlier, typical = median(values[:stretch]), median(values[-stretch:])
    if lowest == 0:
        return None
    trend = typical / earlier
    safe = min(lowest - noise, lowest * 0.95)
    roomy = min(safe, lowest * (1 - _ROOM) * min(trend, 1))
    low = rounded_down(max(roomy, min(safe, highest * _JUST_OVER_HALF)))
    high = (highest + max(noise, highest * _ROOM)) * min(max(trend, 1) ** 2, 2)
    return ProposedRange(low, rounded_up(high), *seen) if low > typical / 2 else None


def band_around(value: float) -> ProposedRange:
    room = abs(value) * _ROOM
    return ProposedRange(rounded_down(value - room), rounded_up(value + room), value, value)


def _without_incidents(series: Sequence[float], noise: float) -> list[float]:
    """At most one value in twenty is set aside at each end, and only if it is far from all the rest."""
    ordered, spare = sorted(series), len(series) // 20
    low, high = ordered[spare], ordered[-1 - spare]
    floor, ceiling = low - max(2 * noise, abs(low) * _ROOM), high + max(2 * noise, abs(high) * 2 * _ROOM)
    return [value for value in series if floor <= value <= ceiling]


def rounded_down(value: float) -> Decimal:
    return Context(prec=2, rounding=ROUND_FLOOR).create_decimal(f"{value:.12g}")


def rounded_up(value: float) -> Decimal:
    return Context(prec=2, rounding=ROUND_CEILING).create_decimal(f"{value:.12g}")
