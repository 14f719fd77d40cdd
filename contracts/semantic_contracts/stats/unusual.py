"""Whether a day's figure is one that its own history never showed. The manual explains the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist, median
from typing import NamedTuple

FEWEST_DAYS = 7
_FALSE_ALARMS_A_RUN = 0.005
_HEAVY_TAILS = 1.3
_BEYOND_THE_RECORD = 1.5
_LONGEST_UNSEEN_FAULT = 14


class Share(NamedTuple):
    part: float
    whole: float

    @property
    def value(self) -> float:
        return self.part / self.whole if self.whole else 0

    @property
    def rest(self) -> "Share":
        return Share(self.whole - self.part, self.whole)


def spread(values: Sequence[float]) -> float:
    """A standard deviation that earlier incidents do not inflate, widened where it rests on few values."""
    middle = median(values)
    return 1.4826 * median(abs(value - middle) for value in values) * math.sqrt(1 + 8 / len(values))


def surprise(seen: Share, rate: float) -> float:
    """Minus the log of a bound on the chance of so uneven a count, if rows were drawn at that rate."""
    rate = min(max(rate, 1e-9), 1 - 1e-9)
    pairs = ((seen.part, rate), (seen.rest.part, 1 - rate))
    return sum(count * math.log(count / (seen.whole * expected)) for count, expected in pairs if count > 0)


def record(value: float, past: Sequence[float], settled: int = 0) -> float:
    """The furthest that the past went towards `value`. `past` is oldest first, and ends the day before.

    One earlier incident is forgiven. So are the last days if they are like this one, since a first run may
    come upon a fault that is days old; but not the first `settled`, which are known to be sound.
    """
    middle, end = median(past), len(past)
    while end > max(settled, len(past) - _LONGEST_UNSEEN_FAULT, 2):
        if abs(past[end - 1] - value) >= abs(past[end - 1] - middle):
            break
        end -= 1
    furthest = sorted(past[:end], reverse=value > middle)
    return furthest[1] if len(furthest) >= FEWEST_DAYS else furthest[0]


@dataclass(frozen=True)
class Budget:
    """One chance of a false alarm for a whole run, shared among all its tests."""

    tests: int

    @cached_property
    def surprise(self) -> float:
        return math.log(max(self.tests, 1) / _FALSE_ALARMS_A_RUN)

    @cached_property
    def deviations(self) -> float:
        return _HEAVY_TAILS * NormalDist().inv_cdf(1 - _FALSE_ALARMS_A_RUN / max(self.tests, 1))

    def is_outside(
        self, value: float, past: Sequence[float], least: float, noise: float, settled: int
    ) -> bool:
        """`least` is the smallest move that counts, and `noise` what chance alone does to the value."""
        middle = median(past)
        if (move := abs(value - middle)) <= least:
            return False
        beyond = _BEYOND_THE_RECORD * abs(record(value, past, settled) - middle)
        return move > max(beyond, self.deviations * max(spread(past), noise))

    def has_risen(self, seen: Share, past: Sequence[Share], least: float, settled: int) -> bool:
        """Rows come in clusters, so a share must be beyond both chance and its own swings from day to day."""
        values = [each.value for each in past if each.whole]
        if not values or seen.value - median(values) < least:
            return False
        rate = max(record(seen.value, values, settled), 1 / (sum(each.whole for each in past) + 1))
        if seen.value <= rate or surprise(seen, rate) < self.surprise:
            return False
        return self.is_outside(_steadied(seen.value), list(map(_steadied, values)), 0, 0, settled)


def _steadied(share: float) -> float:
    """On this scale a share swings about as much near its ends as in the middle."""
    return math.asin(math.sqrt(min(max(share, 0), 1)))
