import pytest

PII = "contracts/pii.yml"
COUNTRY = ("pii", "raw.users.country")


def test_scan_suggests_from_values_that_it_does_not_print(store):
    store.check()
    store.sql("alter table raw.users add column extra varchar; update raw.users set extra = email")
    first = store.json("pii scan")["columns"][0]
    assert (first["column"], first["is_new"], first["suggestion"]) == (
        "raw.users.extra",
        True,
        "contact_info",
    )
    assert "@" not in store.run("pii scan").output


def test_classify_keeps_comments(store):
    store.write(PII, "# Reviewed each quarter.\npii:\n  raw.users.email: none  # for now\n# The end.\n")
    store.run("pii classify raw.users.email contact_info")
    store.run("pii classify raw.orders.note none")
    assert store.read(PII) == (
        "# Reviewed each quarter.\npii:\n  raw.users.email: contact_info  # for now\n"
        "  raw.orders.note: none\n# The end.\n"
    )


def test_classify_changes_a_class_where_it_stands(store):
    before = store.read("metrics/metrics.yml")
    store.run("pii classify raw.orders.order_status financial")
    assert store.read("metrics/metrics.yml") == before.replace("ation: none", "ation: financial")
    assert not (store.root / PII).exists()


@pytest.mark.parametrize(
    ("arguments", "hint"), [("raw.users.emial none", "email"), ("raw.users.email contact", "contact_info")]
)
def test_classify_refuses_a_misspelling(store, arguments, hint):
    store.check()
    result = store.run(f"pii classify {arguments}")
    assert result.exit_code == 2
    assert hint in result.output
    assert not (store.root / PII).exists()


def test_views_follow_the_policy_and_hashes_still_join(store):
    store.append("semantic.yml", "pii_policy: {contact_info: hash}\n")
    store.write(
        PII,
        "pii: {raw.users.user_id: user_identifier, raw.orders.user_id: user_identifier,\n"
        "  raw.users.email: contact_info, raw.users.country: sensitive_attribute, raw.users.is_test: none}\n",
    )
    assert store.run("pii views --apply").exit_code == 0
    assert store.sql(
        """select count(distinct email), count(*) filter (email like '%@%' or user_id = sha256('1')),
        count(country), count(signed_up_at), count(is_test) from raw_safe.users"""
    ) == [(1999, 0, 0, 0, 1999)]
    assert store.sql("select count(*) from raw_safe.orders join raw_safe.users using (user_id)") == [(12000,)]

    hashes = store.sql("select min(email) from raw_safe.users")
    output = store.run("pii views --apply --format json").output
    assert store.sql("select min(email) from raw_safe.users") == hashes
    assert store.sql("select secret from semantic_private.pii_key")[0][0] not in output


def test_views_are_only_printed_without_apply(store):
    assert "CREATE OR REPLACE VIEW" in store.run("pii views").stdout
    assert store.sql("select count(*) from duckdb_views() where schema_name = 'raw_safe'") == [(0,)]


def test_a_later_column_does_not_pass_through_a_view(store):
    store.run("pii views --apply")
    store.sql("alter table raw.users add column phone varchar default '1'")
    assert "phone" not in [name for name, *_ in store.sql("describe raw_safe.users")]


def test_personal_data_that_reaches_a_dimension_warns(store):
    store.write(PII, "pii: {raw.users.country: sensitive_attribute, raw.users.email: contact_info}\n")
    assert list(store.findings()) == [COUNTRY]


def test_a_class_of_none_is_contradicted_by_addresses(store):
    store.write(PII, "pii: {raw.users.email: none, raw.users.country: none}\n")
    findings = store.findings()
    assert list(findings) == [("pii", "raw.users.email")]
    assert "@" not in str(findings["pii", "raw.users.email"].to_json())


def test_a_class_follows_values_but_not_filters(store):
    store.write(PII, "pii: {raw.users.country: contact_info, raw.users.is_test: sensitive_attribute}\n")
    assert "fct_orders.country" in store.json("impact raw.users.country")["flows_to"]
    assert store.json("impact fct_orders.country")["classes"] == ["contact_info"]
    assert store.json("impact raw.users.is_test")["flows_to"] == []
