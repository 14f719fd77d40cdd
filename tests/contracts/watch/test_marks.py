"""Each fault strikes the store's last day, on a first run and with no contract."""

import random

import pytest

from tests.support.workspace import NOW

DAY = "ordered_at >= '2026-03-30'"
METRICS = """
metrics:
  - name: revenue
    type: simple
    type_params: {measure: net_amount}
    filter: "{{ Dimension('order__status') }} = 'confirmed'"
  - {name: orders, type: simple, type_params: {measure: total_orders}}
  - name: web_orders
    type: simple
    type_params: {measure: total_orders}
    filter: "{{ Dimension('order__channel') }} = 'web'"
  - {name: shoppers, type: simple, type_params: {measure: buyers}}
  - {name: stock_value, type: simple, type_params: {measure: stock_total}}
"""


@pytest.fixture
def bare(store):
    store.write("metrics/metrics.yml", METRICS)
    (store.root / "contracts/stock.yml").unlink()
    return store


def faults(store, now=NOW):
    findings = store.check(kinds="data_fault", now=now).findings
    return {(finding.subject.removeprefix("raw."), finding.evidence[0].symptom) for finding in findings}


def next_day(store, day=31):
    store.sql(f"""insert into raw.orders
        select * replace (order_id + {(day - 30) * 100} as order_id,
            ordered_at + to_days({day - 30}) as ordered_at)
        from raw.orders where order_id between 11900 and 11999""")
    return f"2026-04-{day - 30:02}T12:00:00Z"


@pytest.mark.parametrize(
    ("change", "rows", "subject", "symptom"),
    [
        ("amount = amount * 1.2", "true", "orders.amount", "unit"),
        ("amount = amount / 100", "channel = 'app'", "orders.amount", "unit"),
        ("amount = amount * 1000", "order_id % 7 = 0", "orders.amount", "unit"),
        ("amount = -amount", "order_id % 7 = 0", "orders.amount", "sign"),
        ("amount = -1", "order_id % 7 = 0", "orders.amount", "placeholder"),
        ("amount = least(amount, 60)", "true", "orders.amount", "placeholder"),
        ("amount = null", "order_id % 7 = 0", "orders.amount", "nulls"),
        ("channel = null", "order_id % 2 = 0", "orders.channel", "nulls"),
        ("channel = 'Web '", "channel = 'web' and order_id % 4 = 0", "orders.channel", "value_change"),
        ("order_status = 'paid'", "order_id % 20 < 3", "orders.order_status", "value_change"),
        ("order_status = 'pending'", "true", "orders.order_status", "value_change"),
        ("user_id = 0", "order_id % 5 = 0", "orders.user_id", "placeholder"),
        ("user_id = user_id + 9000", "order_id % 5 = 0", "orders.user_id", "lost_matches"),
        ("ordered_at = '1970-01-01'", "order_id % 5 = 0", "orders.ordered_at", "placeholder"),
        ("ordered_at = null", "order_id % 5 = 0", "orders.ordered_at", "nulls"),
    ],
)
def test_a_spoilt_column_is_one_fault(bare, change, rows, subject, symptom):
    bare.sql(f"update raw.orders set {change} where {DAY} and {rows}")
    assert faults(bare) == {(subject, symptom)}


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("true", "has no rows on 2026-03-30"),
        ("hour(ordered_at) >= 18", "no rows from 18:00 to 24:00"),
        ("channel = 'store'", "whose channel is 'store'"),
        ("order_id % 7 = 0", "of the run of order_id"),
    ],
)
def test_missing_rows_are_told_by_what_they_share(bare, rows, said):
    bare.sql(f"delete from raw.orders where {DAY} and {rows}")
    [finding] = bare.check(kinds="data_fault").findings
    assert (finding.evidence[0].symptom, said in finding.message) == ("missing_rows", True)


@pytest.mark.parametrize("key", ["order_id", "order_id + 50000"])
def test_a_load_that_comes_twice_is_seen_even_under_new_keys(bare, key):
    bare.sql(
        f"insert into raw.orders select * replace ({key} as order_id) from raw.orders where order_id >= 11970"
    )
    assert faults(bare) == {("orders", "duplicates")}


def test_another_time_zone_is_not_taken_for_missing_rows(bare):
    bare.sql("delete from raw.orders where hour(ordered_at) < 8")
    bare.sql(f"update raw.orders set ordered_at = ordered_at + interval 5 hours where {DAY}")
    assert faults(bare) == {("orders.ordered_at", "time_shift")}


