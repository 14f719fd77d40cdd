"""What a metric or a contract needs must exist."""

from collections.abc import Iterator
from typing import Self

from semantic_contracts.context import Context
from semantic_contracts.findings import Finding, Kind, Status
from semantic_contracts.planner import Measured
from semantic_contracts.rule import Rule, Verdict
from semantic_contracts.wording import listed
from semantic_lineage.names import ColumnName, did_you_mean
from semantic_lineage.problems import Location


class Presence(Rule):
    kind = Kind.SCHEMA

    def absent(self, subject: ColumnName | str) -> Finding:
        catalog, definitions = self.context.catalog, self.context.metrics.definitions
        table = subject.table if isinstance(subject, ColumnName) else subject
        is_model = table in definitions.models
        place = Location(definitions.models[table].file) if is_model else catalog.facts_of(table).location
        shared = {"metrics": self.context.metrics.reading(subject), "location": place or self.location}
        if table in catalog.unreadable:
            reason = catalog.unreadable[table]
            return self.finding(
                f"{table} cannot be read: {reason}", subject=table, level=Status.ERROR, **shared
            )
        if not isinstance(subject, ColumnName):
            hint = (
                "Build the model, or pass --virtual." if is_model else "Load the table, or correct its name."
            )
            return self.finding(f"{table} is missing from the warehouse", subject=table, hint=hint, **shared)
        columns = list(catalog.schemas.get(table) or definitions.lineage.columns(table))
        renamed = did_you_mean(subject.column, columns)
        return self.finding(
            f"{subject} is missing",
            subject=subject,
            expected=f"a column `{subject.column}` in {table}",
            seen=listed(columns, most=12),
            hint="Restore the column, or update what reads it" + (f": {renamed}" if renamed else "."),
            **shared,
        )


class MetricInputsExist(Presence):
    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        return cls.for_each_metric(context)

    def judge(self, measured: Measured) -> Verdict:
        return Verdict(tuple(map(self.absent, self.missing())))

    def missing(self) -> list[ColumnName | str]:
        catalog, trace = self.context.catalog, self.context.metrics.trace(self.metric)
        built = self.context.built_models_read_by(self.metric)
        tables = sorted(table for table in trace.tables | built if table not in catalog.schemas)
        unbuilt = {name for name in trace.columns if name.table in built and not catalog.has(name)}
        columns = sorted(name for name in trace.missing | unbuilt if name.table not in tables)
        return [*tables, *columns]


class MetricSourcesExist(MetricInputsExist):
    """Before a build, when the models need not exist yet."""

    def judge(self, measured: Measured) -> Verdict:
        facts_of = self.context.catalog.facts_of
        trace = self.context.metrics.trace(self.metric)
        sources = {table for table in trace.tables if not facts_of(table).is_seed}
        missing = [
            subject
            for subject in self.missing()
            if (subject.table if isinstance(subject, ColumnName) else subject) in sources
        ]
        # As `skipped`, it resolves nothing that was raised about a model.
        return Verdict(
            tuple(map(self.absent, missing)), "its sources exist; its models are not built yet", not missing
        )


class DeclaredColumnExists(Presence):
    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric, column, declared in context.declared_columns:
            if level := context.metrics.contracts[metric].level(cls.kind):
                location = declared.location("column")
                yield cls(context=context, subject=column, metric=metric, level=level, location=location)

    def judge(self, measured: Measured) -> Verdict:
        assert isinstance(self.subject, ColumnName)
        if self.subject.table not in self.context.catalog.schemas:
            return Verdict((self.absent(self.subject.table),))
        return Verdict(() if self.context.catalog.has(self.subject) else (self.absent(self.subject),))
