"""Subscriptions. Those of the command go into semantic.yml, and those of a page into the state."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from semantic.engine.selection import select_metrics, selector_words
from semantic.engine.session import metric_graph
from semantic.io.files import editing, read_text, write_text
from semantic.io.yaml_reader import parse_mapping
from semantic.io.yaml_writer import with_entry
from semantic.project.manifest import Manifest
from semantic.project.settings import SETTINGS_FILE
from semantic.state.actions import Action
from semantic.state.store import open_store
from semantic_lineage.core.errors import invalid
from semantic_lineage.core.names import did_you_mean


def subscribe(
    manifest: Manifest, owner: str, select: Sequence[str], kinds: Sequence[str], digest: str | None
) -> bool:
    """False if the same subscription is there already."""
    _require_a_channel(manifest, owner)
    if digest not in (None, "daily", "weekly"):
        raise invalid(f"a digest is `daily` or `weekly`, not `{digest}`")
    words = selector_words(select)
    if others := [word for word in words if manifest.tables.name_of(word) not in manifest.tables.by_name]:
        select_metrics(others, manifest, metric_graph(manifest, {}))
    fields = {"owner": owner, "select": list(words), "kinds": list(kinds), "digest": digest}
    entry = {key: value for key, value in fields.items() if value}
    with editing(manifest.root):
        text = read_text(manifest.root, SETTINGS_FILE)
        # Another command may have added it since the project was loaded.
        written = parse_mapping(text, SETTINGS_FILE, []).get("subscriptions") or ()
        loaded: list[object] = [
            (s.owner, set(s.select), set(s.kinds), s.digest) for s in manifest.settings.subscriptions
        ]
        if entry in written or (owner, set(words), set(kinds), digest) in loaded:
            return False
        write_text(manifest.root, SETTINGS_FILE, with_entry(text, SETTINGS_FILE, "subscriptions", [entry]))
    return True


def set_subscription(manifest: Manifest, owner: str, selector: str, by: str, *, is_wanted: bool) -> None:
    """To one `metric:NAME` or one table. A server's copy of the files is not the one that runs read."""
    metric = selector.removeprefix("metric:") if selector.startswith("metric:") else ""
    if is_wanted:
        if metric not in manifest.contracts and selector not in manifest.table_names:
            raise invalid(f"`{metric or selector}` is no metric or table")
        _require_a_channel(manifest, owner)
    what: Literal["subscribed", "unsubscribed"] = "subscribed" if is_wanted else "unsubscribed"
    text = f"{by} {what}" + f" {owner}" * (by != owner)
    with open_store(manifest) as store, store.transaction():
        store.actions.add(
            Action(datetime.now(UTC), by, what, selector, owner, text, (metric,) * bool(metric))
        )


def _require_a_channel(manifest: Manifest, owner: str) -> None:
    if owner not in manifest.recipients and not (manifest.settings.smtp and "@" in owner):
        hint = did_you_mean(owner, manifest.recipients) or f"give it one under `owners:` in {SETTINGS_FILE}"
        raise invalid(f"`{owner}` has no channel", hint=hint)
