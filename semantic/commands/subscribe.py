"""Adds a subscription to semantic.yml, and leaves the rest of the file as it is."""

from collections.abc import Sequence

from semantic.engine.selection import select_metrics, selector_words
from semantic.engine.session import metric_graph
from semantic.io.files import read_text, write_text
from semantic.io.yaml_writer import with_entry
from semantic.project.manifest import Manifest
from semantic.project.settings import SETTINGS_FILE
from semantic_lineage.core.errors import invalid
from semantic_lineage.core.names import did_you_mean


def subscribe(
    manifest: Manifest, owner: str, select: Sequence[str], kinds: Sequence[str], digest: str | None
) -> bool:
    """False if the same subscription is there already."""
    if owner not in manifest.recipients and not (manifest.settings.smtp and "@" in owner):
        hint = did_you_mean(owner, manifest.recipients) or f"give it one under `owners:` in {SETTINGS_FILE}"
        raise invalid(f"`{owner}` has no channel", hint=hint)
    if digest not in (None, "daily", "weekly"):
        raise invalid(f"a digest is `daily` or `weekly`, not `{digest}`")
    words = selector_words(select)
    if others := [word for word in words if manifest.tables.name_of(word) not in manifest.tables.by_name]:
        select_metrics(others, manifest, metric_graph(manifest, {}))
    wanted = (owner, set(words), set(kinds), digest)
    for known in manifest.settings.subscriptions:
        if (known.owner, set(known.select), set(known.kinds), known.digest) == wanted:
            return False

    fields = {"owner": owner, "select": list(words), "kinds": list(kinds), "digest": digest}
    entry = {key: value for key, value in fields.items() if value}
    text = read_text(manifest.root, SETTINGS_FILE)
    write_text(manifest.root, SETTINGS_FILE, with_entry(text, SETTINGS_FILE, "subscriptions", [entry]))
    return True
