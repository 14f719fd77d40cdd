METRICS = "metrics/metrics.yml"
STATUSES = "[pending, confirmed, shipped, cancelled, refunded]"
STATUS = ("value_set", "raw.orders.order_status")


def declare(store, *columns, extra=""):
    entries = ", ".join(columns)
    store.write(
        "contracts/web.yml",
        f"metric_contracts: [{{metric: web_orders, source_columns: [{entries}], {extra}}}]",
    )


def test_values_keep_their_spelling(store):
    store.edit(METRICS, "refunded]", "refunded, NO, 010, 1.10, \"won't\", '', null]")
    store.sql("""update raw.orders
        set order_status = ['NO', '010', '1.10', 'won''t', '', 'false', '8', ' '][order_id]
        where order_id between 1 and 8""")
    assert store.findings()[STATUS].observed["values"] == {"false": 1, "8": 1, " ": 1}


def test_numbers_and_flags_are_compared_in_their_own_terms(store):
    declare(
        store,
        "{table: raw.orders, column: discount, expected_values: [0, 1.0, n/a]}",
        "{table: raw.users, column: IS_TEST, expected_values: [True, false]}",
    )
    findings = store.findings(kinds="value_set")
    assert {key: found.observed["values"] for key, found in findings.items()} == {
        ("value_set", "raw.orders.discount"): {"2.00": 4000}
    }


def test_nulls_are_counted_and_only_required_forbids_them(store):
    store.sql("update raw.orders set order_status = null where order_id < 3")
    [check] = store.check(kinds="value_set").checks
    assert (check.status, check.message) == ("pass", "NULL in 3 rows")

    store.edit(METRICS, STATUSES, f"{STATUSES}\n          required: true")
    assert store.findings()["required", "raw.orders.order_status"].observed == {
        "rows": 3,
        "sql": 'SELECT * FROM raw.orders WHERE "order_status" IS NULL',
    }


def test_several_sets_make_one_finding_at_the_highest_level(store):
    others = STATUSES.replace("refunded", "lost")
    narrower = f"{{table: raw.orders, column: order_status, expected_values: {others}}}"
    declare(store, narrower, extra="severity: {value_set: fail, lineage_mismatch: off}")
    store.sql("update raw.orders set order_status = 'lost' where order_id = 0")
    [finding] = store.check().findings
    assert (finding.level, finding.observed["values"]) == ("fail", {"refunded": 600, "lost": 1})


def test_a_window_forgets_old_rows(store):
    store.edit(METRICS, STATUSES, f"{STATUSES}\n          window: 7 days")
    store.sql("update raw.orders set order_status = 'old', _loaded_at = '2026-03-20' where order_id = 16")
    assert store.findings() == {}
    store.sql("update raw.orders set order_status = 'new' where order_id = 17")
    assert store.findings()[STATUS].observed["values"] == {"new": 1}


def test_many_long_values_make_a_short_finding(store):
    store.sql("update raw.orders set order_status = order_id || repeat('x', 500) where order_id % 20 = 19")
    observed = store.findings()[STATUS].observed
    assert (observed["rows"], observed["distinct"], len(observed["values"])) == (600, 600, 20)
    assert {len(value) for value in observed["values"]} == {200}


def test_personal_values_are_counted_and_never_kept(store, inbox):
    store.edit(METRICS, "pii_classification: none", "pii_classification: sensitive_attribute")
    store.sql("update raw.orders set order_status = 'marked-value' where order_id = 16")
    report = store.check()
    assert report.findings[0].observed["rows"] == 1
    assert "marked-value" not in f"{report.to_json()}{inbox.messages}"


def test_a_model_column_can_have_a_set(store):
    declare(store, "{table: stg_orders, column: channel, expected_values: [web, app]}")
    finding = store.findings()["value_set", "stg_orders.channel"]
    assert (finding.observed["values"], finding.metrics) == ({"store": 4000}, ("web_orders",))


def test_a_selection_still_names_every_metric_that_reads_the_column(store):
    store.sql("update raw.orders set order_status = 'lost' where order_id = 16")
    assert store.findings("revenue")[STATUS].metrics == ("order_confirmation_rate", "revenue")
    assert store.findings("stock_value") == {}


def test_a_model_column_inherits_the_class_of_its_source(store):
    store.edit(METRICS, "pii_classification: none", "pii_classification: sensitive_attribute")
    declare(store, "{table: stg_orders, column: status, expected_values: [pending]}")
    assert "values" not in store.findings()["value_set", "stg_orders.status"].observed


def test_each_metric_that_reads_the_column_may_raise_the_level_or_opt_out(store):
    store.sql("update raw.orders set order_status = 'lost' where order_id = 16")
    store.edit(METRICS, "owner: finance", "owner: finance\n          severity: {value_set: fail}")
    report = store.check(kinds="value_set")
    assert (report.findings[0].level, report.checks[0].status) == ("fail", "fail")
    store.edit(METRICS, "value_set: fail", "value_set: off")
    assert store.findings()[STATUS].owners == ("growth",)
