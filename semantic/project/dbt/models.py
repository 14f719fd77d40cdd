"""Finds each node's SQL: in its file where that needs no macro, else in dbt's artifacts."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from semantic.formats.dbt_properties import is_enabled
from semantic.project.dbt.artifacts import Artifacts
from semantic.project.dbt.compiled_sql import EPHEMERAL_PREFIX, TableNames, masked, with_our_names
from semantic.project.dbt.incremental import as_first_build
from semantic.project.dbt.nodes import DbtNode
from semantic.project.dbt.packages import Packages, merge_configs
from semantic.project.dbt.target_folder import Entry
from semantic.project.tables import Tables
from semantic.project.templates import Names, Rendering, table_sql
from semantic_contracts.findings import digest
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.models import Model

_REMEDY = "run `dbt compile`, or pass --compile"
_CALL = re.compile(r"""\b(ref|source)\(\s*['"](\w+)['"](?:\s*,\s*['"](\w+)['"])?""")


@dataclass(frozen=True)
class NodeSql:
    config: Mapping[str, Any]
    model: Model | None = None
    """None for a seed, which is a leaf."""
    exact_sql: str | None = None
    recipe: str = ""


class SqlFinder:
    def __init__(
        self,
        packages: Packages,
        artifacts: Sequence[Artifacts],
        tables: Tables,
        refs: Collection[str],
        dialect: str,
    ) -> None:
        self._packages = packages
        self._artifacts = artifacts
        self._tables = tables
        self._refs = refs
        self._dialect = dialect
        self._table_names: dict[Artifacts, TableNames] = {}

    def read(self, node: DbtNode) -> NodeSql | None:
        """None for a node that is disabled."""
        names = Names(
            self._dialect,
            self._refs,
            self._tables,
            self._packages.variables(node.package),
            self._packages.target,
        )
        rendering = Rendering(names, node.name, node.file, node.code)
        sql, obstacle = None, "it is a Python model"
        if not node.is_python:
            try:
                sql = rendering.sql()
                if rendering.problems:  # Such as a ref to another project, which only dbt can resolve.
                    raise EvaluationError(rendering.problems[0].message)
            except EvaluationError as error:
                sql, obstacle = None, str(error)

        if any(
            found.is_authority and (found.entry(node) or {}).get("compiled_code") for found in self._artifacts
        ):
            sql = None  # It was compiled with its own day's variables, which we do not have.
        config = merge_configs(node.config, rendering.config)
        current = [found for found in self._artifacts if sql is None and not found.outdated_file(node)]
        if current:
            config = merge_configs(
                config, {k: v for k, v in (current[0].entry(node) or {})["config"].items() if v}
            )
        if not is_enabled(config) or (
            sql is None and any(found.is_disabled(node) for found in self._artifacts[:1])
        ):
            return None
        if node.resource == "seed":
            return NodeSql(config)

        exact, recipe, reason = None, "", obstacle
        if sql is None and not node.is_python:
            try:
                sql, exact, recipe = self._compiled(node, current, obstacle)
            except EvaluationError as error:
                reason = str(error)
        if sql is not None and node.resource == "snapshot":
            sql, exact = _with_history(sql, config), None
        inputs = tuple(dict.fromkeys(rendering.inputs + self._declared_inputs(node, current)))
        return NodeSql(config, Model(node.name, sql, node.file, inputs, "" if sql else reason), exact, recipe)

    def _compiled(
        self, node: DbtNode, current: Sequence[Artifacts], obstacle: str
    ) -> tuple[str, str | None, str]:
        """The SQL to trace, the SQL to run where that differs, and the recipe of SQL that varies."""
        for found in current:
            if compiled := found.compiled_sql(node):
                names = self._names_in(found)
                exact = with_our_names(as_first_build(compiled, node.code), names)
                templates = [
                    node.code,
                    *(macro["macro_sql"] for macro in found.macros(found.entry(node) or {})),
                ]
                stable = masked(exact, names, templates)
                return stable, exact if exact != stable else None, self._recipe(node, templates)
        if current:
            raise EvaluationError(f"dbt's last command left no compiled SQL for it; {_REMEDY}")
        if seen := [found for found in self._artifacts if found.entry(node)]:
            raise EvaluationError(
                f"{seen[0].outdated_file(node)} was edited after dbt compiled it; {_REMEDY}"
            )
        raise EvaluationError(f"it needs dbt ({obstacle}); {_REMEDY}")

    def _recipe(self, node: DbtNode, templates: list[str]) -> str:
        text = "".join(templates)
        if "is_incremental" not in text:
            return ""
        variables = {
            name: value for name, value in self._packages.variables(node.package).items() if name in text
        }
        environment = [os.environ.get(name, "") for name in re.findall(r"env_var\(\s*.(\w+)", text)]
        return digest(text, repr(sorted(variables.items())), *environment)

    def _declared_inputs(self, node: DbtNode, current: Sequence[Artifacts]) -> list[str]:
        if current:
            return [
                name
                for entry in current[0].parents(current[0].entry(node) or {})
                if (name := self._name_of(entry))
            ]
        return [
            self._tables.ref_name(second or first)
            if call == "ref"
            else self._tables.name_of(f"{first}.{second}")
            for call, first, second in _CALL.findall(node.code)
        ]

    def _names_in(self, artifacts: Artifacts) -> TableNames:
        if artifacts not in self._table_names:
            spellings = {}
            # A source that is also a model goes by the model's name. One that is a seed keeps its own.
            for entry in (
                *artifacts.manifest.get("sources", {}).values(),
                *artifacts.manifest["nodes"].values(),
            ):
                if name := self._name_of(entry):
                    spelling = entry.get("relation_name") or f"{EPHEMERAL_PREFIX}{entry.get('alias')}"
                    is_source = entry["resource_type"] == "source"
                    if is_source or spelling not in spellings or entry["resource_type"] != "seed":
                        spellings[spelling] = table_sql(name, self._dialect, is_source=is_source)
            self._table_names[artifacts] = TableNames.of(spellings, self._dialect)
        return self._table_names[artifacts]

    def _name_of(self, entry: Entry) -> str | None:
        if entry["resource_type"] == "source":
            return self._tables.sources.get((entry["source_name"].lower(), entry["name"].lower()))
        name = entry["name"] + (f".v{entry['version']}" if entry.get("version") is not None else "")
        is_table = entry["resource_type"] in ("model", "seed", "snapshot")
        return str(name.lower()) if is_table and name.lower() in self._refs else None


_HISTORY_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")


def _with_history(select: str, config: Mapping[str, Any]) -> str:
    """A query with the snapshot's columns and dependencies. It is traced, and never run."""
    key = _listed(config.get("unique_key")) or "1"
    moment = _listed(config.get("updated_at")) or "current_timestamp"
    by_time, checked = config.get("strategy") == "timestamp", config.get("check_cols")
    version = moment if by_time else "" if checked == "all" else _listed(checked)
    identity = ", ".join(filter(None, (key, version)))
    renamed = config.get("snapshot_meta_column_names") or {}
    values = (
        f"md5(concat({identity}))",
        moment,
        moment,
        f"lead({moment}) over (partition by {key} order by {moment})",
    )
    columns = dict(zip(_HISTORY_COLUMNS, values, strict=True))
    if config.get("hard_deletes") == "new_record":
        columns["dbt_is_deleted"] = f"({columns['dbt_scd_id']}) is null"
    added = ", ".join(f"{value} as {renamed.get(name) or name}" for name, value in columns.items())
    rows = f"select {'distinct ' if not version else ''}* from (\n{select.strip().rstrip(';')}\n) as selected"
    return (
        f"select *, {added} from ({rows}) as versions qualify row_number() over (partition by {identity}) = 1"
    )


def _listed(written: Any) -> str:
    return ", ".join(map(str, written)) if isinstance(written, list) else str(written or "")
