"""Expressions that engines disagree on give DuckDB's answer on each."""

from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from sqlglot import exp, parse_one

from semantic.warehouse.base import Relation
from semantic.warehouse.connect import connect
from semantic.warehouse.settings import ConnectionSettings
from semantic_contracts.rules.columns.pattern import IS_RE2
from tests.engines.projects import CLOUDS, ENGINES, NATIVE, NO_SCALE, on, on_each

ROWS = """create table raw.odd as select * from (values
    (1, 10.00::decimal(18, 2), 0, timestamp '2026-03-29 23:59:59.999999', 'firm' || chr(10),
        '2026-03-10T08:00:00Z'),
    (2, 12.25, 2, timestamp '2026-03-30 00:00:00', 'con' || chr(13) || 'firm',
        '2026-03-10 09:00:00+01:00'),
    (3, 13.50, 2, timestamp '2026-01-31 12:00:00', 'x٣&', '2026-03-10'),
    (4, -7.01, 3, null, 'a firm', null),
    (7, null, null, null, null, null)) as t(n, amount, divisor, seen_at, word, stamp)"""
OVER_ALL_ROWS = [
    "avg(n)",
    "avg(case when amount > 0 then amount end)",
    "median(n)",
    "quantile_cont(n, 0.9)",
    "percentile_cont(0.5) within group (order by case when n > 9 then amount end)",
    "percentile_disc(0.5) within group (order by amount)",
    "percentile_disc(0) within group (order by n)",
    "sum(amount) / count(*)",
    "count(case when try_cast(stamp as timestamptz) = timestamptz '2026-03-10 08:00:00+00:00' then 1 end)",
    "count(case when seen_at > timestamp '2026-03-29 23:59:59.999998' then 1 end)",
]
OF_DECIMALS = ["median(amount)", "percentile_cont(0.1) within group (order by amount)"]
FOR_EACH_ROW = [
    "n / 2",
    "date_trunc('week', seen_at)",
    "date_trunc('quarter', seen_at)",
    "extract(isodow from seen_at)",
    "seen_at - interval '2' month",
]
PATTERNS = [
    r"firm$",
    r"^con.firm",
    r"\bfirm",
    r"\d",
    r"^\w+\W",
    r"[[:alpha:]]{4}",
    r"(?i)^(?P<a>FIRM)",
    r"^(?:con|a).firm",
    r"[a&&b]",
]


def plain(cell):
    if isinstance(cell, date):
        return datetime.fromisoformat(cell.isoformat()).replace(tzinfo=None)
    return round(float(cell), 9) if isinstance(cell, Decimal | float) else cell


def answers(warehouse, expressions, order=None):
    query = exp.select(*expressions, dialect="duckdb").from_(warehouse.table(Relation(None, "raw", "odd")))
    rows = warehouse.run(query.order_by(order) if order else query)
    return {str(each): [plain(row[at]) for row in rows] for at, each in enumerate(expressions)}


def duckdb(project, **settings):
    return connect(ConnectionSettings(root=Path(project.root), database="warehouse.duckdb", **settings))


@pytest.mark.usefixtures("one_login")
@pytest.mark.parametrize("engine", [*map(on, (*ENGINES, "snowflake")), on("bigquery", gap=NO_SCALE)])
def test_a_percentile_of_decimals_keeps_their_places(remote):
    remote.sql(ROWS)
    with duckdb(remote) as reference, remote.connect() as warehouse:
        assert answers(warehouse, OF_DECIMALS) == answers(reference, OF_DECIMALS)


@pytest.mark.usefixtures("one_login")
@on_each(*ENGINES, *CLOUDS)
def test_expressions_give_what_duckdb_gives(remote):
    remote.sql(ROWS)
    matches = [exp.RegexpLike(this=exp.column("word"), expression=exp.convert(each)) for each in PATTERNS]
    for match in matches:
        match.meta[IS_RE2] = True
    with duckdb(remote) as reference, remote.connect() as warehouse:
        for expressions, order in ((OVER_ALL_ROWS, None), ([*FOR_EACH_ROW, *matches], "n")):
            assert answers(warehouse, expressions, order) == answers(reference, expressions, order)
        assert answers(warehouse, ["n / divisor"], "n") == {"n / divisor": [None, 1, 1.5, 1.333333333, None]}


@on_each(*NATIVE)
def test_days_end_at_midnight_in_the_projects_zone(remote, site):
    table = (
        Relation("memory", "default", "zoned") if site.dialect == "trino" else Relation(None, "raw", "zoned")
    )
    moment = parse_one("timestamptz '2026-03-29 10:30:00-05:00'", "duckdb").sql(site.dialect)
    site.run(f"create table {site.name(*filter(None, table))} as select {moment} as seen_at")
    cuts = ["date_trunc('week', seen_at)", "cast(seen_at as date)", "extract(day from seen_at)", "seen_at"]
    with remote.connect(timezone="Asia/Tokyo") as warehouse:
        [row] = warehouse.run(exp.select(*cuts, dialect="duckdb").from_(warehouse.table(table)))
    site.run(f"drop table {site.name(*filter(None, table))}")
    assert list(map(plain, row)) == [
        datetime(2026, 3, 30),
        datetime(2026, 3, 30),
        30,
        datetime(2026, 3, 30, 0, 30),
    ]