@pytest.mark.parametrize(
    "sql",
    [
        f"update raw.orders set amount = 90000 where order_id = 11901 and {DAY}",
        f"update raw.orders set amount = null where order_status = 'cancelled' and {DAY}",
        f"update raw.orders set sku = null, note = null where {DAY}",
        f"update raw.orders set order_status = 'cancelled' where order_id % 3 = 0 and {DAY}",
        f"update raw.orders set order_id = order_id + 1000 where order_id >= 11950 and {DAY}",
        "delete from raw.orders where dayname(ordered_at) = 'Monday'",
        "delete from raw.users where user_id % 5 < 2",
    ],
)
def test_what_is_honest_or_harmless_is_no_fault(bare, sql):
    bare.sql(sql)
    assert faults(bare) == set()


@pytest.mark.parametrize("column", ["order_status", "note"])
def test_nulls_that_another_column_explains_are_natural(bare, column):
    """On the last day a storm cancels half of the orders. `note` is read by no metric."""
    bare.edit("metrics/metrics.yml", "'confirmed'", "'confirmed' or true")
    bare.sql(f"""update raw.orders set note = 'sent';
        update raw.orders set {column} = 'cancelled', amount = null
        where order_id % 20 = 18 or ({DAY} and order_id % 2 = 0)""")
    assert faults(bare) == set()


def test_a_model_that_removes_the_fault_leaves_nothing_to_tell(bare):
    bare.edit("models/stg_orders.sql", "select", "select distinct")
    bare.sql(f"insert into raw.orders from raw.orders where {DAY}")
    assert faults(bare) == set()


def test_only_the_metrics_that_move_are_listed_with_their_cost(bare):
    bare.sql(f"update raw.orders set amount = amount * 100 where {DAY}")
    [finding] = bare.check(kinds="data_fault").findings
    sound = bare.sql(f"""select sum(amount / 100 - discount) from raw.orders join raw.users using (user_id)
        where {DAY} and order_status = 'confirmed' and not is_test""")[0][0]
    assert finding.metrics == ("revenue",)
    assert finding.observed["effects"]["revenue"]["without"] == pytest.approx(sound)


def test_a_first_run_finds_a_fault_that_is_days_old_and_says_since_when(bare):
    bare.sql("update raw.orders set amount = amount * 100 where ordered_at >= '2026-03-22'")
    [finding] = bare.check(kinds="data_fault").findings
    assert finding.since == "2026-03-22"


def test_a_later_load_that_spoils_an_earlier_day_is_seen(bare):
    bare.check()
    for day in (31, 32):
        now = next_day(bare, day)
        assert faults(bare, now) == set()
    bare.sql("update raw.orders set amount = null where ordered_at::date = '2026-03-31'")
    assert bare.check(kinds="data_fault", now=now).findings[0].periods == ("2026-03-31",)


@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        (
            "insert into raw.users select * replace ('XX' as country) from raw.users limit 300",
            ("users.user_id", "fan_out"),
        ),
        ("delete from raw.users where user_id % 2 = 0", ("users", "missing_rows")),
        ("update raw.users set is_test = true where user_id % 4 = 1", ("users.is_test", "remapped")),
        ("update raw.inventory set unit_cost = unit_cost * 100", ("inventory.unit_cost", "unit")),
        ("update raw.inventory set on_hand = null where sku < 'SKU15'", ("inventory.on_hand", "nulls")),
    ],
)
def test_a_table_without_days_is_compared_with_earlier_runs_until_accepted(bare, sql, fault):
    bare.check()
    bare.sql(sql)
    assert faults(bare) == faults(bare, next_day(bare)) == {fault}
    [finding] = bare.check(kinds="data_fault", now="2026-04-01T12:00:00Z").findings
    bare.project().accept(finding.id, by="data", reason="It is meant")
    assert faults(bare, next_day(bare, 32)) == set()


def test_a_table_that_holds_only_its_latest_count_is_compared_as_a_whole(bare):
    bare.edit("models/fct_stock.sql", "date '2026-03-31'", "_loaded_at")
    bare.check()
    bare.sql("update raw.inventory set unit_cost = unit_cost * 100")
    assert faults(bare) == {("inventory.unit_cost", "unit")}


def test_rows_that_fill_in_a_day_later_alert_once_and_a_stall_still_does(bare):
    bare.sql(f"create table amounts as from raw.orders; update raw.orders set amount = null where {DAY}")
    heard = [bool(faults(bare))]
    for day in (31, 32, 33):
        now = next_day(bare, day)
        if day < 33:
            bare.sql("""update raw.orders set amount = a.amount from amounts a
                where a.order_id = 11900 + raw.orders.order_id % 100 and raw.orders.amount is null""")
        bare.sql(f"update raw.orders set amount = null where order_id >= {11900 + (day - 30) * 100}")
        heard.append(bool(faults(bare, now)))
    assert heard == [True, False, False, True]


