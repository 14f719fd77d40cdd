"""Screening 100,000 records of ten fields, one in a hundred of them bad, against loading them."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import pyarrow

import semantic

COUNT = 100_000
_CONTRACT = """dataset: raw.events
schema:
  - {name: id, type: integer, required: true}
  - {name: user_id, type: integer, required: true}
  - {name: status, type: string, enum: [open, paid, void]}
  - {name: channel, type: string, enum: [web, app]}
  - {name: amount, type: double, constraints: [">= 0"]}
  - {name: quantity, type: integer, constraints: ["between 1 and 9"]}
  - {name: email, type: string, format: email}
  - {name: is_gift, type: boolean}
  - {name: note, type: string}
  - {name: sent_at, type: timestamp, required: true}
"""


def _record(n: int) -> dict[str, object]:
    return {
        "id": n,
        "user_id": n % 977,
        "status": ("open", "paid", "void")[n % 3] if n % 100 else "lost",
        "channel": ("web", "app")[n % 2],
        "amount": n % 5000 / 100,
        "quantity": 1 + n % 9,
        "email": f"user{n}@example.com",
        "is_gift": n % 5 == 0,
        "note": f"note {n}" if n % 4 else None,
        "sent_at": f"2026-03-{1 + n % 28:02}T{n % 24:02}:{n % 60:02}:00Z",
    }


def timings(folder: Path) -> dict[str, float]:
    """Median seconds of interleaved runs, in this process. Each load ends in a table of the same types."""
    (folder / "contracts").mkdir(parents=True, exist_ok=True)
    (folder / "semantic.yml").write_text("warehouse: duckdb:///absent.duckdb\n")
    (folder / "contracts/events.yml").write_text(_CONTRACT)
    project, records, engine = (
        semantic.Project.load(folder),
        list(map(_record, range(COUNT))),
        duckdb.connect(),
    )
    table = pyarrow.Table.from_pylist(records)

    def screen(batch: object) -> bool:
        rejected = project.screen("raw.events", batch, notify=False).rejected
        return [each.index for each in rejected] == list(range(0, COUNT, 100))

    def load(batch: pyarrow.Table) -> bool:
        engine.register("batch", batch)
        sql = (
            "create or replace table loaded as select * replace (sent_at::timestamptz as sent_at) from batch"
        )
        return engine.execute(sql).fetchall() == [(COUNT,)]

    works: dict[str, Callable[[], bool]] = {
        "screen mappings": lambda: screen(records),
        "load mappings": lambda: load(pyarrow.Table.from_pylist(records)),
        "screen arrow": lambda: screen(table),
        "load arrow": lambda: load(table),
    }
    seconds: dict[str, list[float]] = {name: [] for name in works}
    for name, work in [*works.items()] * 9:
        start = time.perf_counter()
        if not work():
            raise SystemExit(f"{name} gave a wrong answer")
        seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in seconds.items()}
