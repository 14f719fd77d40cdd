"""Judges records by their dataset's contract before they are loaded, with the rules that `check` uses."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

from sqlglot import exp

from semantic.commands.ingestion.rejections import Gate
from semantic.engine.session import known_schemas, metric_graph
from semantic.project.manifest import Manifest
from semantic.results.report import Notification
from semantic.warehouse.records import Batch, Column, RecordEngine, duckdb_type, type_of_values
from semantic_contracts.evaluate import plan_rules
from semantic_contracts.findings import Check, Kind, Status, is_within
from semantic_contracts.model.catalog import Catalog
from semantic_contracts.model.context import Context
from semantic_contracts.model.graph import MetricGraph
from semantic_contracts.model.view import DataView
from semantic_contracts.rules import rule_classes
from semantic_contracts.rules.base import Rule
from semantic_contracts.rules.tables.guarantees import UntestableRule
from semantic_contracts.spec.column_types import keeps_type
from semantic_contracts.spec.conditions import parse_condition, parse_constraint
from semantic_contracts.spec.dataset import DatasetField
from semantic_lineage.core.errors import EvaluationError, invalid
from semantic_lineage.core.names import did_you_mean, find_name

# Bad records come now and then, so one clean batch does not show that their cause is mended.
_QUIET_FOR = timedelta(days=1)
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?")
_COMPARING = (
    exp.GT,
    exp.GTE,
    exp.LT,
    exp.LTE,
    exp.EQ,
    exp.NEQ,
    exp.Between,
    exp.Add,
    exp.Sub,
    exp.Mul,
    exp.Div,
)
_NOT_A_RECORD = "it is not a record with named fields"
_EXTRA = "it has a field that is not in the contract"


@dataclass(frozen=True)
class Rejected:
    record: Any
    reasons: list[str]
    index: int
    """Its place in the batch, from 0."""


@dataclass(frozen=True)
class Screening:
    accepted: Any
    """A list of the very records that were given, or an Arrow table for an Arrow table."""
    rejected: list[Rejected]
    not_checked: list[Check]
    notifications: Sequence[Notification] = ()
    errors: Sequence[str] = ()
    """Why owners could not be told. The records are judged all the same."""
    reasons: Mapping[str, int] = field(default_factory=dict)
    """How many records each reason rejected, commonest first."""


class _Test(NamedTuple):
    field: str
    reason: str
    sql: str


class Screen:
    """It keeps its engine and its SQL, since a consumer calls it for every few records."""

    def __init__(self, manifest: Manifest, dataset: str) -> None:
        name = find_name(manifest.tables.name_of(dataset), manifest.datasets)
        if name is None:
            hint = did_you_mean(dataset, manifest.datasets) or "write one under contracts/"
            raise invalid(f"`{dataset}` has no dataset contract", hint=hint)
        self._manifest, self._table, self._contract = manifest, name, manifest.datasets[name]
        self._engine = RecordEngine(manifest.connection.timezone)
        self._gate = Gate(manifest, name, "screen", lambda: self._graph, _QUIET_FOR)
        self._plans: dict[tuple[date, str], tuple[list[_Test], list[Check]]] = {}

    def __call__(self, records: Any, now: datetime, *, notify: bool, is_text: bool = False) -> Screening:
        batch, given, strays = _batch(records, is_text)
        today = now.astimezone(self._manifest.zone).date()
        columns = list(self._columns(batch, today))
        if (key := (today, repr(columns))) not in self._plans:
            self._plans[key] = self._plan(columns, now)
        tests, not_checked = self._plans[key]
        found = self._engine.offenders(batch, columns, [test.sql for test in tests])

        by_reason: dict[str, set[int]] = defaultdict(set)
        for path, places in batch.misfits.items():
            by_reason[f"{path} is not of type {self._types.get(path) or _type_at(path, columns)}"] |= places
        for test, places in zip(tests, found, strict=True):
            # A value of the wrong type is tested as NULL, which is not what is wrong with it.
            misfits = (each for path, each in batch.misfits.items() if is_within(test.field, path))
            by_reason[test.reason] |= places.difference(*misfits)
        by_reason[_EXTRA] = self._with_extra_fields(batch)
        by_reason = {reason: places - strays for reason, places in by_reason.items()} | {
            _NOT_A_RECORD: strays
        }
        screening = _divided(given, batch, by_reason, not_checked)
        return self._told(screening, now) if notify and batch.size else screening

    def _told(self, screening: Screening, now: datetime) -> Screening:
        try:
            if screening.rejected:
                told = self._gate.rejected("is rejecting records", screening.reasons, now)
            else:
                told = self._gate.passed(now)
        except EvaluationError as error:
            return replace(screening, errors=[f"its owners could not be told: {error}"])
        return replace(screening, notifications=told)

    @cached_property
    def _graph(self) -> MetricGraph:
        schemas = known_schemas(self._manifest, {})
        own = {each.name: "" for each in self._contract.fields} | dict(schemas.get(self._table, {}))
        return metric_graph(self._manifest, {**schemas, self._table: own})

    @cached_property
    def _types(self) -> dict[str, str | None]:
        return {path: each.type for path, each in self._contract.all_fields()}

    @cached_property
    def _named(self) -> dict[str, bool]:
        """Each column that the contract's SQL names, and whether that compares it with a number."""
        contract, dialect = self._contract, self._manifest.models.dialect
        fields = list(contract.all_fields())
        scopes = (contract, *contract.conditions, *(each for _, each in fields))
        written = (*(each.where for each in scopes), *(each.sql for each in contract.conditions))
        trees = [parse_condition(sql, dialect) for sql in filter(None, written)]
        trees += [
            parse_constraint(sql, exp.column(path), dialect)
            for path, each in fields
            for sql in each.constraints
        ]
        named: dict[str, bool] = defaultdict(bool)
        for column in (each for tree in trees for each in tree.find_all(exp.Column) if not each.table):
            beside = column.parent.iter_expressions() if isinstance(column.parent, _COMPARING) else ()
            named[column.name.lower()] |= any(each.is_number for each in beside)
        return dict(named)

    def _columns(self, batch: Batch, today: date) -> Iterator[Column]:
        listed = {path.lower() for path in self._types}
        unlisted = [DatasetField(name=name) for name in self._named if name not in listed]
        for each in (*self._contract.fields, *unlisted):
            last_day = each.deprecated.remove_after if each.deprecated else None
            if not (last_day and last_day < today):
                yield self._column(each, each.name, batch)

    def _column(self, declared: DatasetField, path: str, batch: Batch) -> Column:
        written = declared.type
        if declared.fields and not (written and keeps_type("array", duckdb_type(written), "duckdb")):
            members = [self._column(each, f"{path}.{each.name}", batch) for each in declared.fields]
            return Column(declared.name, "STRUCT", members)
        if written or self._named.get(path.lower()):
            return Column(declared.name, duckdb_type(written or "number"))
        values = [] if path != declared.name else batch.values(path)
        is_coded = declared.enum or declared.pattern or declared.format
        if batch.is_text and not is_coded and any(values):
            values = [float(each) if each and _NUMBER.fullmatch(each) else each or None for each in values]
        return Column(declared.name, type_of_values(values) or "ANY")

    def _plan(self, columns: Sequence[Column], now: datetime) -> tuple[list[_Test], list[Check]]:
        catalog = Catalog("duckdb", {self._table: {each.name: each.full_type for each in columns}})
        context = Context(
            self._graph, (), catalog, DataView(now), self._manifest.zone, tables=frozenset({self._table})
        )
        tests, skipped = [], []
        for rule in plan_rules(context, rule_classes(has_metrics=False, sources_only=True)):
            if rule.kind not in (Kind.SCHEMA, Kind.PII) or isinstance(rule, UntestableRule):
                try:
                    tests += self._tests_of(rule, columns)
                except EvaluationError as error:
                    skipped.append(Check(rule.own_kind, str(rule.subject), Status.SKIPPED, str(error)))
        return tests, list(dict.fromkeys(skipped))

    def _tests_of(self, rule: Rule, columns: Sequence[Column]) -> list[_Test]:
        if isinstance(rule, UntestableRule):
            raise EvaluationError(rule.reason)
        name, tests = rule.subject.column, []
        for fault, offends in rule.record_tests():
            if offends.find(exp.Query, exp.Window, exp.AggFunc):
                break
            if refusal := self._engine.refusal(columns, sql := offends.sql("duckdb")):
                raise EvaluationError(refusal)
            tests.append(_Test(name, f"{name or 'it'} {fault}", sql))
        if not tests:
            raise EvaluationError("it needs the whole table")
        return tests

    def _with_extra_fields(self, batch: Batch) -> set[int]:
        listed = {each.name.lower() for each in self._contract.fields}
        extra = {name for name in batch.names if str(name).lower() not in listed}
        if self._contract.extra_columns != "fail" or not extra:
            return set()
        return {n for n in range(batch.size) if batch.is_arrow or not extra.isdisjoint(batch.records[n])}


