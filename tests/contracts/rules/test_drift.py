from datetime import datetime, timedelta

import pytest

METRICS = "metrics/metrics.yml"
CHANNEL = ("semantic_drift", "raw.orders.channel")
USUAL = "['web', 'app', 'store'][1 + i % 3]"


class Days:
    """Loads a further day of orders, then checks for drift."""

    def __init__(self, store):
        self.store, self.day = store, datetime(2026, 3, 31)

    def load(self, channel=USUAL, rows=120):
        self.store.sql(f"""insert into raw.orders by name
            select 1 as user_id, 'confirmed' as order_status, {channel} as channel,
                timestamp '{self.day}' + to_seconds(i * 86000 // {rows}) as ordered_at
            from range({rows}) t(i)""")
        self.store.sql(
            "update raw.orders set order_status = 'shipped' where order_id is null and rowid % 4 = 0"
        )
        self.day += timedelta(days=1)
        return self.check()

    def check(self):
        return self.store.findings("web_orders", kinds="semantic_drift", now=self.day + timedelta(hours=6))


@pytest.fixture
def days(store):
    days = Days(store)
    assert days.check() == {}
    return days


RENAMED = "['online', 'app', 'store'][1 + i % 3]"


def test_a_rename_shows_its_cost_and_the_line_to_edit(days):
    finding = days.load(RENAMED)[CHANNEL]
    [(value,)] = days.store.project().query("web_orders").rows
    assert finding.observed["estimates"] == {"web_orders": {"value": value, "without_rename": value + 40}}
    assert dict(finding.details)["edit"] == f"{METRICS}:37  {{{{ Dimension('order__channel') }}}} = 'web'"


def test_an_incident_does_not_become_normal_by_lasting(days, inbox):
    assert all(CHANNEL in days.load(RENAMED) for _ in range(16))
    assert [message["owner"] for message in inbox.messages] == ["marketing"]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (METRICS, "= 'web'", "in ('web', 'online')"),
        ("models/stg_orders.sql", "    channel,", "    if(channel = 'online', 'web', channel) as channel,"),
    ],
)
def test_mending_the_sql_ends_it(days, file, old, new):
    assert CHANNEL in days.load(RENAMED)
    days.store.edit(file, old, new)
    assert days.check() == days.load(RENAMED) == {}


def test_mending_the_data_ends_it(days):
    assert CHANNEL in days.load(RENAMED)
    days.store.sql("update raw.orders set channel = 'web' where channel = 'online'")
    assert days.check() == {}


def test_an_accepted_drift_stays_quiet_and_the_next_one_does_not(days):
    finding = days.load(RENAMED)[CHANNEL]
    assert days.store.run(f"accept {finding.id} --by marketing --reason 'The site closed'").exit_code == 0
    assert days.check() == days.load(RENAMED) == days.load(RENAMED) == {}
    assert days.load("['online', 'kiosk', 'store'][1 + i % 3]")[CHANNEL].observed["new"] == ["kiosk"]


def test_a_range_over_all_data_cannot_be_accepted(store):
    store.sql("update raw.inventory set on_hand = 0")
    [finding] = store.check().findings
    assert (
        "nothing that is still to be accepted" in store.run(f"accept {finding.id} --by a --reason b").stderr
    )
    assert finding.id in store.run("accept 123 --by a --reason b").stderr


def test_a_filter_that_matches_nothing_suggests_a_value_and_can_be_accepted(store):
    store.edit(METRICS, "= 'web'", "= 'Web'")
    finding = store.findings()[CHANNEL]
    assert "did you mean `web`" in finding.seen
    store.project().accept(finding.id, by="marketing", reason="Not launched yet")
    assert store.findings() == store.findings() == {}


@pytest.mark.parametrize("test", ["<> 'test'", "not in ('test')", "= 'test' or true", "like 'test%'"])
def test_other_comparisons_may_match_nothing(store, test):
    store.edit(METRICS, "= 'web'", test)
    assert store.findings() == {}


def test_a_value_that_is_left_out_is_relied_on_too(store):
    store.edit(METRICS, "= 'web'", "<> 'store'")
    store.check()
    store.sql("update raw.orders set channel = 'shop' where channel = 'store'")
    assert store.findings()[CHANNEL].observed["renamed"] == {"store": "shop"}


