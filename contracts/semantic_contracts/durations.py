"""Lengths of time as people write them: `7 days`, `90 min`, `1.5h`."""

import re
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


Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
