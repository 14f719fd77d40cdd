"""Fresh sources must not hide a model that stopped building."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any, Self

from semantic_contracts.findings import Kind, Subject
from semantic_contracts.measure.ages import Age, LastLoad
from semantic_contracts.measure.planner import Measurement, Results
from semantic_contracts.model.context import Context
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.rules.tables.freshness import FreshnessRule
from semantic_lineage.core.errors import EvaluationError
from semantic_lineage.core.logs import passed_over
from semantic_lineage.core.names import ColumnName
from semantic_lineage.trace.origins import original
from semantic_lineage.trace.trace import Trace


class BuildStatusRule(Rule):
    """dbt's last run built the model."""

    kind = Kind.FRESHNESS
    reads_rows = False

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for trace in context.metrics.traces(context.selected):
            if level := context.metrics.contracts[trace.name].level(cls.kind):
                for model in sorted(trace.models & context.catalog.built):
                    facts = context.catalog.facts_of(model)
                    if facts.build and not _follows_a_failure(context, trace, model):
                        yield cls(
                            context,
                            Subject.of(model),
                            level,
                            facts.location,
                            metric=trace.name,
                            variant="build",
                        )

    def judge(self, results: Results) -> Verdict:
        build = self.context.catalog.facts_of(self.table).build
        if not (build and build.failure):
            return Verdict(note="dbt's last run built it")
        return self.breach(
            f"{self.subject} is stale: it {build.failure} in dbt's last run",
            observed={"build": build.failure},
            hint=f"See dbt's log, then run `dbt build --select {self.table.split('.')[0]}+`.",
        )


def _follows_a_failure(context: Context, trace: Trace, model: str) -> bool:
    """One failure skips everything below it, and is still one fact."""
    builds = (context.catalog.facts_of(name).build for name in _above(context, model) if name in trace.models)
    own = context.catalog.facts_of(model).build
    return bool(own and own.failure) and any(build and build.failure for build in builds)


def _above(context: Context, model: str) -> list[str]:
    return context.models.upstream([model])[:-1]


class BuildFreshnessRule(FreshnessRule):
    """A built model is within its metric's limit, or would be no newer if it were built again."""

    load_column: str | None

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        rules, columns = [], {}
        for trace in context.metrics.traces(context.selected):
            contract = context.metrics.contracts[trace.name]
            level = contract.level(cls.kind)
            for model in trace.models & context.catalog.built & context.catalog.schemas.keys():
                limit, location = contract.age_limit(model)
                if not (level and limit):
                    continue
                if model not in columns:
                    columns[model] = _load_column(context, model)
                build = context.catalog.facts_of(model).build
                if columns[model] or (build and build.at):
                    rules.append(
                        cls(
                            context,
                            Subject.of(model),
                            level,
                            location,
                            metric=trace.name,
                            limit=limit,
                            load_column=columns[model],
                        )
                    )
        return iter(sorted(rules, key=lambda rule: (rule.subject, rule.limit)))

    def needs(self) -> Sequence[Measurement[Any]]:
        return Age(self.context, self.table, self.load_column).needs() if self.load_column else ()

    def judge(self, results: Results) -> Verdict:
        build = self.context.catalog.facts_of(self.table).build
        if self.load_column:
            load = Age(self.context, self.table, self.load_column).last_load(results)
        else:
            load = LastLoad(build.at if build else None, "by dbt's last run")
        if not self.is_recent(load) and self._has_nothing_to_catch_up_with(load, results):
            return Verdict(note="as fresh as its sources allow")
        return self.verdict(load, f"Look at the job that builds {self.subject}.")

    def _has_nothing_to_catch_up_with(self, load: LastLoad, results: Results) -> bool:
        """A model of rare rows is old without being late, and a stale source is a finding of its own."""
        with passed_over(EvaluationError):
            if self.load_column:
                rebuilt = self.context.view.recomputing(self.context.models)
                newest = Age(self.context, self.table, self.load_column, rebuilt).last_load(results).at
                return newest is None or (load.at is not None and newest <= load.at)
            leaves = (name for name in _above(self.context, self.table) if name not in self.context.models)
            ages = [age for name in leaves if (age := Age(self.context, name)).can_be_told]
            loads = (age.last_load(results).at for age in ages)
            return all(not (at and load.at) or at - load.at <= timedelta() for at in loads)
        return False


def _load_column(context: Context, model: str) -> str | None:
    """A usual load column, or one that copies a source's under any name."""
    catalog = context.catalog
    if own := context.clock(model).load_column:
        return own
    for name, node in context.metrics.definitions.lineage.relation(model).fields:
        source = original(node)
        is_load_time = (
            source and source.column.lower() == (context.clock(source.table).load_column or "").lower()
        )
        if is_load_time and catalog.has(ColumnName(model, name.shown)):
            return name.shown
    return None
