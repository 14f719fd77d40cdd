"""The days that open findings are about. They are read again, so that a repair in place is seen."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta

from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.incremental.tables import DatedTable, key_of
from semantic_contracts.model.state import OpenFinding
from semantic_contracts.rules.base import Rule
from semantic_metrics.spec.grains import Grain, shift

# Their rules read all that they need in every run, and no other figure rests on the outcome.
_OF_NO_DAYS = (
    *(Kind.SCHEMA, Kind.LINEAGE_CHANGE, Kind.LINEAGE_MISMATCH, Kind.CONTRACT_CHANGE, Kind.FRESHNESS),
    *(Kind.PII, Kind.DEPRECATION, Kind.RETENTION, Kind.VOLUME, Kind.UNIQUE, Kind.REFERENCE, Kind.CARDINALITY),
)


def suspect_days(
    table: DatedTable, open_findings: Iterable[OpenFinding], rules: Sequence[Rule]
) -> set[str] | None:
    """None where a finding may be about any of its rows."""
    assert table.scan
    days, known = set[str](), [each for each in open_findings if _concerns(each.finding, table)]
    keys = {key for each in known for key in each.rules}
    counts = (
        need for rule in rules if rule.table == table.name and rule.key in keys for need in rule.offences()
    )
    kept = filter(None, (table.earlier(key_of(need.expression, need.where)) for need in counts))
    offending = [{day for day, count in each.parts.items() if count} for each in kept]
    for each in known:
        days.update(_named_by(each.finding))
        if each.finding.periods or each.finding.kind in _OF_NO_DAYS or offending:
            continue
        if each.opened_at <= table.scan.at:
            return None
        # It was found in rows that a run since the scan has read.
        first = (
            date.fromisoformat(table.first_open) - (table.context.now - each.opened_at) - timedelta(days=1)
        )
        days.update(table.scan.changed, _days(first, table.context.today))
    return days.union(*offending)


def _concerns(finding: Finding, table: DatedTable) -> bool:
    if finding.level == Status.ERROR:
        return False
    if finding.about and finding.about.table == table.name:
        return True
    is_on_its_value = finding.subject in finding.metrics
    is_built = table.name in table.context.catalog.built
    readers = table.context.metrics.reading(table.name)
    return (is_on_its_value or is_built) and not set(finding.metrics).isdisjoint(readers)


def _named_by(finding: Finding) -> Iterator[str]:
    is_restated = finding.kind == Kind.RESTATEMENT
    grain = Grain.MONTH if is_restated else Grain(finding.observed.get("grain") or Grain.DAY)
    periods = [(period, grain) for period in finding.periods]
    periods += [
        (each["month"], Grain.MONTH)
        for months in finding.observed.get("restated", {}).values()
        for each in months
    ]
    for period, length in periods:
        start = datetime.fromisoformat(period).replace(tzinfo=None)
        yield from _days(start.date(), (shift(start, length, 1) - timedelta(microseconds=1)).date())
    if finding.since and finding.periods and not is_restated:
        yield from _days(*(date.fromisoformat(each[:10]) for each in (finding.since, finding.periods[0])))


def _days(first: date, last: date) -> Iterator[str]:
    return ((first + timedelta(days=n)).isoformat() for n in range((last - first).days + 1))
