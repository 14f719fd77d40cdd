"""Reads guarantees that are written as prose. Where the meaning is not plain, it gives None."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import time, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from semantic_contracts.spec.durations import longest_duration, parse_duration

_NUMBERS = dict(
    zip(
        ("a", "an", "one", "two", "three", "four", "five", "six", "twelve"),
        (1, 1, 1, 2, 3, 4, 5, 6, 12),
        strict=True,
    )
)
_LENGTH = re.compile(rf"\b([0-9]+(?:\.[0-9]+)? ?|(?:{'|'.join(_NUMBERS)}) )([a-z]+)\b")
_CADENCES = {
    "hourly": "1 hour",
    "daily": "1 day",
    "nightly": "1 day",
    "weekly": "1 week",
    "monthly": "31 days",
}
_LIMITS = r"within|every|at most|(?:less|newer) than|under|up to|max(?:imum)?(?: of)?|<=?"
_KEEPS = rf"{_LIMITS}|for|after|last"
# Each of these makes the promise depend on something that we do not know.
_HEDGES = re.compile(
    r"%|\b(business|working|weekday|weekend|except|unless|usually|typically|normally|about|least|not|"
    r"no|none|nothing|never|cannot|\w+n['\u2019]t|during|if|while|until|or (more|longer|later)|"
    r"minimum|(mon|tues|wednes|thurs|fri|satur|sun)day)s?\b"
)
# `not older than`, `no row may be kept for longer than`: a denial that sets an upper limit.
_DENIAL = re.compile(
    r"\b(?:no(?: \w+)??|not|never|nothing|cannot)"
    r"(?: (?:is|are|be|ever|may|must|can|should|shall|will|kept|retained|stored|held|for))*"
    r" (?:(?P<age>older than)|(?:more|later|longer) than|exceeds?)\b"
)
_PURGE = re.compile(
    r"(?:[\w ]+ )?older than (.+) (?:is|are|gets?|will be|must be) (?:deleted|purged|removed)"
)
# A length that is counted from a point in the calendar says nothing of the table's age at other times.
_CALENDAR = re.compile(
    r"\b((day|night|week|month|quarter|year|period|morning|evening)(s|ly|end)?|daily|annual(ly)?|"
    r"midnight|overnight|noon|midday|eo[dwmqy]|cob|cut-?off|(market|books?) clos\w+|close of|the hour|"
    r"january|february|march|april|june|july|august|(septem|octo|novem|decem)ber|"
    r"[0-9]+(:[0-9]{2}| ?[ap]m|st|nd|rd|th))\b"
)
# Retention is checked against load times, so it cannot be counted from another event.
_OTHER_EVENT = re.compile(
    r"\b(after|from|following|since|of) (?!(\w+ ){0,2}(load|ingest|arriv|creat|insert|data|history|rows))"
)
_DEADLINE = re.compile(
    r"(?:[a-z ]+ )?(?:by|before) (?P<hour>[0-9]{1,2})(?::(?P<minute>[0-9]{2}))? ?(?P<half>am|pm)?"
    r"(?: (?P<zone>utc|\w+/[\w/+-]+))?(?: (?:daily|every day|each day))?"
    r"(?: (?P<late_zone>utc|\w+/[\w/+-]+))?",
    re.IGNORECASE,
)
_UNIQUE = re.compile(
    r"\(?(?P<columns>[\w, +]+?)\)? (?:is|are|must be) unique(?: together)?|"
    r"(?:unique (?:on|by|per)|one row (?:per|for each)) \(?(?P<others>[\w, +]+)\)?"
)


class Deadline(NamedTuple):
    at: time
    zone: tzinfo | None


def age_limit(prose: str) -> timedelta | None:
    """`4 hours`, `available within 15 minutes of order completion`, `updated hourly`."""
    text = _plain(prose)
    if cadence := re.fullmatch(rf"(?:(?:updated|refreshed|loaded) )?({'|'.join(_CADENCES)})", text):
        return parse_duration(_CADENCES[cadence[1]])
    return _only_length(re.sub(r"\bevery (?=hour|day|week)", "every 1 ", text), _LIMITS)


def retention(prose: str) -> timedelta | None:
    """`90 days`, `rows are deleted after 2 years`."""
    text = _plain(prose)
    if purge := _PURGE.fullmatch(text):
        return None if _HEDGES.search(text) else retention(purge[1])
    return None if _OTHER_EVENT.search(_after_length(text)) else _only_length(text, _KEEPS)


def deadline(prose: str) -> Deadline | None:
    """`by 06:00 daily`, `daily by 6am UTC`."""
    found = _DEADLINE.fullmatch(" ".join(prose.split()).rstrip("."))
    if not found or _HEDGES.search(prose.lower()) or re.search(r"week|month|hourly", prose.lower()):
        return None
    hour, half, zone = int(found["hour"]), (found["half"] or "").lower(), found["zone"] or found["late_zone"]
    if not (half or found["minute"]):
        return None
    try:
        at = time(hour % 12 + 12 * (half == "pm") if half else hour, int(found["minute"] or 0))
        return Deadline(at, ZoneInfo("UTC" if zone.lower() == "utc" else zone) if zone else None)
    except (ValueError, KeyError, OSError):
        return None


def unique_key(prose: str) -> tuple[str, ...] | None:
    """`order_id is unique`, `order_id and line are unique together`, `one row per order_id`."""
    text = _plain(prose).replace("`", "")
    found = _UNIQUE.fullmatch(text)
    columns = re.split(r" ?(?:,(?: and)?|\+| and ) ?", found["columns"] or found["others"] if found else text)
    return tuple(columns) if all(re.fullmatch(r"\w+", column) for column in columns) else None


def _plain(prose: str) -> str:
    return " ".join(prose.lower().split()).rstrip(".")


def _lengths(text: str) -> Iterator[tuple[timedelta, re.Match[str]]]:
    for found in _LENGTH.finditer(text):
        with suppress(ValueError):
            yield longest_duration(f"{_NUMBERS.get(found[1].strip(), found[1])} {found[2]}"), found


def _after_length(text: str) -> str:
    return next((text[found.end() :] for _, found in _lengths(text)), "")


def _only_length(text: str, lead_ins: str) -> timedelta | None:
    text = _DENIAL.sub(lambda denial: "newer than" if denial["age"] else "at most", text)
    lengths = list(_lengths(text))
    if len(lengths) != 1 or _HEDGES.search(text):
        return None
    length, found = lengths[0]
    before, after = text[: found.start()], text[found.end() :]
    # `loaded daily, never older than 26 hours` gives an age, whatever the schedule.
    if _CALENDAR.search(after) or (_CALENDAR.search(before) and not before.endswith("newer than ")):
        return None
    return length if found[0] == text or re.search(rf"(^|\s)({lead_ins}) ?$", before) else None
