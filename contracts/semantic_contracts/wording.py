"""Numbers, values and lists, as people read them and as JSON allows them."""

import math
import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal

from semantic_contracts.findings import MAX_VALUE_LENGTH

JsonValue = str | int | float | bool | None


def json_value(value: object) -> JsonValue:
    """NaN and infinity are no value, and times are ISO 8601."""
    match value:
        case None | bool() | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case date():
            return value.isoformat()
    return str(value)


def clip(text: str, length: int = MAX_VALUE_LENGTH) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def number(value: float | Decimal) -> str:
    """Four significant digits, but every digit before the point."""
    if abs(float(value)) >= 1000 or value == int(value):
        return f"{value:,.0f}"
    return f"{float(value):.4g}"


def exact(value: float | Decimal) -> str:
    return f"{Decimal(str(value)).normalize():,f}"


def change_phrase(was: float | None, now: float | None) -> str:
    if was is None or now is None:
        return "from {} to {}".format(*("no value" if each is None else number(each) for each in (was, now)))
    old, new = number(was), number(now)
    if old == new:
        old, new = (exact(float(f"{each:.13g}")) for each in (was, now))
    share = (now - was) / abs(was) if was else 0
    return f"from {old} to {new}" + (f" ({share:+.1%})" if abs(share) >= 0.0005 else "")


def limits(low: Decimal | None, high: Decimal | None) -> str:
    if low is None or high is None:
        return f"at most {exact(high or 0)}" if low is None else f"at least {exact(low)}"
    return f"{exact(low)} to {exact(high)}"


def quoted(value: object) -> str:
    """In quotes, so that an empty value or a trailing space can be seen."""
    return "NULL" if value is None else repr(clip(str(value), 60))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listed(items: Iterable[str], most: int = 5, total: int | None = None) -> str:
    every = list(items)
    left_out = (len(every) if total is None else total) - len(every[:most])
    return ", ".join(every[:most]) + (f" and {left_out:,} more" if left_out else "")


def span(length: timedelta) -> str:
    minutes = length / timedelta(minutes=1)
    if minutes < 120 and minutes != 60:
        return counted(round(minutes), "minute")
    amount, unit = (minutes / 60, "hour") if minutes <= 72 * 60 else (minutes / 1440, "day")
    return counted(round(amount), unit) if round(amount, 1).is_integer() else f"{amount:,.1f} {unit}s"


def instant(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M %Z}".strip()


def printable(text: str) -> str:
    """Control characters from the data must not move the cursor or recolour the screen."""
    control = "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(control, lambda found: found[0].encode("unicode_escape").decode(), text)
