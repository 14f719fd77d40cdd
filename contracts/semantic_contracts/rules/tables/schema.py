"""What a metric or a contract needs must exist."""

from collections.abc import Iterator
from typing import Self

from semantic_contracts.findings import Finding, Kind, Status, Subject
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.column_contracts import ColumnContract
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.spec.column_types import keeps_type
from semantic_contracts.spec.dataset import DatasetContract
from semantic_contracts.wording import listed
from semantic_lineage.core.errors import EvaluationError, Location
from semantic_lineage.core.names import ColumnName, did_you_mean


class SchemaRule(Rule):
    kind = Kind.SCHEMA
    reads_rows = False

    def absent(self, subject: ColumnName | str) -> Finding:
        catalog, definitions = self.context.catalog, self.context.metrics.definitions
        table = Subject.of(subject).table
        is_model = table in definitions.models
        place = Location(definitions.models[table].file) if is_model else catalog.facts_of(table).location
        readers = self.context.metrics.reading(subject)
        # A column that only a contract names is as likely misspelt there.
        is_only_named = isinstance(subject, ColumnName) and not readers
        shared = {
            "metrics": readers,
            "location": (self.location if is_only_named else None) or place or self.location,
        }
        if table in catalog.unreadable:
            reason = catalog.unreadable[table]
            return self.finding(
                f"{table} cannot be read: {reason}", subject=Subject(table), level=Status.ERROR, **shared
            )
        if not isinstance(subject, ColumnName):
            if is_model:
                hint = "Build the model, or pass --virtual."
            elif catalog.facts_of(table).is_seed:
                hint = "Run `dbt seed`."
            else:
                hint = "Load the table, or correct its name."
            return self.finding(
                f"{table} is missing from the warehouse", subject=Subject(table), hint=hint, **shared
            )
        columns = list(catalog.schemas.get(table) or definitions.lineage.columns(table))
        renamed = did_you_mean(subject.column, columns)
        return self.finding(
            f"{subject} is missing",
            subject=Subject.of(subject),
            expected=f"a column `{subject.column}` in {table}",
            seen=listed(columns, most=12),
            hint="Restore the column, or update what reads it" + (f": {renamed}" if renamed else "."),
            **shared,
        )

    def misfit(self, declared: ColumnContract) -> Finding | None:
        """Of a column whose table exists."""
        catalog, column, promised = self.context.catalog, declared.column, declared.rules.type
        holder = catalog.holder(column)
        if not catalog.has(column):
            is_told_above = holder and (
                catalog.is_in_a_list(column) or (not catalog.has(holder) and holder in self._promised)
            )
            return None if is_told_above else self.absent(column)
        actual = catalog.type_of(column)
        if not (promised and actual) or keeps_type(promised, actual, catalog.dialect):
            return None
        return self.finding(
            f"{column} is {actual}, not {promised}",
            subject=Subject.of(column),
            metrics=self.context.metrics.reading(column),
            location=declared.location("type"),
            expected=promised,
            seen=actual,
            observed={"type": actual},
            hint="Restore the type, or change the contract with a new version.",
            substance=frozenset({actual}),
        )

    @property
    def _promised(self) -> set[ColumnName]:
        return {declared.column for declared in self.context.column_contracts}


class MetricInputsRule(SchemaRule):
    def judge(self, results: Results) -> Verdict:
        if missing := self.missing():
            return Verdict(tuple(map(self.absent, missing)))
        trace, models = self.context.metrics.trace(self.metric), self.context.models
        try:
            for model in sorted(trace.unresolved.keys() - self.context.catalog.built):
                models.tree(model)
        except EvaluationError as error:
            return Verdict(note=f"its inputs are unknown: {error}", skipped=True)
        return Verdict()

    def missing(self) -> list[ColumnName | str]:
        catalog, trace = self.context.catalog, self.context.metrics.trace(self.metric)
        built = self.context.built_models_read_by(self.metric)
        tables = sorted(table for table in trace.tables | built if table not in catalog.schemas)
        unbuilt = {name for name in trace.columns if name.table in built and not catalog.has(name)}
        columns = sorted(name for name in trace.missing | unbuilt if name.table not in tables)
        return [*tables, *columns]


class MetricSourcesRule(MetricInputsRule):
    """Before a build, when the models need not exist yet."""

    def judge(self, results: Results) -> Verdict:
        facts_of = self.context.catalog.facts_of
        trace = self.context.metrics.trace(self.metric)
        sources = {table for table in trace.tables if not facts_of(table).is_seed}
        missing = [subject for subject in self.missing() if Subject.of(subject).table in sources]
        # As `skipped`, it resolves nothing that was raised about a model.
        return Verdict(
            tuple(map(self.absent, missing)), "its sources exist; its models are not built yet", not missing
        )


class DeclaredColumnRule(SchemaRule):
    contract: ColumnContract

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for declared in context.column_contracts:
            if declared.metric and (level := declared.level(cls.kind)):
                place = declared.location("column")
                yield cls(context, declared.subject, level, place, metric=declared.metric, contract=declared)

    def judge(self, results: Results) -> Verdict:
        table = self.contract.column.table
        finding = self.misfit(self.contract) if table in self.context.catalog.schemas else self.absent(table)
        return Verdict((finding,) if finding else ())


class DatasetSchemaRule(SchemaRule):
    dataset: DatasetContract

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for dataset, level in context.datasets(cls.kind):
            yield cls(
                context, Subject.of(dataset.dataset), level, dataset.location("schema"), dataset=dataset
            )

    def judge(self, results: Results) -> Verdict:
        if self.table not in self.context.catalog.schemas:
            return Verdict((self.absent(self.table),))
        declared = self.context.column_contracts
        fields = (each for each in declared if not each.metric and each.column.table == self.table)
        return Verdict((*filter(None, map(self.misfit, fields)), *self._extras()))

    def _extras(self) -> Iterator[Finding]:
        table = self.table
        listed = {path.lower().partition(".")[0] for path, _ in self.dataset.all_fields()}
        listed |= {field.name.lower() for field in self.dataset.fields}
        for name, kind in self.context.catalog.schemas[table].items():
            if self.dataset.extra_columns != "allow" and name.lower() not in listed:
                column = self.context.column_name(table, name)
                yield self.finding(
                    f"{column} is not in its table's contract",
                    subject=Subject.of(column),
                    level=Status(self.dataset.extra_columns),
                    location=self.dataset.location("extra_columns"),
                    observed={"type": kind},
                    hint="Add it under `schema:`, with a new minor version.",
                )
