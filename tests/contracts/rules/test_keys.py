import pytest


def declare(store, column, rules):
    entry = f"{{table: raw.orders, column: {column}, {rules}}}"
    store.write("contracts/web.yml", f"metric_contracts: [{{metric: web_orders, source_columns: [{entry}]}}]")


def test_unique_counts_surplus_copies_and_not_nulls(store):
    declare(store, "order_id", "unique: true")
    store.sql("update raw.orders set order_id = null where order_id > 11990")
    assert not store.findings(kinds="unique")
    store.sql("update raw.orders set order_id = 7 where order_id in (8, 9)")
    found = store.findings(kinds="unique")["unique", "raw.orders.order_id"]
    assert (found.level, found.observed["rows"], found.observed["values"]) == ("fail", 2, {"7": 3})


@pytest.mark.parametrize("type", ["bigint", "text"])
def test_reference_counts_rows_without_a_parent_in_a_table_that_no_metric_reads(store, type):
    store.append("models/sources.yml", "      - name: accounts\n")
    store.sql(f"create table raw.accounts as select (range // 2)::{type} as id from range(4000)")
    store.sql(
        "insert into raw.accounts values (null); update raw.orders set user_id = null where order_id = 9"
    )
    declare(store, "user_id", "references: RAW.accounts.ID")
    assert not store.findings(kinds="reference")
    store.sql("update raw.orders set user_id = -1 where order_id < 3")
    found = store.findings(kinds="reference")["reference", "raw.orders.user_id"]
    assert (found.observed["rows"], found.observed["values"]) == (3, {"-1": 3})


def test_personal_values_are_withheld(store):
    declare(
        store, "user_id", "unique: true, references: stg_users.user_id, pii_classification: user_identifier"
    )
    findings = store.findings(kinds=["unique", "reference"]).values()
    assert [found.observed.keys() for found in findings] == [{"rows", "distinct", "sql"}] * 2


def test_mistaken_references(store):
    declare(store, "user_id", "references: raw.user.user_id")
    assert "did you mean `raw.users`" in store.problems()[0]
    declare(store, "user_id", "references: users")
    assert "must name a table and its column" in store.problems()[0]
    declare(store, "user_id", "references: raw.users.userid")
    found = store.findings(kinds="reference")["reference", "raw.orders.user_id"]
    assert found.level == "error"
    assert "did you mean `user_id`" in found.message


@pytest.mark.parametrize("rule", ["anomaly: {grain: hour}", "max_change: {percent: 5, grain: hour}"])
def test_a_grain_that_the_metric_lacks_is_refused(store, rule):
    store.write("contracts/web.yml", f"metric_contracts:\n  - metric: web_orders\n    {rule}\n")
    assert store.problems()[0].startswith("contracts/web.yml:3")
