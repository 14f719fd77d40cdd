"""Freshness means the same on a metric, in a dataset contract and on a dbt source."""

import os
import subprocess
import sys

import pytest

from tests.support.workspace import NOW

PROMISES = {
    "metric": ("contracts/stock.yml", "metric_contracts: [{metric: stock_value, freshness_sla_hours: 24}]"),
    "dataset": (
        "contracts/stock.yml",
        "{dataset: raw.inventory, owner: data, guarantees: {freshness: 24 hours}}",
    ),
    "deadline": (
        "contracts/stock.yml",
        "{dataset: raw.inventory, guarantees: {freshness: 'by 06:00 daily'}}",
    ),
}


@pytest.fixture(params=[*PROMISES, "source"])
def freshness(request, store):
    if request.param == "source":
        store.write("contracts/stock.yml", "")
        limit = "freshness: {warn_after: {count: 24, period: hour}}"
        store.edit("models/sources.yml", "name: inventory", f"{{name: inventory, {limit}}}")
    else:
        store.write(*PROMISES[request.param])

    def check(type, value, where="true"):
        store.sql(f"""create or replace table raw.inventory as
            select * replace (({value})::{type} as _loaded_at) from raw.inventory where {where}""")
        report = store.check(kinds="freshness")
        assert "raw.inventory" in {str(check.subject) for check in report.checks}
        return report.findings

    return check


def test_an_empty_table_has_no_age(freshness):
    [finding] = freshness("timestamp", "_loaded_at", where="false")
    assert (finding.level, finding.observed.get("age_hours")) == ("warn", None)
    assert "no rows" in finding.message


@pytest.mark.parametrize(
    ("type", "value", "level", "says"),
    [
        ("timestamp", "null", "warn", "200 rows"),
        ("text", "null", "warn", "200 rows"),
        ("text", "''", "error", "_loaded_at"),
        ("text", "if(sku = 'SKU1', '31/03/2026', '2026-03-31T11:00:00Z')", "error", "_loaded_at"),
        ("time", "'11:00'", "error", "_loaded_at"),
        ("timestamp", "'2099-01-01'", "warn", "future"),
        ("date", "'2026-04-01'", "warn", "future"),
        ("timestamp", "if(sku = 'SKU1', 'infinity', '2026-03-20')", "warn", "future"),
        ("text", "if(sku = 'SKU1', '9999-12-31', '2026-03-20')", "warn", "future"),
        ("timestamp", "'-infinity'", "warn", "raw.inventory"),
        ("timestamptz", "'0001-01-01 00:00:00+00'", "warn", "raw.inventory"),
    ],
)
def test_a_useless_time_proves_no_freshness(freshness, type, value, level, says):
    [finding] = freshness(type, value)
    assert finding.level == level and says in f"{finding.message} {finding.seen}"


@pytest.mark.parametrize(
    ("type", "value"),
    [
        ("date", "'2026-03-31'"),
        ("text", "'2026-03-31'"),
        ("timestamp_ns", "_loaded_at"),
        ("timestamp_s", "_loaded_at"),
    ],
)
def test_todays_load_is_fresh_in_any_type(freshness, type, value):
    assert freshness(type, value) == []


def test_text_is_parsed_before_the_latest_is_taken(store):
    store.sql("""alter table raw.users alter _loaded_at type text
        using if(user_id = 1, '2026-03-30T23:00:00-08:00', '2026-03-31T09:00:00+09:00')""")
    assert store.findings()["freshness", "raw.users"].observed["age_hours"] == 5


@pytest.mark.parametrize("expression", ["trim(_loaded_at)", "coalesce(_loaded_at, _loaded_at)"])
def test_an_expression_that_gives_text_is_not_guessed_at(store, expression):
    store.sql("alter table raw.users alter _loaded_at type text using '26/03/31'")
    store.edit("models/sources.yml", "name: users", f"{{name: users, loaded_at_field: '{expression}'}}")
    assert store.findings()["freshness", "raw.users"].level == "error"


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Denver"])
def test_the_zone_that_the_process_starts_in_changes_no_age(store, zone):
    store.sql("""alter table raw.users alter _loaded_at type text using '2026-03-31 07:00:00';
        update raw.orders set _loaded_at = '2026-03-31 07:00:00';
        alter table raw.inventory alter _loaded_at type date using '2026-03-29'""")
    command = [sys.executable, "-m", "semantic", "check", "--now", NOW.removesuffix("Z")]
    subprocess.run(command, env=os.environ | {"TZ": zone}, check=True, capture_output=True)
    assert {
        found["subject"]: found["observed"]["age_hours"] for found in store.json("status")["findings"]
    } == {
        "raw.users": 5,
        "raw.orders": 5,
        "raw.inventory": 60,
    }


@pytest.mark.parametrize("type", ["timestamp", "text"])
def test_an_age_across_a_change_of_clocks_is_in_real_hours(store, type):
    store.append("semantic.yml", "timezone: Europe/Berlin\n")
    store.sql(f"alter table raw.users alter _loaded_at type {type} using '2026-03-29 01:00:00'")
    findings = store.findings(kinds="freshness", now="2026-03-29T05:00:00Z")
    assert findings["freshness", "raw.users"].observed["age_hours"] == 5
