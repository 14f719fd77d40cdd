"""Loads public data a day at a time, plants faults, and counts what `check` catches and what it invents.

python -m benchmarks.public_data --seed 11 --verbose
"""

import argparse
import gc
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.public_data.warehouse import DATA_SETS, DataSet, Warehouse
from semantic import Finding

HISTORY, PLAYED = 90, 60
LARGE, SMALL = 0.25, 0.05
_HONEST = ("missing_rows", "volume", "share", "segment")
Values = dict[date, dict[str, float]]


def far_off(values: Values, day: date) -> set[str]:
    """The metrics that are a quarter away from their median on that weekday in the eight weeks before."""
    usual = {
        name: median(values[day - timedelta(weeks=n)][name] for n in range(1, 9)) for name in values[day]
    }
    return {
        name for name, value in values[day].items() if abs(value - usual[name]) > LARGE * abs(usual[name])
    }


def is_false(alert: Finding, moved: set[str]) -> bool:
    """On sound data an alert is right only if its metric is far off, and it blames no pipeline."""
    blames = bool(alert.evidence) and alert.evidence[0].symptom not in _HONEST
    is_of_a_move = alert.kind.traits.judges_value or alert.kind in ("data_fault", "freshness")
    return blames or not is_of_a_move or moved.isdisjoint(alert.metrics)


def first_cause(alerts: list[Finding]) -> str:
    causes = Counter(alert.causes[0] if alert.causes else alert.subject for alert in alerts)
    return causes.most_common(1)[0][0]


def play(data: DataSet, has_contracts: bool, seed: int, scratch: Path) -> Iterator[tuple[str, bool, str]]:
    """For each healthy run and each fault: what is counted, whether it holds, and a line to print if not."""
    chance = random.Random(f"{data.name} {seed}")
    start = data.first_day + timedelta(
        chance.randrange((data.last_day - data.first_day).days - HISTORY - PLAYED)
    )
    days = [start + timedelta(HISTORY + n) for n in range(PLAYED)]
    whole = Warehouse.create(data, scratch / "whole")
    whole.load(start, days[-1])
    values = whole.values(start, days[-1])
    with_rows = [day for day in days if any(values[day].values())]
    faults = [(chance.choice(with_rows), fault) for fault in data.faults]

    site, eve = Warehouse.create(data, scratch / "site"), days[0] - timedelta(1)
    site.load(start, eve)
    if has_contracts:
        site.init(eve)
    known = {alert.id for alert in site.alerts(eve, set())}
    for day in days:
        before, earlier = site.copy(scratch / "before"), known
        site.load(day, day)
        alerts = site.alerts(day, earlier)
        known = site.open_findings()
        false = [alert.message for alert in alerts if is_false(alert, far_off(values, day))]
        yield "healthy runs with no false alarm", not false, f"{day}: {'; '.join(false)}"
        for fault in (fault for when, fault in faults if when == day):
            broken = before.copy(scratch / "broken")
            broken.load(day, day, fault.sql)
            true = values[day][fault.metric]
            move = abs(broken.values(day, day)[day][fault.metric] / true - 1) if true else 0
            if move >= SMALL:
                anyway = {alert.message for alert in alerts}
                told = [each for each in broken.alerts(day, earlier) if each.message not in anyway]
                told = [each for each in told if fault.metric in each.metrics]
                size, line = "large" if move >= LARGE else "small", f"{day}: {move:.0%} by {fault.sql}"
                yield f"{size} faults caught", bool(told), line
                yield (
                    f"{size} faults with the true cause first",
                    bool(told) and first_cause(told) in fault.causes,
                    line,
                )


def count(seed: int, verbose: bool, run: tuple[str, bool]) -> Counter[tuple[str, bool]]:
    gc.set_threshold(1_000_000, 20, 1000)  # As the command does.
    tally = Counter[tuple[str, bool]]()
    with tempfile.TemporaryDirectory() as scratch:
        for what, holds, line in play(DataSet.read(run[0]), run[1], seed, Path(scratch)):
            tally[what, holds] += 1
            if verbose and not holds:
                print(f"{run[0]}, {'init' if run[1] else 'bare'}: not among {what}: {line}", flush=True)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=11, help="picks the months, and the day of each fault")
    parser.add_argument("--data", nargs="+", choices=DATA_SETS, default=DATA_SETS)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    for name in options.data:
        DataSet.read(name).obtain()
    runs = [(name, has_contracts) for name in options.data for has_contracts in (False, True)]
    with ProcessPoolExecutor() as pool:
        tallies = list(pool.map(partial(count, options.seed, options.verbose), runs))
    modes = [sum(tallies[place::2], Counter()) for place in (0, 1)]
    print("| | No contracts | After `init` |\n| --- | --- | --- |")
    for what in sorted({what for what, _ in modes[0]}):
        cells = (f"{mode[what, True]} of {mode[what, True] + mode[what, False]}" for mode in modes)
        print(f"| {what.capitalize()} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
