"""A run between full scans reads little, and says what a full run says."""

import random
import re
import shutil
from datetime import date, timedelta

import pytest

from semantic.commands.init import propose
from semantic.state.store import open_store
from tests.support.workspace import NOW, Workspace

FIRST_DAY = date(2026, 3, 31)
MORE_RULES = """  - metric: web_orders
    value_range: [{min: 1, grain: week}, {min: 100}]
    max_change: {percent: 40}
    anomaly: {grain: day}
"""
BUILD = """create or replace view stg_users as from raw.users where not is_test;
    create or replace view stg_orders as
        select *, order_status as status, amount - discount as net_amount from raw.orders;
    create or replace table fct_orders as select *, status = 'confirmed' as is_confirmed
        from stg_orders join (select user_id, country from stg_users) using (user_id);
    create or replace view fct_stock as
        select sku, on_hand * unit_cost as stock_value, date '2026-03-31' as counted_on from raw.inventory"""


@pytest.fixture
def shop(store):
    store.append("semantic.yml", "full_scan_every: 7 days\n")
    store.append("contracts/stock.yml", MORE_RULES)
    store.write(
        "contracts/orders.yml",
        "dataset: raw.orders\nowner: data\nschema:\n"
        "  - {name: order_id, unique: true}\n  - {name: amount, required: true, constraints: ['> 0']}\n",
    )
    return store


def noon(days):
    return f"{FIRST_DAY + timedelta(days)}T12:00:00Z"


def load(project, days, day, rows=100, changes=""):
    """Orders for `day`, loaded an hour before the check that many days on."""
    loaded = f"timestamp '{FIRST_DAY + timedelta(days)} 11:00'"
    project.sql(f"""insert into raw.orders select * replace (
            order_id + 1 + (select max(order_id) from raw.orders) as order_id,
            date '{day}' + ordered_at::time as ordered_at, {loaded} as _loaded_at {changes})
        from raw.orders where order_id < {rows};
        update raw.users set _loaded_at = {loaded}; update raw.inventory set _loaded_at = {loaded}""")


def next_day(project, days, **options):
    load(project, days, FIRST_DAY + timedelta(days - 1))
    return project.check(now=noon(days), **options)


def said(report):
    findings = [(f.id, f.level, f.message, f.periods, f.metrics, f.causes) for f in report.findings]
    values = {
        name: [(v.period, v.value and round(v.value, 7)) for v in m.values]
        for name, m in report.metrics.items()
    }
    return findings, values


def ledger(project):
    with open_store(project.project()._manifest) as state:
        names = ("revenue", "order_confirmation_rate", "monthly_active_users")
        days = {name: state.ledger.days(name) for name in names}
        return days, {name: state.load().baselines.metrics[name].values for name in names}


@pytest.mark.parametrize("seed", range(4))
def test_random_loads_give_the_findings_and_values_of_full_runs(shop, tmp_path, monkeypatch, seed):
    monkeypatch.setenv("SEMANTIC_WATCH", "on")
    dice, is_built = random.Random(seed), seed % 2
    shop.append("semantic.yml", "models: built\n" * is_built)
    whole = Workspace(shutil.copytree(shop.root, tmp_path / "whole"))
    whole.edit("semantic.yml", "full_scan_every: 7 days\n", "")
    whole.edit("semantic.yml", "///warehouse.duckdb", f"///{shop.root}/warehouse.duckdb")
    events = ["scan", *dice.sample(["usual", "usual", "late", "missing", "part", "deleted", "stray"], 4)]
    owed, findings = [], 0
    for days, event in enumerate(events):
        day, old = FIRST_DAY + timedelta(days - 1), FIRST_DAY - timedelta(dice.randrange(9, 110))
        while owed and dice.random() < 0.7:
            load(shop, days, owed.pop())
        if event == "missing":
            owed.append(day)
        elif event != "scan":
            load(shop, days, day, 30 if event == "part" else 100)
        if event in ("late", "stray"):
            load(shop, days, old, 400, ", 'held' as order_status, null as amount" * (event == "stray"))
        if event == "deleted":
            shop.sql(f"delete from raw.orders where ordered_at::date between '{old}' and date '{old}' + 4")
        shop.sql(BUILD if is_built else "select 1")
        ours, theirs = shop.check(now=noon(days)), whole.check(now=noon(days))
        assert (ours.run.full_scan, theirs.run.full_scan) == (event == "scan", True)
        assert said(ours) == said(theirs), events[: days + 1]
        findings += len(ours.findings)
    assert findings and ledger(shop) == ledger(whole)


def test_every_query_of_a_dated_table_has_a_bound_and_explain_shows_them(shop, monkeypatch):
    monkeypatch.setenv("SEMANTIC_WATCH", "on")
    shop.check()
    load(shop, 1, FIRST_DAY)
    queries = [" ".join(each.split()) for each in shop.project().explain(now=noon(1))]
    bound = r"""(ordered_at|_loaded_at)"? >=? CAST\('2026-0"""
    unbound = [each for each in queries if '"orders"' in each and not re.search(f"{bound}|LIMIT 1000;", each)]
    assert unbound == ['-- raw.orders SELECT COUNT(*) FROM "raw"."orders" AS "raw.orders";']


