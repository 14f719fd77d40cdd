"""dbt's model contracts, with their columns' constraints and generic tests, as contracts."""

import re
from typing import Any

from semantic.formats.dbt_properties import (
    Column,
    ModelProperties,
    SourceTable,
    called_name,
    is_enabled,
    owners_in,
    read_test,
)
from semantic.formats.dbt_properties import Source as DbtSource
from semantic.formats.drafts import Reader
from semantic.io.validation import S, validate
from semantic.io.yaml_reader import parse_yaml
from semantic_contracts.spec.column_types import parse_type
from semantic_contracts.spec.conditions import parse_condition
from semantic_contracts.spec.fields import PiiClass
from semantic_contracts.spec.serialize import Document
from semantic_lineage.core.errors import EvaluationError, InvalidError, Location, Problem, invalid
from semantic_lineage.core.names import find_name

_RAW = re.compile(r"\{% raw %\}(.*)\{% endraw %\}", re.DOTALL)
_FLAGS = {"not_null": ["required"], "unique": ["unique"], "primary_key": ["required", "unique"]}
_TEST_SETTINGS = ("where", "severity", "error_if", "warn_if", "fail_calc", "limit")


class DbtReader(Reader):
    def read(self) -> list[Document]:
        problems: list[Problem] = []
        drafts = []
        for document in parse_yaml(self.source.text, self.source.name, problems, as_dbt=True):
            for model in self._entries(ModelProperties, document, "models", problems):
                drafts.append(self._contract(model.name, model, self._latest_columns(model, problems)))
            for source in self._entries(DbtSource, document, "sources", problems):
                for table in source.tables:
                    name = f"{source.schema_name or source.name}.{table.identifier or table.name}"
                    drafts.append(self._contract(name, table, table.columns))
        if problems:
            raise InvalidError(problems)
        if not any("schema" in draft for draft in drafts):
            raise invalid("describes no model or source with `columns`", self.at(None))
        for draft in drafts:
            if "schema" not in draft:
                self.losses.add("tables without columns", draft["dataset"])
        return [draft for draft in drafts if "schema" in draft]

    def _entries(self, spec: type[S], holder: Any, key: str, problems: list[Problem]) -> list[S]:
        entries = _listed(holder.get(key)) if isinstance(holder, dict) else []
        read = (validate(spec, entry, self.at(entry), problems, key, lenient=True) for entry in entries)
        return [entry for entry in read if entry]

    def _latest_columns(self, model: ModelProperties, problems: list[Problem]) -> tuple[Column, ...]:
        if not model.versions:
            return model.columns
        latest = max(model.versions, key=lambda each: (each.v == model.latest_version, len(each.v), each.v))
        if len(model.versions) > 1:
            self.losses.add(f"versions other than {latest.v}", model.name)
        entries = [entry for entry in _listed(latest.columns) if isinstance(entry, dict)]
        rule = next((entry for entry in entries if "include" in entry), {} if entries else {"include": "all"})
        kept = {
            column.name: column
            for column in model.columns
            if (rule.get("include") in ("all", "*") or column.name in _listed(rule.get("include")))
            and column.name not in _listed(rule.get("exclude"))
        }
        own = self._entries(
            Column, {"columns": [each for each in entries if "name" in each]}, "columns", problems
        )
        return tuple((kept | {column.name: column for column in own}).values())

    def _contract(
        self, name: str, table: ModelProperties | SourceTable, columns: tuple[Column, ...]
    ) -> Document:
        fields = {column.name: self._field(column, f"{name}.{column.name}") for column in columns}
        keys: list[list[str]] = []
        conditions: list[str] = []
        for kind, settings in _rules(table):
            named = _listed(settings.get("columns") or settings.get("column_name"))
            found = [fields[match] for each in named if (match := find_name(str(each), fields))]
            if len(found) == len(named) == 1:
                self._apply(kind, settings, found[0], f"{name}.{named[0]}")
            elif len(found) == len(named) > 1 and kind in _FLAGS:
                keys += [named] if "unique" in _FLAGS[kind] else []
                for field in found if "required" in _FLAGS[kind] else ():
                    field["required"] = True
            elif kind == "check" and _is_condition(settings.get("expression")):
                conditions.append(settings["expression"])
            else:
                self.losses.add(f"dbt's `{kind}`", name)
        if table.tags or table.config.get("tags"):
            self.losses.add("tags", name)
        contract = table.config.get("contract")
        is_enforced = isinstance(contract, dict) and str(contract.get("enforced")).lower() == "true"
        group = table.config.get("group") or getattr(table, "group", None)
        if isinstance(table, SourceTable) and table.freshness:
            self.losses.add("`freshness`, which is still read from dbt's own file", name)
        draft = {
            "dataset": name,
            "owner": owners_in(table.all_meta, group),
            "description": self._description(table.description, name),
            "loaded_at_field": getattr(table, "loaded_at_field", None),
            "extra_columns": "fail" if is_enforced else None,
            "schema": list(fields.values()),
            "guarantees": {"uniqueness": keys[0] if len(keys) == 1 else keys} if keys else None,
            "conditions": conditions,
            "meta": {key: value for key, value in table.all_meta.items() if key != "owner"},
        }
        return self.draft(table.location() or Location(self.source.name), draft)

    def _field(self, column: Column, path: str) -> Document:
        meta = dict(column.all_meta)
        if column.tags or column.policy_tags or column.config.get("tags"):
            self.losses.add("tags", path)
        keys: Document = {
            "name": column.name,
            "description": self._description(column.description, path),
            "owner": owners_in({"owner": meta.pop("owner", None)}),
        }
        if meta.get("pii_classification") in list(PiiClass):
            keys["pii_classification"] = meta.pop("pii_classification")
        try:
            keys["type"] = column.data_type if column.data_type and parse_type(column.data_type) else None
        except ValueError:
            self.losses.add(f"the unknown type `{column.data_type}`", path)
        field = self.draft(column.location() or Location(self.source.name), keys | {"meta": meta})
        for kind, settings in _rules(column):
            self._apply(kind, settings, field, path)
        return field

    def _apply(self, kind: str, settings: Document, field: Document, path: str) -> None:
        values = settings.get("values")
        if any(str(settings.get(key, "error")).lower() != "error" for key in _TEST_SETTINGS):
            # Without its settings the rule would be stricter than the test.
            self.losses.add(f"a `{kind}` test with a `where`, a severity or a threshold", path)
        elif kind in _FLAGS:
            field.update(dict.fromkeys(_FLAGS[kind], True))
        elif kind == "accepted_values" and isinstance(values, list) and "{{" not in str(values):
            # dbt puts each between single quotes as it stands.
            field["enum"] = [str(value).replace("''", "'") for value in values if value is not None]
        elif kind == "check" and _is_condition(settings.get("expression")):
            field.setdefault("constraints", []).append(settings["expression"])
        elif kind in ("relationships", "foreign_key") and (target := _target(settings)):
            field["references"] = target
        else:
            self.losses.add(f"dbt's `{kind}`", path)

    def _description(self, written: Any, path: str) -> str:
        text = written if isinstance(written, str) else ""
        if raw := _RAW.fullmatch(text):
            return raw[1]
        if "{{" in text:
            self.losses.add("a description that needs Jinja", path)
            return ""
        return text


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _rules(holder: Column | ModelProperties | SourceTable) -> list[tuple[str, Document]]:
    """Its constraints and tests, each with its settings, wherever those were written."""
    rules = [(str(each.get("type")), each) for each in _listed(holder.constraints) if isinstance(each, dict)]
    tests = map(read_test, _listed(holder.data_tests or holder.tests))
    return rules + [(name, settings) for name, settings in tests if is_enabled(settings)]


def _is_condition(expression: Any) -> bool:
    try:
        return (
            isinstance(expression, str)
            and "{{" not in expression
            and bool(parse_condition(expression, "duckdb"))
        )
    except EvaluationError:
        return False


def _target(settings: Document) -> str | None:
    if old_form := re.fullmatch(r"([\w.]+)\s*\((\w+)\)", str(settings.get("expression"))):
        return f"{old_form[1]}.{old_form[2]}"
    columns = _listed(settings.get("field") or settings.get("to_columns"))
    _, table = called_name(str(settings.get("to")))
    return f"{table}.{columns[0]}" if table and len(columns) == 1 else None
