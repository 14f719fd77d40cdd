"""Nothing on a metric's path may differ from what its owner approved."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from semantic_contracts.findings import Finding, Kind, Status, digest
from semantic_contracts.measure.planner import Measured
from semantic_contracts.model.context import Context
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.rules.base import Rule, Verdict
from semantic_contracts.wording import clip, listed
from semantic_lineage.analysis.changes import Change, changes
from semantic_lineage.core.errors import EvaluationError, Location

_LONGEST_SQL = 2000
_HEADLINES = {
    "type": "{} changed its type",
    "presence": "{} was dropped or restored",
    "expression": "{} is computed differently",
    "rows": "{} filters, joins or groups its rows differently",
    "increment": "{} adds or merges its new rows differently",
    "definition": "{} is defined differently",
}


def changes_to(metric: str, group_by: tuple[str, ...], old: Definitions, new: Definitions) -> list[Change]:
    """Both sides are grouped alike, so an edit to the metric's contracts is no change."""
    if old.id == new.id:
        return []
    old = old.aligned_with(new)
    if new.is_same_for(metric, group_by, old):
        return []
    try:
        before = old.trace(metric, group_by)
    except EvaluationError:
        group_by = ()  # The contract groups by something that did not exist then.
        before = old.trace(metric)
    increments = [
        Change(model, "increment", old.increments[model], now, model)
        for model, now in new.increments_under(metric, group_by).items()
        if old.increments.get(model, now) != now
    ]
    return increments + [
        replace(change, old=old.layer.describe(metric), new=new.layer.describe(metric))
        if change.aspect == "definition" and old.layer.describe(metric) != new.layer.describe(metric)
        else change
        for change in changes(before, new.trace(metric, group_by))
    ]


def headline(change: Change) -> str:
    return _HEADLINES[change.aspect].format(change.subject)


def _parses(definitions: Definitions, model: str) -> bool:
    try:
        definitions.models.tree(model)
    except EvaluationError:
        return False
    return True


class LineageChangeRule(Rule):
    kind = Kind.LINEAGE_CHANGE
    reads_rows = False

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        return cls.for_each_metric(context)

    def judge(self, measured: Measured) -> Verdict:
        metrics = self.context.metrics
        trace = metrics.trace(self.metric)
        if trace.unresolved:
            return Verdict(tuple(self._untraced(model, why) for model, why in trace.unresolved.items()))
        self.context.require_tables(trace)
        group_by, approved = metrics.contracts[self.metric].group_by, self.context.approved.get(self.metric)
        lock = self.context.locks.get(self.metric)
        is_locked = lock is not None and lock.covers(metrics.definitions, self.metric, group_by)
        if approved is None:
            if lock and not is_locked:
                return Verdict((self._unlike(lock),))
            note = "it is new" if self.context.compared_with else "no baseline yet; this run sets it"
            return Verdict(note=note, skipped=not is_locked)

        if self.context.compared_with and (gaps := approved.trace(self.metric).unresolved):
            return Verdict(tuple(self._untraced_in_base(approved, *gap) for gap in gaps.items()))
        found = changes_to(self.metric, group_by, approved, metrics.definitions)
        if lock and is_locked:
            # The lock approves files. What the warehouse did to a source column is still news.
            unapproved = [
                change for change in found if change.table and change.table not in metrics.definitions.models
            ]
            note = (
                f"{lock.by} approved the change to {listed(change.subject for change in found)}"
                if found
                else ""
            )
            return Verdict(tuple(map(self._changed, unapproved)), note)
        return Verdict(tuple(map(self._changed, found)))

    def _untraced_in_base(self, base: Definitions, model: str, reason: str) -> Finding:
        """Only a comparison's base can have gaps, and those must not look like a change."""
        fault = "cannot be traced"
        hint = "Review this change by hand, or give `--against` a revision from before that fault."
        if model in base.models and base.models[model].sql is None:
            fault, hint = "is unknown", "Pass --compile, or compare against dbt's artifacts of the base."
        elif model in base.models and not _parses(base, model):
            fault = "does not parse"
        return self.finding(
            f"the base's SQL for {model} {fault}, so there is nothing to compare it with",
            subject=model,
            level=Status.ERROR,
            seen="" if fault == "is unknown" else reason,  # That reason is worded for the working files.
            location=self._place(model),
            hint=hint,
        )

    def _unlike(self, lock: LockEntry) -> Finding:
        return self.finding(
            f"{self.metric} is no longer what {lock.by} approved on {lock.on}, in semantic.lock",
            observed={"aspect": "definition", "old": "", "new": ""},
            hint="`semantic diff --against GIT_REF` shows what changed. " + self._remedy,
            substance=frozenset({self.context.metrics.trace(self.metric).fingerprint}),
        )

    @property
    def _remedy(self) -> str:
        lock = " --lock" if self.context.compared_with else ""
        return f"If the change is meant, run `semantic approve METRIC --by YOUR_NAME{lock}`."

    def _changed(self, change: Change) -> Finding:
        old, new = clip(change.old, _LONGEST_SQL), clip(change.new, _LONGEST_SQL)
        return self.finding(
            headline(change),
            subject=change.subject,
            expected=old or "(nothing)",
            seen=new or "(nothing)",
            observed={"aspect": change.aspect, "old": old, "new": new},
            location=self._place(change.table, change.new, change.subject.rpartition(".")[2]),
            hint=self._remedy,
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

    def _place(self, table: str | None, sql: str = "", column: str = "") -> Location | None:
        if table and table in self.context.metrics.definitions.models:
            return self.context.metrics.line_in(table, sql, column)
        return (table and self.context.catalog.facts_of(table).location) or self.location
