"""Plays incidents against a simulated shop: are they caught, is the cause named, do healthy runs stay quiet?

python benchmarks/incidents.py --seeds 1000-1019 --verbose
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from simulation.faults import KINDS
from simulation.play import HealthyRun, Incident, play

from semantic import Finding


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    if not (seeds := range(int(first), int(last or first) + 1)):
        raise ValueError(text)
    return seeds


def print_miss(seed: int, outcome: HealthyRun | Incident) -> None:
    findings: Sequence[Finding] = outcome.alerts
    if isinstance(outcome, HealthyRun):
        if not findings:
            return
        headline = "a healthy run alerts"
    elif outcome.explained:
        return
    else:
        findings, result = outcome.findings, f"blamed {outcome.blamed}" if outcome.alerts else "not caught"
        headline = f"{outcome.kind}: {outcome.fault.description} ({outcome.move}): {result}"
    print(f"seed {seed}, day {outcome.day}: {headline}", flush=True)
    for finding in findings:
        causes = f" <- {', '.join(finding.causes)}" if finding.causes else ""
        print(f"    {finding.level} {finding.kind}: {finding.message}{causes}", flush=True)


def print_table(incidents: Sequence[Incident], healthy: Sequence[HealthyRun]) -> None:
    print(f"\n{'incident':22}{'played':>8}{'caught':>9}{'cause first':>13}")
    by_kind = {kind: [each for each in incidents if each.kind == kind] for kind in KINDS}
    for kind, played in {**by_kind, "all": incidents}.items():
        caught, explained = sum(bool(each.alerts) for each in played), sum(each.explained for each in played)
        print(f"{kind:22}{len(played):>8}{caught / len(played):>9.1%}{explained / len(played):>13.1%}")
    alerting = sum(bool(run.alerts) for run in healthy)
    print(f"\nhealthy runs that alert: {alerting} of {len(healthy)} ({alerting / len(healthy):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default="1000-1019", metavar="A-B")
    parser.add_argument(
        "--verbose", action="store_true", help="show each miss, and what was reported instead"
    )
    options = parser.parse_args()

    outcomes = []
    for seed in options.seeds:
        with TemporaryDirectory() as folder:
            for outcome in play(seed, Path(folder)):
                outcomes.append(outcome)
                if options.verbose:
                    print_miss(seed, outcome)
    print_table(
        [outcome for outcome in outcomes if isinstance(outcome, Incident)],
        [outcome for outcome in outcomes if isinstance(outcome, HealthyRun)],
    )


if __name__ == "__main__":
    main()