@pytest.mark.parametrize(
    "maturing",
    [
        "amount = null where order_id % 100 < 100 - 30 * age",
        "order_status = ['placed', 'packed', 'sent'][age + 1] where age < 3 and order_status = 'confirmed'",
    ],
)
def test_rows_that_mature_over_several_days_never_alert(bare, maturing):
    age = "(date '2026-03-30' - ordered_at::date)"
    bare.sql(f"update raw.orders set {maturing.replace('age', age)}")
    assert faults(bare) == set()


def test_a_day_is_not_missing_before_its_usual_load(bare):
    bare.sql(
        f"""update raw.orders set _loaded_at = ordered_at::date + interval 29 hours;
        delete from raw.orders where {DAY}"""
    )
    assert faults(bare, "2026-03-31T03:00:00Z") == set()
    assert faults(bare, "2026-03-31T06:00:00Z") == {("orders", "missing_rows")}


@pytest.mark.parametrize("holidays", ["US", "[GB, 2026-02-16]"])
def test_a_holiday_is_neither_missing_nor_an_anomaly(bare, holidays):
    bare.edit("metrics/metrics.yml", "{name: orders,", "{name: orders, contracts: {anomaly: {}},")
    bare.sql("delete from raw.orders where ordered_at::date = '2026-02-16'")
    options = {
        "kinds": ["data_fault", "anomaly"],
        "now": "2026-02-17T12:00:00Z",
        "stand_ins": {"raw.users": "raw.users"},
    }
    assert len(bare.check(**options).findings) == 2
    bare.append("semantic.yml", f"holidays: {holidays}\n")
    assert bare.check(**options).findings == []


def test_an_unknown_country_is_refused(bare):
    bare.append("semantic.yml", "holidays: Atlantis\n")
    assert "must be a country such as `GB`" in bare.problems()[0]


def test_it_works_through_a_union_a_computed_key_and_times_as_text(bare):
    bare.sql("""create table raw.app as select * replace ('u' || user_id as user_id,
        ordered_at::text as ordered_at)
        from raw.orders where channel = 'app'; delete from raw.orders where channel = 'app'""")
    columns = "order_id, {}, sku, order_status as status, channel, amount - discount as net_amount, {}, note"
    bare.write(
        "models/stg_orders.sql",
        f"""select {columns.format("user_id", "ordered_at")} from raw.orders union all
        select {columns.format("substr(user_id, 2)::int", "ordered_at::timestamp")} from raw.app""",
    )
    assert faults(bare) == set()
    bare.sql(f"update raw.app set user_id = user_id || '000' where {DAY}")
    assert faults(bare) == {("app.user_id", "lost_matches")}


def test_items_take_their_day_from_their_order(bare):
    bare.sql(
        "create table raw.items as select order_id, n, amount / 2 as price from raw.orders, range(2) t(n)"
    )
    bare.write(
        "models/stg_orders.sql",
        """select o.order_id, user_id, sku, order_status as status, channel, price as net_amount, ordered_at
        from raw.orders o join raw.items i on i.order_id = o.order_id""",
    )
    assert faults(bare) == set()
    bare.sql("update raw.items set price = price * 100 where order_id >= 11900")
    assert faults(bare) == {("items.price", "unit")}


def test_a_personal_value_is_neither_shown_nor_stored(bare, state):
    bare.write("contracts/pii.yml", "pii: {raw.orders.channel: sensitive_attribute}")
    bare.sql(f"update raw.orders set channel = 'zqmark' where channel = 'web' and {DAY}")
    report = bare.check(kinds="data_fault")
    assert [finding.subject for finding in report.findings] == ["raw.orders.channel"]
    assert "zqmark" not in f"{report.to_json()}{state.stored_bytes()}"


ODD_VALUES = {
    "amount": ["null", "0", "-amount", "'nan'", "'inf'", "1e300", "1e-300"],
    "channel": ["null", "''", "'it''s'", "order_id::text"],
    "user_id": ["null", "1"],
    "order_id": ["null", "1", "-order_id"],
    "ordered_at": ["null", "ordered_at::date", "'infinity'", "'0001-01-01'", "ordered_at - interval 1 day"],
}
ODD_ROWS = [DAY, f"not {DAY}", "true", f"{DAY} and hash(note) % 3 = 0", "ordered_at >= '2026-03-20'"]


@pytest.mark.parametrize("seed", range(6))
def test_no_odd_table_stops_a_run(bare, seed):
    chance = random.Random(seed)
    bare.sql("alter table raw.orders alter amount type double")
    for _ in range(3):
        column, rows = chance.choice(sorted(ODD_VALUES)), chance.choice(ODD_ROWS)
        bare.sql(f"update raw.orders set {column} = {chance.choice(ODD_VALUES[column])} where {rows}")
        report = bare.check(kinds=["data_fault", "restatement"])
        assert report.errors == [] and report.checks