def test_a_small_new_value_is_no_news_until_it_takes_over(days):
    assert days.load(f"if(i < 4, 'phone', {USUAL})") == {}
    assert days.load(f"if(i % 4 = 0, 'phone', {USUAL})")[CHANNEL].observed["new"] == ["phone"]


def test_a_value_that_stops_without_an_heir_has_collapsed(days):
    observed = days.load("['app', 'store'][1 + i % 2]")[CHANNEL].observed
    assert (observed["collapsed"], observed.get("renamed")) == (["web"], None)


def test_small_loads_add_up(days):
    assert [CHANNEL in days.load(RENAMED, rows=12) for _ in range(4)] == [False, False, True, True]


def test_a_value_that_rests_on_some_days_has_not_drifted(store):
    store.sql("update raw.orders set channel = 'app' where channel = 'web' and isodow(ordered_at) = 2")
    days = Days(store)
    assert days.check() == days.load("['app', 'store'][1 + i % 2]") == days.load() == {}


def test_a_status_that_rows_reach_later_has_not_drifted(store):
    store.check()
    store.sql("""update raw.orders set order_status = 'shipped'
        where order_status = 'confirmed' and order_id >= 11960;
        insert into raw.orders select * replace (
            order_id + 12000 as order_id, ordered_at + interval 3 day as ordered_at,
            if(order_status = 'shipped', 'confirmed', order_status) as order_status)
        from raw.orders where ordered_at::date = '2026-03-28'""")
    assert store.findings(kinds="semantic_drift", now="2026-04-01T06:00") == {}


def test_a_declared_set_names_the_rename_on_a_first_run(store):
    store.sql(
        "update raw.orders set order_status = 'approved' where order_status = 'confirmed' and order_id > 9000"
    )
    findings = store.findings()
    assert findings["value_set", "raw.orders.order_status"].observed["renamed"] == {"confirmed": "approved"}
    assert ("semantic_drift", "raw.orders.order_status") not in findings


def test_a_column_of_many_values_is_left_alone(store):
    store.edit("models/stg_orders.sql", "    channel,", "    note as channel,")
    assert store.findings() == {}


def test_personal_values_are_watched_without_being_kept(store, inbox, state):
    classed = "{table: raw.orders, column: channel, pii_classification: sensitive_attribute}"
    store.write(
        "contracts/web.yml", f"metric_contracts: [{{metric: web_orders, source_columns: [{classed}]}}]"
    )
    store.sql("update raw.orders set channel = 'marked-a' where channel = 'app'")
    store.check()
    store.sql("update raw.orders set channel = 'marked-b' where channel = 'web'")
    report = store.check()
    stored = state.stored_bytes()
    assert [finding.kind for finding in report.findings] == ["semantic_drift", "pii"]  # It is a dimension.
    assert "marked" not in f"{report.to_json()}{inbox.messages}{stored}"


@pytest.mark.parametrize("lost", ["true", "order_id % 10 > 0"])
def test_lost_rows_are_not_told_as_a_rename(store, lost):
    store.sql("update raw.orders set channel = 'store' where channel = 'app' and order_id % 10 > 0")
    days = Days(store)
    assert days.check() == {}
    store.sql(f"delete from raw.orders where channel = 'web' and {lost}")
    assert not days.check()[CHANNEL].observed.get("renamed")


def test_a_rename_into_a_known_value_is_told(days):
    days.store.sql("update raw.orders set channel = 'app' where channel = 'web'")
    assert days.check()[CHANNEL].observed["renamed"] == {"web": "app"}


def test_a_rename_before_the_first_check_is_found(store):
    store.sql("update raw.orders set channel = 'online' where channel = 'web' and ordered_at >= '2026-03-10'")
    assert Days(store).check()[CHANNEL].observed["renamed"] == {"web": "online"}
    store.edit(METRICS, "= 'web'", "in ('web', 'online')")
    assert Days(store).check() == {}


def test_a_value_that_joined_before_the_first_check_is_normal(store):
    store.sql("update raw.orders set channel = 'kiosk' where order_id % 4 = 0 and ordered_at >= '2026-03-10'")
    assert Days(store).check() == {}
