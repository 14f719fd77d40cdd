"""What a large project would work out again on each load, kept by content. It is safe to delete."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlglot

from semantic.io.files import OWN_FOLDER, own_folder, write_whole
from semantic.project.layout import Layout
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over

FEWEST_MODELS = 200
"""A smaller project loads too quickly to gain anything."""
_FILE = "cache.jsonl"


class Cache:
    """One file, replaced whole: a seal, and entries that are named by a hash of all that they rest on."""

    def __init__(self, root: Path, layout: Layout, *, is_used: bool) -> None:
        self._root, self._models = root, layout.models
        self._is_used = is_used and len(layout.models) >= FEWEST_MODELS
        self._stored: dict[str, Any] = {}
        self._sql: dict[str, str] = {}
        self._layer_key = ""
        if self._is_used:
            dialect, tables = layout.models.dialect, layout.tables
            self._stored = self._read()
            self._sql = {
                _hash(dialect, model.sql): model.sql for model in layout.models.values() if model.sql
            }
            self._layer_key = _hash(
                dialect, *tables.by_name, repr(tables.latest_versions), *layout.documents.texts
            )
        self._of_layer: dict[str, Any] = dict(self._stored.get(self._layer_key, {}))
        self._models.references |= {
            sql: self._stored[key] for key, sql in self._sql.items() if key in self._stored
        }

    def of_layer(self, name: str, work_out: Callable[[], Any]) -> Any:
        """JSON that rests only on the YAML and on the tables' names."""
        if name not in self._of_layer:
            self._of_layer[name] = work_out()
        return self._of_layer[name]

    def save(self) -> None:
        """What no longer applies is dropped. A cache that cannot be written costs only time."""
        known = self._models.references
        entries: dict[str, Any] = {key: known[sql] for key, sql in self._sql.items() if sql in known}
        entries[self._layer_key] = dict(self._of_layer)
        if self._is_used and entries != self._stored:
            with passed_over(OSError, EvaluationError):
                folder, text = own_folder(self._root), json.dumps(entries)
                write_whole(folder / _FILE, f'"{self._seal(text)}"\n{text}')
                self._stored = entries

    def _read(self) -> dict[str, Any]:
        with passed_over(OSError, ValueError):
            seal, _, text = (self._root / OWN_FOLDER / _FILE).read_text(encoding="utf-8").partition("\n")
            if json.loads(seal) == self._seal(text):
                return dict(json.loads(text))
        return {}

    def _seal(self, text: str) -> str:
        """Tied to this installation and this very folder, so that one in a pull request is passed over."""
        ours, folder = Path(__file__).stat(), (self._root / OWN_FOLDER).stat()
        return _hash(sqlglot.__version__, str((ours.st_mtime_ns, ours.st_ino, folder.st_ino)), text)


def _hash(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="surrogatepass"), digest_size=16).hexdigest()
