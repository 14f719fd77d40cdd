"""A plain project on disk whose warehouse is loaded one day at a time."""

import random
import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

import duckdb

import semantic

HERE = Path(__file__).parent
TABLES = ("users", "products", "orders", "payments", "sessions")
_FIRST_DAY = datetime(2026, 1, 1)
_ROWS_A_DAY = {"users": 150, "orders": 450, "sessions": 1200}


def midnight(day: int) -> datetime:
    return _FIRST_DAY + timedelta(days=day)


def write_world(file: Path, seed: int, days: int) -> None:
    """Growth, a weekly season, noise that all tables share on a day, and noise of each table's own."""
    chance = random.Random(f"world {seed}")
    growth, weekend, noise = chance.uniform(0, 0.006), chance.uniform(0.5, 1.3), chance.uniform(0.02, 0.05)
    week = [chance.uniform(0.92, 1.08) * (weekend if weekday >= 5 else 1) for weekday in range(7)]
    rows = []
    for day in range(days):
        level = (1 + growth) ** day * week[midnight(day).weekday()] * chance.lognormvariate(0, noise)
        for table, usual in _ROWS_A_DAY.items():
            count = round(chance.gauss(usual * level, (usual * level) ** 0.5))
            rows.append(f"('{table}', {day}, timestamp '{midnight(day)}', {count})")
    with duckdb.connect(file) as world:
        world.execute(f"set variable seed = {seed}")
        world.execute(
            f"create table days as from (values {','.join(rows)}) t(source, day, midnight, row_count)"
        )
        world.execute((HERE / "world.sql").read_text())


@dataclass(frozen=True)
class Shop:
    root: Path
    world: Path

    @classmethod
    def open(cls, root: Path, world: Path) -> Self:
        shop = cls(shutil.copytree(HERE / "project", root), world)
        added = dict.fromkeys(TABLES, "created_at as _loaded_at")
        added["orders"] += ", 'pending' as status"
        tables = (
            f"create table raw.{name} as select *, {added[name]} from world.{name} limit 0" for name in TABLES
        )
        shop.sql("create schema raw", *tables)
        return shop

    def branch(self, root: Path) -> Self:
        """A copy with the same warehouse and the same record of earlier runs."""
        shutil.rmtree(root, ignore_errors=True)
        return type(self)(shutil.copytree(self.root, root), self.world)

    def sql(self, *statements: str) -> None:
        with duckdb.connect(self.root / "warehouse.duckdb") as warehouse:
            warehouse.execute(f"attach '{self.world}' as world (read_only)")
            for statement in statements:
                warehouse.execute(statement)

    def load(self, first: int, last: int, *, without: str = "") -> None:
        """At five in the morning: add these days' rows, move orders on, and refresh the products."""
        start, end = f"timestamp '{midnight(first)}'", f"timestamp '{midnight(last + 1)}'"
        loaded_at = f"{end} + interval 5 hour"
        statements = {
            table: f"""
                insert into raw.{table} by name
                select *, created_at::date + interval 29 hour as _loaded_at from world.{table}
                where created_at >= {start} and created_at < {end} order by created_at;"""
            for table in TABLES
        }
        statements["products"] += f"update raw.products set _loaded_at = {loaded_at}"
        statements["orders"] += f"""
            update raw.orders set status = step.status, _loaded_at = step.changed_on + interval 29 hour
            from (
                select order_id, arg_max(status, changed_at) as status, max(changed_at)::date as changed_on
                from world.order_steps where changed_at >= {start} and changed_at < {end} group by all
            ) as step
            where step.order_id = orders.order_id"""
        self.sql(*(statement for table, statement in statements.items() if table != without))

    def check(self, day: int) -> list[semantic.Finding]:
        """The run at seven on the morning after `day`."""
        now = midnight(day + 1) + timedelta(hours=7)
        return list(semantic.Project.load(self.root).check(now=now.isoformat(), notify=False).findings)

    def values(self, day: int) -> dict[str, float]:
        """Every metric on one day. No value counts as zero."""
        project = semantic.Project.load(self.root)
        names, date = [metric.name for metric in project.list_metrics()], midnight(day).date().isoformat()
        (row,) = project.query(names, start_time=date, end_time=date).rows
        return {name: float(value or 0) for name, value in zip(names, row, strict=True)}
