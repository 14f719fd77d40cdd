"""What dbt left in a target folder, and whether it still describes the project's files."""

import hashlib
import os
import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path

from semantic.io.files import read_text
from semantic.project.dbt.macros import Macros
from semantic.project.dbt.nodes import DbtNode
from semantic.project.dbt.packages import Packages
from semantic.project.dbt.profiles import Target
from semantic.project.dbt.target_folder import Entry, read_catalog, read_manifest, read_run_results
from semantic.project.dbt.template_text import always_written, holds_in_order
from semantic.project.settings import DBT_PROJECT_FILE
from semantic_lineage.core.errors import InvalidError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.walks import inputs_first

_VARIABLE = re.compile(r"""\{\{-?\s*var\(\s*['"]([\w:.-]+)['"][^)]*\)\s*-?\}\}""")


class Artifacts:
    def __init__(
        self, folder: Path, packages: Packages, macros: Macros, *, is_authority: bool = False
    ) -> None:
        """`is_authority`: they are the project, so they cannot be out of date."""
        self.folder = folder
        self.is_authority = is_authority
        self._packages, self._macros = packages, macros
        self._installed = {package.name: package for package in packages.all}
        self._macro_files: dict[str, str] = {}

    @cached_property
    def manifest(self) -> Entry:
        return read_manifest(self.folder)

    @cached_property
    def catalog(self) -> dict[str, dict[str, str]]:
        return read_catalog(self.folder)

    @cached_property
    def run_results(self) -> Entry:
        return read_run_results(self.folder)

    @property
    def generated_at(self) -> str:
        return str(self.manifest["metadata"].get("generated_at", ""))

    def entry(self, node: DbtNode) -> Entry | None:
        """The node as dbt last saw it, whether or not its file was edited since."""
        entry: Entry | None = self.manifest["nodes"].get(node.unique_id)
        return entry

    def parents(self, entry: Entry) -> Iterator[Entry]:
        for id in entry["depends_on"]["nodes"]:
            if parent := self.manifest["nodes"].get(id) or self.manifest["sources"].get(id):
                yield parent

    def macros(self, entry: Entry) -> list[Entry]:
        """Every macro that a node calls, however indirectly."""
        known = self.manifest["macros"]

        def called_by(caller: Entry) -> list[str]:
            return [id for id in caller["depends_on"]["macros"] if id in known]

        return [known[id] for id in inputs_first(called_by(entry), lambda id: called_by(known[id]))]

    def is_disabled(self, node: DbtNode) -> bool:
        versions = self.manifest["disabled"].get(node.unique_id) or ()
        return self.entry(node) is None and any(_is_of(entry, node) for entry in versions)

    def outdated_file(self, node: DbtNode) -> str | None:
        """The file that was edited since dbt read the node, judged by content: file times prove nothing."""
        entry = self.entry(node)
        if entry is None or not (self.is_authority or _is_of(entry, node)):
            return node.file
        if self.is_authority:
            return None
        for macro in self.macros(entry):
            if (package := self._installed.get(macro["package_name"])) and macro["original_file_path"]:
                file = package.path(macro["original_file_path"].replace("\\", "/"))
                if _squeezed(macro["macro_sql"]) not in self._macro_file(package.root, file):
                    return file
            if override := self._new_macros.get(macro["name"].rpartition("__")[2]):
                return override
        for reached in self._macros.reached_by(node.code, node.package).macros:
            seen = self.manifest["macros"].get(f"macro.{reached.package}.{reached.name}")
            if seen and _squeezed(reached.text) not in _squeezed(seen["macro_sql"]):
                return reached.file
        return None if self.has_these_variables(node) else DBT_PROJECT_FILE

    def has_these_variables(self, node: DbtNode) -> bool:
        """False where the compiled SQL shows that a variable had another value."""
        compiled = (self.entry(node) or {}).get("compiled_code")
        return not compiled or holds_in_order(compiled, self._variable_values(node))

    @property
    def state_folder(self) -> str | None:
        """What dbt's last command was given as `--state`."""
        arguments = self.run_results["args"]
        return str(arguments.get("defer_state") or arguments.get("state") or "") or None

    def compiled_sql(self, node: DbtNode) -> str | None:
        """Of a node whose files are as dbt read them."""
        entry = self.entry(node)
        return entry.get("compiled_code") or self._left_over_sql(node, entry) if entry else None

    def ran_on(self, target: Target) -> bool:
        """Whether `run_results.json` may be that target's."""
        arguments = self.run_results["args"]
        return bool(arguments["target"] == target.name if arguments.get("target") else target.is_default)

    def is_for(self, target: Target) -> bool:
        """A manifest does not name its target, but its run's results may, and its schemas betray it."""
        is_same_run = self.run_results["metadata"].get("invocation_id") == self.manifest["metadata"].get(
            "invocation_id"
        )
        if is_same_run and self.run_results["args"].get("target"):
            return self.ran_on(target)
        models = [entry for entry in self.manifest["nodes"].values() if entry["resource_type"] == "model"]
        if not models or any(_may_be_of(entry, target) for entry in models):
            return True
        return target.is_default and self._macros.has_naming_macro

    def _left_over_sql(self, node: DbtNode, entry: Entry) -> str | None:
        """`dbt test` and `dbt parse` empty the manifest of SQL, but leave earlier files in `compiled/`.

        Such a file has no checksum. It is trusted only if it was written after what it is made from and
        before this manifest (a copy is not), holds the model's own text, and reads the same tables.
        """
        path = self.folder / "compiled" / node.package.name / entry["original_file_path"]
        if node.resource == "snapshot" and path.is_dir():
            path /= f"{node.dbt_name}.sql"
        with passed_over(OSError, ValueError, InvalidError):
            written = path.stat().st_mtime
            is_newer = written >= entry.get("created_at", written + 1) or all(
                written >= file.stat().st_mtime for file in self._made_from(node, entry)
            )
            sql = read_text(self.folder, os.path.relpath(path, self.folder))
            if (
                is_newer
                and written <= datetime.fromisoformat(self.generated_at).timestamp()
                and holds_in_order(sql, always_written(node.code))
                and holds_in_order(sql, self._variable_values(node))
                and all(parent.get("relation_name", "") in sql for parent in self.parents(entry))
            ):
                return sql
        return None

    def _made_from(self, node: DbtNode, entry: Entry) -> Iterator[Path]:
        yield from (node.package.root / node.file, self._packages.project.root / DBT_PROJECT_FILE)
        for macro in self.macros(entry):
            if package := self._installed.get(macro["package_name"]):
                yield package.root / package.path(macro["original_file_path"])

    def _variable_values(self, node: DbtNode) -> list[str]:
        """Of the variables that the model writes into its SQL, unless dbt's command line set them."""
        variables, given = self._packages.variables(node.package), self.run_results["args"].get("vars") or {}
        names = (
            call[1] for tag in always_written(node.code, tags=True) if (call := _VARIABLE.fullmatch(tag))
        )
        values = (variables[name] for name in names if name in variables and name not in given)
        return [str(value) for value in values if isinstance(value, str | int) and "{" not in str(value)]

    @cached_property
    def _new_macros(self) -> dict[str, str]:
        """The files of the project's macros that dbt has not seen, by the name that each would override."""
        seen = {
            macro["name"]
            for macro in self.manifest["macros"].values()
            if macro["package_name"] == self._packages.project.name
        }
        return {
            each.name.rpartition("__")[2]: each.file for each in self._macros.own if each.name not in seen
        }

    def _macro_file(self, root: Path, file: str) -> str:
        if file not in self._macro_files:
            self._macro_files[file] = ""
            with passed_over(InvalidError):
                self._macro_files[file] = _squeezed(read_text(root, file))
        return self._macro_files[file]


def _is_of(entry: Entry, node: DbtNode) -> bool:
    """dbt's versions differ in what they checksum, and a snapshot's checksum is of its whole file."""
    squeezed = _squeezed(node.code)
    checksums = {
        hashlib.sha256(text.encode()).hexdigest() for text in (node.code, node.code.strip(), squeezed)
    }
    if node.resource == "seed" or entry.get("checksum", {}).get("checksum") in checksums:
        return True
    return _squeezed(entry.get("raw_code", "")) == squeezed


def _squeezed(text: str) -> str:
    return " ".join(text.lstrip("\ufeff").split())


def _may_be_of(entry: Entry, target: Target) -> bool:
    schema, wanted, config = (
        (entry["schema"] or target.schema).lower(),
        target.schema.lower(),
        entry["config"],
    )
    in_schema = schema == wanted or (config.get("schema") and schema.startswith(f"{wanted}_"))
    databases = {name.lower() for name in (entry["database"], target.database) if name}
    return bool(in_schema and (len(databases) < 2 or config.get("database")))
