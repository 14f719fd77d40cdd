"""Times whole processes, in turns, once each has given the right answer."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

_QUIET = {
    "DO_NOT_TRACK": "1",
    "SODA_CORE_TELEMETRY_ENABLED": "false",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
}
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"
} | _QUIET


class Cost(NamedTuple):
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes:,.0f} MiB"


@dataclass(frozen=True)
class Work:
    folder: Path
    command: Sequence[object]
    is_right: Callable[[str], bool]
    prepare: Callable[[], object] = lambda: None
    environment: Mapping[str, str] = field(default_factory=dict)

    def run(self) -> Cost:
        self.prepare()
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self.folder,
                env={**ENVIRONMENT, **self.environment},
                stdout=output,
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            output.seek(0)
            if not self.is_right(text := output.read()):
                raise SystemExit(f"{self.command} gave a wrong answer:\n{text[:3000]}")
        return Cost(seconds, usage.ru_maxrss / 1024)


def compare(*works: Work, runs: int, warms_up: bool = True) -> list[Cost]:
    """Medians. The untimed round compiles bytecode and fills the disk's cache."""
    for work in works if warms_up else ():
        work.run()
    rounds = [[work.run() for work in works] for _ in range(runs)]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]
