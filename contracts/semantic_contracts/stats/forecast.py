"""The band in which the next value of a series is expected, from its own history."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import NormalDist, median, quantiles
from typing import NamedTuple

from semantic_contracts.stats.seasonal_fit import Column, SeasonalFit, Shape
from semantic_metrics.spec.grains import Grain

History = Sequence[float | None]
"""Oldest first, up to the period before the one that is judged."""

# A false alarm in about one run of 40, whether it has 80 such rules or more.
_FALSE_ALARMS_A_RUN = 0.024
_FEWEST_RULES = 80
_FEWEST_CYCLES = 3
_FEWEST_VALUES = 8
_FEWEST_FOR_SKEW = 28
_SKEW = 1.75
_LARGEST_LOG = 700
_USUALLY = 0.9
_LEAST_ERROR_OF_COUNTS = 0.5


class Rhythm(NamedTuple):
    history: int
    """How many periods are looked back on."""
    seasons: tuple[int, ...] = (1,)
    """Lengths of cycle. The first that the history can support is used."""
    shift_lasts: int = 3
    """After this many periods, a new level is the normal one."""


_RHYTHMS = {
    Grain.HOUR: Rhythm(5 * 168, (168, 24), 24),
    Grain.DAY: Rhythm(12 * 7, (7,), 7),
    Grain.WEEK: Rhythm(26),
    Grain.MONTH: Rhythm(48, (12, 1)),
    Grain.QUARTER: Rhythm(20, (4, 1)),
    Grain.YEAR: Rhythm(12),
}
_WITHIN_THE_HOUR = Rhythm(120, shift_lasts=30)


class Band(NamedTuple):
    expected: float
    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


class TooLittleHistoryError(Exception):
    """Its text says what is lacking."""


def rhythm_of(grain: Grain) -> Rhythm:
    return _RHYTHMS.get(grain, _WITHIN_THE_HOUR)


def forecast(
    history: History, grain: Grain, min_change_percent: float, rules: int = 1, thinness: float = 1
) -> Band:
    """`thinness` is how many times fewer rows than usual the value rests on."""
    limit = NormalDist().inv_cdf(1 - _FALSE_ALARMS_A_RUN / max(rules, _FEWEST_RULES) / 2)
    band = _band(history, grain, min_change_percent, limit, thinness)
    if (floor := _floor_if_skewed(history, grain)) is None:
        return band
    # Delays and order values have a long upper tail, and are about even on a scale of logs.
    logs = [None if value is None else math.log(value - floor) for value in history]
    high = math.exp(min(_band(logs, grain, 0, limit, thinness).high, _LARGEST_LOG)) + floor
    return band._replace(high=max(high, band.high))


def _floor_if_skewed(history: History, grain: Grain) -> float | None:
    """A value somewhat below all others, where the series strays much further up than down."""
    season, by_phase = rhythm_of(grain).seasons[-1], defaultdict(list)
    for time, value in enumerate(history):
        if value is not None:
            by_phase[time % season].append(value)
    values = [value for each in by_phase.values() for value in each]
    if len(values) < _FEWEST_FOR_SKEW:
        return None
    low, *_, high = quantiles((value - median(each) for each in by_phase.values() for value in each), n=10)
    floor = min(values) - (median(values) - min(values)) / 2
    floor = max(floor, 0) if min(values) > 0 else floor
    return floor if 0 < -low < high / _SKEW and floor < min(values) else None


def _band(history: History, grain: Grain, min_change_percent: float, limit: float, thinness: float) -> Band:
    times = [time for time, value in enumerate(history) if value is not None] + [len(history)]
    values = [float(value) for value in history if value is not None]
    season = _season(times, grain)
    # Fitting in units of a typical value keeps the squares of very large and very small ones finite.
    unit = median(abs(value) for value in values if value) if any(values) else 1.0
    scaled = [value / unit for value in values]
    fits = (
        SeasonalFit(times, scaled, season, shape).best(rhythm_of(grain).shift_lasts)
        for shape in _shapes(times, scaled, season)
    )
    fit = min(fits, key=lambda fit: fit.cost)
    # The fit leaves rounding dust, which must not put an unchanged value outside a band of no width.
    expected, error = round(fit.expected, 12) * unit + 0.0, fit.error * unit
    if _are_counts(values) and len(set(values)) > 1:
        error = max(error, _LEAST_ERROR_OF_COUNTS)

    below = above = _student_limit(limit, fit.degrees) * error * math.sqrt(max(thinness, 1))
    never_negative = min(values) >= 0
    if never_negative:
        expected = max(expected, 0.0)
        # Counts and sums have a longer tail upward, the more so the nearer they are to zero.
        above += (limit**2 - 1) / 6 * error * (error / max(expected, error))
    least = max(abs(expected) * min_change_percent / 100, _reach_of_rare_events(values))
    low, high = expected - max(below, least), expected + max(above, least)
    return Band(expected, max(low, 0.0) if never_negative else low, high)


def usually_has_value(history: History, grain: Grain) -> bool:
    """Whether periods like the next one have a value. An outage does not become usual by lasting."""
    times = [time for time, value in enumerate(history) if value is not None]
    if not times:
        return False
    season = rhythm_of(grain).seasons[-1] if grain != Grain.HOUR else rhythm_of(grain).seasons[0]
    like = [history[time] for time in range(times[0], times[-1] + 1) if (len(history) - time) % season == 0]
    return bool(like) and sum(value is not None for value in like) >= _USUALLY * len(like)


def may_count_nothing(history: History, band: Band) -> bool:
    """A small count has no rows now and then, and so no value."""
    return band.holds(0) and _are_counts([value for value in history if value is not None])


def _season(times: Sequence[int], grain: Grain) -> int:
    *known, target = times
    for season in rhythm_of(grain).seasons:
        phases = Counter(time % season for time in known)
        like, needed = phases[target % season], _FEWEST_CYCLES if season > 1 else _FEWEST_VALUES
        if like >= needed and len(known) - len(phases) >= _FEWEST_VALUES - 1:
            return season
    if like >= needed:
        raise TooLittleHistoryError(f"only {len(known)} earlier {grain}s have a value")
    alike = {1: "", 7: " on the same weekday", 24: " at the same time of day"}[season]
    raise TooLittleHistoryError(f"it needs {needed} earlier {grain}s{alike} with a value, and has {like}")


def _shapes(times: Sequence[int], values: Sequence[float], season: int) -> Iterator[Shape]:
    """Seasons add or multiply. Noise is constant, or grows as a count's does, or grows with the level."""
    even = [1.0] * len(times)
    yield Shape(even, even, even)
    sizes = [abs(value) for value in values]
    if not median(sizes):
        return
    floor = median(sizes) / 100
    sizes = [max(size, floor) for size in sizes]
    ratios = defaultdict(list)
    for time, size, around in zip(times, sizes, _running_median(sizes, min(season, 24) // 2), strict=False):
        ratios[time % season].append(size / around)
    by_phase = {phase: median(each) for phase, each in ratios.items()}
    factors = [by_phase[time % season] for time in times]
    trend = _running_median([size / factor for size, factor in zip(sizes, factors, strict=False)], 7)
    levels = [level * factor for level, factor in zip([*trend, trend[-1]], factors, strict=True)]
    roots = [math.sqrt(level) for level in levels]
    for swing in (even, factors) if season > 1 else (even,):
        yield from (Shape(swing, factors, noise) for noise in (even, roots, levels))


def _running_median(values: Column, reach: int) -> Column:
    return [median(values[max(at - reach, 0) : at + reach + 1]) for at in range(len(values))]


def _student_limit(normal: float, degrees: int) -> float:
    """A closed form for Student's quantile, within a few percent from five degrees of freedom up."""
    return math.sqrt(degrees * math.expm1(normal**2 * (degrees - 1.5) / (degrees - 1) ** 2))


def _are_counts(values: Sequence[float]) -> bool:
    return all(value >= 0 and value == int(value) for value in values)


def _reach_of_rare_events(values: Sequence[float]) -> float:
    """Where a series rests on one value and now and then leaves it, as refunds do, leaving is no outlier."""
    rest, count = Counter(values).most_common(1)[0]
    events = [abs(value - rest) for before, value in pairwise(values) if before == rest != value]
    return 2 * max(events) if count > len(values) * 0.75 and len(events) >= 3 else 0.0
