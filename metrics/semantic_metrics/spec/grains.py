"""The lengths of period that time is cut into, and arithmetic on them."""

from calendar import monthrange
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Self


class Keyword(StrEnum):
    """One of a fixed set of words, which dbt accepts in any case."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return cls.__members__.get(str(value).upper())


class Grain(Keyword):
    NANOSECOND = "nanosecond"
    MICROSECOND = "microsecond"
    MILLISECOND = "millisecond"
    SECOND = "second"
    MINUTE = "minute"
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"

    @property
    def rank(self) -> int:
        """Higher is coarser. Grains themselves compare as text, by which a day is less than an hour."""
        return _RANKS[self]


class DatePart(Keyword):
    YEAR = "year"
    QUARTER = "quarter"
    MONTH = "month"
    DAY = "day"
    DOW = "dow"
    DOY = "doy"

    @property
    def grain(self) -> Grain:
        """The coarsest grain that still tells this part."""
        return Grain.__members__.get(self.name, Grain.DAY)


_RANKS = {grain: rank for rank, grain in enumerate(Grain)}
_MONTHS = {Grain.MONTH: 1, Grain.QUARTER: 3, Grain.YEAR: 12}
_LENGTHS = {
    Grain.MICROSECOND: timedelta(microseconds=1),
    Grain.MILLISECOND: timedelta(milliseconds=1),
    Grain.SECOND: timedelta(seconds=1),
    Grain.MINUTE: timedelta(minutes=1),
    Grain.HOUR: timedelta(hours=1),
    Grain.DAY: timedelta(days=1),
    Grain.WEEK: timedelta(weeks=1),
}


def coarsest(*grains: Grain) -> Grain:
    return max(grains, key=_RANKS.__getitem__)


def finest(*grains: Grain) -> Grain:
    return min(grains, key=_RANKS.__getitem__)


def truncate(moment: datetime, grain: Grain) -> datetime:
    """The start of the period that holds `moment`. Weeks start on Monday."""
    if months := _MONTHS.get(grain):
        return datetime(moment.year, moment.month - (moment.month - 1) % months, 1)
    if length := _LENGTHS.get(grain):
        return moment - (moment - datetime.min) % length  # datetime.min is the start of a Monday
    return moment  # a datetime holds nothing finer than a microsecond


def shift(moment: datetime, grain: Grain, count: int) -> datetime:
    """`count` periods later, or earlier if negative. A month before 31 March is the end of February."""
    if months := _MONTHS.get(grain):
        year, months_into_year = divmod(moment.year * 12 + moment.month - 1 + count * months, 12)
        month = months_into_year + 1
        return moment.replace(year=year, month=month, day=min(moment.day, monthrange(year, month)[1]))
    if length := _LENGTHS.get(grain):
        return moment + length * count
    return moment + timedelta(microseconds=count / 1000)
