"""The SQL of times: cutting them to a grain, bounding them and moving them."""

from datetime import datetime, time

from sqlglot import exp

from semantic_metrics.resolve.expressions import operand
from semantic_metrics.resolve.joins import Attribute
from semantic_metrics.resolve.request import TimeRange
from semantic_metrics.spec.grains import DatePart, Grain, shift, truncate
from semantic_metrics.spec.metrics import TimeWindow

_EXTRACT_FIELDS = {DatePart.DOW: "ISODOW"}  # Monday is 1
# PostgreSQL has no interval of quarters, and Trino none of weeks.
_PORTABLE_UNITS = {Grain.QUARTER: (3, Grain.MONTH), Grain.WEEK: (7, Grain.DAY)}


def cut_time(value: exp.Expr, attribute: Attribute) -> exp.Expr:
    """`value` at the attribute's grain, or the date part of it that the attribute asks for."""
    if part := attribute.date_part:
        return exp.Extract(this=exp.var(_EXTRACT_FIELDS.get(part, part.name)), expression=value)
    return start_of(value, attribute.grain)


def start_of(value: exp.Expr, grain: Grain | None) -> exp.Expr:
    if grain in (None, Grain.NANOSECOND):
        return value
    return exp.TimestampTrunc(this=value, unit=exp.var(str(grain).upper()))


def earlier(value: exp.Expr, window: TimeWindow) -> exp.Expr:
    grain = Grain(window.granularity)
    times, unit = _PORTABLE_UNITS.get(grain, (1, grain))
    length = exp.Interval(this=exp.Literal.string(window.count * times), unit=exp.var(unit.name))
    return exp.Sub(this=value, expression=length)


def in_window(value: exp.Expr, end: exp.Expr, window: TimeWindow | None) -> list[exp.Expr]:
    """`end - window < value <= end`"""
    bounds: list[exp.Expr] = [exp.LTE(this=value.copy(), expression=end.copy())]
    if window:
        bounds.append(exp.GT(this=value.copy(), expression=earlier(end.copy(), window)))
    return bounds


def in_range(value: exp.Expr, grain: Grain | None, time_range: TimeRange) -> list[exp.Expr]:
    """Whether `value` would be in the range if it were cut to `grain`."""
    return [
        compare(this=operand(value.copy()), expression=_moment(_round_up(bound, grain)))
        for compare, bound in ((exp.GTE, time_range.start), (exp.LT, time_range.stop))
        if bound
    ]


def reaching_back(
    time_range: TimeRange | None, window: TimeWindow | None, to_grain: str | None
) -> TimeRange | None:
    """The range, widened to all that its first moment looks back on: with neither limit, all time."""
    if time_range is None:
        return None
    start = time_range.start
    try:
        if start and window and window.granularity in list(Grain):
            return TimeRange(shift(start, Grain(window.granularity), -window.count), time_range.stop)
    except (OverflowError, ValueError):  # before the year 1
        start = None
    return TimeRange(truncate(start, Grain(to_grain)) if start and to_grain else None, time_range.stop)


def _round_up(bound: datetime, grain: Grain | None) -> datetime:
    """The bound on raw times that matches `bound` on truncated ones: weeks straddle months."""
    if grain is None or truncate(bound, grain) == bound:
        return bound
    return shift(truncate(bound, grain), grain, 1)


def _moment(moment: datetime) -> exp.Expr:
    if moment.time() == time.min:
        return exp.cast(exp.Literal.string(moment.date().isoformat()), exp.DataType.Type.DATE)
    return exp.cast(exp.Literal.string(moment.isoformat(" ")), exp.DataType.Type.TIMESTAMP)
