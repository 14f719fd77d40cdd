"""Nothing on a metric's path may differ from what its owner approved."""

from collections.abc import Iterator, Set
from dataclasses import replace
from typing import Self

from semantic_contracts.findings import Finding, Kind, Status, Subject, digest
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.rules.base import LineageOutcome, Rule, Verdict
from semantic_contracts.wording import clip, listed
from semantic_lineage.analysis.changes import Change, changes
from semantic_lineage.core.errors import EvaluationError, Location

_LONGEST_SQL = 2000
_MOST_NAMED = 4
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


class LineageChangeRule(Rule):
    kind = Kind.LINEAGE_CHANGE
    reads_rows = False

    def reads(self) -> Set[str]:
        return set()

    def judge(self, results: Results) -> Verdict:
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
                return self._pending([self._unlike(lock)], None)
            if self.context.compared_with:
                return Verdict(note="it is new", skipped=not is_locked)
            note, outcome = "no baseline yet; this run sets it", LineageOutcome(None, (), lock)
            return Verdict(note=note, skipped=not is_locked, notice="first_baseline", lineage=outcome)

        if self.context.compared_with and (gaps := approved.trace(self.metric).unresolved):
            return Verdict(tuple(self._untraced_in_base(approved, *gap) for gap in gaps.items()))
        found = changes_to(self.metric, group_by, approved, metrics.definitions)
        # The lock approves files. What the warehouse did to a source column is still news.
        in_sources = [each for each in found if each.table and each.table not in metrics.definitions.models]
        if unapproved := in_sources if is_locked else found:
            return self._pending(list(map(self._changed, unapproved)), approved.id)
        edits = [{"subject": c.subject, "aspect": c.aspect, "old": c.old, "new": c.new} for c in found]
        note = (
            f"{lock.by} approved the change to {listed(c.subject for c in found)}" if lock and found else ""
        )
        return Verdict(note=note, lineage=LineageOutcome(approved.id, edits, lock if is_locked else None))

    def _pending(self, findings: list[Finding], against: str | None) -> Verdict:
        edits = [{"subject": finding.subject, **finding.observed} for finding in findings]
        return Verdict(tuple(findings), lineage=LineageOutcome(against, edits))

    def _untraced_in_base(self, base: Definitions, model: str, reason: str) -> Finding:
        """Only a comparison's base can have gaps, and those must not look like a change."""
        fault = "cannot be traced"
        hint = "Review this change by hand, or give `--against` a revision from before that fault."
        if model in base.models and base.models[model].sql is None:
            fault, hint = "is unknown", "Pass --compile, or compare against dbt's artifacts of the base."
        elif model in base.models and not base.models.parses(model):
            fault = "does not parse"
        return self.finding(
            f"the base's SQL for {model} {fault}, so there is nothing to compare it with",
            subject=self._subject(model),
            level=Status.ERROR,
            seen="" if fault == "is unknown" else reason,  # That reason is worded for the working files.
            location=self._place(model),
            hint=hint,
        )

    def _unlike(self, lock: LockEntry) -> Finding:
        return self.finding(
            f"{self.metric} is no longer what {lock.by} approved on {lock.on}, in semantic.lock",
            observed={"aspect": "definition", "old": "", "new": ""},
            hint="`semantic diff --against GIT_REF` shows what changed.",
            substance=frozenset({self.context.metrics.trace(self.metric).fingerprint}),
        )

    def merged(self, finding: Finding) -> Finding:
        """Its hint is a command to copy. That names the metrics, or the table through which many changed."""
        if not finding.is_edit:
            return finding
        is_many = len(finding.metrics) > _MOST_NAMED and finding.about and finding.about.table
        selectors = is_many or " ".join(finding.metrics)
        command = f"semantic approve {selectors} --by YOUR_NAME" + (
            " --lock" if self.context.compared_with else ""
        )
        return replace(finding, hint=f"{finding.hint} If the change is meant, run `{command}`.".strip())

    def _subject(self, table: str | None, name: str = "") -> Subject:
        """A metric's own query is in no table."""
        if table is None or (table == self.metric and table not in self.context.models):
            return self.subject
        return Subject(table, name[len(table) + 1 :])

    def _changed(self, change: Change) -> Finding:
        old, new = clip(change.old, _LONGEST_SQL), clip(change.new, _LONGEST_SQL)
        return self.finding(
            headline(change),
            subject=self._subject(change.table, change.subject),
            expected=old or "(nothing)",
            seen=new or "(nothing)",
            observed={"aspect": change.aspect, "old": old, "new": new},
            location=self._place(change.table, change.new, change.subject.rpartition(".")[2]),
            substance=frozenset({digest(change.aspect, change.new)}),
        )

    def _untraced(self, model: str, reason: str) -> Finding:
        return self.finding(
            f"{model} cannot be traced, so a change to it would go unseen",
            subject=self._subject(model),
            level=Status.ERROR,
            seen=reason,
            location=self._place(model),
        )

    def _place(self, table: str | None, sql: str = "", column: str = "") -> Location | None:
        if table and table in self.context.models:
            return self.context.metrics.line_in(table, sql, column)
        return (table and self.context.catalog.facts_of(table).location) or self.location


class RemovedMetricRule(Rule):
    """Deleting a metric is no way around its review."""

    kind = Kind.CONTRACT_CHANGE
    reads_rows = False

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric in context.removed if context.tables is None else ():
            yield cls(context, Subject(metric=metric), Status.WARN, metric=metric)

    def reads(self) -> Set[str]:
        return set()

    def judge(self, results: Results) -> Verdict:
        return self.breach(
            f"{self.metric} was removed, so nothing computes or checks it any more",
            owners=self.context.removed[self.metric],
            hint=f"If that is meant, run `semantic approve {self.metric} --by YOUR_NAME`.",
        )
