"""What decides a dbt model's rows besides the SQL that is traced: Jinja, hooks, settings and functions."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from semantic.io.files import read_text
from semantic.project.dbt.incremental import MERGING, increment_of, later_builds
from semantic.project.dbt.macros import Macros
from semantic.project.dbt.models import NodeSql
from semantic.project.dbt.nodes import DbtNode
from semantic.project.dbt.packages import HOOKS, Package, Packages, merge_configs
from semantic.project.dbt.target_folder import Entry
from semantic.project.dbt.template_text import TAG
from semantic.project.jinja import CLOCK, value_of
from semantic.project.templates import split_config
from semantic_contracts.model.build_inputs import RUN_TIME, BuildInputs
from semantic_contracts.model.seeds import Seed
from semantic_contracts.model.texts import normal
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.walks import inputs_first
from semantic_metrics.spec.base import as_list

# With dbt's defaults, which a manifest spells out.
_SETTINGS = {
    "incremental": {
        "on_schema_change": "ignore",
        "lookback": "1",
        **dict.fromkeys(("event_time", "begin", "batch_size", "partitions", "predicates"), ""),
    },
    "snapshot": {"invalidate_hard_deletes": "false", "hard_deletes": "ignore", "dbt_valid_to_current": ""},
}
_HEADER_BLOCK = re.compile(r"\{%-?\s*call\s+set_sql_header.*?%\}(.*?)\{%-?\s*endcall", re.DOTALL)
# A row for an audit log goes to a table that the project does not name.
_MOVES_NO_NUMBER = re.compile(
    r"\b(?:grant|revoke|comment on|insert into(?! ?(?:\{\{ )?(?:this|ref|source)\b))\b[^;]*"
    r"|\{% set\b|\| replace\b|\.(?:replace|update|insert)\b|\bset (?:tags?|tblproperties|options|comment)\b"
)
_WRITES = re.compile(r"\b(?:delete|update|insert|merge|truncate|copy into)\b")
_ALTERS = re.compile(
    r"(?<!\{% )\b(?:set|use|call|swap|rename|policy|attach|drop column|or replace|function)\b"
)
_CREATES_FUNCTION = re.compile(r"\bcreate (?:\w+ ){0,3}(?:function|macro) [^(]*?(\w+)[\"`]? ?\(")
_KNOWN_CALLS = frozenset({"ref", "source", "var", "env_var", "log", "is_incremental", "config", "print"})


class InputReader:
    def __init__(self, packages: Packages, macros: Macros, manifest: Entry | None) -> None:
        """`manifest` is given where it stands for the project's files."""
        self._packages, self._macros, self._manifest = packages, macros, manifest

    def read(
        self,
        readings: Mapping[str, tuple[DbtNode, NodeSql]],
        seeds: Mapping[str, Seed],
        functions: Sequence[Any],
    ) -> BuildInputs:
        """`functions` are the entries of `functions:` in YAML."""
        configs = {name: self._config(*pair) for name, pair in readings.items()}
        nodes = {name: node for name, (node, _) in readings.items()}
        return BuildInputs(
            recipes={name: each.recipe for name, (_, each) in readings.items() if each.recipe},
            increments={
                name: increment_of(node.code, configs[name], self._packages.variables(node.package))
                for name, node in nodes.items()
                if configs[name].get("materialized") == "incremental"
            },
            templates={
                name: self._template(node) for name, (node, each) in readings.items() if each.needs_dbt
            },
            settings={name: parts for name in nodes if (parts := self._settings(nodes[name], configs[name]))},
            functions=self._functions(functions),
            seeds=seeds,
            environment=self._packages.environment.read,
            outdated={name for name, (_, each) in readings.items() if each.is_outdated},
        )

    def _config(self, node: DbtNode, reading: NodeSql) -> dict[str, Any]:
        """What dbt works out as it runs stands as its Jinja, which is the same on every day and target."""
        written = split_config(node.code)[1]
        config, own = dict(reading.config), {}
        for key, expression in written.items():
            own[key] = f"{{{{ {expression} }}}}"
            with passed_over(EvaluationError):
                own[key] = value_of(expression, {})
                continue
            if key in MERGING and reading.needs_dbt:
                config[key] = f"{RUN_TIME} {own[key]}>"
            elif key == "sql_header" or any(key in keys for keys in _SETTINGS.values()):
                config[key] = own[key]
        outer, own = merge_configs(node.config), merge_configs(own)
        for key in own.keys() & HOOKS:
            # A manifest has the file's hooks already, at the end and rendered.
            count = (
                _count_of_hooks(written.get(key) or written[key.replace("_", "-")]) if self._manifest else 0
            )
            config[key] = [*outer.get(key, [])[: -count or None], *own[key]]
        return config

    def _template(self, node: DbtNode) -> dict[str, str]:
        if node.is_python:
            with passed_over(SyntaxError, ValueError, RecursionError):
                return {"": ast.unparse(ast.parse(node.code))}
            return {"": node.code}
        body = split_config(node.code)[0]
        reach = self._macros.reached_by(body, node.package)
        parts = {"": self._macros.normal(body), **self._macros.parts(reach)}
        for name in re.findall(r"""env_var\(\s*['"](\w+)""", reach.jinja):
            with passed_over(LookupError):
                parts[f"environment {name}"] = self._packages.environment.noted(name)
        return parts | ({"the clock": RUN_TIME} if CLOCK.search(reach.jinja) else {})

    def _settings(self, node: DbtNode, config: Mapping[str, Any]) -> dict[str, str]:
        kind = "snapshot" if node.resource == "snapshot" else str(config.get("materialized"))
        texts = {key: "; ".join(self._hooks(config.get(key) or (), node.package)) for key in HOOKS}
        texts["sql_header"] = "".join(_HEADER_BLOCK.findall(node.code)) or str(config.get("sql_header") or "")
        for key, default in _SETTINGS.get(kind, {}).items():
            written = str(config.get(key) or default).lower().removesuffix("t00:00:00")
            texts[key] = "" if written == default else written
        jinja = [*texts.values(), *later_builds(node.code), *(str(config.get(key) or "") for key in MERGING)]
        if any(macro.name == f"materialization_{kind}" for macro in self._macros.own):
            texts["materialized"] = kind
            jinja.append(f"{{{{ materialization_{kind} }}}}")
        if strategy := kind == "incremental" and config.get("incremental_strategy"):
            jinja.append(f"{{{{ get_incremental_{strategy}_sql }}}}")
        parts = {key: normal(text) for key, text in texts.items() if text.strip()}
        parts |= {name: text for name, text in self._overrides.items() if name in node.code}
        if hooks := self._run_hooks_of(node):
            parts["on_run"] = hooks
        template = " ".join(jinja)
        if "{" not in template:
            return parts
        return parts | self._macros.parts(self._macros.reached_by(template, node.package))

    def _hooks(self, hooks: Sequence[Any], package: Package) -> Iterator[str]:
        """Those that can move a number, which a grant or an index cannot."""
        for hook in (str(each.get("sql", "") if isinstance(each, dict) else each) for each in hooks):
            macros = self._macros.reached_by(hook, package).macros
            called = {name for tag in TAG.finditer(hook) for name in re.findall(r"(\w+)\s*\(", tag[0])[:1]}
            text = _MOVES_NO_NUMBER.sub("", " ; ".join(map(normal, [hook, *(each.text for each in macros)])))
            is_unknown = called - _KNOWN_CALLS - {each.name for each in macros}
            if is_unknown or _WRITES.search(text) or _ALTERS.search(text) or _CREATES_FUNCTION.search(text):
                yield hook

    @cached_property
    def _overrides(self) -> dict[str, str]:
        return {each.name: normal(each.text) for each in self._macros.own if each.name in ("ref", "source")}

    def _run_hooks_of(self, node: DbtNode) -> str:
        """The project's hooks that write to this table, or create a function that it calls."""
        if not self._run_hooks:
            return ""
        macros = self._macros.reached_by(node.code, node.package).macros
        called = set(
            re.findall(r"(\w+)[\"`]?\s*\(", " ".join([node.code, *(each.text for each in macros)]).lower())
        )
        named = re.compile(rf"['.]{re.escape(node.dbt_name.lower())}\b")
        return "; ".join(
            text
            for text, functions, writes in self._run_hooks
            if not called.isdisjoint(functions) or named.search(writes)
        )

    @cached_property
    def _run_hooks(self) -> list[tuple[str, list[str], str]]:
        """The text of each such hook or macro, the functions that it creates, and what it writes to."""
        project = self._packages.project
        hooks = [
            each
            for key in ("on-run-start", "on-run-end")
            for each in as_list(project.settings.get(key) or [])
        ]
        if self._manifest:
            own = (each for each in self._manifest["nodes"].values() if each["package_name"] == project.name)
            hooks = [each["raw_code"] for each in own if each["resource_type"] == "operation"]
        macros = self._macros.reached_by(" ".join(map(str, hooks)), project).macros
        found = []
        for text in sorted(
            map(normal, [*map(str, hooks), *(m.text for m in macros if m.package == project.name)])
        ):
            writes = " ".join(rest[:80] for rest in _WRITES.split(re.sub(r"\bgrant\b[^;]*", "", text))[1:])
            if (functions := _CREATES_FUNCTION.findall(text)) or writes:
                found.append((text, functions, writes))
        return found

    def _functions(self, described: Sequence[Any]) -> dict[str, str]:
        """Each with its signature, its macros and the other functions that it calls."""
        if self._manifest:
            described = list((self._manifest.get("functions") or {}).values())
            bodies = {each["name"]: each.get("raw_code", "") for each in described}
        else:
            bodies = {
                PurePosixPath(file).stem: read_text(package.root, file)
                for package in reversed(self._packages.all)
                for file in package.files("function", (".sql", ".py"))
            }
        signatures = {each.get("name"): _signature(each) for each in described if isinstance(each, dict)}
        own = {}
        for name, body in bodies.items():
            parts = self._macros.parts(self._macros.reached_by(body, self._packages.project))
            own[name.lower()] = " ".join(
                [signatures.get(name, ""), normal(split_config(body)[0]), *parts.values()]
            )

        def called_by(name: str) -> list[str]:
            return [each for each in re.findall(r"function ?\('(\w+)'", own[name]) if each in own]

        return {
            name: "; ".join(map(own.__getitem__, inputs_first([name], called_by))).strip() for name in own
        }


def _count_of_hooks(expression: str) -> int:
    """Jinja's lists are written as Python's are."""
    with passed_over(SyntaxError):
        written = ast.parse(expression.replace("~", "+"), mode="eval").body
        return len(written.elts) if isinstance(written, ast.List) else 1
    return 1


def _signature(function: Mapping[str, Any]) -> str:
    def typed(part: Any) -> str:
        keys = ("name", "data_type", "default_value")
        return (
            " ".join(str(part[key]) for key in keys if part.get(key) is not None)
            if isinstance(part, dict)
            else ""
        )

    arguments = ", ".join(map(typed, as_list(function.get("arguments") or [])))
    return normal(f"({arguments}) returns {typed(function.get('returns'))}")
