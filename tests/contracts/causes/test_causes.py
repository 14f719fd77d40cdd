import pytest

from tests.support.workspace import NOW

YESTERDAY = "ordered_at >= '2026-03-30'"


def revenue(store):
    return store.findings()["value_range", "revenue"]


@pytest.mark.parametrize("has_baseline", [False, True])
@pytest.mark.parametrize(
    ("incident", "cause", "evidence"),
    [
        (
            f"update raw.orders set amount = amount * 100 where {YESTERDAY}",
            "raw.orders.amount",
            "change of unit",
        ),
        (f"update raw.orders set discount = null where {YESTERDAY}", "raw.orders.discount", "NULL in 100%"),
        (
            f"update raw.orders set ordered_at = null where {YESTERDAY}",
            "raw.orders.ordered_at",
            "NULL in 100 rows",
        ),
        (
            f"delete from raw.orders where {YESTERDAY} and order_id % 3 > 0",
            "raw.orders",
            "no rows on 2026-03-30 whose channel is 'app', 'store'",
        ),
        (
            f"insert into raw.orders from raw.orders where {YESTERDAY}",
            "raw.orders",
            "repeats its order_id in 100 rows",
        ),
        ("insert into raw.users from raw.users", "raw.users.user_id", "repeats a key in 1,999 rows"),
        (
            f"update raw.orders set user_id = -user_id where {YESTERDAY}",
            "raw.orders.user_id",
            "no match in raw.users",
        ),
        (
            f"update raw.orders set order_status = 'pending' where {YESTERDAY}",
            "raw.orders.order_status",
            "'confirmed'",
        ),
    ],
)
def test_the_cause_is_named_with_its_evidence(store, incident, cause, evidence, has_baseline):
    if has_baseline:
        store.check()
    store.sql(incident)
    finding = revenue(store)
    assert finding.causes[0] == cause
    assert evidence in dict(finding.details)["cause"]


@pytest.mark.parametrize(
    ("incident", "cause"),
    [
        ("update raw.orders set amount = amount / 100", "raw.orders.amount"),
        ("update raw.users set is_test = user_id % 10 > 0", "raw.users.is_test"),
        ("delete from raw.users where user_id % 10 > 0", "raw.users"),
        ("update raw.users set user_id = user_id + 100000", "raw.users.user_id"),
    ],
)
def test_a_rewrite_of_all_history_shows_against_the_last_healthy_run(store, incident, cause):
    store.check()
    store.sql(incident)
    assert revenue(store).causes[0] == revenue(store).causes[0] == cause


def test_a_late_load_explains_its_missing_rows(store):
    store.sql(f"delete from raw.orders where {YESTERDAY}; update raw.orders set _loaded_at = '2026-03-30'")
    assert "is stale" in dict(revenue(store).details)["cause"]


def test_rows_that_never_had_a_time_do_not_explain_missing_ones(store):
    store.sql("update raw.orders set ordered_at = null where ordered_at::date = '2026-01-05'")
    store.check()
    store.sql(f"delete from raw.orders where {YESTERDAY}")
    assert revenue(store).causes[0] == "raw.orders"


def test_a_stray_row_does_not_outrank_the_real_cause(store):
    store.sql(f"update raw.orders set amount = amount * 100 where {YESTERDAY}")
    store.sql("update raw.orders set order_status = 'lost' where order_id = 16")
    assert revenue(store).causes == ("raw.orders.amount",)


def test_a_change_off_the_metrics_lineage_is_no_cause(store):
    store.check()
    store.sql(f"update raw.orders set channel = null, note = null where {YESTERDAY}")
    store.edit("metrics/metrics.yml", "min: 2000", "min: 5000")
    finding = revenue(store)
    assert (finding.causes, dict(finding.details)) == ((), {"cause": "nothing on its lineage stands out"})


def test_the_segment_behind_a_move_is_named(store):
    store.sql(f"update raw.orders set amount = amount * 5 where {YESTERDAY} and channel = 'app'")
    assert revenue(store).observed["segment"]["order__channel"] == "app"


def test_a_healthy_run_does_not_dig(store):
    store.check()
    healthy = store.check().run.queries
    store.sql("insert into raw.users from raw.users")
    assert healthy <= 31 < store.check().run.queries


def test_a_cause_without_a_finding_leads_its_story(store):
    store.sql(f"update raw.orders set amount = amount * 100 where {YESTERDAY}")
    lines = store.run("check --now 2026-03-31T12:00Z", SEMANTIC_WATCH="off").stdout.splitlines()
    assert lines[1].startswith("  cause raw.orders.amount is about 100 times")
    assert next(line for line in lines if "[" in line).startswith("  fail[value_range] revenue")


def test_a_restated_past_is_an_anomaly_until_it_is_accepted(store):
    store.append("semantic.yml", "watch: off\n")
    store.edit(
        "metrics/metrics.yml", "value_range: {min: 2000, max: 6000, grain: day}", "anomaly: {grain: day}"
    )
    store.check()
    store.sql("insert into raw.users from raw.users")
    finding = store.findings("revenue")["anomaly", "revenue"]
    assert (finding.observed["restated_by"], finding.causes[0]) == (1, "raw.users.user_id")
    assert ("anomaly", "revenue") in store.findings("revenue")
    store.project().accept(finding.id, by="finance", reason="A correction")
    assert store.findings("revenue") == {}


def test_why_expects_what_was_recorded_when_a_rename_rewrote_all_history(store):
    store.check()
    before = store.project().why("revenue", period="2026-03-30", now=NOW).value
    store.sql("update raw.orders set order_status = 'approved' where order_status = 'confirmed'")
    store.check(now="2026-03-31T13:00:00Z")
    found = store.project().why("revenue", period="2026-03-30", now="2026-03-31T13:00:00Z")
    assert (found.expected, found.evidence[0].subject) == (before, "raw.orders.order_status")
    assert found.value < before / 2
