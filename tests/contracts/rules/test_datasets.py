from datetime import time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semantic_contracts.spec import guarantees
from semantic_contracts.spec.column_types import keeps_type


def contract(store, *fields, dataset="raw.orders", extra=""):
    store.write(
        "contracts/table.yml", f"dataset: {dataset}\nowner: data\nschema: [{', '.join(fields)}]\n{extra}\n"
    )


def counts(store, **options):
    return {
        key: (found.level, found.observed.get("rows")) for key, found in store.findings(**options).items()
    }


@pytest.mark.parametrize(
    ("declared", "actual", "keeps"),
    [
        ("text", "VARCHAR", True),
        ("int8", "BIGINT", True),
        ("numeric", "DECIMAL(18,3)", True),
        ("integer", "BIGINT", True),
        ("bigint", "INTEGER", True),
        ("number", "DOUBLE", True),
        ("array<string>", "VARCHAR[]", True),
        ("object", "STRUCT(a INTEGER)", True),
        ("timestamp", "TIMESTAMP WITH TIME ZONE", True),
        ("smallint", "INTEGER", False),
        ("bigint", "UBIGINT", False),
        ("decimal(12,2)", "DECIMAL(12,0)", False),
        ("decimal(12,2)", "DECIMAL(14,2)", False),
        ("decimal(12,2)", "DOUBLE", False),
        ("timestamptz", "TIMESTAMP", False),
        ("date", "TIMESTAMP", False),
        ("string", "INTEGER", False),
        ("array<integer>", "VARCHAR[]", False),
    ],
)
def test_types_are_compared_by_what_they_hold(declared, actual, keeps):
    assert keeps_type(declared, actual, "duckdb") == keeps


@pytest.mark.parametrize(
    ("prose", "hours"),
    [
        ("4 hours", 4),
        ("Available within 15 minutes of order completion.", 0.25),
        ("no older than two days", 48),
        ("updated hourly", 1),
        ("refreshed every day", 24),
        ("within 2 business days", None),
        ("99% of rows within 1 hour", None),
        ("within 1 hour, or 4 hours at night", None),
        ("delayed by 3 days", None),
        ("best effort", None),
        ("not older than 4 hours", 4),
        ("the data must never be more than 4 hours old", 4),
        ("loaded daily, never older than 26 hours", 26),
        ("within 1 month", 31 * 24),
        ("older than 4 hours", None),
        ("no less than 4 hours", None),
        ("not always within 4 hours", None),
        ("within 2 hours of the end of each month", None),
        ("within 2 hours of midnight", None),
        ("within 2 hours after 06:00", None),
        ("each quarter, within 2 hours", None),
        ("no older than 2 hours during trading", None),
    ],
)
def test_prose_is_enforced_only_where_it_is_plain(prose, hours):
    assert guarantees.age_limit(prose) == (hours and timedelta(hours=hours))


@pytest.mark.parametrize(
    ("prose", "days"),
    [
        ("no row is older than 90 days", 90),
        ("rows are not kept for longer than 90 days", 90),
        ("rows older than 90 days are deleted", 90),
        ("deleted after 90 days", 90),
        ("kept for 90 days after they are loaded", 90),
        ("3 months", 92),
        ("12 months", 366),
        ("1 year", 366),
        ("7 years", 2557),
        ("no rows older than 90 days are deleted", None),
        ("never deleted within 90 days", None),
        ("for 7 years or more", None),
        ("kept for 30 days after the account is closed", None),
        ("for 7 years from the end of the tax year", None),
    ],
)
def test_retention_is_an_upper_limit_no_stricter_than_the_calendar(prose, days):
    assert guarantees.retention(prose) == (days and timedelta(days=days))


@pytest.mark.parametrize(("loaded", "is_overdue"), [("2019-04-01", False), ("2019-03-30", True)])
def test_retention_counts_leap_days(store, loaded, is_overdue):
    contract(store, extra="guarantees: {retention: 7 years}")
    store.sql(f"update raw.orders set _loaded_at = '{loaded}' where order_id = 8")
    assert (("retention", "raw.orders") in store.findings(kinds="retention")) == is_overdue


def test_deadlines_and_keys_are_read_from_prose():
    assert guarantees.deadline("daily by 6pm Europe/Oslo").at == time(18)
    assert guarantees.deadline("by 06:00 on weekdays") is guarantees.deadline("by 25:00 daily") is None
    assert guarantees.unique_key("order_id and line are unique together") == ("order_id", "line")
    assert guarantees.unique_key("no duplicates on a good day") is None


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            ["within", "by", "9" * 40, "6", ":", "00", "am", "days", "a", "x/y", "is unique", "("]
        )
        | st.text(max_size=4)
    )
)
def test_no_prose_crashes_a_reader(words):
    readers = (guarantees.age_limit, guarantees.retention, guarantees.deadline, guarantees.unique_key)
    assert all(isinstance(read(" ".join(words)), timedelta | tuple | None) for read in readers)


