"""A planner that answers from earlier runs where it can, so that no rule knows where a figure came from."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any

from semantic_contracts.findings import RuleKey, Status, digest
from semantic_contracts.incremental.aggregates import Recall, recall_of
from semantic_contracts.incremental.metrics import BUILD_LAG, DatedMetric, logic_of
from semantic_contracts.incremental.suspects import suspect_days
from semantic_contracts.incremental.tables import DatedTable
from semantic_contracts.measure.aggregates import MetricValues, Point
from semantic_contracts.measure.planner import FurtherNeeds, Measurement, Planner, Progress, Results
from semantic_contracts.model.context import Context
from semantic_contracts.model.scans import MetricScan, Scans
from semantic_contracts.model.state import OpenFinding
from semantic_contracts.rules.base import Rule
from semantic_contracts.spec.metric import Restatement
from semantic_contracts.time.columns import TimeColumn
from semantic_lineage.core.errors import EvaluationError, InvalidError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName
from semantic_metrics.layer import SemanticLayer

_FORMAT = "1"
"""Raise it when a stored measurement changes its meaning or its shape."""
_EARLY = 0.02
"""A weekly job that starts a little earlier than last time is still due."""


class IncrementalPlanner(Planner):
    def __init__(
        self,
        warehouse: Planner,
        context: Context,
        rules: Sequence[Rule],
        scans: Scans,
        open_findings: Sequence[OpenFinding],
    ) -> None:
        """A table that `scans` lacks is read whole."""
        assert context.full_scan_every
        self._warehouse, self._context, self._rules = warehouse, context, rules
        self._scans, self._open, self._every = scans, open_findings, context.full_scan_every
        self._taken = ChainMap({}, warehouse._taken)
        self._tables: dict[str, DatedTable | None] = {}
        self._metrics: dict[str, DatedMetric | None] = {}
        self._unbuilt: dict[str, MetricScan] = {}
        self._is_first_round = True

    def measure(self, needs: Iterable[Measurement[Any]], progress: Progress | None = None) -> Results:
        lacking = [need for need in dict.fromkeys(needs) if need not in self._taken]
        recalls, others = self._recalls(lacking)
        judges = [partial(_or_else, recall, need) for need, recall in recalls.items()]
        answers = self._warehouse.settle(judges, others, progress)
        self._taken.update(
            (need, answer) for need, answer in zip(recalls, answers, strict=True) if answer is not _READ
        )
        return Results(self._taken)

    def planned(self, needs: Iterable[Measurement[Any]]) -> list[Measurement[Any]]:
        """What `measure` would send if no late rows had come."""
        recalls, sent = self._recalls(list(dict.fromkeys(needs)))
        for table in self._used:
            table.assume_no_late_rows()
        for recall in (*(table.rows for table in self._used), *recalls.values()):
            try:
                recall(Results({}))
            except FurtherNeeds as further:
                sent += further.needs
        return sent

    @cached_property
    def waiting(self) -> dict[Rule, datetime]:
        """The rules that need a whole table and have passed since its last scan, each with the next one."""
        reported, waiting = {key for known in self._open for key in known.rules}, {}
        for rule, mark in self._whole_table_rules.items():
            tables = self._read_by(rule)
            if tables and rule.key not in reported and all(t.scan and mark in t.scan.passed for t in tables):
                waiting[rule] = min(table.scanned_at for table in tables) + self._every
        return waiting

    @property
    def next_full_scan(self) -> datetime | None:
        """By when all that this run took from earlier ones is read again. None if it read whole tables."""
        return max((table.scanned_at + self._every for table in self._used if table.scan), default=None)

    def after(self, outcomes: Mapping[RuleKey, Status], is_whole: bool) -> Scans:
        """For the tables and metrics that this run has read."""
        passed = [
            (rule, mark)
            for rule, mark in self._whole_table_rules.items()
            if outcomes.get(rule.key) == Status.PASS
        ]
        tables = {}
        for table in self._used:
            marks = [mark for rule, mark in passed if table in self._read_by(rule)]
            with passed_over(EvaluationError):
                [tables[table.name]] = self._warehouse.settle(
                    [partial(table.after, passed=marks, is_whole=is_whole)]
                )
        metrics = {name: each.after(is_whole) for name, each in self._metrics.items() if each}
        return Scans(tables, metrics | self._unbuilt)

    def _recalls(
        self, needs: Sequence[Measurement[Any]]
    ) -> tuple[dict[Measurement[Any], Recall], list[Measurement[Any]]]:
        """What a healthy run asks is kept. What a breach asks is read, unless it is at hand."""
        is_first, self._is_first_round = self._is_first_round, False
        recalls, others = dict[Measurement[Any], Recall](), []
        for need in needs:
            recall = None
            if isinstance(need, MetricValues):
                recall = self._recall_metric(need, is_first)
            elif is_first and need.view is None and (table := self._table(need.name)):
                recall = recall_of(need, table)
            recalls |= {need: recall} if recall else {}
            others += [] if recall else [need]
        for rule in self._whole_table_rules if is_first else ():
            self._read_by(rule)
        return recalls, others + [need for table in self._used if is_first for need in table.needs()]

    def _recall_metric(self, need: MetricValues, is_first: bool) -> Recall | None:
        """Groups are read anew, since their labels may be personal."""
        if need.view or need.group_by or need.version or not (metric := self._metric(need.name)):
            return None
        if need.periods:
            if is_first:
                metric.expect(need)
            return partial(metric.points, need) if metric.covers(need) else None
        if not (is_first and self._context.layer.adds_up(need.name)):
            return None
        layer, inputs = self._ratio_inputs
        parts = [MetricValues(name, layer, version="inputs") for name in inputs.get(need.name, {}).values()]
        for part in parts or [need]:
            metric.expect(part)
        return partial(_overall, metric, parts or [need])

    @cached_property
    def _ratio_inputs(self) -> tuple[SemanticLayer, Mapping[str, Mapping[str, str]]]:
        layer, contracts = self._context.layer, self._context.metrics.contracts
        overall = (name for name, each in contracts.items() if any(not r.grain for r in each.value_range))
        return layer.with_inputs_of([name for name in overall if layer.metrics[name].type == "ratio"])

    @cached_property
    def _whole_table_rules(self) -> dict[Rule, str]:
        """Each with a digest, so that one that was edited does not wait."""
        marks = {}
        for rule in self._rules:
            with passed_over(EvaluationError):
                if terms := rule.whole_table_terms:
                    logic = logic_of(self._context, rule.metric) if rule.metric else ""
                    marks[rule] = digest(rule.key.name, terms, logic)
        return marks

    def _read_by(self, rule: Rule) -> list[DatedTable]:
        return list(
            filter(None, map(self._table, sorted(rule.reads() if rule.metric else {rule.read_whole})))
        )

    @property
    def _used(self) -> list[DatedTable]:
        return list(filter(None, self._tables.values()))

    @cached_property
    def _first_open(self) -> str:
        terms = (each.restatement for each in self._context.metrics.contracts.values())
        after = max(each.after for each in (Restatement(), *filter(None, terms)))
        return (self._context.now - after).astimezone(self._context.zone).date().isoformat()

    def _table(self, name: str) -> DatedTable | None:
        """None for one whose rows have no time, which is read whole in every run."""
        if name not in self._tables:
            self._tables[name] = None
            if clock := self._clock(name):
                context, scan = self._context, self._scans.tables.get(name)
                sql = (
                    context.models[each].sql or ""
                    for each in context.models.upstream([name])
                    if each in context.models
                )
                columns, address = (
                    repr(context.catalog.schemas[name]),
                    context.catalog.addresses.get(name, ""),
                )
                shape = digest(_FORMAT, address, columns, clock.value.sql(), str(context.zone), *sql)
                is_valid = (
                    scan
                    and scan.shape == shape
                    and timedelta() <= context.now - scan.at < self._every * (1 - _EARLY)
                )
                table = DatedTable(context, name, clock, self._first_open, shape, scan if is_valid else None)
                suspect = suspect_days(table, self._open, self._rules) if table.scan else None
                self._tables[name] = (
                    replace(table, scan=None) if suspect is None else replace(table, suspect=suspect)
                )
        return self._tables[name]

    def _clock(self, table: str) -> TimeColumn | None:
        context = self._context
        is_stored = table not in context.models or table in context.catalog.built
        if not is_stored or table not in context.catalog.schemas:
            return None
        for model in (each for each in context.layer.semantic_models.values() if each.model_name == table):
            for dimension in (
                each
                for each in model.dimensions
                if each.name == (model.defaults and model.defaults.agg_time_dimension)
            ):
                column = ColumnName(table, dimension.expr or dimension.name)
                if table in context.models and context.catalog.has(column):
                    with passed_over(EvaluationError):
                        return context.clock(table).column(column.column)
        return context.clock(table).rows

    def _metric(self, name: str) -> DatedMetric | None:
        """None for one that is read anew in every run."""
        if name not in self._metrics:
            self._metrics[name] = None
            with passed_over(EvaluationError, InvalidError):
                self._metrics[name] = self._dated_metric(name)
        return self._metrics[name]

    def _dated_metric(self, name: str) -> DatedMetric | None:
        context, earlier = self._context, self._scans.metrics.get(name)
        trace, built = context.metrics.trace(name), context.built_models_read_by(name)
        dating = {column.table for column in context.metrics.assumptions.dated_by.get(name, ())}
        own_models = {model.model_name for model in context.layer.models_of(name)} & built
        tables = [
            table
            for table in map(self._table, sorted(trace.tables | own_models))
            # A table that takes its time from another, as an order's items do, has that one's days.
            if table and (table.name in dating | own_models or not dating or table.other_clocks)
        ]
        if trace.unresolved or not tables or context.layer.looks_ahead(name):
            return None
        logic = logic_of(context, name)
        edited_at = (earlier.edited_at if earlier.logic == logic else context.now) if earlier else None
        record = context.baselines.metrics.get(name)
        waits = self._every if record and record.awaited else BUILD_LAG
        is_built = built or not trace.tables.isdisjoint(context.metrics.definitions.inputs.seeds)
        if is_built and edited_at and context.now - edited_at < waits:
            self._unbuilt[name] = MetricScan(logic=logic, edited_at=edited_at)
            return None
        scans = {table.name: table.scan and table.scan.at for table in tables}
        results = earlier.results if earlier and (earlier.logic, earlier.tables) == (logic, scans) else {}
        return DatedMetric(context, name, tables, self._first_open, logic, edited_at, results)


_READ = object()
"""The warehouse's own answer, or its reason for giving none, stands."""


def _or_else(recall: Recall, need: Measurement[Any], results: Results) -> Any:
    with passed_over(EvaluationError):
        return recall(results)
    results.require([need])
    return _READ


def _overall(metric: DatedMetric, parts: Sequence[MetricValues], results: Results) -> list[Point]:
    """Of a sum or a count, or of a ratio of two."""
    lacking: list[Measurement[Any]] = []
    totals = []
    for part in parts:
        try:
            totals.append(metric.total(part, results))
        except FurtherNeeds as further:  # Both share one query.
            lacking += further.needs
    results.require(lacking)
    value, *under = totals
    if under:
        value = value / under[0] if under[0] and value is not None else None
    return [Point(None, (), value)]
