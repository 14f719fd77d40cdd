"""One seed: a run of healthy days, with one incident of each kind on a branch off it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from semantic import Finding
from simulation.faults import KINDS, Fault
from simulation.shop import Shop, write_world

_HEALTHY_RUNS = 6
_LEAST_MOVE = 0.25
_MOST_DRAWS = 20
_METRIC_KINDS = ("value_range", "max_change", "anomaly")


@dataclass(frozen=True)
class HealthyRun:
    day: int
    alerts: Sequence[Finding]
    """What the run before did not have. On the first run, every finding."""


@dataclass(frozen=True)
class Incident:
    day: int
    kind: str
    fault: Fault
    move: str
    findings: Sequence[Finding]
    """Those of the next run that it would not have had anyway."""

    @property
    def alerts(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level in ("warn", "fail")]

    @property
    def blamed(self) -> str | None:
        """The cause that most metric findings put first, else the first upstream finding. A tie is none."""
        effects = [finding for finding in self.alerts if finding.kind in _METRIC_KINDS]
        votes = Counter(finding.causes[0] for finding in effects if finding.causes).most_common(2)
        if votes:
            return None if len(votes) == 2 and votes[0][1] == votes[1][1] else votes[0][0]
        return next((finding.subject for finding in self.alerts if finding.kind not in _METRIC_KINDS), None)

    @property
    def explained(self) -> bool:
        return self.blamed in self.fault.causes


def play(seed: int, folder: Path) -> Iterator[HealthyRun | Incident]:
    chance = Random(f"incidents {seed}")
    first = chance.randint(88, 108)
    days = range(first, first + _HEALTHY_RUNS)
    schedule = {kind: chance.choice(days[1:]) for kind in KINDS}
    write_world(folder / "world.duckdb", seed, days.stop)
    shop = Shop.open(folder / "healthy", folder / "world.duckdb")
    shop.load(0, first - 1)

    known: set[str] = set()
    for day in days:
        eve = shop.branch(folder / "eve")
        shop.load(day, day)
        findings = shop.check(day)
        yield HealthyRun(day, [finding for finding in findings if finding.id not in known])
        known = {finding.id for finding in findings}

        kinds = [kind for kind in KINDS if schedule[kind] == day]
        healthy = shop.values(day) if kinds else {}
        for kind in kinds:
            broken, fault, move = _break(eve, day, kind, healthy, Random(f"{kind} {seed}"))
            yield Incident(day, kind, fault, move, [new for new in broken.check(day) if new.id not in known])


def _break(
    eve: Shop, day: int, kind: str, healthy: Mapping[str, float], chance: Random
) -> tuple[Shop, Fault, str]:
    """Draw until a fault really moves a metric, whether or not that metric has a contract."""
    for _ in range(_MOST_DRAWS):
        fault, broken = KINDS[kind](chance), eve.branch(eve.root.with_name("broken"))
        fault.strike(broken, day)
        moves = {
            name: value / healthy[name] - 1 for name, value in broken.values(day).items() if healthy[name]
        }
        metric = max(moves, key=lambda name: abs(moves[name]))
        if abs(moves[metric]) >= _LEAST_MOVE:
            return broken, fault, f"{metric} {moves[metric]:+.0%}"
    raise RuntimeError(f"no {kind} moved a metric in {_MOST_DRAWS} draws")
