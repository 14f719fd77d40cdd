"""Reads the Python API's arguments, which take the same spellings as the command's options."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TypedDict

from semantic_contracts.findings import Kind
from semantic_contracts.spec.durations import parse_duration
from semantic_lineage.core.errors import InvalidError, Problem, invalid, unknown
from semantic_lineage.core.names import did_you_mean, one_of
from semantic_metrics.layer import SemanticLayer
from semantic_metrics.spec.query import Query

Names = str | Iterable[str]
Moment = datetime | date | str
_COMMA = re.compile(r",(?![^(]*\))")  # Not one inside `TimeDimension('metric_time', 'month')`.
_YEARS = range(1100, 9901)  # Leaves room for the windows and periods around a moment.


class QueryOptions(TypedDict, total=False):
    group_by: Names
    where: Names
    start_time: Moment | None
    end_time: Moment | None
    order: Names
    limit: int | None
    saved_query: str | None


def build_query(metrics: Names, options: QueryOptions, layer: SemanticLayer, zone: tzinfo) -> Query:
    """What is asked adds to a saved query, whose order and limit it may replace."""
    name, saved = options.get("saved_query"), Query(())
    if name is not None:
        if name not in layer.saved_queries:
            raise unknown("saved query", name, did_you_mean(name, layer.saved_queries))
        saved = layer.saved_queries[name].query
    limit = options.get("limit")
    return Query(
        metrics=saved.metrics + split(metrics),
        group_by=saved.group_by + split(options.get("group_by", ())),
        where=saved.where + as_tuple(options.get("where", ())),
        start_time=_local_time(options.get("start_time"), zone),
        end_time=_local_time(options.get("end_time"), zone),
        order=split(options.get("order", ())) or saved.order,
        limit=saved.limit if limit is None else limit,
        sort=True,
    )


def clock(now: Moment | None, zone: tzinfo) -> datetime:
    moment = datetime.now(UTC) if now is None else _datetime(now)
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def length(written: timedelta | str) -> timedelta:
    try:
        return written if isinstance(written, timedelta) else parse_duration(written)
    except ValueError:
        raise invalid(f"`{written}` is no length of time", hint="write it like `26h` or `2 days`") from None


def deadline(until: Moment, zone: tzinfo) -> datetime:
    with suppress(ValueError):
        return datetime.now(UTC) + parse_duration(until)
    return clock(until, zone)


def _local_time(moment: Moment | None, zone: tzinfo) -> datetime | None:
    return None if moment is None else clock(moment, zone).astimezone(zone).replace(tzinfo=None)


def as_tuple(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def split(names: Names) -> tuple[str, ...]:
    return tuple(name.strip() for several in as_tuple(names) for name in _COMMA.split(several))


def parse_kinds(names: Names) -> frozenset[Kind]:
    valid = [kind.value for kind in Kind]
    if others := [name for name in split(names) if name not in valid]:
        raise InvalidError(Problem(f"unknown kind `{name}`", hint=one_of(name, valid)) for name in others)
    return frozenset(map(Kind, split(names)))


def _datetime(moment: Moment) -> datetime:
    if isinstance(moment, date):
        moment = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    else:
        try:
            moment = datetime.fromisoformat(moment)
        except ValueError:
            hint = "use ISO 8601, such as 2026-03-31 or 2026-03-31T12:00:00Z"
            raise invalid(f"`{moment}` is not a time", hint=hint) from None
    if moment.year not in _YEARS:
        raise invalid(f"the year {moment.year} is not between {_YEARS[0]} and {_YEARS[-1]}")
    return moment