def _batch(records: Any, is_text: bool) -> tuple[Batch, Any, set[int]]:
    """With the records as they were given, and the places of those that are none."""
    if hasattr(records, "column_names"):
        return Batch(records, len(records)), records, set()
    if isinstance(records, Mapping | str | bytes) or hasattr(records, "columns"):
        hint = "give a list of dicts, or an Arrow table"
        raise invalid(f"a {type(records).__name__} is not a batch of records", hint=hint)
    given = list(records)
    odd = {kind for kind in set(map(type, given)) if not issubclass(kind, Mapping)}
    strays = {n for n, each in enumerate(given) if type(each) in odd} if odd else set()
    mappings = [{} if n in strays else each for n, each in enumerate(given)] if odd else given
    return Batch(mappings, len(given), is_text), given, strays


def _divided(given: Any, batch: Batch, by_reason: Mapping[str, set[int]], skipped: list[Check]) -> Screening:
    reasons, is_accepted = defaultdict(list), [True] * batch.size
    for reason, places in by_reason.items():
        for place in places:
            reasons[place].append(reason)
            is_accepted[place] = False
    order = sorted(reasons)
    records: Iterable[Any]
    if not batch.is_arrow:
        accepted, records = list(compress(given, is_accepted)), map(given.__getitem__, order)
    else:
        accepted, records = (
            (given.filter(is_accepted), given.take(order).to_pylist()) if order else (given, ())
        )
    rejected = [Rejected(record, reasons[n], n) for n, record in zip(order, records, strict=True)]
    counts = Counter({reason: len(places) for reason, places in by_reason.items() if places})
    return Screening(accepted, rejected, list(skipped), reasons=dict(counts.most_common()))


def _type_at(path: str, columns: Sequence[Column]) -> str:
    """For a field whose contract gives none."""
    holds_members = any(each.members and each.name == path for each in columns)
    return "struct" if holds_members else "number"
