"""Why a closed month moved, from its sources' totals in this run and in the one before."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from semantic_contracts.findings import Evidence, Symptom
from semantic_contracts.measure.aggregates import DailyAggregate, TableAggregate, finite
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.measure.profiles import ROWS, Feature, Profile
from semantic_contracts.model.context import Context
from semantic_contracts.model.ledger import WHOLE_TABLE, TableRecord, is_month, month_of
from semantic_contracts.rules.ledger.months import Month, days_of
from semantic_contracts.wording import change_phrase, counted
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

_SUMMING_NOISE = 1e-11
_TELLING = 0.2
"""A change in a table that grows must be this large beside the metric's move to count as its reason."""


class _Change(NamedTuple):
    size: float
    evidence: Evidence


@dataclass(frozen=True)
class Sources:
    """The tables under the metrics whose ledgers are judged. Each is read once for all of them."""

    context: Context
    profiles: Mapping[str, Profile]
    first_day: date
    """Of the days that are recorded besides the months."""
    _needs: dict[str, list[Measurement[Any]]] = field(default_factory=dict)
    _records: dict[str, TableRecord | None] = field(default_factory=dict)

    def needs(self, metric: str) -> list[Measurement[Any]]:
        return [need for table in self._under(metric) for need in self._needs_of(table)]

    def records(self, metric: str, results: Results) -> dict[str, TableRecord]:
        for table in set(self._under(metric)) - self._records.keys():
            record = None
            with passed_over(EvaluationError):  # A move is told without its reason sooner than not at all.
                record = self._record(table, results.all(self._needs_of(table)))
            self._records[table] = record
        return {table: record for table in self._under(metric) if (record := self._records[table])}

    def reason(self, metric: str, month: Month, move: float, results: Results) -> Evidence | None:
        dated = {column.table for column in self.context.metrics.assumptions.dated_by[metric]}
        own, others, is_compared = list[_Change](), list[_Change](), True
        for table, now in self.records(metric, results).items():
            if not (before := self.context.baselines.tables.get(table)):
                is_compared = False
                continue
            # A metric over a time spine is dated by no source.
            if (table in dated or not dated) and WHOLE_TABLE not in {*before.totals, *now.totals}:
                old, new = before.over(month.periods), now.over(month.periods)
                own += self._changes(metric, table, old, new, f"for {month.name}")
                for name, periods in self._other_months(metric, month, before, now):
                    others += self._changes(
                        metric, table, before.over(periods), now.over(periods), f"for {name}"
                    )
            else:
                # Where its rows have a time, those that came since are left out.
                whole = sorted(filter(is_month, before.totals))[:-1] or [WHOLE_TABLE]
                old, new = before.over(whole), now.over(whole)
                changes = self._changes(metric, table, old, new, "")
                others += (each for each in changes if old[ROWS] == new[ROWS] or each.size > _TELLING * move)
        # The first that is large enough wins: the month's own rows come before any others.
        others.sort(key=lambda each: -each.size)
        if best := max([*own, *others], key=lambda each: min(each.size, _TELLING * move), default=None):
            return best.evidence
        models = (model.model_name for model in self.context.layer.models_of(metric))
        built = min(self.context.catalog.built.intersection(models), default=None)
        if built and is_compared and self._under(metric):
            text = f"{built} was built with other rows for {month.name}, though no source's totals changed"
            return Evidence(built, Symptom.OTHER, text)
        return None

    def _other_months(
        self, metric: str, month: Month, before: TableRecord, now: TableRecord
    ) -> Iterator[tuple[str, list[str]]]:
        """Those whose rows can move this one, each with its periods that were whole in the earlier run."""
        layer, rolled_up = self.context.layer, self.context.metrics.assumptions.rolled_up
        reads_later = metric in rolled_up or layer.looks_ahead(metric)
        if layer.is_of_own_period(metric) and not reads_later:
            return
        months = sorted(filter(is_month, before.totals))
        periods = {name: [name] for name in months[:-1] if name != month.name}
        for name in months[-1:]:
            days = [day for day in days_of(name) if day in before.totals and day not in month.periods]
            is_growing = now.over(days[-1:])[ROWS] > before.over(days[-1:])[ROWS]
            periods[name] = days[:-1] if is_growing else days
        yield from (each for each in periods.items() if reads_later or each[0] <= month.name)

    def _changes(
        self, metric: str, table: str, old: Mapping[str, float], new: Mapping[str, float], when: str
    ) -> Iterator[_Change]:
        """Without `when`, it is a table that the metric's rows are joined to."""
        if added := int(new[ROWS] - old[ROWS]):
            rows = f"{counted(abs(added), 'row')} {'was' if abs(added) == 1 else 'were'}"
            where = f"{table} {when}" if when else f"the lookup table {table}"
            text = f"{rows} {'added to' if added > 0 else 'deleted from'} {where}"
            symptom = Symptom.MISSING_ROWS if added < 0 else Symptom.VOLUME if when else Symptom.REMAPPED
            yield _Change(abs(added) / max(old[ROWS], 1), Evidence(table, symptom, text))
        read = self.context.metrics.trace(metric).sources
        for feature in self.profiles[table].features:
            is_known = (
                feature.name in old and feature.column in read and not (added and feature.kind == "key")
            )
            if is_known and (before := feature.parts(old)) and (after := feature.parts(new)):
                was, now = before[0] / before[1], after[0] / after[1]
                scale = max(abs(was), abs(now)) if feature.kind in ("mean", "key") else 1
                if abs(now - was) > _SUMMING_NOISE * scale:
                    symptom, how = _rewritten(feature, before, after)
                    symptom = symptom if when or symptom == Symptom.NULLS else Symptom.REMAPPED
                    text = f"{feature.column} was rewritten {when or 'in the lookup table'}: {how}"
                    yield _Change(abs(now - was) / scale, Evidence(str(feature.column), symptom, text))

    def _under(self, metric: str) -> list[str]:
        return sorted(self.context.metrics.trace(metric).tables & self.profiles.keys())

    def _needs_of(self, table: str) -> list[Measurement[Any]]:
        if table not in self._needs:
            clock, totals = self.profiles[table].clock, self.profiles[table].aggregates.values()
            if clock and clock.is_event_time:
                self._needs[table] = [DailyAggregate(table, clock, total) for total in totals]
            else:
                self._needs[table] = [TableAggregate(table, total) for total in totals]
        return self._needs[table]

    def _record(self, table: str, taken: Sequence[Any]) -> TableRecord:
        names = list(self.profiles[table].aggregates)
        if not isinstance(taken[0], dict):
            return TableRecord(names, {WHOLE_TABLE: [finite(value) or 0 for value in taken]})
        days_in, first, today = defaultdict(list), self.first_day.isoformat(), self.context.today.isoformat()
        for day in sorted(day for day in taken[0] if "" < day <= today):
            for period in (month_of(day), *[day] * (day >= first)):
                days_in[period].append(day)
        totals = {
            period: [float(sum(filter(None, map(column.get, days)))) for column in taken]
            for period, days in days_in.items()
        }
        return TableRecord(names, totals)


def _rewritten(
    feature: Feature, before: tuple[float, float], after: tuple[float, float]
) -> tuple[Symptom, str]:
    if feature.kind == "key":
        return Symptom.OTHER, "it holds other keys"
    if feature.kind == "mean":
        return Symptom.OTHER, f"its mean went {change_phrase(before[0] / before[1], after[0] / after[1])}"
    if feature.kind == "filled":
        old, new = (int(rows - filled) for filled, rows in (before, after))
        return Symptom.NULLS, f"it is NULL in {counted(new, 'row')}, against {old:,} before"
    what = "is true" if feature.kind == "true" else f"matches {feature.test}"
    return (
        Symptom.VALUE_CHANGE,
        f"it {what} in {counted(int(after[0]), 'row')}, against {before[0]:,.0f} before",
    )
