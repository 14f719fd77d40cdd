"""What the name of a column, or of a member, says about it."""

import re

from semantic_contracts.spec.fields import PiiClass

_PERSON = (
    "(user|customer|client|member|person|employee|patient|visitor|buyer|subscriber|contact|"
    "guest|passenger|student|applicant)"
)
_ROLE = f"({_PERSON}|recipient|sender|author|owner|manager|driver|(card_?|account_?)?holder|billing|shipping)"
_MACHINE = "".join(f"(?<!{word}_)" for word in ("ip", "mac", "web", "server", "memory", "contract"))
# Matched against the end of a name: `billing_email` is an address, and `email_opt_in` is not.
_ENDINGS = {
    PiiClass.CONTACT_INFO: "e_?mail(_?addr(ess)?)?|correo|courriel|epost|"
    "(tele|cell)?phone(_?(number|num|no))?|mobile_(number|no)|msisdn|telefon[eo]?|telefonnummer|"
    f"street|{_MACHINE}address(_line)?|post(al)?_?code|zip(_?code)?|"
    f"(first|last|middle|maiden|full|given|family|sur|fore|nick|{_ROLE})_?name|[fl]name|"
    "vorname|nachname|prenom|apellido|cognome|sobrenome|voornaam|achternaam",
    PiiClass.FINANCIAL: "iban|(card|cc|account|routing)_?(number|num|no)|credit_?card|cvv|cvc|salary",
    PiiClass.SENSITIVE_ATTRIBUTE: "date_?of_?birth|birth_?(date|day|dt|year)|dob|born(_on)?|geburtsdatum|"
    "date_(de_)?naissance|fecha_(de_)?nacimiento|geboortedatum|gender|sex|ethnicity|race|religion|"
    "diagnosis|disability|sexual_orientation",
    PiiClass.USER_IDENTIFIER: f"({_PERSON}|device|cookie|national|tax)_?(id|uuid|key)|ip(_?addr(ess)?)?|"
    "remote_addr|ssn|social_security_number|passport(_number|_no)?",
}
_TELLING = {
    pii_class: re.compile(rf"(^|_)({endings})(e?s)?(_?\d)?(_(raw|home|work))?$")
    for pii_class, endings in _ENDINGS.items()
}
_FLAG_OR_COUNT = re.compile("(is|has|was|num|count|n|total)_")
_PEOPLE = re.compile(rf"(^|_)({_PERSON}s?|people)$")
_HINTS_AT_PHONE = re.compile("(^|_)(tel|mobile?|cell|fax|whatsapp|handy)(_?\\d)?$")
_NAMES_A_THING = re.compile(
    "(^|_)(city|town|state|region|county|country|company|brand|vendor|supplier|product|store|team)(_name)?$"
)
_DATES_ANOTHER_EVENT = re.compile(
    "(^|_)(releas|publi|found|buil|hire|start|end|creat|updat|issu|open|clos|order|observ|trad|regist)"
)
_NUMBERS_A_THING = re.compile("(^|_)(version|build|firmware|release|sku|isbn|ean|part|oid)(_|$)")


def snake_case(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).lower().strip("_")


def class_by_name(holder: str, name: str) -> PiiClass | None:
    """`holder` is the table, or the struct that has the member."""
    name = snake_case(name)
    if name in ("id", "name") and _PEOPLE.search(snake_case(holder)):
        name = f"person_{name}"
    elif name == "number":
        name = f"{snake_case(holder)}_number"
    if _FLAG_OR_COUNT.match(name):
        return None
    return next((pii_class for pii_class, ending in _TELLING.items() if ending.search(name)), None)


def hints_at_phone(name: str) -> bool:
    return _HINTS_AT_PHONE.search(snake_case(name)) is not None


def names_a_thing(name: str) -> bool:
    return _NAMES_A_THING.search(snake_case(name)) is not None


def dates_another_event(name: str) -> bool:
    return _DATES_ANOTHER_EVENT.search(snake_case(name)) is not None


def numbers_a_thing(name: str) -> bool:
    return _NUMBERS_A_THING.search(snake_case(name)) is not None
