"""Nothing on a metric's path may differ from what its owner approved."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from semantic_contracts.context import Context
from semantic_contracts.definitions import Definitions
from semantic_contracts.findings import Finding, Kind, Status, digest
from semantic_contracts.planner import Measured
from semantic_contracts.rule import Rule, Verdict
from semantic_contracts.wording import clip
from semantic_lineage.changes import Change, changes
from semantic_lineage.problems import EvaluationError, Location

_LONGEST_SQL = 2000
_HEADLINES = {
    "type": "{} changed its type",
    "presence": "{} is no longer what was approved: it came or went",
    "expression": "{} is computed differently",
    "rows": "{} filters, joins or groups its rows differently",
    "definition": "{} is defined differently",
}


def changes_to(metric: str, group_by: tuple[str, ...], old: Definitions, new: Definitions) -> list[Change]:
    """Both sides are grouped alike, so an edit to the metric's contracts is no change."""
    if old.id == new.id:
        return []
    try:
        before = old.trace(metric, group_by)
    except EvaluationError:
        group_by = ()  # The contract groups by something that did not exist then.
        before = old.trace(metric)
    return [
        replace(change, old=old.layer.describe(metric), new=new.layer.describe(metric))
        if change.aspect == "definition" and old.layer.describe(metric) != new.layer.describe(metric)
        else change
        for change in changes(before, new.trace(metric, group_by))
    ]


class LineageChange(Rule):
    kind = Kind.LINEAGE_CHANGE

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric, contract in context.contracts():
            if level := contract.level(cls.kind, Status.WARN):
                location = context.metrics.location(metric)
                yield cls(context=context, subject=metric, metric=metric, level=level, location=location)

    def judge(self, measured: Measured) -> Verdict:
        metrics = self.context.metrics
        trace = metrics.trace(self.metric)
        if trace.unresolved:
            return Verdict(tuple(self._untraced(model, why) for model, why in trace.unresolved.items()))
        self.context.require_tables(trace)
        approved = self.context.approved.get(self.metric)
        if approved is None:
            return Verdict(note="no baseline yet; this run sets it", skipped=True)
        found = changes_to(
            self.metric, metrics.contracts[self.metric].group_by, approved, metrics.definitions
        )
        return Verdict(tuple(map(self._changed, found)))

    def _changed(self, change: Change) -> Finding:
        old, new = clip(change.old, _LONGEST_SQL), clip(change.new, _LONGEST_SQL)
        return self.finding(
            _HEADLINES[change.aspect].format(change.subject),
            subject=change.subject,
            expected=old or "(nothing)",
            seen=new or "(nothing)",
            observed={"aspect": change.aspect, "old": old, "new": new},
            location=self._place(change.table),
            hint="If the change is meant, run `semantic approve METRIC --by YOUR_NAME`.",
            substance=frozenset({digest(change.aspect, change.new)}),
        )

    def _untraced(self, model: str, reason: str) -> Finding:
        return self.finding(
            f"{model} cannot be traced, so a change to it would go unseen",
            subject=model,
            level=Status.ERROR,
            seen=reason,
            location=self._place(model),
        )

    def _place(self, table: str | None) -> Location | None:
        models = self.context.metrics.definitions.models
        if table and table in models:
            return Location(models[table].file)
        return (table and self.context.catalog.facts_of(table).location) or self.location
