"""The example's story, told by queries that are written apart from its models and metrics."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import pytest
import yaml

from semantic.example import rename_status, write_project

NOW = datetime(2026, 3, 31, 12, tzinfo=UTC)
ORDERS = "raw.orders join raw.users using (user_id) where not is_test"


def last(grain: str) -> str:
    return (
        f"date_trunc('{grain}', ordered_at) = date_trunc('{grain}', getvariable('now')) - interval 1 {grain}"
    )


METRICS = {
    "order_confirmation_rate": f"select avg((order_status = 'confirmed')::int) from {ORDERS}",
    "orders_placed": f"select count(*) from {ORDERS} and {last('day')}",
    "app_order_share": f"select avg((channel = 'app')::int) from {ORDERS} and {last('week')}",
    "revenue": f"""
        select sum(amount - discount) from {ORDERS}
        and order_status in ('confirmed', 'shipped') and {last("day")}""",
    "average_order_value": f"select avg(amount - discount) from {ORDERS} and {last('week')}",
    "monthly_buyers": f"select count(distinct user_id) from {ORDERS} and {last('month')}",
    "repeat_buyer_rate": """
        select avg((user_id in (select user_id from raw.orders group by 1 having count(*) > 1))::int)
        from raw.users where not is_test""",
    "stock_value": "select sum(on_hand * unit_cost) from raw.inventory",
    "low_stock_rate": "select avg((on_hand < 20)::int) from raw.inventory",
}


def ask(project: Path, now: datetime, queries: dict[str, str]) -> dict:
    with duckdb.connect(project / "warehouse.duckdb", read_only=True) as connection:
        connection.execute(f"set variable now = timestamp '{now.astimezone(UTC):%Y-%m-%d %H:%M:%S}'")
        return {name: connection.execute(sql).fetchone()[0] for name, sql in queries.items()}


def out_of_range(project: Path, values: dict) -> set[str]:
    contracts = {}
    for file in project.rglob("*.yml"):
        document = yaml.safe_load(file.read_text())
        contracts |= {block["metric"]: block for block in document.get("metric_contracts", [])}
        for metric in document.get("metrics", []):
            if block := metric.get("config", {}).get("meta", metric).get("contracts"):
                contracts[metric["name"]] = block
    ranges = {name: block["value_range"] for name, block in contracts.items() if "value_range" in block}
    assert ranges.keys() == values.keys()
    return {name for name, to in ranges.items() if not to.get("min", 0) <= values[name] <= to["max"]}


@pytest.mark.parametrize(
    "now",
    [
        NOW,
        datetime(2027, 1, 1, 0, 0, tzinfo=UTC),
        datetime(2028, 3, 1, 23, 59, 59, tzinfo=UTC),
        datetime(2026, 11, 2, 7, 30, tzinfo=ZoneInfo("Pacific/Auckland")),
    ],
    ids=str,
)
def test_the_shop_is_healthy_until_the_rename_breaks_two_metrics(tmp_path, now):
    write_project(tmp_path, now)
    before = ask(tmp_path, now, METRICS)
    changed = rename_status(tmp_path, now)
    after = ask(tmp_path, now, METRICS)

    assert out_of_range(tmp_path, before) == set()
    assert out_of_range(tmp_path, after) == {"order_confirmation_rate", "revenue"}
    assert after["order_confirmation_rate"] / before["order_confirmation_rate"] == pytest.approx(
        0.5, abs=0.05
    )
    approved = "select count(*) from raw.orders where order_status = 'approved'"
    assert ask(tmp_path, now, {"approved": approved}) == {"approved": changed}


def test_the_data_ends_just_before_now_and_nobody_orders_before_signing_up(tmp_path):
    write_project(tmp_path, NOW)
    queries = {
        "since_order": "select getvariable('now') - max(ordered_at) from raw.orders",
        "since_load": "select getvariable('now') - max(_loaded_at) from raw.users",
        "impossible": """
            select count(*) from raw.orders left join raw.users using (user_id)
            where signed_up_at is null or signed_up_at > ordered_at""",
    }
    facts = ask(tmp_path, NOW, queries)
    assert timedelta(0) < facts["since_load"] < facts["since_order"] < timedelta(minutes=30)
    assert facts["impossible"] == 0


def test_writing_again_restores_the_same_healthy_data(tmp_path):
    fingerprint = {"orders": "select sum(hash(orders)) from raw.orders"}
    write_project(tmp_path, NOW)
    first = ask(tmp_path, NOW, fingerprint)
    rename_status(tmp_path, NOW)
    write_project(tmp_path, NOW)
    assert ask(tmp_path, NOW, fingerprint) == first
