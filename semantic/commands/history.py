"""The past runs, and what became of each metric in them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from semantic.engine.selection import metrics_matching, select_metrics, selector_words
from semantic.engine.session import best_known_graph
from semantic.project.manifest import Manifest
from semantic.results.report import MetricResult, Report, document
from semantic.state.store import Store, open_store
from semantic_contracts.findings import Finding, JudgedValue, Status, Subject, worst
from semantic_contracts.json_codec import NOT_IN_JSON, Instant, to_json
from semantic_contracts.model.ledger import Revision
from semantic_contracts.model.state import CheckedMetric, Edits
from semantic_lineage.core.errors import invalid


@dataclass(frozen=True)
class PastRun:
    id: str
    at: Instant
    status: Status
    counts: Counter[Status]
    """Of the metrics and contracted tables that it checked. A pass under only some rules is not counted."""

    @property
    def adherence(self) -> float | None:
        return self.counts[Status.PASS] / self.counts.total() if self.counts else None


@dataclass(frozen=True)
class Reading:
    at: Instant
    status: Status
    value: int | float | None
    values: tuple[JudgedValue, ...] = ()
    is_partial: bool = field(default=False, metadata=NOT_IN_JSON)
    """The run had only some of its rules."""


@dataclass(frozen=True)
class Event:
    at: Instant
    what: str
    """A step in a finding's life, or what somebody did."""
    text: str
    by: str | None = None
    edits: Edits = ()
    finding: Finding | None = field(default=None, metadata=NOT_IN_JSON)


@dataclass(frozen=True)
class History:
    """Everything in it is oldest first."""

    runs: Sequence[PastRun]
    readings: Mapping[str, Sequence[Reading]]
    """By metric or contracted table."""
    events: Mapping[str, Sequence[Event]]
    """By metric, as are `revisions`."""
    revisions: Mapping[str, Sequence[Revision]]

    def to_json(self) -> dict[str, Any]:
        runs = [to_json(run) | {"adherence": run.adherence} for run in self.runs]
        readings = to_json(self.readings, Mapping[str, Sequence[Reading]])
        events = to_json(self.events, Mapping[str, Sequence[Event]])
        metrics = {
            name: {
                "readings": readings[name],
                "events": events[name],
                "revisions": list(map(_revision_json, self.revisions[name])),
            }
            for name in events
        }
        return document(runs=runs, metrics=metrics)


def _revision_json(revision: Revision) -> dict[str, Any]:
    written = to_json(revision)
    return {"is" if key == "now" else key: value for key, value in written.items() if key != "is_usual"}


def history(manifest: Manifest, select: Sequence[str], runs: int) -> History:
    with open_store(manifest) as store:
        checked = store.load().checked
        if not select:
            return read_history(store, manifest, checked, manifest.contracts, manifest.datasets, runs)
        words = selector_words(select)
        removed = _removed_metrics(words, manifest, store, checked)
        others = [word for word in words if word not in removed]
        metrics = select_metrics(others, manifest, best_known_graph(manifest)) if others else ()
        return read_history(store, manifest, checked, [*metrics, *removed], (), runs)


def _removed_metrics(
    words: Sequence[str], manifest: Manifest, store: Store, checked: Mapping[str, CheckedMetric]
) -> list[str]:
    """An owner is told when a metric is removed, and may then ask what became of it."""
    if all(word in manifest.contracts for word in words):
        return []
    past = {name for _, each in store.transitions() for name in each.metrics}
    past -= {old for each in checked.values() for old in each.formerly}
    return [word for word in words if word in past and not metrics_matching(word, manifest, None)]


def read_history(
    store: Store,
    manifest: Manifest,
    checked: Mapping[str, CheckedMetric],
    metrics: Collection[str],
    tables: Collection[str],
    most: int,
) -> History:
    if most < 1:
        raise invalid("--runs must be 1 or more")
    reports, zone = store.last_runs(most), manifest.zone
    today = {old: name for name, each in checked.items() for old in each.formerly if old not in checked}
    runs, readings = [], {name: list[Reading]() for name in (*metrics, *tables)}
    for report in reports:
        at = report.run.at.astimezone(zone)
        seen = {today.get(name, name): _reading(report, each, at) for name, each in report.metrics.items()}
        seen |= {
            table: Reading(at, status, None) for table, status in _table_statuses(report, tables).items()
        }
        seen = {name: reading for name, reading in seen.items() if name in readings}
        for name, reading in seen.items():
            readings[name].append(reading)
        statuses = [each.status for each in seen.values()]
        counts = Counter(each.status for each in seen.values() if not each.is_partial)
        is_whole = readings.keys() == {*manifest.contracts, *manifest.datasets}
        if statuses or is_whole:
            runs.append(PastRun(report.run.id, at, report.status if is_whole else worst(statuses), counts))

    events: dict[str, list[Event]] = {name: [] for name in metrics}
    for affected, event in _events(store):
        for name in events.keys() & {today.get(name, name) for name in affected}:
            events[name].append(replace(event, at=event.at.astimezone(zone)))
    revisions = {
        name: [replace(each, at=each.at.astimezone(zone)) for each in store.ledger.revisions(name)]
        for name in metrics
    }
    in_order = {name: sorted(each, key=lambda event: event.at) for name, each in events.items()}
    return History(runs, readings, in_order, revisions)


def _reading(report: Report, result: MetricResult, at: datetime) -> Reading:
    is_partial = not report.run.has_every_kind and result.status == Status.PASS
    return Reading(at, result.status, result.value, result.values, is_partial)


def table_of(subject: str, tables: Collection[str]) -> str | None:
    """The one of `tables` that `subject` is, or is a column of."""
    parts = subject.split(".")
    return next((name for end in range(len(parts), 0, -1) if (name := ".".join(parts[:end])) in tables), None)


def _table_statuses(report: Report, tables: Collection[str]) -> dict[str, Status]:
    statuses = defaultdict(list)
    for check in report.checks:
        is_of_all = check.subject == str(Subject()) and check.status == Status.ERROR
        for table in tables if is_of_all else filter(None, [table_of(check.subject, tables)]):
            statuses[table].append(check.status)
    return {table: worst(each) for table, each in statuses.items() if set(each) != {Status.SKIPPED}}


def _events(store: Store) -> Iterator[tuple[Sequence[str], Event]]:
    """Of all the runs that are kept, however few are asked for, so that an opening stays where it was."""
    affected = {}
    for at, each in store.transitions():
        finding = each.finding
        affected[finding.id] = finding.metrics
        is_an_edit = "aspect" in finding.observed and not each.step.is_end
        edits = [{"subject": finding.subject, **finding.observed}] if is_an_edit else []
        yield each.metrics, Event(at, each.step.value, finding.message, None, edits, finding)
    for approval in store.approvals():
        text = f"{approval.by} approved {approval.what}"
        yield [approval.metric], Event(approval.at, "approved", text, approval.by, approval.changes)
    for id, subject, by, reason, at in store.acceptances():
        yield affected.get(id, ()), Event(at, "accepted", f"{by} took {subject} as normal: {reason}", by)
    for action in store.actions.all():
        yield action.metrics, Event(action.at, action.what, action.text, action.by)
