"""The days on which business is not as usual."""

import re
from collections.abc import Container, Sequence
from datetime import date
from functools import cache

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def known_holidays(written: str) -> str:
    try:
        _calendar(written)
    except (NotImplementedError, ValueError):
        raise ValueError("must be a country such as `GB`, a region such as `US-NY`, or a date") from None
    return written


class Holidays:
    def __init__(self, written: Sequence[str]) -> None:
        self._calendars = list(map(_calendar, written))

    def __contains__(self, day: object) -> bool:
        return any(day in calendar for calendar in self._calendars)


@cache
def _calendar(written: str) -> Container[object]:
    if _DATE.fullmatch(written):
        return {date.fromisoformat(written)}
    import holidays  # It is slow to load, and most projects name no country.

    country, _, region = written.upper().partition("-")
    return holidays.country_holidays(country, region or None)
