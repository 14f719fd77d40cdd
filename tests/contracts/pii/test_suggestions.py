import json
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from semantic_contracts.pii.shapes import looks_personal
from semantic_contracts.pii.suggestions import contradicts_none, suggest_class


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


def days(first_year, years):
    chance = random.Random(1)
    return [date(first_year, 1, 1) + timedelta(chance.randrange(365 * years)) for _ in range(50)]


@pytest.mark.parametrize(
    "value",
    [
        "write to ann@example.com.",
        "/signup?who=ann%40example.com",
        "paid with 4111 1111 1111 1111 12/28",
        "in 2026 4111 1111 1111 1111",
        "3782-822463-10005",
        4111111111111111,
        json.dumps({"note": "card\n4111111111111111"}),
        "refund to GB82 WEST 1234 5698 7654 32 today",
        '{"to":"de89370400440532013000"}',
        {"to": ["020 7946 0018"]},
        "call +44 20 7946 0018 first",
        "(202) 555-0143",
        "01.99.00.12.34",
        "from 192.0.2.1:443",
        "2001:db8::1",
    ],
)
def test_personal_values_are_noticed(value):
    assert looks_personal(value)


@pytest.mark.parametrize(
    "value",
    [
        *("", "NO", "INV-2026-000123", "logo@2x.png", "react@18.2.0", "1.2.3.4", "Chrome/120.0.0.0"),
        *("+12345678.90", "1 234 567 890", "0.4111111111111111", "01.02.2026", "01-02-2026 12", "12:30:00"),
        *("2026-03-31T12:30:00+02:00", "20260331123000", "41111111-1111-1111-8111-111111111111"),
        *("4111111111111112", "GB83WEST12345698765432", "0123456789"),
        *(None, 1774960200000, Decimal("1234567.89"), datetime(2026, 3, 31)),
    ],
)
def test_ordinary_values_are_not(value):
    assert not looks_personal(value)


@pytest.mark.parametrize(
    ("column", "sample", "expected"),
    [
        ("x", ["Anna Berg", "José García", "SMITH, John", "Xu Yan"], "contact_info"),
        ("x", ["Port Anna", "Smith Ltd", "Lake John", "San José"], None),
        ("x", days(1950, 55), "sensitive_attribute"),
        ("x", days(2018, 8), None),
        ("x", [date(year, 1, 1) for year in range(1950, 2020)], None),
        ("release_date", days(1950, 55), None),
        ("x", ["55 50 12 34", "555 01 234"], "contact_info"),
        ("mobile", [2025550143], "contact_info"),
        ("mobile", [12, 340], None),
        ("send_email", [True, False], None),
        ("x", [{"customer": {"name": "Xu"}}], "contact_info"),
        ("x", [{"product": {"name": "Lamp"}}], None),
        ("x", ["{broken", "[" * 5000, b"\xff", float("nan"), {}, [], {1: None}], None),
    ],
)
def test_evidence_from_a_whole_column(column, sample, expected):
    test_suggestions(column, sample, expected)


@pytest.mark.parametrize("spell", [dict, json.dumps])
def test_the_reason_names_the_member(spell):
    sample = [spell({"legs": [{"notify": f"p{row}@example.com"}]}) for row in range(3)]
    reason = suggest_class("raw.orders", "x", sample).reason
    assert reason == "3 of 3 sampled values in member legs.notify look like e-mail addresses"


@pytest.mark.parametrize(
    "sample",
    [
        [{"zq@example.com": 1}] * 5,
        [{f"zq{letter}": {"email": "p@example.com"}} for letter in "abcde"],
        [{"anna_zq": "p@example.com"}] * 5,
        [{"zq_phone": "none"}],
    ],
)
def test_the_reason_leaves_out_keys_that_are_data(sample):
    assert "zq" not in suggest_class("raw.orders", "x", sample).reason


def test_only_plain_values_contradict_none():
    assert "e-mail addresses" in contradicts_none(["fine"] * 20 + ["ask ann@example.com"])
    assert "card numbers" in contradicts_none([{"n": 4111111111111111}])
    assert "IBANs" in contradicts_none(["GB82WEST12345698765432"])
    assert contradicts_none([{"email": "yes"}, "192.0.2.1", "+47 5550 1234"]) is None
    assert contradicts_none([4111111111111111] * 100 + list(range(4 * 10**15, 4 * 10**15 + 20))) is None
