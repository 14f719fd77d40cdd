"""dbt's four generic tests, as rules on source columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from semantic.commands.init.columns import Columns
from semantic.commands.init.draft import Clause, Draft, Value, nearest
from semantic.formats.dbt_properties import ModelProperties, SourceTable, called_name, is_enabled, read_test
from semantic.project.manifest import Manifest
from semantic.project.tables import Tables
from semantic_contracts.model.context import Context
from semantic_lineage.core.names import ColumnName, find_name

_KEYS = {
    "not_null": "required",
    "unique": "unique",
    "accepted_values": "expected_values",
    "relationships": "references",
}


class _NotCopiedError(Exception):
    """Says why a rule would not mean what the test does."""


@dataclass(frozen=True)
class _Test:
    name: str
    column: ColumnName
    settings: dict[str, Any]
    """Its arguments and its config, wherever they were written."""
    file: str


def take_over_tests(manifest: Manifest, context: Context, columns: Columns, draft: Draft) -> None:
    traces = list(context.metrics.traces(context.selected))
    for test in _tests(manifest):
        on_path = [trace for trace in traces if test.column.table in trace.tables | trace.models]
        if not on_path:
            continue
        column = _as_traced(test.column, context)
        readers = [trace for trace in on_path if column in trace.columns]
        key = _KEYS[test.name]
        try:
            value = _value(test, manifest.tables)
            # A repeated key doubles a table's rows whoever reads it. Other columns bear on no metric.
            if not readers and key != "unique":
                raise _NotCopiedError("is on a column that no metric reads")
            if isinstance(value, tuple) and not columns.may_write(column, value):
                raise _NotCopiedError("lists values that may be personal")
        except _NotCopiedError as reason:
            draft.note(column, f"dbt's {test.name} test {reason}, so it stays with dbt")
            continue
        if draft.claim(column, key):
            metric, evidence = (
                nearest(readers or on_path, column.table),
                f"dbt's {test.name} test in {test.file}",
            )
            draft.clauses.append(Clause(metric, key, value, evidence, column, dbt_test=test.name))
        elif any((each.column, each.key) == (column, key) and each.value != value for each in draft.clauses):
            draft.note(column, f"dbt has a second {test.name} test on it, which stays with dbt")


def _as_traced(column: ColumnName, context: Context) -> ColumnName:
    names = context.metrics.definitions.lineage.columns(column.table)
    return ColumnName(column.table, find_name(column.column, names) or column.column)


def _value(test: _Test, tables: Tables) -> Value:
    settings = test.settings
    if settings.get("where"):
        raise _NotCopiedError("has a `where`")
    if settings.keys() & {"error_if", "warn_if", "fail_calc"}:
        raise _NotCopiedError("has a threshold")
    if test.name == "accepted_values":
        values = settings.get("values")
        if not isinstance(values, list) or any("{" in str(value) for value in values):
            raise _NotCopiedError("has no plain list of values")
        return tuple(dict.fromkeys(str(value) for value in values if value is not None))
    if str(settings.get("severity", "error")).lower() != "error":
        raise _NotCopiedError("may only warn, where a contract would fail")
    if test.name == "relationships":
        parent = tables.name_of(called_name(str(settings.get("to")))[1])
        if parent not in tables.by_name or not re.fullmatch(r"\w+", str(settings.get("field") or "")):
            raise _NotCopiedError("refers to no plain column of a known table")
        return f"{parent}.{settings['field']}"
    return True


def _tests(manifest: Manifest) -> Iterator[_Test]:
    tables = manifest.tables
    for source in manifest.documents.sources:
        for table in source.tables:
            if name := tables.sources.get((source.name.lower(), table.name.lower())):
                yield from _tests_on(name, table)
    for model in manifest.documents.models:
        yield from _tests_on(tables.ref_name(model.name), model)


def _tests_on(table: str, described: SourceTable | ModelProperties) -> Iterator[_Test]:
    location = described.location()
    for holder in (described, *described.columns):
        written = holder.data_tests or holder.tests
        for entry in written if isinstance(written, list) else ():
            name, settings = read_test(entry)
            column = settings.get("column_name") if holder is described else holder.name
            if name in _KEYS and isinstance(column, str) and is_enabled(settings):
                yield _Test(name, ColumnName(table, column), settings, location.file if location else table)
