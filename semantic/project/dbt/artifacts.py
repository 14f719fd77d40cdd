"""What dbt left in a target folder, and whether it still describes the project's files."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from semantic.project.dbt.nodes import Node
from semantic.project.dbt.packages import Packages
from semantic.project.dbt.profiles import Target
from semantic.project.text import read_text
from semantic_lineage.problems import InvalidError
from semantic_lineage.walks import inputs_first

Entry = Mapping[str, Any]
_TAG = re.compile(r"\{\{.*?\}\}|\{#.*?#\}|\{%.*?%\}", re.DOTALL)
_OPENS, _CLOSES = re.compile(r"\{%[-+]?\s*(if|for|call|macro|set\s+\w+\s*-?%)"), re.compile(r"\{%[-+]?\s*end")


class Artifacts:
    def __init__(self, folder: Path, packages: Packages) -> None:
        self.folder = folder
        self._root = packages.project.root
        self._packages = {package.name: package for package in packages.all}
        self._macro_files: dict[str, str] = {}

    @cached_property
    def manifest(self) -> Entry:
        return self._json("manifest.json")

    @cached_property
    def catalog(self) -> Entry:
        return self._json("catalog.json")

    @cached_property
    def run_results(self) -> Entry:
        return self._json("run_results.json")

    @property
    def generated_at(self) -> str:
        return str(self.manifest.get("metadata", {}).get("generated_at", ""))

    def entry(self, node: Node) -> Entry | None:
        """The node as dbt last saw it, whether or not its file was edited since."""
        entry: Entry | None = self.manifest.get("nodes", {}).get(node.unique_id)
        return entry

    def is_disabled(self, node: Node) -> bool:
        versions = (self.manifest.get("disabled") or {}).get(node.unique_id, ())
        return self.entry(node) is None and any(_is_of(entry, node) for entry in versions)

    def outdated_file(self, node: Node) -> str | None:
        """The model's or a macro's file that was edited since dbt read it. File times prove nothing."""
        entry = self.entry(node)
        if entry is None or not _is_of(entry, node):
            return node.file
        for macro in self.macros(entry):
            if package := self._packages.get(macro["package_name"]):
                file = package.path(macro["original_file_path"].replace("\\", "/"))
                if _squeezed(macro["macro_sql"]) not in self._macro_file(file):
                    return file
        return None

    def macros(self, entry: Entry) -> list[Entry]:
        """Every macro that a node calls, however indirectly."""
        known = self.manifest.get("macros", {})

        def called_by(caller: Entry) -> list[str]:
            return [id for id in caller.get("depends_on", {}).get("macros", ()) if id in known]

        return [known[id] for id in inputs_first(called_by(entry), lambda id: called_by(known[id]))]

    def compiled_sql(self, node: Node) -> str | None:
        """Of a node whose files are as dbt read them."""
        entry = self.entry(node) or {}
        return entry.get("compiled_code") or self._left_over_sql(node, entry)

    def is_for(self, target: Target) -> bool:
        """A manifest does not name its target, but its run's results do, and its schemas betray it."""
        results, metadata = self.run_results, self.manifest.get("metadata", {})
        is_same_run = results.get("metadata", {}).get("invocation_id") == metadata.get("invocation_id")
        if is_same_run and (named := results.get("args", {}).get("target")):
            return bool(named == target.name)
        models = [
            entry for entry in self.manifest.get("nodes", {}).values() if entry["resource_type"] == "model"
        ]
        return not models or all(
            any(_may_follow(entry, part, wanted) for entry in models)
            or self._has_own_macro(f"generate_{part}_name", part, models)
            for part, wanted in (("schema", target.schema), ("database", target.database))
        )

    def _has_own_macro(self, name: str, part: str, models: list[Entry]) -> bool:
        """A project's own naming macro may ignore the target where a model sets that part."""
        macro = f"macro.{self.manifest.get('metadata', {}).get('project_name')}.{name}"
        return macro in self.manifest.get("macros", {}) and all(entry["config"].get(part) for entry in models)

    def _left_over_sql(self, node: Node, entry: Entry) -> str | None:
        """`dbt test` and `dbt parse` empty the manifest of SQL, but leave earlier files in `compiled/`.

        Such a file is trusted only if it is newer than what it was made from, holds the model's literal
        text in order, and reads the tables that the manifest says it reads.
        """
        path = self.folder / "compiled" / node.package.name / entry.get("original_file_path", "")
        if node.resource == "snapshot" and path.is_dir():
            path /= f"{node.dbt_name}.sql"
        with suppress(OSError, InvalidError):
            written = path.stat().st_mtime
            is_newer = written >= entry.get("created_at", written + 1) or all(
                written >= (self._root / file).stat().st_mtime for file in self._made_from(node, entry)
            )
            sql = read_text(self._root, str(path))
            if (
                is_newer
                and _follows_template(sql, node.code)
                and all(name in sql for name in self._inputs(entry))
            ):
                return sql
        return None

    def _made_from(self, node: Node, entry: Entry) -> Iterator[str]:
        yield from (node.file, "dbt_project.yml")
        for macro in self.macros(entry):
            if package := self._packages.get(macro["package_name"]):
                yield package.path(macro["original_file_path"])

    def _inputs(self, entry: Entry) -> Iterator[str]:
        for id in entry.get("depends_on", {}).get("nodes", ()):
            parent = self.manifest["nodes"].get(id) or self.manifest.get("sources", {}).get(id) or {}
            if parent.get("relation_name"):
                yield parent["relation_name"]

    def _macro_file(self, file: str) -> str:
        if file not in self._macro_files:
            self._macro_files[file] = ""
            with suppress(InvalidError):
                self._macro_files[file] = _squeezed(read_text(self._root, file))
        return self._macro_files[file]

    def _json(self, name: str) -> Entry:
        """Empty where the file is absent, or cut short by a dbt that is still writing it."""
        with suppress(OSError, ValueError):
            if isinstance(document := json.loads((self.folder / name).read_bytes()), dict):
                return document
        return {}


def _is_of(entry: Entry, node: Node) -> bool:
    """dbt's versions differ in what they checksum, and a snapshot's checksum is of its whole file."""
    if node.resource == "seed":
        return True
    texts = (node.code, node.code.strip(), _squeezed(node.code))
    checksums = {hashlib.sha256(text.encode()).hexdigest() for text in texts}
    return (
        entry.get("checksum", {}).get("checksum") in checksums
        or _squeezed(entry.get("raw_code", "")) == texts[-1]
    )


def _squeezed(text: str) -> str:
    return " ".join(text.lstrip("\ufeff").split())


def _may_follow(entry: Entry, part: str, wanted: str | None) -> bool:
    actual, wanted = str(entry.get(part)).lower(), (wanted or "").lower()
    return (
        not wanted
        or actual == wanted
        or (bool(entry["config"].get(part)) and actual.startswith(f"{wanted}_"))
    )


def _follows_template(sql: str, template: str) -> bool:
    """Whether the words that the template always writes are in the SQL, in order."""
    compact, position, depth = "".join(sql.split()), 0, 0
    for text, tag in zip(_TAG.split(template), [*_TAG.findall(template), ""], strict=True):
        # dbt puts the CTEs of ephemeral models after a leading WITH, so words are matched one by one.
        for word in text.split() if depth == 0 else ():
            position = compact.find(word, position)
            if position < 0:
                return False
            position += len(word)
        depth += bool(_OPENS.match(tag)) - bool(_CLOSES.match(tag))
    return True