def test_what_needs_a_whole_table_waits_and_the_output_says_until_when(shop):
    assert shop.check().run.next_full_scan is None
    shop.sql("update raw.orders set order_id = 507, amount = -1 where order_id = 508")
    report = next_day(shop, 1)
    [unique] = [each for each in report.checks if each.kind == "unique"]
    assert (report.status, unique.status, unique.notice) == ("pass", "skipped", "waits_for_full_scan")
    assert report.to_json()["run"]["next_full_scan"] == "2026-04-07T12:00:00+00:00"
    output = " ".join(shop.run(f"check --now {noon(1)}").output.split())
    assert "full scan that is due at 2026-04-07 12:00 UTC. So does unique of raw.orders.order_id." in output

    forced = shop.json(f"check --full-scan --now {noon(1)}")
    assert forced["run"]["full_scan"] and {each["kind"] for each in forced["findings"]} == {
        "unique",
        "constraint",
    }


def test_the_full_scan_comes_when_it_is_due(shop):
    shop.check()
    assert [next_day(shop, days).run.full_scan for days in (6, 7, 8)] == [False, True, False]


def test_a_repair_in_place_resolves_a_finding_and_its_figures_stay_mended(shop, monkeypatch):
    monkeypatch.setenv("SEMANTIC_WATCH", "on")
    shop.check(now="2026-03-31T11:30:00Z")
    shop.sql(
        "update raw.orders set order_status = 'approved' where order_status = 'confirmed' and order_id < 5000"
    )
    shop.sql("update raw.orders set order_id = 9001 where order_id = 9002")
    assert {"value_set", "unique"} <= {each.kind for each in shop.check(full_scan=True).findings}
    assert {"value_set", "unique"} <= {each.kind for each in next_day(shop, 1).findings}
    shop.sql("update raw.orders set order_status = 'confirmed' where order_status = 'approved'")
    shop.sql("update raw.orders set order_id = 9002 where note = 'note 9002'")
    for days in (2, 3):
        report = next_day(shop, days)
        assert (report.run.full_scan, report.findings) == (False, [])


def test_an_edit_reads_again_just_what_it_touches(shop):
    shop.check()
    shop.edit("contracts/orders.yml", "'> 0'", "'> 20'")
    shop.edit("metrics/metrics.yml", "= 'web'", "= 'app'")
    shop.append("contracts/orders.yml", "  - {name: sku, unique: true}\n")
    whole = [each for each in shop.project().explain(now=NOW) if "CAST('2026-03-2" not in each]
    assert any("'app'" in each for each in whole) and not any("'shipped'" in each for each in whole)
    ours = shop.check()
    assert not ours.run.full_scan and {each.kind for each in ours.findings} == {
        "constraint",
        "lineage_change",
        "unique",
    }
    assert said(ours) == said(shop.check(full_scan=True))


def test_a_selected_run_makes_no_other_metric_miss_late_rows(shop):
    shop.check()
    load(shop, 1, date(2026, 1, 10), 900)
    next_day(shop, 1, select="revenue")
    assert said(next_day(shop, 2))[1] == said(shop.check(now=noon(2), full_scan=True))[1]


def test_a_table_that_is_rewritten_or_has_rows_with_no_time_is_not_counted_twice(shop):
    shop.check()
    shop.sql("update raw.orders set _loaded_at = '2026-04-01 10:00', amount = amount + 1")
    shop.sql("update raw.orders set ordered_at = null where order_id < 50 and channel = 'web'")
    assert said(next_day(shop, 1))[1] == said(shop.check(now=noon(1), full_scan=True))[1]


def test_no_personal_value_is_kept(shop, state, monkeypatch):
    monkeypatch.setenv("SEMANTIC_WATCH", "on")
    shop.write("contracts/pii.yml", "pii: {raw.orders.channel: sensitive_attribute}")
    shop.sql("update raw.orders set channel = 'a private matter' where channel = 'store'")
    shop.check()
    assert not next_day(shop, 1).run.full_scan
    assert b"private matter" not in state.stored_bytes()


def test_a_run_says_what_each_table_cost(shop):
    costs = {each["table"]: each for each in shop.json(f"check --now {NOW}")["run"]["costs"]}
    assert any("raw.orders" in table and each["queries"] for table, each in costs.items())


def test_init_proposes_it_for_a_large_table(store, monkeypatch):
    assert store.project().init(now=NOW).settings == {}
    monkeypatch.setattr(propose, "LARGE_TABLE", 10_000)
    assert "`full_scan_every: 7 days`" in store.run(f"init --now {NOW}").output
