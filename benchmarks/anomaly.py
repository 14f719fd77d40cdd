"""How often `anomaly` alerts on healthy series, and how often it catches a shift of six standard deviations.

python benchmarks/anomaly.py --seeds 1000-1199
"""

import argparse
import math
import random
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from semantic_contracts.spec.metric import Anomaly
from semantic_contracts.stats.forecast import forecast, rhythm_of
from semantic_metrics.spec.grains import Grain

METRICS = 80
SHIFT = 6
FLOOR = Anomaly().min_change_percent
DAYS = rhythm_of(Grain.DAY).history


class Series(NamedTuple):
    history: list[float | None]
    today: float
    deviation: float
    """The true standard deviation of today's value."""


def levels(chance: random.Random) -> list[float]:
    """A linear or compound trend, with weekly seasons that add to it or multiply it."""
    growth, compound = chance.uniform(-0.003, 0.008), chance.random() < 0.5
    trend = [math.exp(growth * day) if compound else 1 + growth * day for day in range(DAYS + 1)]
    weekend = chance.choice([1, chance.uniform(0.6, 1.4), chance.uniform(0.15, 0.5)])
    week = [chance.uniform(0.9, 1.1) * (weekend if day >= 5 else 1) for day in range(7)]
    first = chance.randrange(7)
    seasons = [week[(first + day) % 7] for day in range(DAYS + 1)]
    if chance.random() < 0.5:
        return [level * season for level, season in zip(trend, seasons, strict=True)]
    return [level + (season - 1) * min(trend) for level, season in zip(trend, seasons, strict=True)]


def with_noise(chance: random.Random, means: list[float]) -> Series:
    """Noise is constant, or grows with the level or its root. It is 2% to 12% of the lowest level."""
    size, power, unit = chance.uniform(0.02, 0.12), chance.choice([0, 0.5, 1]), 10 ** chance.uniform(-1, 6)
    lowest = min(means)
    deviations = [unit * size * lowest * (mean / lowest) ** power for mean in means]
    values = [chance.gauss(unit * mean, deviation) for mean, deviation in zip(means, deviations, strict=True)]
    return Series([*values[:-1]], values[-1], deviations[-1])


def plain(chance: random.Random) -> Series:
    return with_noise(chance, levels(chance))


def with_gaps(chance: random.Random) -> Series:
    series = plain(chance)
    return series._replace(history=[None if chance.random() < 0.1 else past for past in series.history])


def with_outliers(chance: random.Random) -> Series:
    series = plain(chance)
    for day in chance.sample(range(DAYS), chance.randint(1, 4)):
        series.history[day] = (series.history[day] or 0) * chance.choice([0, 0.4, 2, 100])
    return series


def with_level_shift(chance: random.Random) -> Series:
    start, factor = chance.randint(7, DAYS - 10), chance.choice([0.5, 0.7, 1.4, 2])
    return with_noise(chance, [mean * factor ** (day >= start) for day, mean in enumerate(levels(chance))])


def four_weeks(chance: random.Random) -> Series:
    series = plain(chance)
    return series._replace(history=series.history[-28:])


def small_counts(chance: random.Random) -> Series:
    def poisson(mean: float) -> float:
        count, waited = 0, chance.expovariate(1)
        while waited < mean:
            count, waited = count + 1, waited + chance.expovariate(1)
        return count

    unit = chance.uniform(0.5, 20)
    means = [unit * level for level in levels(chance)]
    return Series([poisson(mean) for mean in means[:-1]], poisson(means[-1]), math.sqrt(means[-1]))


FAMILIES: dict[str, Callable[[random.Random], Series]] = {
    "trend, seasons and noise": plain,
    "a tenth of days missing": with_gaps,
    "1 to 4 past outliers": with_outliers,
    "a past level shift": with_level_shift,
    "four weeks of history": four_weeks,
    "counts of 0.5 to 20 a day": small_counts,
}


def measure(family: str, seeds: range) -> Counter[str]:
    tally: Counter[str] = Counter()
    for seed in seeds:
        chance, alerts = random.Random(f"{family} {seed}"), False
        for _ in range(METRICS):
            series = FAMILIES[family](chance)
            began = time.process_time()
            band = forecast(series.history, Grain.DAY, FLOOR)
            tally["microseconds"] += round((time.process_time() - began) * 1e6)
            alerts |= not band.holds(series.today)
            shift = SHIFT * series.deviation
            # A count cannot fall below zero, and such a shift would be too easy to catch.
            falls = chance.random() < 0.5 and series.today >= shift
            shifted = series.today + (-shift if falls else shift)
            if band.holds(shifted):
                tally["under the floor"] += not forecast(series.history, Grain.DAY, 0).holds(shifted)
            else:
                tally["caught"] += 1
        tally["alerting runs"] += alerts
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="1000-1199", metavar="A-B", help="each seed is one run")
    options = parser.parse_args()
    first, _, last = options.seeds.partition("-")
    seeds = range(int(first), int(last or first) + 1)

    print(f"{len(seeds)} runs of {METRICS} metrics\n")
    print(f"{'series':28}{'runs that alert':>17}{'shifts caught':>15}{'with no floor':>15}{'ms a run':>10}")
    for family in FAMILIES:
        tally = measure(family, seeds)
        alerting, cost = tally["alerting runs"] / len(seeds), tally["microseconds"] / len(seeds) / 1000
        caught, hidden = (tally[key] / len(seeds) / METRICS for key in ("caught", "under the floor"))
        print(f"{family:28}{alerting:>17.1%}{caught:>15.1%}{caught + hidden:>15.1%}{cost:>10.0f}", flush=True)


if __name__ == "__main__":
    main()
