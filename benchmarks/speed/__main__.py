"""Prints the table of docs/performance.md. Name some of its parts to run only those."""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path

from benchmarks.speed import workloads
from benchmarks.speed.projects import NOW, write_project
from benchmarks.speed.tables import EXPECTED, write_tables
from benchmarks.speed.timing import ENVIRONMENT, Work, compare

ROOT = Path(__file__).parents[2]
PEERS = Path(__file__).parent / "peers"
SEMANTIC = Path(sys.executable).with_name("semantic")
Row = tuple[str, str, str, str, bool]
"""The work, what was measured, the result, the target, and whether that is met."""


def made(write: Callable[..., None], folder: Path, *arguments: object) -> Path:
    """In another process, because a child's peak memory starts at its parent's."""
    if not folder.exists():
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, folder, *arguments).result()
    return folder


def check_tables(folder: Path, *limit: object) -> Work:
    def is_right(output: str) -> bool:
        found = json.loads(output)["findings"]
        return {f"{f['subject'][4:]} {f['kind']}": f["observed"].get("rows") for f in found} == EXPECTED

    return Work(folder, [*limit, SEMANTIC, "check", "--format", "json"], is_right)


def soda(folder: Path) -> Work:
    command = [ROOT / ".venv-soda/bin/python", PEERS / "run_soda.py"]
    return Work(folder, command, lambda output: json.loads(output) == {"checks": 41, "failed": EXPECTED})


def passes(folder: Path, metrics: int, prepare: Callable[[], object] = lambda: None) -> Work:
    def is_right(output: str) -> bool:
        return (json.loads(output)["status"], len(json.loads(output)["metrics"])) == ("pass", metrics)

    return Work(folder, [SEMANTIC, "check", "--now", NOW, "--format", "json"], is_right, prepare)


def rows(scratch: Path) -> Iterator[Row]:
    small, large, huge = (scratch / f"rows-{n}" for n in (10**4, 10**7, 10**8))
    imports = Work(
        made(write_tables, small, 10**4),
        [sys.executable, PEERS / "import_only.py"],
        lambda text: text == "1\n",
    )
    ours, theirs, floor = compare(check_tables(small), soda(small), imports, runs=9)
    speed, measured = (
        theirs.seconds / ours.seconds,
        f"{ours}; Soda {theirs}; imports alone {floor.seconds:.2f} s",
    )
    yield "`check`, 10,000 rows", measured, f"{speed:.1f} times as fast", "1.8", speed >= 1.8

    ours, theirs = compare(check_tables(made(write_tables, large, 10**7)), soda(large), runs=7)
    speed, memory = theirs.seconds / ours.seconds, ours.mebibytes / theirs.mebibytes
    yield (
        "`check`, 10 million rows",
        f"{ours}; Soda {theirs}",
        f"{speed:.1f} times as fast",
        "2.5",
        speed >= 2.5,
    )
    yield "the same, memory", "", f"{memory:.2f} of Soda's", "0.5", memory <= 0.5

    limited = check_tables(made(write_tables, huge, 10**8), "prlimit", f"--data={2 * 10**9}")
    most, ours = compare(limited, check_tables(large), runs=3)
    growth = most.seconds / ours.seconds
    yield (
        "`check`, 100 million rows, under 2 GB",
        str(most),
        f"{growth:.1f} times 10 million",
        "12",
        growth <= 12,
    )


def metrics(scratch: Path) -> Iterator[Row]:
    one, thirty = (made(workloads.write_metrics, scratch / f"metrics-{n}", n) for n in (1, 30))
    few, many = compare(passes(one, 1), passes(thirty, 30), runs=5)
    growth = many.seconds / few.seconds
    yield (
        "`check`, 30 metrics over one model",
        f"{many}; one metric {few}",
        f"{growth:.1f} times one",
        "2",
        growth <= 2,
    )


