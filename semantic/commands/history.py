"""The past runs, and what became of each metric in them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from semantic.engine.selection import select_metrics
from semantic.engine.session import best_known_schemas, metric_graph
from semantic.project.manifest import Manifest
from semantic.results.report import SCHEMA_VERSION, Report
from semantic.state.store import State, open_state
from semantic_contracts.findings import Finding, Status, worst
from semantic_contracts.wording import listed
from semantic_lineage.core.errors import InvalidError, Problem


class PastRun(NamedTuple):
    id: str
    at: datetime
    status: Status
    counts: Counter[Status]
    """Of the metrics and contracted tables that it checked."""

    @property
    def adherence(self) -> float | None:
        return self.counts[Status.PASS] / self.counts.total() if self.counts else None


class Reading(NamedTuple):
    at: datetime
    status: Status
    value: float | None


class Event(NamedTuple):
    at: datetime
    what: Literal["opened", "resolved", "approved", "accepted"]
    text: str


@dataclass(frozen=True)
class History:
    """Everything in it is oldest first."""

    runs: Sequence[PastRun]
    readings: Mapping[str, Sequence[Reading]]
    """By metric or contracted table."""
    events: Mapping[str, Sequence[Event]]
    """By metric."""

    def to_json(self) -> dict[str, Any]:
        def entry(item: Reading | Event | PastRun) -> dict[str, Any]:
            return item._asdict() | {"at": item.at.isoformat()}

        return {
            "schema_version": SCHEMA_VERSION,
            "runs": [entry(run) | {"adherence": run.adherence} for run in self.runs],
            "metrics": {
                name: {"readings": list(map(entry, self.readings[name])), "events": list(map(entry, events))}
                for name, events in self.events.items()
            },
        }


def history(manifest: Manifest, select: Sequence[str], runs: int) -> History:
    metrics: Collection[str] = manifest.contracts
    if select:
        metrics = select_metrics(select, manifest, metric_graph(manifest, best_known_schemas(manifest)))
    with open_state(manifest) as state:
        return read_history(state, manifest, metrics, () if select else manifest.datasets, runs)


def read_history(
    state: State, manifest: Manifest, metrics: Collection[str], tables: Collection[str], most: int
) -> History:
    if most < 1:
        raise InvalidError(Problem("--runs must be 1 or more"))
    reports, zone = state.last_runs(most), manifest.zone
    runs, readings = [], {name: list[Reading]() for name in (*metrics, *tables)}
    for report in reports:
        at = report.run.at.astimezone(zone)
        seen = {name: Reading(at, each.status, each.value) for name, each in report.metrics.items()}
        seen |= {
            table: Reading(at, status, None) for table, status in _table_statuses(report, tables).items()
        }
        seen = {name: reading for name, reading in seen.items() if name in readings}
        for name, reading in seen.items():
            readings[name].append(reading)
        counts = Counter(reading.status for reading in seen.values())
        is_whole = len(readings) == len(manifest.contracts) + len(manifest.datasets)
        if counts or is_whole:
            runs.append(PastRun(report.run.id, at, report.status if is_whole else worst(counts), counts))

    events: dict[str, list[Event]] = {name: [] for name in metrics}
    for affected, event in (*_openings_and_ends(reports), *_decisions(state, reports)):
        for name in events.keys() & affected:
            events[name].append(event._replace(at=event.at.astimezone(zone)))
    return History(runs, readings, {name: sorted(each, key=lambda e: e.at) for name, each in events.items()})


def table_of(subject: str, tables: Collection[str]) -> str | None:
    """The one of `tables` that `subject` is, or is a column of."""
    parts = subject.split(".")
    return next((name for end in range(len(parts), 0, -1) if (name := ".".join(parts[:end])) in tables), None)


def _table_statuses(report: Report, tables: Collection[str]) -> dict[str, Status]:
    statuses = defaultdict(list)
    for check in report.checks:
        is_of_all = check.subject == "warehouse" and check.status == Status.ERROR
        for table in tables if is_of_all else filter(None, [table_of(check.subject, tables)]):
            statuses[table].append(check.status)
    return {table: worst(each) for table, each in statuses.items() if set(each) != {Status.SKIPPED}}


def _openings_and_ends(reports: Sequence[Report]) -> Iterator[tuple[Sequence[str], Event]]:
    """A run that left a finding's check out has not seen it end."""
    still_open: dict[str, Finding] = {}
    for report in reports:
        found = {finding.id: finding for finding in report.findings}
        ran = {check.subject for check in report.checks if check.status not in (Status.ERROR, Status.SKIPPED)}
        kinds = {check.kind for check in report.checks if check.status != Status.ERROR}
        for id, finding in list(still_open.items()):
            was_checked = finding.subject in ran or report.metrics.keys() >= set(finding.metrics)
            if id not in found and finding.kind in kinds and was_checked:
                del still_open[id]
                yield finding.metrics, Event(report.run.at, "resolved", finding.message)
        for id, finding in found.items():
            if id not in still_open:
                yield finding.metrics, Event(report.run.at, "opened", finding.message)
            still_open[id] = finding


def _decisions(state: State, reports: Sequence[Report]) -> Iterator[tuple[Sequence[str], Event]]:
    for approval in state.baselines.approvals():
        subjects = listed(change["subject"] for change in approval.changes) or "its definition"
        yield (
            [approval.metric],
            Event(approval.at, "approved", f"{approval.by} approved the change to {subjects}"),
        )
    affected = {finding.id: finding.metrics for report in reports for finding in report.findings}
    for finding, subject, by, reason, at in state.normals.acceptances():
        yield affected.get(finding, ()), Event(at, "accepted", f"{by} took {subject} as normal: {reason}")
