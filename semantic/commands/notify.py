"""Delivers what is waiting, and says what became of it."""

from datetime import datetime

from semantic.engine.commit import send_waiting, summaries
from semantic.engine.routing import post
from semantic.notify.delivery import send_test
from semantic.project.manifest import Manifest
from semantic.results.report import Notification
from semantic.state.store import open_store
from semantic_lineage.core.errors import invalid
from semantic_lineage.core.names import did_you_mean

_PATIENCE_SECONDS = 20  # Nothing waits on this command, as a pipeline does on `check`.


def notify(manifest: Manifest, now: datetime, *, retry: bool) -> list[Notification]:
    with open_store(manifest) as store:
        with store.transaction():
            post(store, manifest, store.load(), (), now)
            if retry:
                store.outbox.requeue_refused()
        return send_waiting(store, manifest, seconds=_PATIENCE_SECONDS)


def try_channels(manifest: Manifest, owner: str) -> list[Notification]:
    if owner not in manifest.recipients:
        hint = did_you_mean(owner, manifest.recipients) or "give it one under `owners:`"
        raise invalid(f"`{owner}` has no channel", hint=hint)
    return summaries(
        send_test(owner, manifest.recipients[owner], manifest.settings.smtp, manifest.scope_name)
    )