def query(scratch: Path) -> Iterator[Row]:
    shop, programs = made(workloads.write_shop, scratch / "shop"), ROOT / ".venv-metricflow/bin"
    subprocess.run(
        [programs / "dbt", "--quiet", "--no-version-check", "run"], cwd=shop, env=ENVIRONMENT, check=True
    )
    expected = workloads.shop_revenue(shop)

    def is_right(table: str) -> bool:
        return float(list(csv.reader(table.splitlines()))[1][0]) == expected

    ours, theirs = compare(
        Work(shop, [SEMANTIC, "query", "revenue", "--format", "csv"], is_right),
        Work(
            shop,
            [programs / "mf", "query", "--metrics", "revenue", "--csv", "out.csv"],
            lambda _: is_right((shop / "out.csv").read_text()),
        ),
        runs=5,
    )
    speed = theirs.seconds / ours.seconds
    yield "`query`, one metric", f"{ours}; `mf query` {theirs}", f"{speed:.1f} times as fast", "5", speed >= 5


def models(scratch: Path) -> Iterator[Row]:
    projects = {60 * n: made(write_project, scratch / f"models-{n}", n) for n in (1, 10, 100)}

    def forget(size: int) -> Callable[[], None]:
        return lambda: shutil.rmtree(projects[size] / ".semantic", ignore_errors=True)

    def lineage(size: int) -> Work:
        def is_right(output: str) -> bool:
            last = output[output.rindex('"metrics": {') :]
            return last.count('"sources"') == size // 2 and last.count('orders.status"') == size // 6

        return Work(projects[size], [SEMANTIC, "lineage", "--format", "json"], is_right, forget(size))

    parse = Work(projects[600], [sys.executable, PEERS / "parse_only.py"], lambda output: output == "600\n")
    small, ours, floor = compare(lineage(60), lineage(600), parse, runs=5)
    ratio, measured = (
        ours.seconds / floor.seconds,
        f"{ours}; parsing alone {floor.seconds:.2f} s; 60 models {small.seconds:.2f} s",
    )
    yield "`lineage`, 600 models, cold", measured, f"{ratio:.1f} times parsing", "3", ratio <= 3

    checks = {size: passes(projects[size], size // 2, forget(size)) for size in (600, 6000)}
    for name, works, runs in (("lineage", [lineage(600), lineage(6000)], 3), ("check", checks.values(), 1)):
        few, many = compare(*works, runs=runs, warms_up=False)
        growth = many.seconds / few.seconds
        is_met = growth <= 12 and many.mebibytes * 2**20 < 10**9
        yield (
            f"`{name}`, 6,000 models",
            f"{many}; 600 models {few}",
            f"{growth:.1f} times 600",
            "12, in 1 GB",
            is_met,
        )

    edited, edits = projects[6000] / "models/billing/int_billing_tax.sql", count(1)
    original = edited.read_text()

    def impact(prepare: Callable[[], object]) -> Work:
        command = [SEMANTIC, "impact", "int_billing_tax.created_at", "--format", "json"]
        expected = ["billing_tax_value", "billing_tax_orders", "billing_tax_rate"]
        return Work(
            projects[6000], command, lambda output: json.loads(output)["metrics"] == expected, prepare
        )

    edit = impact(lambda: edited.write_text(original.replace(">= 0", f">= -{next(edits)}")))
    cold, warm = compare(impact(forget(6000)), edit, runs=3, warms_up=False)
    speed = cold.seconds / warm.seconds
    yield (
        "`impact`, 6,000 models, after an edit",
        f"{warm}; cold {cold}",
        f"{speed:.1f} times as fast",
        "4",
        speed >= 4,
    )


def help(_: Path) -> Iterator[Row]:
    command = [sys.executable, "-X", "importtime", SEMANTIC, "--help"]
    log = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True).stderr
    heavy = [name for name in ("duckdb", "sqlglot", "networkx") if f" {name}\n" in log]
    yield "`--help`", "imports of duckdb, sqlglot, networkx", ", ".join(heavy) or "none", "none", not heavy


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rows, metrics, query, models, help)}
    print("| Work | Measured | Result | Target | |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        for name in sys.argv[1:] or parts:
            for *cells, is_met in parts[name](Path(scratch)):
                print("|", " | ".join([*cells, "met" if is_met else "**missed**"]), "|", flush=True)
