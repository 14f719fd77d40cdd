import pytest

from semantic_contracts.personal_data import suggest_class


@pytest.mark.parametrize(
    ("column", "sample", "expected"),
    [
        ("x", ["ann@example.com", None], "contact_info"),
        ("x", ["+47 5550 1234"], "contact_info"),
        ("x", ["4111 1111 1111 1111"], "financial"),
        ("x", ["GB82 WEST 1234 5698 7654 32"], "financial"),
        ("x", ["192.0.2.1"], "user_identifier"),
        ("x", ["4111 1111 1111 1112", "2026-03-31", "12:30:00", "1.2.3", "web"], None),
        ("x", range(4_000_000_000_000_000, 4_000_000_000_000_100), None),
        ("billingEmail", [], "contact_info"),
        ("ip_address", [], "user_identifier"),
        ("date_of_birth", [], "sensitive_attribute"),
        ("email_opt_in", [], None),
        ("has_phone", [], None),
        ("name", [], None),
    ],
)
def test_suggestions(column, sample, expected):
    suggestion = suggest_class("raw.orders", column, sample)
    assert (suggestion and suggestion.pii_class) == expected


def test_a_name_is_personal_in_a_table_of_people():
    assert suggest_class("raw.raw_customers", "name").pii_class == "contact_info"
