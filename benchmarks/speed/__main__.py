"""Prints the figures of docs/internals/benchmarks.md. Name some of its parts to run only those."""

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

from benchmarks.speed import daily, records, workloads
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
    yield "`check`, 10,000 rows", measured, f"{speed:.1f} times as fast", "1.5", speed >= 1.5

    ours, theirs = compare(check_tables(made(write_tables, large, 10**7)), soda(large), runs=7)
    speed, memory = theirs.seconds / ours.seconds, ours.mebibytes / theirs.mebibytes
    yield (
        "`check`, 10 million rows",
        f"{ours}; Soda {theirs}",
        f"{speed:.1f} times as fast",
        "3",
        speed >= 3,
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


def sizes(scratch: Path) -> Iterator[Row]:
    plain, shared = (
        made(workloads.write_metrics, scratch / f"set-{n}", 500, 10**4, n) for n in (False, True)
    )
    without, with_it = compare(passes(plain, 500), passes(shared, 500), runs=3)
    ratio, measured = with_it.seconds / without.seconds, f"{with_it}; without it {without}"
    yield "`check`, 500 metrics that share a value set", measured, f"{ratio:.2f} times", "1.3", ratio <= 1.3

    [cost] = compare(
        passes(made(workloads.write_large_schema, scratch / "schema"), 1), runs=1, warms_up=False
    )
    yield "`check`, with a `schema.yml` of 10 MB", str(cost), "loads", "loads", True


def days(scratch: Path) -> Iterator[Row]:
    short, long = (made(daily.write_project, scratch / f"days-{n}", n) for n in (730, 7300))
    reports: dict[str, dict] = {}

    def check(name: str, folder: Path, day: int, *options: str, state: str = "", **environment: str) -> Work:
        """It starts from the state that the run called `state` left."""

        def restore() -> None:
            shutil.rmtree(folder / ".semantic", ignore_errors=True)
            if state:
                shutil.copytree(folder / state, folder / ".semantic")

        def is_right(output: str) -> bool:
            reports[name] = report = json.loads(output)
            shutil.copytree(folder / ".semantic", folder / name, dirs_exist_ok=True)
            return (report["status"], len(report["metrics"])) == ("pass", 40)

        command = [SEMANTIC, "check", "--now", daily.now(day), "--format", "json", *options]
        return Work(folder, command, is_right, restore, environment)

    check("first", short, 0).run()
    watched, unwatched = compare(
        check("on", short, 0, state="first"),
        check("off", short, 0, state="first", SEMANTIC_WATCH="off"),
        runs=3,
    )
    ratio, measured = watched.seconds / unwatched.seconds, f"{watched}; without it {unwatched}"
    yield "a full run with the watch, 20 million events", measured, f"{ratio:.2f} times", "1.5", ratio <= 1.5

    for folder in (short, long):
        with (folder / "semantic.yml").open("a") as settings:
            settings.write("full_scan_every: 7 days\n")
        check("scan", folder, 0).run()
        daily.load(folder, 0, 1)
    check("full", short, 1, "--full-scan", state="scan").run()
    two, twenty = compare(
        check("two", short, 1, state="scan"), check("twenty", long, 1, state="scan"), runs=3
    )
    values = [
        {name: each["values"] for name, each in reports[run]["metrics"].items()}
        for run in ("full", "two", "twenty")
    ]
    if any(each != values[0] for each in values) or reports["two"]["run"]["full_scan"]:
        raise SystemExit("a daily run gave other values than a full one")
    full, between = (
        sum(cost["bytes"] or 0 for cost in reports[run]["run"]["costs"]) for run in ("full", "two")
    )
    measured = f"{between / 1e6:,.0f} MB in {two.seconds:.2f} s; a full run {full / 1e6:,.0f} MB"
    yield (
        "a daily run between full scans",
        measured,
        f"{between / full:.1%} of its bytes",
        "10%",
        between <= full / 10,
    )
    ratio = twenty.seconds / two.seconds
    yield (
        "the same, with ten times the history",
        str(twenty),
        f"{ratio:.2f} times the time",
        "1.3",
        ratio <= 1.3,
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


def forgetting(folder: Path) -> Callable[[], None]:
    return lambda: shutil.rmtree(folder / ".semantic", ignore_errors=True)


def company(scratch: Path, size: int) -> Path:
    return made(write_project, scratch / f"models-{size}", size // 60)


def cold_lineage(scratch: Path, size: int) -> Work:
    def is_right(output: str) -> bool:
        last = output[output.rindex('"metrics": {') :]
        return last.count('"sources"') == size // 2 and last.count('orders.status"') == size // 6

    folder = company(scratch, size)
    return Work(folder, [SEMANTIC, "lineage", "--format", "json"], is_right, forgetting(folder))


def lineage(scratch: Path) -> Iterator[Row]:
    command = [sys.executable, PEERS / "parse_only.py"]
    parse = Work(company(scratch, 600), command, lambda output: output == "600\n")
    ours, floor = compare(cold_lineage(scratch, 600), parse, runs=5)
    ratio, measured = ours.seconds / floor.seconds, f"{ours}; parsing alone {floor.seconds:.2f} s"
    yield "`lineage`, 600 models, cold", measured, f"{ratio:.1f} times parsing", "3", ratio <= 3


def models(scratch: Path) -> Iterator[Row]:
    projects = {size: company(scratch, size) for size in (600, 6000)}
    traces = [cold_lineage(scratch, size) for size in projects]
    checks = {size: passes(projects[size], size // 2, forgetting(projects[size])) for size in (600, 6000)}
    for name, works, runs in (("lineage", traces, 3), ("check", checks.values(), 1)):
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
    cold, warm = compare(impact(forgetting(projects[6000])), edit, runs=3, warms_up=False)
    speed = cold.seconds / warm.seconds
    yield (
        "`impact`, 6,000 models, after an edit",
        f"{warm}; cold {cold}",
        f"{speed:.1f} times as fast",
        "4",
        speed >= 4,
    )


def screen(scratch: Path) -> Iterator[Row]:
    with ProcessPoolExecutor(1) as pool:
        seconds = pool.submit(records.timings, scratch / "records").result()
    for kind, name in (("mappings", "mappings"), ("arrow", "rows of Arrow")):
        ours, floor = seconds[f"screen {kind}"], seconds[f"load {kind}"]
        measured = f"{ours:.3f} s; DuckDB loads them in {floor:.3f} s"
        yield f"`screen`, 100,000 {name}", measured, f"{ours / floor:.1f} times", "3", ours <= 3 * floor


def help(_: Path) -> Iterator[Row]:
    command = [sys.executable, "-X", "importtime", SEMANTIC, "--help"]
    log = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True).stderr
    heavy = [name for name in ("duckdb", "sqlglot", "networkx") if f" {name}\n" in log]
    yield "`--help`", "imports of duckdb, sqlglot, networkx", ", ".join(heavy) or "none", "none", not heavy


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (days, rows, metrics, sizes, query, lineage, models, screen, help)
    }
    print("| Work | Measured | Result | Target | |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        for name in sys.argv[1:] or parts:
            for *cells, is_met in parts[name](Path(scratch)):
                print("|", " | ".join([*cells, "met" if is_met else "**missed**"]), "|", flush=True)
