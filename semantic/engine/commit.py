"""The last stages of a run: its record and its messages are stored together, and then delivered."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from semantic.engine.routing import post
from semantic.notify.delivery import deliver
from semantic.project.manifest import Manifest
from semantic.results.report import Notification, Report
from semantic.state.outbox import QueuedMessage
from semantic.state.store import Store
from semantic_contracts.findings import Finding
from semantic_contracts.model.ledger import Entry
from semantic_contracts.model.state import RunState, Transition
from semantic_lineage.core.names import did_you_mean


def commit(
    store: Store,
    manifest: Manifest,
    report: Report,
    state: RunState,
    transitions: Sequence[Transition],
    entries: Mapping[str, Entry],
) -> None:
    """Call it in the transaction that loaded the prior state, so that no alert is lost and none invented."""
    # A mistyped future `--now` must not empty the history, delay a digest or make later runs look back.
    real_time = datetime.now(UTC)
    is_ahead = report.run.at > real_time
    store.add_run(report, transitions, is_ahead=is_ahead)
    if not is_ahead:
        store.forget_runs_before(report.run.at - manifest.settings.keep_history)
    store.save(state)
    store.ledger.add(entries, report.run.at)
    store.outbox.forget_sent()
    post(store, manifest, state, transitions, min(report.run.at, real_time))


def send_waiting(store: Store, manifest: Manifest, **patience: float) -> list[Notification]:
    if not manifest.sends_messages:
        return []
    return summaries(deliver(store.outbox, manifest.recipients, manifest.settings.smtp, **patience))


def summaries(messages: Iterable[QueuedMessage]) -> list[Notification]:
    return [Notification(each.owner, each.channel, each.status, each.error) for each in messages]


def unreachable_owners(findings: Sequence[Finding], manifest: Manifest) -> list[Notification]:
    """Owners of findings who have no channel, in a project that does tell others."""
    reachable = manifest.recipients if manifest.sends_messages else {}
    owners = dict.fromkeys(owner for finding in findings if finding.alert for owner in finding.owners)
    return [
        Notification(owner, "", "unreachable", did_you_mean(owner, reachable) or "add one under `owners:`")
        for owner in owners
        if reachable and owner not in reachable
    ]
