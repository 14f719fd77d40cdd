"""Adds a subscription to semantic.yml, and leaves the rest of the file as it is."""

from collections.abc import Sequence

import yaml

from semantic.engine.selection import select_metrics, selector_words
from semantic.engine.session import metric_graph
from semantic.io.files import read_text, write_text
from semantic.io.yaml_reader import scalar
from semantic.project.manifest import Manifest
from semantic.project.settings import SETTINGS_FILE
from semantic_lineage.core.errors import InvalidError, Problem
from semantic_lineage.core.names import did_you_mean


def subscribe(
    manifest: Manifest, owner: str, select: Sequence[str], kinds: Sequence[str], digest: str | None
) -> bool:
    """False if the same subscription is there already."""
    if owner not in manifest.recipients and not (manifest.settings.smtp and "@" in owner):
        hint = did_you_mean(owner, manifest.recipients) or f"give it one under `owners:` in {SETTINGS_FILE}"
        raise InvalidError(Problem(f"`{owner}` has no channel", hint=hint))
    if digest not in (None, "daily", "weekly"):
        raise InvalidError(Problem(f"a digest is `daily` or `weekly`, not `{digest}`"))
    words = selector_words(select)
    if others := [word for word in words if manifest.tables.name_of(word) not in manifest.tables.by_name]:
        select_metrics(others, manifest, metric_graph(manifest, {}))
    for known in manifest.settings.subscriptions:
        if (known.owner, set(known.select), set(known.kinds), known.digest) == (
            owner,
            set(words),
            set(kinds),
            digest,
        ):
            return False

    fields = {"owner": scalar(owner), "select": _list(words), "kinds": _list(kinds), "digest": digest}
    entry = "{" + ", ".join(f"{key}: {value}" for key, value in fields.items() if value) + "}"
    write_text(manifest.root, SETTINGS_FILE, _with_entry(read_text(manifest.root, SETTINGS_FILE), entry))
    return True


def _with_entry(text: str, entry: str) -> str:
    document = yaml.compose(text, yaml.SafeLoader)
    if not isinstance(document, yaml.MappingNode) or document.flow_style:
        raise InvalidError(
            Problem(f"{SETTINGS_FILE} is one `{{...}}` mapping", hint=f"add {entry} under `subscriptions:`")
        )
    entries = next((value for key, value in document.value if key.value == "subscriptions"), None)
    if entries is None:
        return f"{text.rstrip()}\nsubscriptions:\n  - {entry}\n"
    start, end = entries.start_mark.index, entries.end_mark.index
    if not isinstance(entries, yaml.SequenceNode):
        return f"{text[:start]} [{entry}]{text[end:]}"
    # It goes first, where the list's start is known exactly and no comment can be in the way.
    if entries.flow_style:
        return f"{text[: start + 1]}{entry}{', ' if entries.value else ''}{text[start + 1 :]}"
    return f"{text[:start]}- {entry}\n{' ' * entries.start_mark.column}{text[start:]}"


def _list(words: Sequence[str]) -> str:
    return f"[{', '.join(map(scalar, words))}]" if words else ""
