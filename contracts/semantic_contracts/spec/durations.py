"""Lengths of time as people write them: `7 days`, `90 min`, `1.5h`."""

import re
from calendar import monthrange
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator

_UNITS = {
    spelling: length
    for spellings, length in {
        ("s", "sec", "secs", "second", "seconds"): timedelta(seconds=1),
        ("m", "min", "mins", "minute", "minutes"): timedelta(minutes=1),
        ("h", "hr", "hrs", "hour", "hours"): timedelta(hours=1),
        ("d", "day", "days"): timedelta(days=1),
        ("w", "week", "weeks"): timedelta(weeks=1),
        ("month", "months"): timedelta(days=30),
        ("y", "yr", "year", "years"): timedelta(days=365),
    }.items()
    for spelling in spellings
}
_LEAP_CYCLE = [monthrange(year, month)[1] for year in range(2000, 2004) for month in range(1, 13)]
LONGEST = timedelta(days=365 * 1000)  # Anything longer, taken from now, leaves the calendar.


def parse_duration(written: object) -> timedelta:
    if isinstance(written, timedelta):
        return written
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)\s*([a-z]+)", str(written).strip().lower())
    if not match or match[2] not in _UNITS:
        raise ValueError("must be a length of time, such as `90 minutes`, `6 hours` or `7 days`")
    if float(match[1]) > LONGEST / _UNITS[match[2]]:
        raise ValueError("must be under 1,000 years")
    return float(match[1]) * _UNITS[match[2]]


def write_duration(length: timedelta) -> str:
    """In the largest whole unit up to days, as `parse_duration` reads it back."""
    for unit in ("days", "hours", "minutes"):
        count, rest = divmod(length, timedelta(**{unit: 1}))
        if not rest:
            return f"{count} {unit}"
    return f"{length.total_seconds():f} seconds"


def longest_duration(written: str) -> timedelta:
    """The most that it can last on a calendar: `1 month` is 31 days, and `7 years` holds two leap days."""
    length, unit = parse_duration(written), re.sub(r"[^a-z]", "", written.lower())
    if _UNITS[unit] < _UNITS["month"]:
        return length
    months = length / _UNITS[unit] * (1 if _UNITS[unit] == _UNITS["month"] else 12)
    cycles, rest = divmod(int(months), len(_LEAP_CYCLE))
    days = max(sum((_LEAP_CYCLE * 2)[first : first + rest]) for first in range(len(_LEAP_CYCLE)))
    return timedelta(days=cycles * sum(_LEAP_CYCLE) + days + months % 1 * 31)


Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
