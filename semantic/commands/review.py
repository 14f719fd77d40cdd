"""What people do with earlier runs: look at the last one, and approve the changes that it reported."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from semantic.engine.commit import summaries
from semantic.engine.selection import select_metrics
from semantic.engine.session import best_known_graph
from semantic.project.lock_file import write_lock
from semantic.project.manifest import Manifest
from semantic.results.report import Report
from semantic.state.store import Acceptance, open_store
from semantic_contracts.findings import Ending, Finding, Outcome
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.model.state import Approval, Mute, RunState
from semantic_contracts.wording import listed
from semantic_lineage.core.errors import EvaluationError, invalid


def approve(manifest: Manifest, select: Sequence[str], by: str, *, lock: bool) -> list[Approval]:
    if not select or not by.strip():
        needed = "the name of who gives it, after --by" if select else "the metrics that it covers"
        raise invalid(f"an approval needs {needed}")
    metrics = best_known_graph(manifest)
    selected, now = select_metrics(select, manifest, metrics), datetime.now(UTC)
    if lock:
        return _lock(manifest, metrics, selected, by, now)
    with open_store(manifest) as store, store.transaction():
        state = store.load().approving(selected, by, now)
        store.save(state)
    return list(state.new_approvals)


def _lock(
    manifest: Manifest, metrics: MetricGraph, selected: Sequence[str], by: str, now: datetime
) -> list[Approval]:
    """Approves the files as they are. It needs no state, which a pull request's author may not have."""
    entries = dict(manifest.lock)
    for metric in selected:
        for model, reason in metrics.trace(metric).unresolved.items():
            if model in manifest.models and manifest.models[model].sql is None:
                raise EvaluationError(f"{metric} cannot be approved: {reason}")
        entries[metric] = LockEntry.of(
            metrics.definitions, metric, manifest.contracts[metric].group_by, by, now.date()
        )
    write_lock(manifest.root, entries, manifest.contracts)
    return [Approval(metric, by, now, ()) for metric in selected]


def accept(manifest: Manifest, id: str, by: str, reason: str) -> Finding:
    if not (by.strip() and reason.strip()):
        raise invalid("an acceptance needs the name of who gives it, and a reason")
    with open_store(manifest) as store, store.transaction():
        state = store.load()
        finding = _find_open(state, id)
        if id not in state.offers:
            hint = (
                "approve a lineage change with `semantic approve`; for any other finding, edit its contract"
            )
            raise invalid(
                f"{id}, a `{finding.kind}` finding, has nothing that is still to be accepted", hint=hint
            )
        # The data is taken as the last run reported it, not as it is now.
        ending = Ending(Outcome.ACCEPTED, f"{by} accepted this as real ({reason}): {finding.message}")
        still_open = {**state.open_findings, id: replace(state.open_findings[id], ending=ending)}
        store.save(replace(state.learning(state.offers[id]), open_findings=still_open))
        store.add_acceptance(Acceptance(id, finding.subject, by, reason, datetime.now(UTC)))
    return finding


def mute(manifest: Manifest, id: str, until: datetime, reason: str) -> Finding:
    with open_store(manifest) as store, store.transaction():
        state = store.load()
        finding = _find_open(state, id)
        store.save(replace(state, mutes={**state.mutes, id: Mute(until, reason)}))
    return replace(finding, muted_until=until.astimezone(manifest.zone))


def _find_open(state: RunState, id: str) -> Finding:
    findings = {id: known.finding for id, known in state.open_findings.items()}
    if id not in findings:
        hint = listed(f"{id} ({found.kind} of {found.subject})" for id, found in findings.items())
        raise invalid(f"no open finding has the id `{id}`", hint=hint and f"these are open: {hint}")
    return findings[id]


def last_run(manifest: Manifest) -> Report | None:
    """The last report, with the messages that are undelivered and the reviews that are outstanding now."""
    with open_store(manifest) as store:
        report = store.last_run()
        if report is None:
            return None
        awaiting = store.load().awaiting_review
        metrics = {
            name: replace(result, needs_review=name in awaiting) for name, result in report.metrics.items()
        }
        return replace(report, metrics=metrics, notifications=summaries(store.outbox.undelivered()))