@pytest.mark.parametrize(
    ("now", "is_late"),
    [("2026-04-01T05:59Z", False), ("2026-04-01T06:00Z", True), ("2026-03-31T23:00Z", False)],
)
def test_a_daily_deadline(store, now, is_late):
    contract(store, dataset="raw.inventory", extra="guarantees: {freshness: by 06:00 daily}")
    assert (("freshness", "raw.inventory") in store.findings("raw.inventory", now=now)) == is_late


def test_each_finding_has_the_sql_that_lists_its_rows(store):
    contract(
        store,
        "{name: order_id, unique: true}",
        "{name: user_id, references: raw.users.user_id}",
        "{name: sku, required: true, pattern: '^SKU'}",
        "{name: amount, constraints: ['>= 0 and <= 1000', '> discount']}",
        "{name: channel, enum: [web, app, store]}",
        extra="conditions: [{name: noted, sql: length(note) > 0}]\nguarantees: {retention: 90 days}",
    )
    store.sql("""update raw.orders set user_id = 0, sku = null, note = '' where order_id < 2;
        update raw.orders set sku = 'x', amount = 0, channel = 'fax' where order_id in (2, 3, 4);
        update raw.orders set order_id = 9, _loaded_at = '2025-01-01' where order_id = 8""")
    findings = store.check().findings
    assert sorted((f.kind, f.observed["rows"], len(store.sql(f.observed["sql"]))) for f in findings) == [
        ("constraint", 2, 2),
        ("constraint", 3, 3),
        ("pattern", 3, 3),
        ("reference", 2, 2),
        ("required", 2, 2),
        ("retention", 1, 1),
        ("unique", 1, 2),
        ("value_set", 3, 3),
    ]


def test_where_and_window_bound_a_rule_but_not_uniqueness(store):
    contract(
        store,
        "{name: sku, required: true}",
        "{name: order_id, unique: true}",
        extra="window: 1 day\nwhere: channel = 'web'",
    )
    store.sql("""update raw.orders set sku = null where order_id < 6;
        update raw.orders set _loaded_at = '2026-01-01', order_id = 7 where order_id = 0""")
    assert counts(store) == {
        ("required", "raw.orders.sku"): ("fail", 1),
        ("unique", "raw.orders.order_id"): ("fail", 1),
    }


@pytest.mark.parametrize(
    ("tolerance", "passes"), [("3", True), ("2", False), ("0.025%", True), ("0.02%", False)]
)
def test_tolerance_applies_to_a_set_too(store, tolerance, passes):
    contract(store, f"{{name: channel, enum: [web, app, store], tolerance: {tolerance}}}")
    store.sql("update raw.orders set channel = 'fax' where order_id < 3")
    assert (store.findings() == {}) == passes


def test_a_key_of_several_columns(store):
    contract(store, extra="guarantees: {uniqueness: [order_id, sku]}")
    store.sql("update raw.orders set order_id = 0 where order_id in (1, 200)")
    finding = store.findings()["unique", "raw.orders"]
    assert (finding.observed["rows"], finding.observed["values"]) == (1, {"0, SKU0": 2})


def test_cardinality(store):
    contract(store, "{name: user_id, references: raw.users.user_id, cardinality: many_to_one}")
    assert store.findings() == {}
    store.sql("insert into raw.users from raw.users where user_id = 1")
    assert counts(store) == {("cardinality", "raw.orders.user_id"): ("fail", 1)}


def test_members_of_structs_and_json(store):
    store.sql("""create table raw.shops as from (values
        ({'City': 'Oslo', 'zip': 1}, '{"a": {"b": "x"}}'::json),
        ({'City': null, 'zip': -1}, '{"a": {"b": "y"}}'), (null, null)
        ) t(address, payload)""")
    members = "{name: city, type: string, required: true}, {name: zip, type: string, constraints: '> 0'}"
    members += ", {name: street}"
    contract(
        store,
        f"{{name: address, type: struct, fields: [{members}]}}",
        "{name: payload.a.b, enum: [x]}",
        dataset="raw.shops",
    )
    assert counts(store) == {
        ("required", "raw.shops.address.city"): ("fail", 1),
        ("constraint", "raw.shops.address.zip"): ("fail", 1),
        ("schema", "raw.shops.address.zip"): ("fail", None),
        ("schema", "raw.shops.address.street"): ("fail", None),
        ("value_set", "raw.shops.payload.a.b"): ("fail", 1),
    }


