import os
from datetime import datetime

import pytest

USERS = ("freshness", "raw.users")


def retype(store, type, value):
    store.sql(f"alter table raw.users alter _loaded_at type {type} using {value}")


@pytest.mark.parametrize(
    ("type", "value", "hours"),
    [
        ("timestamp", "'2026-03-31 07:00:00'", 5),
        ("timestamptz", "'2026-03-30 23:00:00-08'", 5),
        ("varchar", "'2026-03-31T09:00:00+02:00'", 5),
        ("date", "'2026-03-31'", 12),
        ("timestamp", "if(user_id = 1, '2099-01-01', '2026-03-31 07:00:00')", 5),
    ],
)
def test_the_age_is_read_from_any_kind_of_time(store, type, value, hours):
    retype(store, type, value)
    assert store.findings()[USERS].observed["age_hours"] == hours


def test_exactly_at_the_limit_is_fresh(store):
    assert store.findings(now="2026-03-31T15:00:00Z") == {}


@pytest.mark.parametrize(("type", "value"), [("varchar", "'9/1/2025'"), ("bigint", "1")])
def test_what_is_no_time_is_an_error_that_names_the_column(store, type, value):
    retype(store, type, value)
    finding = store.findings()[USERS]
    assert finding.level == "error" and "raw.users._loaded_at" in finding.message


def test_rows_without_a_time_are_stale(store):
    store.sql("update raw.users set _loaded_at = null")
    assert "none of its 1,999 rows has a _loaded_at" in store.findings()[USERS].message


def test_the_load_time_may_be_an_expression(store):
    store.edit(
        "models/sources.yml",
        "- name: users",
        "- {name: users, loaded_at_field: _loaded_at - interval 4 hour}",
    )
    assert store.findings()[USERS].observed["age_hours"] == 5


def test_a_usual_load_column_needs_no_setting(store):
    store.edit("models/sources.yml", "    loaded_at_field: _loaded_at\n", "")
    store.sql("alter table raw.users rename _loaded_at to _fivetran_synced")
    assert store.findings() == {}
    store.sql("alter table raw.users drop _fivetran_synced")
    assert "loaded_at_field" in store.findings()[USERS].message


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("models/sources.yml", "- name: users", "- {name: users, freshness: null}"),
        ("models/sources.yml", "- name: users", "- {name: users, config: {freshness: null}}"),
        ("metrics/metrics.yml", "hours: 4\n", "hours: 4\n      freshness_exceptions: {raw.users: off}\n"),
        ("metrics/metrics.yml", "hours: 4\n", "hours: 4\n      freshness_exceptions: {RAW.users: 168}\n"),
        ("metrics/metrics.yml", "hours: 4\n", "hours: 4\n      severity: {freshness: off}\n"),
    ],
)
def test_a_table_can_be_exempt(store, file, old, new):
    store.sql("update raw.users set _loaded_at = '2026-03-31 06:00:00'")
    store.edit(file, old, new)
    assert store.findings() == {}


def test_a_file_is_as_old_as_its_last_write(store):
    store.edit("models/sources.yml", "    loaded_at_field: _loaded_at\n", "")
    store.append("semantic.yml", "files: {raw.inventory: stock.csv}\n")
    store.write("stock.csv", "sku,on_hand,unit_cost\na,1000,20\n")
    written = datetime.fromisoformat("2026-03-28T12:00:00Z").timestamp()
    os.utime(store.root / "stock.csv", (written, written))
    assert store.findings()["freshness", "raw.inventory"].observed["age_hours"] == 72


def test_fresh_sources_do_not_hide_a_mart_that_stopped_building(store):
    store.append("semantic.yml", "models: built\n")
    store.sql("""create table fct_stock as select 'a' as sku, 20000 as stock_value,
        date '2026-03-31' as counted_on, timestamp '2026-03-20' as _loaded_at""")
    assert list(store.findings("stock_value")) == [("freshness", "fct_stock")]
