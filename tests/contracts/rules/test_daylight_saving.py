"""The store gets an order every ten minutes around each change of the clocks."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from semantic_contracts.time.periods import Period
from semantic_metrics.spec.grains import Grain

ORDERS = "type: simple, type_params: {measure: total_orders}"
BERLIN_BACK, BERLIN_FORWARD = "2025-10-26 01:00Z", "2026-03-29 01:00Z"


def around(store, zone, change, rule, kind="timestamptz"):
    store.append("semantic.yml", f"timezone: {zone}\n")
    store.edit("metrics/semantic_models.yml", "granularity: day", "granularity: hour")
    store.write(
        "metrics/m.yml",
        f"metrics: [{{name: m, {ORDERS}, contracts: {{{rule}}}}}]",
    )
    at = f"timestamptz '{datetime.fromisoformat(change)}' + to_minutes(10 * (order_id - 6000) + 5)"
    at = at if kind == "timestamptz" else f"({at}) at time zone '{zone}'"
    store.sql(f"""alter table raw.orders alter ordered_at type {kind} using {at};
        update raw.users set is_test = false""")


def check(store, change, hours):
    now = datetime.fromisoformat(change) + timedelta(hours=hours)
    return store.check("m", kinds=["value_range", "max_change", "anomaly"], now=now)


@pytest.mark.parametrize("change", [BERLIN_BACK, BERLIN_FORWARD])
@pytest.mark.parametrize("kind", ["timestamptz", "timestamp"])
def test_no_hour_breaks_when_the_clocks_change(store, change, kind):
    rules = "value_range: {min: 6, max: 6, grain: hour}, max_change: {percent: 5, grain: hour}"
    around(store, "Europe/Berlin", change, rules, kind)
    for hours in (-1.5, -0.5, 0.5, 1.5, 2.5, 9):
        assert check(store, change, hours).findings == []


@pytest.mark.parametrize(("order", "period"), [(5995, "+02:00"), (6001, "+01:00")])
def test_each_of_a_repeated_hour_is_judged(store, order, period):
    around(store, "Europe/Berlin", BERLIN_BACK, "value_range: {min: 6, grain: hour}")
    store.sql(f"delete from raw.orders where order_id = {order}")
    assert check(store, BERLIN_BACK, -2).findings == []
    for hours in (3, 4):
        [finding] = check(store, BERLIN_BACK, hours).findings
        assert (finding.periods, finding.observed["value"]) == ((f"2025-10-26T02:00:00{period}",), 5)


def test_a_repeated_hour_without_a_zone_is_skipped_and_not_passed(store):
    around(store, "Europe/Berlin", BERLIN_BACK, "value_range: {max: 6, grain: hour}", "timestamp")
    assert [each.status for each in check(store, BERLIN_BACK, 0.5).checks] == ["skipped"]


@pytest.mark.parametrize(("change", "orders"), [("2025-03-09 05:00Z", 23 * 6), ("2025-11-02 05:00Z", 25 * 6)])
def test_a_day_whose_midnight_is_skipped_or_repeated_has_all_its_rows(store, change, orders):
    around(store, "America/Havana", change, "value_range: {min: 100, grain: day}")
    reports = [check(store, change, hours) for hours in (6, 30, 54)]
    assert [report.metrics["m"].value for report in reports] == [144, orders, 144]
    assert [report.findings for report in reports] == [[], [], []]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Havana", "Australia/Lord_Howe", "Asia/Kolkata"])
@pytest.mark.parametrize(("grain", "count"), [(Grain.HOUR, 366 * 24), (Grain.DAY, 366), (Grain.MONTH, 13)])
def test_periods_leave_no_gap_and_keep_their_names(zone, grain, count):
    last = Period.holding(datetime(2026, 1, 1, tzinfo=UTC), grain, ZoneInfo(zone))
    periods = last.with_earlier(count)
    assert all(before.window.end == after.begins for before, after in pairwise(periods))
    assert [Period.named(each.iso, grain, ZoneInfo(zone)) for each in periods] == periods
