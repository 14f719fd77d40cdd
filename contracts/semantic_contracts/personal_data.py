"""Guesses whether a column holds personal data, from its name and a sample of its values."""

import ipaddress
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from semantic_contracts.field_rules import PiiClass

_PERSON = "(user|customer|client|member|person|employee|patient|visitor|buyer|subscriber|contact)"
# Matched against the end of a name: `billing_email` is an address, and `email_opt_in` is not.
_NAMES = {
    PiiClass.CONTACT_INFO: "e_?mail(_address)?|(tele)?phone(_number|_no)?|mobile_(number|no)|street|"
    r"(?<!ip_)address(_line)?(_?\d)?|post(al)?_?code|zip(_?code)?|surname|"
    f"(first|last|full|given|family|{_PERSON})_?name",
    PiiClass.FINANCIAL: "iban|(card|account|routing)_(number|no)|credit_card|cvv|salary",
    PiiClass.SENSITIVE_ATTRIBUTE: "date_of_birth|birth_?(date|day)|dob|gender|sex|ethnicity|race|religion|"
    "diagnosis|disability|sexual_orientation",
    PiiClass.USER_IDENTIFIER: f"({_PERSON}|device|cookie|national|tax)_?(id|uuid|key)|ip(_address)?|ssn|"
    "social_security_number|passport(_number|_no)?",
}
_FLAG = re.compile("(is|has|was|num|count)_")
_PEOPLE = re.compile(rf"(^|[._])({_PERSON}s?|people)$")
_EMAIL_ADDRESS = re.compile(r"[^@\s]@[\w-]+\.[^\W\d]")
_PHONE_NUMBER = re.compile(r"\+\d(?:[ ()-]{0,2}\d){7,14}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}")
_LEAST_SHARE = 0.3


class Suggestion(NamedTuple):
    pii_class: PiiClass
    reason: str
    """It never quotes a value."""


def _is_card_number(text: str) -> bool:
    digits = re.sub("[ -]", "", text)
    if not re.fullmatch("[2-6][0-9]{12,18}", digits):
        return False
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(product, 10)) for product in weighted) % 10 == 0


def _is_iban(text: str) -> bool:
    compact = text.replace(" ", "").upper()
    if not re.fullmatch("[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}", compact):
        return False
    return int("".join(str(int(char, 36)) for char in compact[4:] + compact[:4])) % 97 == 1


def _is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


_SHAPES: tuple[tuple[str, PiiClass, Callable[[str], object]], ...] = (
    ("e-mail addresses", PiiClass.CONTACT_INFO, _EMAIL_ADDRESS.search),
    ("phone numbers", PiiClass.CONTACT_INFO, _PHONE_NUMBER.fullmatch),
    ("card numbers", PiiClass.FINANCIAL, _is_card_number),
    ("IBANs", PiiClass.FINANCIAL, _is_iban),
    ("IP addresses", PiiClass.USER_IDENTIFIER, _is_ip_address),
    ("social security numbers", PiiClass.USER_IDENTIFIER, re.compile(r"\d{3}-\d{2}-\d{4}").fullmatch),
)


def looks_personal(value: object) -> bool:
    text = str(value).strip()
    return any(matches(text) for _, _, matches in _SHAPES)


def suggest_class(table: str, column: str, sample: Iterable[object] = ()) -> Suggestion | None:
    """Values speak before names. A share of them must match, since one number in ten passes a checksum."""
    texts = [text for value in sample if value is not None and (text := str(value).strip())]
    for shape, pii_class, matches in _SHAPES:
        hits = sum(1 for text in texts if matches(text))
        if hits and hits >= _LEAST_SHARE * len(texts):
            return Suggestion(pii_class, f"{hits:,} of {len(texts):,} sampled values look like {shape}")

    name = re.sub(r"\W+|(?<=[a-z])(?=[A-Z])", "_", column).lower()
    if _PEOPLE.search(table.lower()) and name in ("id", "name"):
        name = f"person_{name}"
    for pii_class, endings in _NAMES.items():
        if not _FLAG.match(name) and re.search(f"(^|_)({endings})$", name):
            return Suggestion(pii_class, "going by its name")
    return None
