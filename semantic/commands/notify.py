"""Delivers what is waiting, and says what became of it."""

from datetime import datetime

from semantic.engine.routing import post
from semantic.notify.delivery import deliver, send_test
from semantic.project.manifest import Manifest
from semantic.results.report import Notification, Report
from semantic.state.outbox import QueuedMessage
from semantic.state.store import State, open_state
from semantic_lineage.core.errors import InvalidError, Problem
from semantic_lineage.core.names import did_you_mean

_PATIENCE_SECONDS = 20  # Nothing waits on this command, as a pipeline does on `check`.


def notify(manifest: Manifest, now: datetime, *, retry: bool) -> list[Notification]:
    with open_state(manifest) as state:
        with state.transaction():
            post(state, manifest, {}, now)
            if retry:
                state.outbox.requeue_refused()
        return send_waiting(state, manifest, seconds=_PATIENCE_SECONDS)


def try_channels(manifest: Manifest, owner: str) -> list[Notification]:
    if owner not in manifest.recipients:
        hint = did_you_mean(owner, manifest.recipients) or "give it one under `owners:`"
        raise InvalidError(Problem(f"`{owner}` has no channel", hint=hint))
    return list(
        map(
            _summary,
            send_test(owner, manifest.recipients[owner], manifest.settings.smtp, manifest.scope_name),
        )
    )


def send_waiting(state: State, manifest: Manifest, **patience: float) -> list[Notification]:
    if not manifest.sends_messages:
        return []
    return list(map(_summary, deliver(state.outbox, manifest.recipients, manifest.settings.smtp, **patience)))


def undelivered(state: State) -> list[Notification]:
    return list(map(_summary, state.outbox.undelivered()))


def waiting(state: State) -> list[Notification]:
    return [message for message in undelivered(state) if message.status == "waiting"]


def unreachable_owners(report: Report, manifest: Manifest) -> list[Notification]:
    """Owners of findings who have no channel, in a project that does tell others."""
    reachable = manifest.recipients if manifest.sends_messages else {}
    owners = dict.fromkeys(owner for finding in report.findings if finding.alert for owner in finding.owners)
    return [
        Notification(owner, "", "unreachable", did_you_mean(owner, reachable) or "add one under `owners:`")
        for owner in owners
        if reachable and owner not in reachable
    ]


def _summary(message: QueuedMessage) -> Notification:
    return Notification(message.owner, message.channel, message.status, message.error)
