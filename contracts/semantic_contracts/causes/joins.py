"""A join key that lost its uniqueness or its matches."""

from collections.abc import Iterator, Mapping
from statistics import median

from sqlglot import exp

from semantic_contracts.causes.suspect import FEWEST_DAYS, BrokenDays, Suspect, log_ratio, spread
from semantic_contracts.findings import Symptom
from semantic_contracts.measure.aggregates import TableAggregate, by_day, count_where
from semantic_contracts.measure.planner import Results
from semantic_contracts.measure.profiles import ROWS, Profile
from semantic_contracts.model.assumptions import lenient
from semantic_contracts.model.catalog import read
from semantic_contracts.model.context import Context
from semantic_contracts.wording import counted
from semantic_lineage.analysis.comparisons import Key, applied
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over


def join_suspects(
    context: Context,
    pair: tuple[Key, Key],
    profiles: Mapping[str, Profile],
    broken: BrokenDays,
    results: Results,
) -> Iterator[Suspect]:
    if not all(key.column.table in profiles for key in pair):
        return
    with passed_over(EvaluationError):
        counts = {key: _counts(context, key, results) for key in pair}
        growth = {key: _growth(profiles[key.column.table], results) for key in pair}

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
            weight, size = 0.9 if grown is not None else 0.7, 10 if surplus >= 5 else 0.02
            yield Suspect(parent.column, Symptom.FAN_OUT, evidence, weight, size)
        yield from _lost_matches(context, parent, child, profiles, broken, results)


def _value(context: Context, key: Key) -> exp.Expr:
    return applied(lenient(key.form), context.catalog.column(key.column))


def _counts(context: Context, key: Key, results: Results) -> tuple[int, int]:
    value = _value(context, key)
    needs = [
        TableAggregate(key.column.table, exp.Count(this=each))
        for each in (value, exp.Distinct(expressions=[value.copy()]))
    ]
    filled, distinct = results.all(needs)
    return filled, distinct


def _growth(profile: Profile, results: Results) -> float | None:
    before, after = profile.earlier.all.get(ROWS), profile.taken(results).all.get(ROWS)
    return None if before is None or after is None else after - before


def _lost_matches(
    context: Context,
    parent: Key,
    child: Key,
    profiles: Mapping[str, Profile],
    broken: BrokenDays,
    results: Results,
) -> Iterator[Suspect]:
    value, table = _value(context, child), child.column.table
    parents = read(parent.column.table).select(_value(context, parent))
    totals = (exp.Count(this=value.copy()), count_where(value.isin(query=parents)))
    filled, matched = results.all([TableAggregate(table, total) for total in totals])
    if not filled or filled == matched:
        return

    rate, usual, when = matched / filled, None, ""
    if clock := profiles[table].clock:
        days = results[by_day(table, clock, broken.with_history(context, clock), totals)]
        broken = broken.on(clock, days)
        earlier = [found / keys for day, (keys, found) in days.items() if day < broken.first and keys]
        during = [row for day, row in days.items() if broken.holds(day) and row[0]]
        if len(earlier) >= FEWEST_DAYS and during:
            recent = sum(row[1] for row in during) / sum(row[0] for row in during)
            if median(earlier) - recent > max(0.05, 4 * spread(earlier)):
                rate, usual, when = recent, median(earlier), f" {broken.phrase}"
    is_rewritten = _is_rewritten(profiles[parent.column.table], parent, results)
    is_news = usual is not None or is_rewritten or _is_rewritten(profiles[table], child, results)
    if is_news or rate < 0.8:
        evidence = f"{1 - rate:.0%} of {child.column}{when} has no match in {parent.column}"
        evidence += "" if usual is None else f", against {1 - usual:.0%} before"
        subject = parent.column if is_rewritten else child.column
        weight, size = 0.72 if is_news else 0.4, log_ratio(rate, usual or 1)
        yield Suspect(subject, Symptom.LOST_MATCHES, evidence, weight, size, parent.column.table)


def _is_rewritten(profile: Profile, key: Key, results: Results) -> bool:
    """Whether the key's values are of another size than they were."""
    now, earlier = profile.taken(results).all, profile.earlier.all
    for feature in profile.features:
        if (
            feature.column == key.column
            and feature.kind == "key"
            and (old := feature.parts(earlier))
            and (new := feature.parts(now))
        ):
            return log_ratio(new[0] / new[1], old[0] / old[1]) > 0.05 + log_ratio(new[1], old[1])
    return False
