"""A join key that lost its uniqueness or its matches."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from statistics import median

from sqlglot import exp

from semantic_contracts.causes.suspect import Suspect
from semantic_contracts.causes.windows import FEWEST_DAYS, Window, log_ratio, spread
from semantic_contracts.measure.aggregates import ByDay, TableAggregate, count_where
from semantic_contracts.measure.planner import Measured
from semantic_contracts.measure.profiles import ROWS, Profile
from semantic_contracts.model.assumptions import lenient
from semantic_contracts.model.catalog import read
from semantic_contracts.model.context import Context
from semantic_contracts.wording import counted
from semantic_lineage.analysis.comparisons import Key, applied
from semantic_lineage.core.errors import EvaluationError


def join_suspects(
    context: Context,
    pair: tuple[Key, Key],
    profiles: Mapping[str, Profile],
    window: Window,
    measured: Measured,
) -> Iterator[Suspect]:
    if not all(key.column.table in profiles for key in pair):
        return
    with suppress(EvaluationError):
        counts = {key: _counts(context, key, measured) for key in pair}
        growth = {key: _growth(profiles[key.column.table], measured) for key in pair}

        def repeats_before(key: Key) -> float:
            """The side that had one row for each key is the one that the other looks up."""
            filled, distinct = counts[key]
            return (filled - max(growth[key] or 0, 0)) / (distinct or 1)

        parent, child = sorted(pair, key=repeats_before)
        filled, distinct = counts[parent]
        surplus, grown = filled - distinct, growth[parent]
        if surplus and (grown is None or grown >= surplus / 2):
            repeats = counted(surplus, "row")
            evidence = f"{parent.column} repeats a key in {repeats}, which multiplies the rows joined to it"
            # Surplus rows may all belong to the broken period, so their share of the table says little.
            yield Suspect(
                parent.column, evidence, 0.9 if grown is not None else 0.7, 10 if surplus >= 5 else 0.02
            )
        yield from _lost_matches(context, parent, child, profiles, window, measured)


def _value(context: Context, key: Key) -> exp.Expr:
    return applied(lenient(key.form), context.catalog.column(key.column))


def _counts(context: Context, key: Key, measured: Measured) -> tuple[int, int]:
    value = _value(context, key)
    needs = [
        TableAggregate(key.column.table, exp.Count(this=each))
        for each in (value, exp.Distinct(expressions=[value.copy()]))
    ]
    measured.take(needs)
    return measured[needs[0]], measured[needs[1]]


def _growth(profile: Profile, measured: Measured) -> float | None:
    before, after = profile.earlier.get("all", {}).get(ROWS), profile.taken(measured)["all"].get(ROWS)
    return None if before is None or after is None else after - before


def _lost_matches(
    context: Context,
    parent: Key,
    child: Key,
    profiles: Mapping[str, Profile],
    window: Window,
    measured: Measured,
) -> Iterator[Suspect]:
    value, table = _value(context, child), child.column.table
    parents = read(parent.column.table).select(_value(context, parent))
    totals = (exp.Count(this=value.copy()), count_where(value.isin(query=parents)))
    needs = [TableAggregate(table, total) for total in totals]
    measured.take(needs)
    filled, matched = (measured[need] for need in needs)
    if not filled or filled == matched:
        return

    rate, usual, when = matched / filled, None, ""
    if clock := profiles[table].clock:
        days = measured[ByDay(table, clock, *window.bounds(context, clock), totals)]
        window = window.on(clock, days)
        earlier = [found / keys for day, (keys, found) in days.items() if day < window.first and keys]
        during = [row for day, row in days.items() if window.holds(day) and row[0]]
        if len(earlier) >= FEWEST_DAYS and during:
            recent = sum(row[1] for row in during) / sum(row[0] for row in during)
            if median(earlier) - recent > max(0.05, 4 * spread(earlier)):
                rate, usual, when = recent, median(earlier), f" {window.phrase}"
    is_rewritten = _is_rewritten(profiles[parent.column.table], parent, measured)
    is_news = usual is not None or is_rewritten or _is_rewritten(profiles[table], child, measured)
    if is_news or rate < 0.8:
        evidence = f"{1 - rate:.0%} of {child.column}{when} has no match in {parent.column}"
        evidence += "" if usual is None else f", against {1 - usual:.0%} before"
        subject = parent.column if is_rewritten else child.column
        yield Suspect(
            subject, evidence, 0.72 if is_news else 0.4, log_ratio(rate, usual or 1), parent.column.table
        )


def _is_rewritten(profile: Profile, key: Key, measured: Measured) -> bool:
    """Whether the key's values are of another size than they were."""
    now, earlier = profile.taken(measured)["all"], profile.earlier.get("all", {})
    for feature in profile.features:
        if (
            feature.column == key.column
            and feature.kind == "key"
            and (old := feature.parts(earlier))
            and (new := feature.parts(now))
        ):
            return log_ratio(new[0] / new[1], old[0] / old[1]) > 0.05 + log_ratio(new[1], old[1])
    return False