@pytest.mark.parametrize("kind", ["integer", "number"])
def test_a_number_in_json_is_compared_as_a_number(store, kind):
    store.sql(
        """create table raw.shops as from (values ('{"floor": 10}'::json), ('{"floor": 1}')) t(address)"""
    )
    contract(store, f"{{name: address.floor, type: {kind}, constraints: '> 2'}}", dataset="raw.shops")
    assert counts(store) == {("constraint", "raw.shops.address.floor"): ("fail", 1)}


def test_extra_columns_volume_and_a_fields_own_owner(store):
    fields = (f"{{name: {name}}}" for name in ("on_hand", "unit_cost", "_loaded_at"))
    extra = "extra_columns: warn\nguarantees: {row_count: {max: 10}}"
    contract(
        store, "{name: sku, owner: product, format: uuid}", *fields, dataset="raw.inventory", extra=extra
    )
    assert {key: (found.level, found.owners) for key, found in store.findings().items()} == {
        ("pattern", "raw.inventory.sku"): ("fail", ("product",)),
        ("schema", "raw.inventory.warehouse_code"): ("warn", ("data",)),
        ("volume", "raw.inventory"): ("warn", ("data", "supply")),
    }


@pytest.mark.parametrize(
    ("field", "change", "says"),
    [
        ("{name: amount, distribution: {mean: 50%}}", "amount = amount * 3", "its mean went from"),
        ("{name: note, distribution: {null_rate: 10%}}", "note = null", "null rate went from 0.0% to 100.0%"),
        ("{name: channel, distribution: {shares: 20%}}", "channel = 'web'", "the share of 'web'"),
    ],
)
def test_a_distribution_is_compared_with_the_period_before(store, field, change, says):
    contract(store, field)
    assert store.findings(kinds="distribution") == {}
    store.sql(f"update raw.orders set {change} where ordered_at >= '2026-03-30'")
    [finding] = store.check(kinds="distribution").findings
    assert says in finding.message


def test_a_model_can_have_a_contract_with_a_query(store):
    query = "conditions: [{name: total, query: 'select sum(stock_value) from {{ this }}', min: 50000}]"
    contract(
        store, "{name: stock_value, type: decimal, constraints: '< 400'}", dataset="fct_stock", extra=query
    )
    findings = store.findings()
    assert findings["constraint", "fct_stock"].observed == {"value": 32274}
    assert findings["constraint", "fct_stock.stock_value"].metrics == ("stock_value",)


def test_a_dual_write_must_agree_and_the_old_column_may_go_after_its_date(store):
    store.sql(
        "alter table raw.orders add remark varchar; update raw.orders set remark = note where order_id > 5"
    )
    contract(
        store, "{name: note, deprecated: {remove_after: 2026-03-01, replaced_by: remark}}", "{name: remark}"
    )
    assert store.findings() == {}
    store.sql("update raw.orders set remark = 'other' where order_id = 9")
    assert counts(store) == {("deprecation", "raw.orders.note"): ("warn", 1)}
    store.sql("alter table raw.orders drop note")
    assert store.findings() == {}


def test_a_contract_needs_no_metric_and_guards_a_promotion(store):
    store.sql("create table raw.codes as select 1 as code; create table raw.batch as select -1 as code")
    contract(store, "{name: code, constraints: '> 0'}", dataset="raw.codes")
    assert [check.kind for check in store.check("raw.codes").checks] == ["schema", "constraint", "pii"]
    assert store.run("promote raw.codes --from raw.batch").exit_code == 1
    store.sql("insert into raw.codes values (-1)")
    assert store.findings("revenue") == {}


@pytest.mark.parametrize(
    ("field", "says"),
    [
        ("{name: a, constraints: ['>= ']}", "does not parse"),
        ("{name: a, constraints: ['> 0; drop table raw.orders']}", "does not parse"),
        ("{name: a, pattern: '('}", "is no regular expression"),
        ("{name: a, tolerance: 0.1}", "a count of rows, or a share"),
        ("{name: a, format: e-mail}", "did you mean `email`"),
        ("{name: a, cardinality: many_to_one}", "needs `references`"),
        ("{name: a}, {name: A}", "repeats"),
        ("{name: a, deprecated: {replaced_by: b}}", "not a field"),
    ],
)
def test_a_mistake_in_a_field_is_refused_at_its_line(store, field, says):
    contract(store, field)
    [problem] = store.problems()
    assert problem.startswith("contracts/table.yml:3: ") and says in problem
