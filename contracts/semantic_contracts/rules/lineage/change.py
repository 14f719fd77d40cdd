"""Nothing on a metric's path may differ from what its owner approved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import Self

from semantic_contracts.findings import Detail, Finding, Kind, Status, Subject, digest
from semantic_contracts.measure.planner import Results
from semantic_contracts.model.context import Context
from semantic_contracts.model.definitions import Definitions
from semantic_contracts.model.differences import changes_to
from semantic_contracts.model.locks import LockEntry
from semantic_contracts.rules.base import LineageOutcome, Rule, Verdict
from semantic_contracts.wording import clip, listed
from semantic_lineage.analysis.changes import Change
from semantic_lineage.core.errors import EvaluationError, Location
from semantic_lineage.core.logs import passed_over
from semantic_lineage.trace.trace import Trace

_LONGEST_SQL = 2000
_MOST_NAMED = 4
_HEADLINES = {
    "type": "{} changed its type",
    "presence": "{} was dropped or restored",
    "expression": "{} is computed differently",
    "rows": "{} filters, joins or groups its rows differently",
    "increment": "{} adds or merges its new rows differently",
    "definition": "{} is defined differently",
    "text": "the text of {}, or of a macro or variable that it uses, was edited",
    "setting": "{} is built with other hooks or settings",
    "function": "{} calls a function that is defined differently",
    "seed": "the seed {} has other rows",
}


def headline(change: Change) -> str:
    return _HEADLINES[change.aspect].format(change.subject)


class LineageChangeRule(Rule):
    kind = Kind.LINEAGE_CHANGE
    reads_rows = False

    def reads(self) -> Set[str]:
        return set()

    def judge(self, results: Results) -> Verdict:
        trace = self.context.metrics.trace(self.metric)
        # A comparison needs only the text of what it cannot trace. A check needs the columns too.
        gaps = {} if self.context.compared_with else trace.unresolved
        if not gaps:
            return self._compare(trace)
        errors, verdict = [self._untraced(*gap) for gap in gaps.items()], Verdict()
        approved = self.context.approved.get(self.metric)
        with passed_over(EvaluationError):
            if not (approved and approved.inputs.is_partial):
                verdict = self._compare(trace)
        edits = {finding.id: finding for finding in verdict.findings}
        findings = [_beside(error, edits.pop(error.id, None)) for error in errors]
        outcome = verdict.lineage and verdict.lineage._replace(has_gaps=True)
        return Verdict((*edits.values(), *findings), lineage=outcome)

    def _compare(self, trace: Trace) -> Verdict:
        context, definitions = self.context, self.context.metrics.definitions
        context.require_tables(trace)
        group_by, approved = (
            context.metrics.contracts[self.metric].group_by,
            context.approved.get(self.metric),
        )
        lock = context.locks.get(self.metric)
        is_locked = lock is not None and lock.covers(definitions, self.metric, group_by)
        if approved is None:
            if lock and not (is_locked or lock.removed or trace.unresolved):
                return self._pending([self._unlike(lock)], None)
            if context.compared_with:
                return Verdict(note="it is new", skipped=not is_locked)
            outcome = LineageOutcome(None, (), lock if is_locked else None)
            note = "no baseline yet; this run sets it"
            return Verdict(note=note, skipped=not is_locked, notice="first_baseline", lineage=outcome)

        found = changes_to(self.metric, group_by, approved, definitions)
        # The lock approves files. What the warehouse did to a source column is still news.
        unapproved = [
            each
            for each in found
            if not (lock and is_locked and lock.can_approve(each)) or self._is_in_the_warehouse(each, found)
        ]
        if unapproved:
            return self._pending(self._changed(unapproved, approved), approved.id)
        edits = [{"subject": c.subject, "aspect": c.aspect, "old": c.old, "new": c.new} for c in found]
        outcome = LineageOutcome(approved.id, edits, lock if is_locked else None)
        if not (lock and found):
            return Verdict(lineage=outcome)
        return Verdict(
            note=f"{lock.by} approved the change to {listed(dict.fromkeys(c.subject for c in found))}",
            lineage=outcome,
            approved=tuple(as_approved(each, lock) for each in self._changed(found)),
        )

    def _is_in_the_warehouse(self, change: Change, found: Sequence[Change]) -> bool:
        if change.aspect not in ("type", "presence") or change.table in self.context.models:
            return False
        # An edit to a seed can change the type that dbt gives its column.
        return not any(each.table == change.table and each.aspect in ("seed", "setting") for each in found)

    def _pending(self, findings: list[Finding], against: str | None) -> Verdict:
        edits = [{"subject": finding.subject, **finding.observed} for finding in findings]
        return Verdict(tuple(findings), lineage=LineageOutcome(against, edits))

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

    def _changed(self, found: Sequence[Change], base: Definitions | None = None) -> list[Finding]:
        """One for each subject."""
        by_subject = defaultdict(list)
        for change in found:
            by_subject[change.subject].append(change)
        findings = []
        for first, *others in by_subject.values():
            same = [first, *others]
            old = clip("; ".join(each.old for each in same if each.old), _LONGEST_SQL)
            new = clip("; ".join(each.new for each in same if each.new), _LONGEST_SQL)
            finding = self.finding(
                headline(first),
                subject=self._subject(first.table, first.subject),
                expected=old or "(nothing)",
                seen=new or "(nothing)",
                observed={"aspect": first.aspect, "old": old, "new": new},
                details=tuple(self._old_rows(first)),
                location=self._place(first.table, first.new, first.subject.rpartition(".")[2]),
                substance=frozenset(digest(each.aspect, each.new) for each in same),
            )
            if base and first.table and self._lost_its_sql(first.table, base):
                reason = self.context.metrics.trace(self.metric).unresolved[first.table]
                finding = _beside(self._untraced(first.table, reason), finding)
            findings.append(finding)
        return findings

    def _lost_its_sql(self, model: str, base: Definitions) -> bool:
        """In a comparison: the change leaves it with SQL that does not parse, or with outdated artifacts."""
        models, inputs = self.context.models, self.context.metrics.definitions.inputs
        if not self.context.compared_with or model not in models or models.parses(model):
            return False
        if models[model].sql is None and model in inputs.templates:
            return model in inputs.outdated
        return model not in base.models or base.models.parses(model)

    def _old_rows(self, change: Change) -> Iterator[Detail]:
        definitions, table = self.context.metrics.definitions, change.table
        if table is None or change.aspect in ("type", "presence"):
            return
        group_by = self.context.metrics.contracts[self.metric].group_by
        on_path = definitions.increments_under(self.metric, group_by)
        if below := [model for model in on_path if table in definitions.models.upstream([model])]:
            yield Detail(
                "rebuild",
                f"{listed(below)} {'is' if len(below) == 1 else 'are'} incremental, so the rows that are "
                "already built keep the old logic until a `--full-refresh`",
            )

    def _untraced(self, model: str, reason: str) -> Finding:
        return self.finding(
            f"{model} cannot be traced, so the columns that it reads are not checked",
            subject=self._subject(model),
            level=Status.ERROR,
            seen=reason,
            location=self._place(model),
        )

    def _place(self, table: str | None, sql: str = "", column: str = "") -> Location | None:
        if table and table in self.context.models:
            return self.context.metrics.line_in(table, sql, column)
        return (table and self.context.catalog.facts_of(table).location) or self.location


def as_approved(finding: Finding, lock: LockEntry) -> Finding:
    return replace(
        finding,
        observed={**finding.observed, "approved_by": lock.by, "approved_on": lock.on.isoformat()},
        hint="",
    )


def _beside(error: Finding, edit: Finding | None) -> Finding:
    """An edit to a model that cannot be traced is one finding with that error."""
    if edit is None:
        return error
    details = Detail("was", edit.expected), Detail("now", edit.seen)
    return replace(error, observed=edit.observed, details=details, substance=edit.substance)


class BrokenMetricRule(Rule):
    """A metric that cannot be read is not left out in silence."""

    kind = Kind.SCHEMA
    reads_rows = False

    @classmethod
    def plan(cls, context: Context) -> Iterator[Self]:
        for metric, broken in context.broken.items():
            where = broken.problem.location
            yield cls(
                context, Subject(metric=metric), Status.ERROR, where, metric=metric, variant="definition"
            )

    def reads(self) -> Set[str]:
        return set()

    def judge(self, results: Results) -> Verdict:
        problem, owners = self.context.broken[self.metric]
        message = f"{self.metric} cannot be checked: {problem.message}"
        earlier = self.context.compared_with and self.context.compared_with.broken.get(self.metric)
        if earlier and earlier.problem.message == problem.message:
            return Verdict(
                note=f"{message}. It was so before this change", skipped=True, notice="not_compared"
            )
        return self.breach(
            message, owners=owners, hint=problem.hint or "", substance=frozenset({digest(message)})
        )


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
