"""What a run takes from the state, and what it leaves there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from semantic.engine.routing import Routing, post
from semantic.project.manifest import Manifest
from semantic.results.report import Report, findings_by_metric
from semantic.state.reviews import Approval, Baselines
from semantic.state.store import State, open_state
from semantic_contracts.evaluate import Evaluation
from semantic_contracts.findings import Kind, Status
from semantic_contracts.incidents import OpenFinding, reconcile
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.rules.lineage.change import changes_to


@dataclass(frozen=True)
class Memory:
    has_runs: bool = False
    approved: Mapping[str, Definitions] = field(default_factory=dict)
    locks: Mapping[str, LockEntry] = field(default_factory=dict)
    """Each entry of the lock approves once. Otherwise going back to what it once approved would be silent."""
    normals: Mapping[str, Any] = field(default_factory=dict)
    mutes: Mapping[str, datetime] = field(default_factory=dict)
    passed: Mapping[str, Definitions] = field(default_factory=dict)


def recall(manifest: Manifest) -> Memory:
    with open_state(manifest) as state, state.transaction():
        ids, passed_ids = state.baselines.approved(), state.baselines.passed()
        texts = {id: state.baselines.definitions(id) for id in {*ids.values(), *passed_ids.values()}}
        normals, mutes = state.normals.all(), state.mutes.ends()
        has_runs, taken_up = state.has_runs(), state.baselines.locks_taken_up()
    stored = {id: Definitions.from_text(text) for id, text in texts.items()}
    locks = {metric: entry for metric, entry in manifest.lock.items() if taken_up.get(metric) != entry.id}
    approved, passed = ({metric: stored[id] for metric, id in each.items()} for each in (ids, passed_ids))
    return Memory(has_runs, approved, locks, normals, mutes, passed)


def record(state: State, report: Report, routing: Routing, memory: Memory) -> None:
    """The run and its messages commit together, so that no alert is lost and none is invented."""
    evaluation, now = routing.evaluation, report.run.at
    # A selection does not show that the other metrics over a table are healthy.
    profiles = {
        name: p for name, p in evaluation.profiles.items() if routing.is_whole or name not in memory.normals
    }
    with state.transaction():
        state.add_run(report)
        # A mistyped `--now` in the future must not empty the history.
        state.forget_runs_before(min(now, datetime.now(UTC)) - routing.manifest.settings.keep_history)
        state.outbox.forget_sent()
        _move_baselines(state.baselines, evaluation, memory, routing.metrics, now)
        state.normals.keep({**evaluation.normals, **profiles})
        for finding, normals in evaluation.acceptable.items():
            state.normals.offer(finding, normals)
        still_open, news = reconcile(state.open_findings(), evaluation, routing, now)
        state.set_open_findings(still_open)
        _mark_passed(state.baselines, routing, memory, still_open)
        state.baselines.drop_unused_definitions()
        state.mutes.keep_only(still_open.keys())
        post(state, routing.manifest, news, now)


def _move_baselines(
    baselines: Baselines, evaluation: Evaluation, memory: Memory, metrics: MetricGraph, at: datetime
) -> None:
    """A metric whose lineage could not be compared keeps its approved state as it is."""
    compared = {
        key.metric: status
        for key, status in evaluation.outcomes.items()
        if key.kind == Kind.LINEAGE_CHANGE and status != Status.ERROR
    }
    if not compared:
        return
    now = metrics.definitions
    edits = findings_by_metric(
        finding for finding in evaluation.findings if finding.kind == Kind.LINEAGE_CHANGE
    )
    baselines.keep_definitions(now.id, now.text)
    for metric, status in compared.items():
        if status in (Status.WARN, Status.FAIL):
            baselines.report(
                metric, now.id, [{"subject": edit.subject, **edit.observed} for edit in edits[metric]]
            )
            continue
        approved, group_by = memory.approved.get(metric), metrics.contracts[metric].group_by
        baselines.adopt(metric, now.id, approved.id if approved else None)
        if (lock := memory.locks.get(metric)) and lock.covers(now, metric, group_by):
            found = changes_to(metric, group_by, approved, now) if approved else []
            changes = [{"subject": c.subject, "aspect": c.aspect, "old": c.old, "new": c.new} for c in found]
            baselines.take_up_lock(lock.id, Approval(metric, lock.by, at, changes))


def _mark_passed(
    baselines: Baselines, routing: Routing, memory: Memory, still_open: Mapping[str, OpenFinding]
) -> None:
    """Edits made after these definitions are suspects when the metric breaks."""
    now, earlier = routing.metrics.definitions, memory.passed
    moving = [
        metric
        for metric in _cleared(routing, memory, still_open)
        if metric not in earlier or earlier[metric].id != now.id
    ]
    if moving:
        baselines.keep_definitions(now.id, now.text)
    for trace in routing.metrics.traces(moving):
        if not trace.unresolved:
            baselines.mark_passed(trace.name, now.id)


def _cleared(routing: Routing, memory: Memory, still_open: Mapping[str, OpenFinding]) -> Iterator[str]:
    """The metrics whose value passed, that have no rule on it, or that are judged for the first time."""
    outcomes = routing.evaluation.outcomes
    # A breached rule that this run left out has not passed.
    left_out = {key: Status.FAIL for known in still_open.values() for key in known.rules}
    statuses = defaultdict(set)
    for key, status in {**left_out, **outcomes}.items():
        if key.kind in Kind.of_values():
            statuses[key.metric].add(status)
    judged = {key.metric for key in outcomes}
    for metric in routing.metrics.contracts:
        is_first = metric in judged and metric not in memory.passed
        has_passed = statuses[metric] - {Status.SKIPPED} == {Status.PASS}
        if is_first or has_passed or (routing.is_whole and not statuses[metric]):
            yield metric
