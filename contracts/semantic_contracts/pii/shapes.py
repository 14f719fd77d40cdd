"""What a single value gives away. Every search takes time linear in the length of the text."""

import ipaddress
import re
from collections.abc import Iterator, Mapping
from datetime import date, time, timedelta

_EMAIL_DOMAIN = re.compile(r"[\w+-](?:@|%40)(?:[\w-]{1,63}\.){1,8}([^\W\d_]{2,24})")
# `logo@2x.png` is a file.
_FILE_ENDINGS = frozenset({"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json", "service"})

# Not part of a word, a UUID or a fraction.
_LONG_NUMBER = re.compile(
    r"(?<![^\W_])(?<!\d\.)(?<![0-9a-fA-F]{4}-)"
    r"(?=(\d{12,19}|\d{4}([ .-])(?:\d{4}\2\d{4}\2\d{1,4}|\d{6}\2\d{4,5}))(?![^\W_]|-[0-9a-fA-F]{4}))"
)
# Visa's rare numbers of 13 and 19 digits are left out: barcodes and 64-bit ids would pass for them.
_ISSUED = re.compile(
    r"(?:4\d{3}|5[0-8]\d\d|220[0-4]|22[2-9]\d|2[3-6]\d\d|27[0-2]\d|35[2-8]\d|6[02-7]\d\d)\d{12}"
    r"|3[47]\d{13}|3(?:0[0-5]|[689]\d)\d{11}"
)

_IBAN_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN_LENGTHS = {country: length for length, listed in _IBAN_COUNTRIES.items() for country in listed.split()}
_IBAN_START = re.compile(r"(?<![^\W_])([A-Za-z]{2})[0-9]{2}")
_IBAN_OF_LENGTH = {
    length: re.compile(rf"(?:[ -]?[A-Za-z0-9]){{{length}}}(?![^\W_])") for length in _IBAN_COUNTRIES
}

# `Chrome/120.0.0.1` is a version.
_IP_V4 = re.compile(r"(?<![\w.])(?<![A-Za-z][/-])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)")
_IP_V6 = re.compile(r"(?<![\w:])(?=[a-fA-F:]{0,9}\d)[0-9a-fA-F]{3,4}:[0-9a-fA-F:]{3,35}(?![\w:])")
_LARGEST_VERSION_PART = 30

_EXTENSION = r"(?: ?(?:x|ext\.?) ?\d{1,6})?"
_DIALLED = re.compile(rf"(\(?\+?\(?\d[\d ()./-]{{5,22}}\d){_EXTENSION}")
_INTERNATIONAL = re.compile(r"(?<![\w+.])\+[1-9](?:[ ()-]{0,2}\d){9,14}(?![\w]|[.,]\d)")
_NORTH_AMERICAN = re.compile(r"(?:(?:\+|00)?1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}")
_WITH_AREA_CODE = re.compile(
    r"(?:(?:8 ?)?\(\d{2,5}\) ?|0[1-9]\d{0,3}[ ./-]{1,3}|00[1-9]\d{0,2} )\d+(?:[ .-]\d{2,})*"
)
_IN_GROUPS = re.compile(r"\d{1,4}(?: \d{2,4}){2,4}|\d{4,5} \d{4,5}")
_AMOUNT = re.compile(r"\+?\d{1,3}(?:[ .]\d{3})+(?:\.\d\d?)?|\+?\d+\.\d+")
_DATE = re.compile(
    r"(?:[0-3]?\d([ ./-])[0-3]?\d\1(?:19|20)\d\d|(?:19|20)\d\d([ ./-])[01]?\d\2[0-3]?\d)(?!\d)"
)
_SOCIAL_SECURITY_NUMBER = re.compile(r"(?!000|666|9)\d{3}-(?!00)\d{2}-(?!0000)\d{4}")
_DIGIT = re.compile(r"\d")
# In JSON that is still text, the `n` of `\n` would join the number that follows it.
_ESCAPED_SPACE = re.compile(r"\\[nrt]|\\u00[aA]0|[\u00a0\u202f]")


def text_of(value: object) -> str:
    return _ESCAPED_SPACE.sub(" ", str(value)).strip()


def _digits(text: str) -> str:
    return "".join(_DIGIT.findall(text))


def has_email_address(text: str) -> bool:
    if "@" not in text and "%40" not in text:
        return False
    return any(found[1].lower() not in _FILE_ENDINGS for found in _EMAIL_DOMAIN.finditer(text))


def long_numbers(text: str) -> Iterator[str]:
    """The digits of whatever is spelled as a card number would be."""
    for found in _LONG_NUMBER.finditer(text):
        yield _digits(found[1])


def passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(product, 10)) for product in weighted) % 10 == 0


def has_card_number(text: str) -> bool:
    return any(_ISSUED.fullmatch(digits) and passes_luhn(digits) for digits in long_numbers(text))


def has_iban(text: str) -> bool:
    for start in _IBAN_START.finditer(text):
        length = _IBAN_LENGTHS.get(start[1].upper())
        if length and (found := _IBAN_OF_LENGTH[length].match(text, start.start())):
            compact = re.sub("[ -]", "", found[0])
            if int("".join(str(int(char, 36)) for char in compact[4:] + compact[:4])) % 97 == 1:
                return True
    return False


def is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_interface(text)
    except ValueError:
        return False
    return True


def has_ip_address(text: str) -> bool:
    """Four small numbers are more often a version than an address."""
    return any(
        is_ip_address(found) and max(map(int, found.split(".")[:3])) > _LARGEST_VERSION_PART
        for found in _IP_V4.findall(text)
    ) or any(map(is_ip_address, _IP_V6.findall(text)))


def _dialled(text: str) -> str | None:
    found = _DIALLED.fullmatch(text)
    return found[1] if found and 7 <= len(_digits(found[1])) <= 15 and not _DATE.match(text) else None


def may_be_phone_number(text: str) -> bool:
    """Many ids pass too, so this only supports other evidence."""
    return _dialled(text) is not None


def has_phone_number(text: str) -> bool:
    """A national spelling must be the whole value."""
    if "+" in text and _INTERNATIONAL.search(text):
        return True
    number = _dialled(text)
    if number is None:
        return False
    if _NORTH_AMERICAN.fullmatch(number):
        return True
    if _AMOUNT.fullmatch(number):
        return False
    if "+" in number:
        return not number[1:].isdigit() and len(_digits(number)) >= 8
    return 9 <= len(_digits(number)) <= 13 and _WITH_AREA_CODE.fullmatch(number) is not None


def is_grouped_like_phone_number(text: str) -> bool:
    """As in countries that dial no leading zero. It takes a column of them to mean anything."""
    return bool(_IN_GROUPS.fullmatch(text) and 8 <= len(_digits(text)) <= 11) and not (
        _AMOUNT.fullmatch(text) or _DATE.match(text)
    )


def is_social_security_number(text: str) -> bool:
    return _SOCIAL_SECURITY_NUMBER.fullmatch(text) is not None


def looks_personal(value: object) -> bool:
    """Whether one value shows it by its shape. Names and dates of birth do not."""
    if not isinstance(value, str):
        if value is None or isinstance(value, bool | date | time | timedelta):
            return False
        if isinstance(value, Mapping):
            return any(map(looks_personal, value.items()))
        if isinstance(value, list | tuple):
            return any(map(looks_personal, value))
    text = text_of(value)
    if has_email_address(text):
        return True
    return _DIGIT.search(text) is not None and (
        has_card_number(text)
        or has_iban(text)
        or has_phone_number(text)
        or has_ip_address(text)
        or is_social_security_number(text)
    )
