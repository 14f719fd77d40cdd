"""Finds each node's SQL: in its file where that needs no macro, else in dbt's artifacts."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from semantic.formats.dbt_properties import is_enabled
from semantic.project.dbt.artifacts import Artifacts
from semantic.project.dbt.compiled_sql import EPHEMERAL_PREFIX, TableNames, masked, with_our_names
from semantic.project.dbt.incremental import as_first_build
from semantic.project.dbt.macros import Macros
from semantic.project.dbt.nodes import DbtNode, named_apart
from semantic.project.dbt.packages import Packages, is_rendered_later, merge_configs
from semantic.project.dbt.relations import Relations
from semantic.project.dbt.target_folder import Entry
from semantic.project.dbt.template_text import TAG
from semantic.project.tables import Tables
from semantic.project.templates import Names, Rendering, split_config, table_sql
from semantic.warehouse.base import Relation
from semantic_contracts.findings import digest
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.models import Model

_REMEDY = "run `dbt compile`, or pass --compile"
_CALL = re.compile(
    r"""\b(ref|source)\(\s*['"](\w+)['"](?:\s*,\s*['"](\w+)['"])?(?:\s*,\s*v\w*\s*=\W*(\w+))?"""
)
_OF_THE_TARGET = re.compile(r"\btarget\s*(?:\.(?!type)|\[)|\.(?:schema|database)\b")


@dataclass(frozen=True)
class NodeSql:
    config: Mapping[str, Any]
    model: Model | None = None
    """None for a seed, which is a leaf."""
    exact_sql: str | None = None
    recipe: str = ""
    needs_dbt: bool = False
    is_outdated: bool = False
    """It was edited after dbt compiled it."""
    is_lent: bool = False
    """Its SQL is from the artifacts that dbt deferred to, or that are compared against."""


class SqlFinder:
    def __init__(
        self,
        packages: Packages,
        macros: Macros,
        artifacts: Sequence[Artifacts],
        lenders: Sequence[Artifacts],
        tables: Tables,
        relations: Relations,
        dialect: str,
    ) -> None:
        """`lenders` are of other targets, and count only for a model that `artifacts` have no SQL for."""
        self._packages, self._macros = packages, macros
        self._artifacts, self._lenders = [*artifacts, *lenders], lenders
        self._tables, self._relations = tables, relations
        self._dialect = dialect
        self._refs: dict[str, DbtNode] = {}
        self._table_names: dict[Artifacts, TableNames] = {}

    def read_all(self, nodes: Iterable[DbtNode]) -> dict[str, tuple[DbtNode, NodeSql]]:
        """Those that are enabled."""
        named = named_apart(nodes, lambda node: is_enabled(self._written_config(node)))
        self._refs |= {node.name: node for node in named}
        for node in (node for node in self._refs.values() if node.is_shadowed):
            self._tables.in_packages[node.package.name.lower(), replace(node, is_shadowed=False).name] = (
                node.name
            )
        return {name: (node, reading) for name, node in self._refs.items() if (reading := self._read(node))}

    def _rendering(self, node: DbtNode, locate: Callable[[str], Relation]) -> Rendering:
        packages = self._packages
        own = {
            bare: name
            for (package, bare), name in self._tables.in_packages.items()
            if package == node.package.name.lower() and self._refs[bare].package is not packages.project
        }
        variables = packages.variables(node.package)
        names = Names(
            self._dialect,
            self._refs,
            self._tables,
            variables,
            packages.environment,
            locate,
            packages.target,
            own,
        )
        return Rendering(names, node.name, node.file, node.code)

    def _written_config(self, node: DbtNode) -> dict[str, Any]:
        rendering = self._rendering(node, lambda name: Relation(None, None, name))
        return merge_configs(node.config, rendering.written_config())

    def _locate(self, name: str) -> Relation:
        return self._relations.of_node(self._refs[name], self._written_config(self._refs[name]))

    def _read(self, node: DbtNode) -> NodeSql | None:
        rendering = self._rendering(node, self._locate)
        sql, obstacle = (None, "it is a Python model") if node.is_python else _rendered(rendering)
        needs_dbt = sql is None
        written = rendering.written_config() if needs_dbt and not rendering.config else rendering.config
        config = merge_configs(node.config, written)
        if needs_dbt and not (node.is_python or rendering.config) and split_config(node.code)[1]:
            sql = _rendered(replace(rendering, text=split_config(node.code)[0]))[
                0
            ]  # Its config alone may need dbt.

        usable = [found for found in self._artifacts if self._can_supply(found, node, needs_dbt)]
        current = [found for found in usable if not found.outdated_file(node)]
        if current and needs_dbt:
            # Hooks add up, and those in the files are counted already.
            seen = (current[0].entry(node) or {})["config"]
            config = merge_configs(config, {k: v for k, v in seen.items() if v and not is_rendered_later(k)})
        if not is_enabled(config) or (
            needs_dbt and any(each.is_disabled(node) for each in self._artifacts[:1])
        ):
            return None
        if node.resource == "seed":
            return NodeSql(config)

        exact, recipe, reason, is_lent, is_outdated = None, "", obstacle, False, False
        if (needs_dbt or current) and not node.is_python:
            found = next((each for each in current if each.compiled_sql(node)), None)
            try:
                if found is None:
                    raise EvaluationError(self._why_not_compiled(node, current, obstacle))
                sql, exact, recipe = self._compiled(node, found)
                is_lent = found in self._lenders
            except EvaluationError as error:
                reason, is_outdated = (
                    str(error),
                    not (sql or current) and any(each.entry(node) for each in usable),
                )
        if sql is not None and node.resource == "snapshot":
            sql, exact = _with_history(sql, config), None
        inputs = tuple(dict.fromkeys(rendering.inputs + self._declared_inputs(node, current) * needs_dbt))
        model = Model(node.name, sql, node.file, inputs, "" if sql else reason)
        return NodeSql(config, model, exact, recipe, needs_dbt, is_outdated, is_lent)

    def _can_supply(self, artifacts: Artifacts, node: DbtNode, needs_dbt: bool) -> bool:
        """Only its SQL tells a base's variables, but it also holds that base's target and environment."""
        if not artifacts.is_authority:
            return needs_dbt
        if not (artifacts.entry(node) or {}).get("compiled_code"):
            return needs_dbt
        jinja = self._macros.reached_by(node.code, node.package).jinja
        if "env_var" in jinja:
            return False
        if _OF_THE_TARGET.search(jinja):
            return not artifacts.has_these_variables(node)
        return needs_dbt or bool(re.search(r"\bvar\s*\(", jinja))

    def _compiled(self, node: DbtNode, found: Artifacts) -> tuple[str, str | None, str]:
        """The SQL to trace, the SQL to run where that differs, and the recipe of SQL that varies."""
        names = self._names_in(found)
        exact = with_our_names(as_first_build(found.compiled_sql(node) or "", node.code), names)
        templates = [node.code, *(macro["macro_sql"] for macro in found.macros(found.entry(node) or {}))]
        stable = masked(exact, names, templates)
        return stable, exact if exact != stable else None, self._recipe(node, templates)

    def _why_not_compiled(self, node: DbtNode, current: Sequence[Artifacts], obstacle: str) -> str:
        if current:
            return f"dbt's last command left no compiled SQL for it; {_REMEDY}"
        if seen := [found for found in self._artifacts if found.entry(node) and found.outdated_file(node)]:
            return f"{seen[0].outdated_file(node)} was edited after dbt compiled it; {_REMEDY}"
        return f"it needs dbt ({obstacle}); {_REMEDY}"

    def _recipe(self, node: DbtNode, templates: list[str]) -> str:
        text = "".join(templates)
        if "is_incremental" not in text:
            return ""
        variables = {
            name: value for name, value in self._packages.variables(node.package).items() if name in text
        }
        environment = [
            self._packages.environment.get(name) or "" for name in re.findall(r"env_var\(\s*.(\w+)", text)
        ]
        return digest(text, repr(sorted(variables.items())), *environment)

    def _declared_inputs(self, node: DbtNode, current: Sequence[Artifacts]) -> list[str]:
        if current:
            return [
                name
                for entry in current[0].parents(current[0].entry(node) or {})
                if (name := self._name_of(entry))
            ]
        variables = self._macros.reached_by(node.code, node.package).variables.values()
        own = (macro.text for macro in self._macros.reached_by(node.code, node.package).macros)
        text = " ".join(
            tag[0] for tag in TAG.finditer(" ".join([node.code, *variables, *own])) if tag[0][1] != "#"
        )
        return [
            self._tables.ref_name((second or first) + (version and f".v{version}"), second and first)
            if call == "ref"
            else self._tables.name_of(f"{first}.{second}")
            for call, first, second, version in _CALL.findall(node.code if node.is_python else text)
        ]

    def _names_in(self, artifacts: Artifacts) -> TableNames:
        if artifacts not in self._table_names:
            spellings = {}
            # A source that is also a model goes by the model's name. One that is a seed keeps its own.
            # A model that dbt deferred is spelt as the other target has it.
            for entry in (
                entry
                for each in (*self._lenders, artifacts)
                for section in ("sources", "nodes")
                for entry in each.manifest[section].values()
            ):
                if name := self._name_of(entry):
                    spelling = entry.get("relation_name") or f"{EPHEMERAL_PREFIX}{entry.get('alias')}"
                    is_source = name not in self._refs
                    if is_source or spelling not in spellings or entry["resource_type"] != "seed":
                        spellings[spelling] = table_sql(name, self._dialect, is_source=is_source)
            self._table_names[artifacts] = TableNames.of(spellings, self._dialect)
        return self._table_names[artifacts]

    def _name_of(self, entry: Entry) -> str | None:
        if entry["resource_type"] == "source":
            return self._tables.sources.get((entry["source_name"].lower(), entry["name"].lower()))
        name = entry["name"] + (f".v{entry['version']}" if entry.get("version") is not None else "")
        if entry["resource_type"] not in ("model", "seed", "snapshot"):
            return None
        keys = [
            name.lower(),
            *[entry["name"].lower()] * (entry.get("version") == entry.get("latest_version")),
        ]
        named = (self._tables.in_packages.get((entry["package_name"].lower(), key)) for key in keys)
        return next(filter(None, named), keys[0] if keys[0] in self._refs else None)


def _rendered(rendering: Rendering) -> tuple[str | None, str]:
    """Its SQL, or why only dbt can write that."""
    try:
        sql = rendering.sql()
    except EvaluationError as error:
        return None, str(error)
    # Such as a model of a package that is not installed.
    return (None, rendering.problems[0].message) if rendering.problems else (sql, "")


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
