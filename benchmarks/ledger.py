"""Plays 400 daily runs of 500 metrics, and prints the state's size and how long a run takes."""

import gc
import json
import shutil
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import duckdb
import yaml

import semantic
from benchmarks.speed.timing import Work, compare

TABLES, SEGMENTS, DAYS = 10, 10, 400
FIRST_RUN = date(2025, 1, 1)
_HISTORY = 730
_MEASURES = {"sum": "amount", "count": "id", "count_distinct": "buyer", "median": "amount"}


def write_project(folder: Path) -> None:
    """Each table has four kinds of aggregate and a ratio, for each of its segments."""
    models, metrics = [], []
    (folder / "models").mkdir(parents=True)
    for name in (f"t{number}" for number in range(TABLES)):
        (folder / f"models/{name}.sql").write_text(f"select * from raw.{name} where not is_refunded")
        models.append(
            {
                "name": name,
                "model": f"ref('{name}')",
                "defaults": {"agg_time_dimension": "sold_on"},
                "entities": [{"name": f"{name}_sale", "type": "primary", "expr": "id"}],
                "dimensions": [
                    {"name": "sold_on", "type": "time", "type_params": {"time_granularity": "day"}},
                    {"name": "segment", "type": "categorical"},
                ],
                "measures": [
                    {"name": f"{name}_{agg}", "agg": agg, "expr": of} for agg, of in _MEASURES.items()
                ],
            }
        )
        for segment in range(SEGMENTS):
            own = {agg: f"{name}_{agg}_{segment}" for agg in _MEASURES}
            where = f"{{{{ Dimension('{name}_sale__segment') }}}} = {segment}"
            metrics += [
                {
                    "name": own[agg],
                    "type": "simple",
                    "type_params": {"measure": f"{name}_{agg}"},
                    "filter": where,
                }
                for agg in _MEASURES
            ]
            parts = {"numerator": own["sum"], "denominator": own["count"]}
            contract = {"value_range": {"min": 20, "max": 80, "grain": "day"}}
            metrics.append(
                {
                    "name": f"{name}_mean_{segment}",
                    "type": "ratio",
                    "type_params": parts,
                    "contracts": contract,
                }
            )
    (folder / "models/metrics.yml").write_text(
        yaml.safe_dump({"semantic_models": models, "metrics": metrics})
    )
    (folder / "semantic.yml").write_text("warehouse: duckdb:///warehouse.duckdb\n")


def load(folder: Path, run: int) -> None:
    """A hundred rows a day. Refunds come for a month, so the past moves, and every 50th day is in cents."""
    today = FIRST_RUN + timedelta(days=run)
    days = range(_HISTORY + run - 1, _HISTORY + run) if run else range(_HISTORY)
    with duckdb.connect(folder / "warehouse.duckdb") as warehouse:
        warehouse.execute("create schema if not exists raw")
        for table in (f"raw.t{number}" for number in range(TABLES)):
            factor = 100 if run % 50 == 25 and table == "raw.t0" else 1
            rows = f"""select i as id, date '{FIRST_RUN}' + (i // 100 - {_HISTORY})::int as sold_on,
                    (i % {SEGMENTS})::int as segment, (hash(i, 1) % 5000)::int as buyer,
                    (20 + hash(i, '{table}') % 6000 / 100) * {factor} as amount, false as is_refunded
                from range({days.start * 100}, {days.stop * 100}) t(i)"""
            warehouse.execute(f"insert into {table} {rows}" if run else f"create table {table} as {rows}")
            warehouse.execute(
                f"""update {table} set is_refunded = true
                where hash(id, 2) % 50 = 0 and sold_on + (hash(id, 3) % 30)::int <= '{today}';
                update {table} set amount = amount / 100
                where amount > 100 and sold_on < date '{today}' - 3"""
            )


def now(run: int) -> str:
    return f"{FIRST_RUN + timedelta(days=run)}T07:00:00Z"


def replayed(before: Path, run: int) -> Work:
    """That day's run, each time from the state that it began with."""
    folder = before.with_suffix(".run")

    def is_right(output: str) -> bool:
        report = json.loads(output)
        return len(report["metrics"]) == 500 and report["status"] != "error"

    command = [sys.executable, "-m", "semantic", "check", "--now", now(run), "--format", "json"]
    return Work(folder, command, is_right, lambda: shutil.copytree(before, folder, dirs_exist_ok=True))


def print_costs(second: Path, last: Path, young: Path, days: int) -> None:
    """Each open restatement has its month read again, so the last day is also run with them accepted."""
    accepted = Path(shutil.copytree(last, last.with_name("accepted"), dirs_exist_ok=True))
    project = semantic.Project.load(accepted)
    report = project.status()
    restated = [each.id for each in report.findings if each.kind == "restatement"] if report else []
    for id in restated:
        project.accept(id, by="benchmark", reason="refunds")
    works = {
        "day 2": replayed(second, 1),
        f"day {days}, with a state that is a day old": replayed(young, days - 1),
        f"day {days}, with its restatements accepted": replayed(accepted, days - 1),
        f"day {days}, with {len(restated)} restatements open": replayed(last, days - 1),
    }
    for label, cost in zip(works, compare(*works.values(), runs=9), strict=True):
        print(f"{label}: {cost}")


def main(days: int) -> None:
    """The warehouse grows too, so the last day is also run on a state that began the day before."""
    gc.set_threshold(1_000_000, 20, 1000)  # As the command does.
    with tempfile.TemporaryDirectory() as scratch:
        folder, young, kept = Path(scratch, "project"), Path(scratch, "young"), []
        write_project(folder)
        for run in range(days):
            load(folder, run)
            if run in (1, days - 1):
                kept.append(Path(shutil.copytree(folder, Path(scratch, str(run)))))
            if run == days - 2:
                shutil.copytree(folder, young, ignore=shutil.ignore_patterns(".semantic"))
                semantic.Project.load(young).check(now=now(run))
                load(young, run + 1)
            semantic.Project.load(folder).check(now=now(run))
            print(f"day {run + 1}", end="\r", file=sys.stderr)
        size = sum(file.stat().st_size for file in folder.glob(".semantic/state.db*"))
        print(f"the state after {days} days: {size / 1e6:.1f} MB")
        print_costs(kept[0], kept[-1], young, days)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else DAYS)
